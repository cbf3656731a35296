package humanize

// Reword returns an error that says only words. errors.Is still sees the cause.
func Reword(words string, cause error) error { return reworded{words, cause} }

type reworded struct {
	words string
	cause error
}

func (e reworded) Error() string { return e.words }
func (e reworded) Unwrap() error { return e.cause }
