package ops

// Failed returns a value whose Err is err, as is that of everything built from it. It lets a builder outside this package fail as these do.
func Failed(err error) Value { return failure(err) }
