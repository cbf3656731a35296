package api

import (
	"cmp"
	"fmt"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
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
	Precision     ReferenceKind = iota // float64, or float16 or bfloat16, in which the run is then made
	OptimizedPlan                      // no name; the values that the optimised plan keeps
	Device                             // a device, for the same run there
	EarlierRun                         // a run whose graph or data may have been different; nodes are matched by their NodeID
	File                               // the path of a file whose arrays are named as a command names nodes
)

// Precisions lists the names of that kind of reference.
var Precisions = []string{"float64", "float16", "bfloat16"}

// Tolerance lets an element be Absolute + Relative × |reference| from its reference.
type Tolerance struct {
	Relative, Absolute float64
	// Scaled multiplies Absolute by the reference's greatest finite magnitude, if that is above 1. In a narrow
	// type, a small element of a sum of large terms has the error of those terms.
	Scaled bool
}

// Valid reports whether both are numbers of 0 or more.
func (t Tolerance) Valid() bool { return t.Relative >= 0 && t.Absolute >= 0 }

// UsualTolerance suits a graph and the name of a reference. It goes by the coarsest type that
// either computes in, since rounding to that alone goes beyond what suits the others.
func UsualTolerance(checked *model.Checked, against string) Tolerance {
	computes := map[tensor.DType]bool{}
	for _, e := range checked.Entries {
		// Weights that are only stored in a narrow type are the same numbers in both runs.
		if e.Op != nil && !e.Op.Is(ops.Source) && !e.Op.Is(ops.KeepsFinite) {
			for _, output := range e.Op.Call().Outputs {
				computes[output.DType] = true
			}
		}
	}
	switch narrow := computes[tensor.Bfloat16] || computes[tensor.Float16]; {
	case computes[tensor.Bfloat16] || against == "bfloat16":
		return Tolerance{5e-2, 5e-2, narrow}
	case computes[tensor.Float16] || against == "float16":
		return Tolerance{1e-2, 1e-2, narrow}
	}
	return DefaultTolerance
}

// DefaultTolerance suits float32.
var DefaultTolerance = Tolerance{Relative: 1e-4, Absolute: 1e-5}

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
	// Name, unless it is empty, names the node as the user's model does.
	Name   string
	Passes []int64
	// Error is the greatest distance between two elements, and Excess the greatest as a multiple of its tolerance.
	// Both are infinite where only one is finite, or the shapes differ. Beyond counts the elements outside the tolerance.
	Error, Excess float64
	Beyond        int
	// Index is the element with the greatest Excess, which holds Value and Reference.
	Index            []int
	Value, Reference float64
	// Texts has those two exactly, unless both are floats. DType is the type that Value was rounded to.
	Texts []string
	DType tensor.DType
	// Shapes has the value's and the reference's, if they differ.
	Shapes []tensor.Shape
}

// Differs reports whether the difference is beyond the tolerance.
func (d Difference) Differs() bool { return d.Beyond > 0 || d.Shapes != nil }

// Title names the output and its pass.
func (d Difference) Title() string {
	name := cmp.Or(d.Name, d.Node.String())
	if d.Output > 0 {
		return fmt.Sprintf("%s:%d%s", name, d.Output, PassText(d.Passes))
	}
	return name + PassText(d.Passes)
}

// String words the worst element, to follow the Title.
func (d Difference) String() string {
	switch {
	case d.Shapes != nil:
		return fmt.Sprintf("has the shape %v, and the reference %v", d.Shapes[0], d.Shapes[1])
	case d.Error == 0:
		return "is the same"
	case d.Texts != nil:
		return fmt.Sprintf("has %s%s, and the reference %s", d.Texts[0], AtIndex(d.Index), d.Texts[1])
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
func (c *Comparison) Findings() (lines []string) {
	if d := c.First; d != nil {
		lines = append(lines, fmt.Sprintf("First: %s %v", d.Title(), d))
	}
	if d := c.Overflow; d != nil {
		lines = append(lines, fmt.Sprintf("First overflow: %s has %.7g%s, which %v cannot hold",
			d.Title(), d.Reference, AtIndex(d.Index), d.DType))
	}
	if !c.Parted.IsZero() {
		lines = append(lines, "The two runs go different ways in "+c.Parted.String())
	}
	return lines
}
