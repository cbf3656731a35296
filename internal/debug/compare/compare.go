// Package compare measures how far each node of a run is from a reference: the same
// graph in another precision or on another device, an earlier run, or saved values.
//
// Two runs go side by side, so loops are compared pass by pass.
package compare

import (
	"context"
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Subject is the run to be judged.
type Subject struct {
	Checked *model.Checked
	Device  exec.Device
	Run     exec.Run
	Tolerance
}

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

// Report is the outcome of a comparison.
type Report struct {
	// Nodes has each output that was compared, in the order of the run, at its worst pass.
	Nodes []Difference
	// First is the earliest beyond the tolerance, in the pass where that happened, or nil.
	First *Difference
	// Overflow is the first value that a narrow type could not hold, or nil.
	Overflow *Difference
	// Parted is the loop or case in which the two runs first went different ways, or nil.
	Parted *model.Entry
	// Unmatched has the names of saved values that no node of the run answers to.
	Unmatched []string
	// Notes says what was left out.
	Notes []string

	rows map[output]int
}

type output struct {
	entry *model.Entry
	index int
}

// Difference is how one output of a node differs from its reference.
type Difference struct {
	Entry  *model.Entry
	Output int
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

func (s Subject) measure(r *debugger.Result, output int, reference *tensor.Tensor) Difference {
	d, value := Difference{Entry: r.Entry, Output: output, Passes: r.Passes}, r.Values[output]
	if !squeezed(value.Shape()).Equal(squeezed(reference.Shape())) {
		d.Error, d.Excess, d.Shapes = math.Inf(1), math.Inf(1), []tensor.Shape{value.Shape(), reference.Shape()}
		return d
	}
	worst, whole := -1, !value.DType().IsFloat() && !reference.DType().IsFloat()
	for i := range value.Len() {
		a, b := value.Float(i), reference.Float(i)
		distance, tolerance := math.Abs(a-b), s.Absolute+s.Relative*math.Abs(b)
		switch {
		case whole && value.Int(i) != reference.Int(i):
			distance, tolerance = max(distance, 1), 0
		case a == b || math.IsNaN(a) && math.IsNaN(b):
			continue
		case math.IsNaN(distance) || math.IsInf(distance, 0):
			distance, tolerance = math.Inf(1), 0
		}
		if d.Error = max(d.Error, distance); distance > tolerance {
			d.Beyond++
		}
		if excess := distance / tolerance; excess > d.Excess {
			d.Excess, worst = excess, i
		}
	}
	if worst >= 0 {
		d.Index, d.Value, d.Reference = value.Shape().Index(worst), value.Float(worst), reference.Float(worst)
	}
	return d
}

// squeezed leaves out the axes of size 1, on which libraries seldom agree.
func squeezed(shape tensor.Shape) tensor.Shape {
	return slices.DeleteFunc(slices.Clone(shape), func(size int) bool { return size == 1 })
}

func (r *Report) add(d Difference) {
	if r.First == nil && d.Differs() {
		r.First = &d
	}
	if r.rows == nil {
		r.rows = map[output]int{}
	}
	row, known := r.rows[output{d.Entry, d.Output}]
	if !known {
		r.rows[output{d.Entry, d.Output}], r.Nodes = len(r.Nodes), append(r.Nodes, d)
	} else if d.Excess > r.Nodes[row].Excess {
		r.Nodes[row] = d
	}
}

func (s Subject) open(optimized bool) (*debugger.Session, error) {
	return debugger.Open(s.Checked, debugger.Options{Device: s.Device, Run: s.Run, Optimized: optimized, Budget: 1})
}

func everything(*model.Entry) bool { return true }

// OnDevice compares the run with one on another device.
func (s Subject) OnDevice(ctx context.Context, device exec.Device) (*Report, error) {
	other := s
	other.Device = device
	return s.beside(ctx, other, nil)
}

// beside runs the subject, altered, and a reference that has the same nodes in the same order.
func (s Subject) beside(ctx context.Context, reference Subject, alter debugger.Alteration) (*Report, error) {
	own, err := s.open(false)
	if err != nil {
		return nil, err
	}
	defer own.Close()
	other, err := reference.open(false)
	if err != nil {
		return nil, err
	}
	defer other.Close()

	report := &Report{}
	var a, b *debugger.Result
	for moveOwn, moveOther := true, true; ; {
		if moveOwn {
			if a, err = own.NextResult(ctx, everything, alter); err != nil {
				return report, err
			}
		}
		if moveOther {
			if b, err = other.NextResult(ctx, everything, nil); err != nil {
				return report, err
			}
		}
		if a == nil || b == nil {
			return report, nil
		}
		// Runs that have parted meet again as their loop or case ends, so whichever is deeper catches up.
		depth, otherDepth := len(a.Entry.Scope.Place), len(b.Entry.Scope.Place)
		moveOwn, moveOther = depth >= otherDepth, depth <= otherDepth
		if twin := s.Checked.Entry(b.Entry.ID()); twin != a.Entry || !slices.Equal(a.Passes, b.Passes) {
			if report.Parted == nil {
				report.Parted = commonOwner(a.Entry, twin)
			}
			continue
		}
		for i, value := range a.Values {
			if value != nil && b.Values[i] != nil {
				report.add(s.measure(a, i, b.Values[i]))
			}
		}
	}
}

// commonOwner returns the innermost loop or case that is, or holds, each of two nodes.
func commonOwner(a, b *model.Entry) *model.Entry {
	for a != b && a != nil && b != nil {
		if len(a.Scope.Place) >= len(b.Scope.Place) {
			a = a.Scope.Owner
		} else {
			b = b.Scope.Owner
		}
	}
	return a
}
