package api

import (
	"cmp"
	"fmt"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Reference is what to compare a run with.
type Reference struct {
	Kind ReferenceKind
	// Name says which, as the debugger's side knows it.
	Name string
}

// ReferenceKind says what a Reference's Name is.
type ReferenceKind uint8

// The kinds of reference.
const (
	Precision     ReferenceKind = iota // float64, or float16 or bfloat16, to which each of the run's results is then rounded
	OptimizedPlan                      // no name; the values that the optimised plan keeps
	Device                             // a device, for the same run there
	EarlierRun                         // a run whose graph or data may have been different; nodes are matched by their NodeID
	File                               // the path of a file whose arrays are named as a command names nodes
)

// Precisions lists the names of that kind of reference.
var Precisions = []string{"float64", "float16", "bfloat16"}

// Tolerance lets an element be Absolute + Relative × |reference| from its reference.
type Tolerance struct{ Relative, Absolute float64 }

// Valid reports whether both are numbers of 0 or more.
func (t Tolerance) Valid() bool { return t.Relative >= 0 && t.Absolute >= 0 }

// UsualTolerance suits a reference by its name. Rounding to a narrow type alone goes beyond that for the others.
func UsualTolerance(against string) Tolerance {
	switch against {
	case "float16":
		return Tolerance{1e-2, 1e-2}
	case "bfloat16":
		return Tolerance{5e-2, 5e-2}
	}
	return Tolerance{1e-4, 1e-5}
}

// Comparison is the outcome of comparing a run with a Reference.
type Comparison struct {
	// Nodes has each output that was compared, in the order of the run, at its worst pass.
	Nodes []Difference
	// First is the earliest beyond the tolerance, in the pass where that happened, or nil.
	First *Difference
	// Overflow is the first value that a narrow type could not hold, or nil.
	Overflow *Difference
	// Parted is the loop or case in which the two runs first went different ways, or zero.
	Parted model.NodeID
	// Notes says what was left out.
	Notes []string
}

// Difference is how one output of a node differs from its reference.
type Difference struct {
	ValueID
	Passes []int64
	// Error is the greatest distance between two elements, and Excess the greatest as a multiple of its tolerance.
	// Both are infinite where only one is finite, or the shapes differ. Beyond counts the elements outside the tolerance.
	Error, Excess float64
	Beyond        int
	// Index is the element with the greatest Excess, which holds Value and Reference.
	Index            []int
	Value, Reference float64
	// Shapes has the value's and the reference's, if they differ.
	Shapes []tensor.Shape
}

// Differs reports whether the difference is beyond the tolerance.
func (d Difference) Differs() bool { return d.Beyond > 0 || d.Shapes != nil }

// Title names the output and its pass.
func (d Difference) Title() string {
	if d.Output > 0 {
		return fmt.Sprintf("%s:%d%s", d.Node.String(), d.Output, PassText(d.Passes))
	}
	return d.Node.String() + PassText(d.Passes)
}

// String words the worst element, to follow the Title.
func (d Difference) String() string {
	switch {
	case d.Shapes != nil:
		return fmt.Sprintf("has the shape %v, and the reference %v", d.Shapes[0], d.Shapes[1])
	case d.Error == 0:
		return "is the same"
	}
	return fmt.Sprintf("has %.7g%s, and the reference %.7g", d.Value, AtIndex(d.Index), d.Reference)
}

// Culprit returns the first node to differ, or else to overflow, or nil.
func (c *Comparison) Culprit() *Difference { return cmp.Or(c.First, c.Overflow) }

// Tally says how many values differ from the reference that against names.
func (c *Comparison) Tally(against string) string {
	differing := 0
	for _, d := range c.Nodes {
		if d.Differs() {
			differing++
		}
	}
	return fmt.Sprintf("%s of %s beyond the tolerance against %s",
		humanize.Whole(differing), humanize.Count(len(c.Nodes), "value"), against)
}

// Findings words the first difference, the first overflow and where the runs parted, a line each.
func (c *Comparison) Findings(against string) (lines []string) {
	if d := c.First; d != nil {
		lines = append(lines, fmt.Sprintf("First: %s %v", d.Title(), d))
	}
	if d := c.Overflow; d != nil {
		lines = append(lines, fmt.Sprintf("First overflow: %s has %.7g%s, which %s cannot hold",
			d.Title(), d.Reference, AtIndex(d.Index), against))
	}
	if !c.Parted.IsZero() {
		lines = append(lines, "The two runs go different ways in "+c.Parted.String())
	}
	return lines
}
