package debugger

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/scan"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Subject is all that it takes to repeat a run.
type Subject struct {
	Checked *model.Checked
	Device  exec.Device
	Run     exec.Run
}

// comparer judges a run, and collects what it finds.
type comparer struct {
	Subject
	api.Tolerance
	operators *operators
	report    api.Comparison
	// rows says where in the report each value is.
	rows map[api.ValueID]int
}

// Compare implements api.Client.
func (s *Session) Compare(ctx context.Context, against api.Reference, tolerance api.Tolerance) (*api.Comparison, error) {
	c := &comparer{Subject: s.subject, Tolerance: tolerance, operators: &operators{checked: s.subject.Checked}, rows: map[api.ValueID]int{}}
	var err error
	switch kind, name := against.Kind, against.Name; {
	case kind == api.Precision && name == "float64":
		err = c.withFloat64(ctx)
	case kind == api.Precision && slices.Contains(api.Precisions, name):
		narrow, _ := tensor.ParseDType(name) // the list has only types
		err = c.narrowed(ctx, narrow)
	case kind == api.OptimizedPlan:
		err = c.withOptimized(ctx)
	case kind == api.File:
		err = c.withFile(ctx, name)
	case kind == api.Device && s.options.Devices != nil:
		other := c.Subject
		if other.Device, err = s.options.Devices(name); err == nil {
			err = c.beside(ctx, c.Subject, other, nil)
		}
	case kind == api.EarlierRun && s.options.Earlier != nil:
		err = c.withEarlier(ctx, name, s.options.Earlier(name))
	default:
		err = fmt.Errorf("there is no %q to compare with", name)
	}
	return &c.report, api.Locate(err, s.checked)
}

func (c *comparer) measure(r *nodeResult, output int, reference *tensor.Tensor) api.Difference {
	d, value := api.Difference{ValueID: r.id(output), Passes: r.Passes, DType: r.Values[output].DType()}, r.Values[output]
	d.Name = c.operators.title(r.Entry)
	if !squeezed(value.Shape()).Equal(squeezed(reference.Shape())) {
		d.Error, d.Excess, d.Shapes = math.Inf(1), math.Inf(1), []tensor.Shape{value.Shape(), reference.Shape()}
		return d
	}
	worst, whole := -1, !value.DType().IsFloat() && !reference.DType().IsFloat()
	texts := value.DType() == tensor.String || reference.DType() == tensor.String
	scale := 1.0
	for i := 0; c.Scaled && i < reference.Len(); i++ {
		if size := math.Abs(reference.Float(i)); scan.IsFinite(size) {
			scale = max(scale, size)
		}
	}
	for i := range value.Len() {
		a, b := value.Float(i), reference.Float(i)
		distance, tolerance := math.Abs(a-b), c.Absolute*scale+c.Relative*math.Abs(b)
		switch {
		case texts && (value.DType() != reference.DType() || a != b):
			distance, tolerance = 1, 0
		case whole && (value.Int(i) != reference.Int(i) || a != b):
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
		if whole || texts {
			d.Texts = []string{api.ElementText(value, worst), api.ElementText(reference, worst)}
		}
		if texts {
			d.Value, d.Reference = 0, 0
		}
	}
	return d
}

// squeezed leaves out the axes of size 1, on which libraries seldom agree.
func squeezed(shape tensor.Shape) tensor.Shape {
	return slices.DeleteFunc(slices.Clone(shape), func(size int) bool { return size == 1 })
}

func (c *comparer) add(d api.Difference) {
	r := &c.report
	if r.First == nil && d.Differs() {
		r.First = &d
	}
	if lowest, highest := d.DType.Range(); r.Overflow == nil && !scan.IsFinite(d.Value) && scan.IsFinite(d.Reference) &&
		(d.Reference > highest || d.Reference < lowest) {
		r.Overflow = &d
	}
	if row, known := c.rows[d.ValueID]; !known {
		c.rows[d.ValueID], r.Nodes = len(r.Nodes), append(r.Nodes, d)
	} else if d.Excess > r.Nodes[row].Excess {
		r.Nodes[row] = d
	}
}

func (s Subject) open(optimized bool) (*Session, error) {
	return Open(s.Checked, Options{Device: s.Device, Run: s.Run, Optimized: optimized, Budget: 1})
}

func everything(*model.Entry) bool { return true }

// beside runs two graphs that have the subject's nodes in the same order, and compares the values of the user's model.
// narrow is how the first was made of the subject, or nil.
func (c *comparer) beside(ctx context.Context, judged, reference Subject, narrow *retyping) error {
	next := func(s *Session) (*nodeResult, error) {
		for {
			r, err := s.nextResult(ctx, func(e *model.Entry) bool {
				e = c.Checked.Entry(e.ID())
				return e != nil && !c.operators.isInner(e) && (narrow == nil || narrow.isValue(e))
			})
			if r == nil || err != nil {
				return nil, err
			}
			if r.Entry = c.Checked.Entry(r.Entry.ID()); r.Entry != nil {
				return r, nil
			}
		}
	}
	own, err := judged.open(false)
	if err != nil {
		return err
	}
	defer own.Close()
	other, err := reference.open(false)
	if err != nil {
		return err
	}
	defer other.Close()

	var a, b *nodeResult
	for moveOwn, moveOther := true, true; ; {
		if moveOwn {
			if a, err = next(own); err != nil {
				return err
			}
		}
		if moveOther {
			if b, err = next(other); err != nil {
				return err
			}
		}
		if a == nil || b == nil {
			return nil
		}
		// Runs that have parted meet again as their loop or case ends, so whichever is deeper catches up.
		depth, otherDepth := len(a.Entry.Scope.Place), len(b.Entry.Scope.Place)
		moveOwn, moveOther = depth >= otherDepth, depth <= otherDepth
		if b.Entry != a.Entry || !slices.Equal(a.Passes, b.Passes) {
			if c.report.Parted.IsZero() {
				c.report.Parted = c.operators.reportedAt(commonOwner(a.Entry, b.Entry)).ID()
			}
			continue
		}
		for i, value := range a.Values {
			if value == nil || b.Values[i] == nil {
				continue
			}
			if narrow != nil {
				a.Values[i] = narrow.held(value)
			}
			c.add(c.measure(a, i, b.Values[i]))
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

// nodeResult is what a node computed in one pass.
type nodeResult struct {
	Entry  *model.Entry
	Passes []int64
	// Values has each output, or nil for a stack, and for one that is not wanted or not kept.
	Values []*tensor.Tensor
}

func (r *nodeResult) id(output int) api.ValueID {
	return api.ValueID{Node: r.Entry.ID(), Output: output}
}

// nextResult runs, past any breakpoint, until a node has its results. At the end it returns nil.
func (s *Session) nextResult(ctx context.Context, wanted func(*model.Entry) bool) (r *nodeResult, err error) {
	look := func() error {
		e := s.last.entry
		r = &nodeResult{e, s.machine.Passes(), make([]*tensor.Tensor, len(e.Op.Call().Outputs))}
		for i, v := range e.Op.Outputs() {
			held := s.result(v)
			if !held.Exists() || held.Type().Stack > 0 || !wanted(e) {
				continue
			}
			var err error
			if r.Values[i], err = held.Tensor(); err != nil {
				return fmt.Errorf("%v: %w", e.Op, err)
			}
		}
		return nil
	}
	err = s.locked(func() (err error) {
		for s.hit = nil; err == nil && r == nil && !s.ended(); {
			err = s.tick(ctx, look)
		}
		return err
	})
	return r, err
}
