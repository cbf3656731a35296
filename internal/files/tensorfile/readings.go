package tensorfile

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/tensor"
)

// Question is the error for a table that can be read in two ways.
type Question struct {
	Path string
	// Doubt says what in the file is unclear, and Option settles it, with the Value of one of the Answers.
	Doubt   string
	Option  *TableOption
	Answers [2]Answer

	// presumed says that the file itself points to the first answer, which holds unless the data must have another shape.
	presumed bool
}

// Answer is a value for an option, and what the doubtful text then is.
type Answer struct{ Value, Meaning string }

func (q *Question) Error() string {
	return fmt.Sprintf("%s is ambiguous: %s, and may be %s or %s", q.Path, q.Doubt, q.Answers[0].Meaning, q.Answers[1].Meaning)
}

// Reading is what a file gives with one set of options.
type Reading struct {
	// With Err, a Tensor that is not nil has only the shape that the data would have had.
	Tensor *tensor.Tensor
	Notes  []string
	Err    error
	// Table has the options that were given, and the answers that lead to this reading.
	Table Table
	// HasRows says that Tensor has only the rows that the options named. A text table has all of its rows.
	HasRows bool

	turns []turn
}

// turn is a question on the way to a reading, and the index of the answer that was followed.
type turn struct {
	*Question
	answer int
}

// Readings are the ways to read one file that have not been ruled out. There is at least one.
type Readings []Reading

// Narrow returns the readings that fit, or all if none does. One that has no shape cannot be ruled out.
func (rs Readings) Narrow(fits func(tensor.Shape) bool) Readings {
	left := slices.DeleteFunc(slices.Clone(rs), func(r Reading) bool { return r.Tensor != nil && !fits(r.Tensor.Shape()) })
	if len(left) == 0 {
		return rs
	}
	return left
}

// parting returns the index of the first turn at which several readings differ. They are in the order of their answers.
func (rs Readings) parting() (at int) {
	for rs[0].turns[at] == rs[len(rs)-1].turns[at] {
		at++
	}
	return at
}

// Presume answers the open questions, in their order, for as long as the file itself points to an answer.
func (rs Readings) Presume() Readings {
	for len(rs) > 1 && rs[0].turns[rs.parting()].presumed {
		at := rs.parting()
		rs = rs[:slices.IndexFunc(rs, func(r Reading) bool { return r.turns[at].answer > 0 })]
	}
	return rs
}

// Result returns the one reading that is left, with a note on each answer, or else one whose Err is the first open question.
// With an error it has no tensor.
func (rs Readings) Result() Reading {
	rs = rs.Presume()
	r := rs[0]
	if len(rs) > 1 {
		r.Err = r.turns[rs.parting()].Question
	}
	if r.Err != nil {
		return Reading{Err: r.Err}
	}
	var notes []string
	for _, t := range r.turns {
		note := fmt.Sprintf("%s: %s, and is read as %s", t.Path, t.Doubt, t.Answers[t.answer].Meaning)
		if !t.presumed || t.answer > 0 {
			note += ", since only that fits the variable's shape and the other data"
		}
		notes = append(notes, note)
	}
	r.Notes = append(notes, r.Notes...)
	return r
}
