package debugger

import (
	"context"
	"errors"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// assignment is a value that the user set. It is made again whenever the run comes that way.
type assignment struct {
	value ops.Value
	place exec.Held
	data  *tensor.Tensor
	// made and at are the ticks after which it was asked for and takes effect. An assignment to a node
	// that had yet to run is deferred: it replaces that node's next result, and at is -1 until then.
	made, at int
	deferred bool
}

// Set implements api.Client.
func (s *Session) Set(ctx context.Context, id api.ValueID, data api.Tensor) (deferred bool, err error) {
	err = s.withValue(id, func(v ops.Value) error {
		shape := v.Type().Shape
		if held, _ := s.machine.Kept(v); held.Exists() {
			shape = held.Type().Shape
		}
		fitted, err := fit(data, v.Type().DType, shape)
		if err != nil {
			return v.Node().Errorf("%w", err)
		}
		deferred, err = s.set(ctx, v, fitted)
		return err
	})
	return deferred, err
}

// SetElement implements api.Client.
func (s *Session) SetElement(ctx context.Context, id api.ValueID, index []int, data api.Tensor) (deferred bool, err error) {
	err = s.withValue(id, func(v ops.Value) error {
		whole, err := s.value(ctx, v)
		if err != nil {
			return err
		}
		at, err := api.Offset(whole.Shape(), index)
		if err != nil {
			return v.Node().Errorf("%w", err)
		}
		element, err := fit(data, whole.DType(), nil)
		if err != nil {
			return v.Node().Errorf("%w", err)
		}
		whole = whole.Clone()
		copy(whole.Bytes()[at*whole.DType().Size():], element.Bytes())
		deferred, err = s.set(ctx, v, whole)
		return err
	})
	return deferred, err
}

// fit returns a copy of a tensor in a type, with the shape if it can take that. Whether it then fits is the machine's to say.
func fit(given api.Tensor, dtype tensor.DType, shape tensor.Shape) (*tensor.Tensor, error) {
	data, err := given.Unpack()
	if err == nil {
		data, err = data.Convert(dtype)
	}
	switch {
	case err != nil:
		return nil, err
	case shape.Known() && (len(data.Shape()) == 0 || len(shape) == 0 && data.Len() == 1):
		filled := tensor.Zeros(dtype, shape...)
		for i := range filled.Len() {
			copy(filled.Bytes()[i*dtype.Size():], data.Bytes())
		}
		return filled, nil
	case len(shape) == 0:
		return nil, errors.New("takes one element")
	case shape.Known() && len(data.Shape()) == 1 && data.Len() == shape.Size():
		return data.Clone().Reshape(shape...)
	}
	return data.Clone(), nil
}

func (s *Session) set(ctx context.Context, v ops.Value, data *tensor.Tensor) (deferred bool, err error) {
	place, err := s.placeOf(ctx, v)
	if err == nil {
		err = s.machine.Settable(place, data)
	}
	if err != nil {
		return false, v.Node().Errorf("%w", err)
	}
	e := &assignment{value: v, place: place, data: data, made: s.ticks, at: s.ticks}
	if e.deferred = s.yetToRun(s.checked.EntryOf(v.Node()), place); e.deferred {
		e.at = -1
	} else if err := s.machine.Set(place, data); err != nil {
		return false, v.Node().Errorf("%w", err)
	}
	s.assignments = slices.DeleteFunc(s.assignments, func(old *assignment) bool { return old.made > s.ticks })
	for _, old := range s.assignments {
		if old.at > s.ticks {
			old.at = -1
		}
	}
	s.assignments, s.furthest = append(s.assignments, e), s.cursor
	s.dropCheckpoints(s.checkpointsBefore(s.ticks + 1))
	s.breakpoints.Load().forgetAfter(s.moment(false))
	s.touchAll()
	return e.deferred, nil
}

// placeOf returns where the machine holds v. In a lean run that is found by going back to its tick.
func (s *Session) placeOf(ctx context.Context, v ops.Value) (exec.Held, error) {
	place, kept := s.machine.Kept(v)
	if kept || !s.runs[v.Node()] {
		return place, nil
	}
	if s.options.Optimized {
		return place, errFused
	}
	err := s.review(ctx, func() error {
		if held := s.result(v); held.Exists() {
			place = held
		}
		return nil
	})
	if err == nil && !place.Exists() {
		err = errors.New("has not run, and this run keeps too few values to set it ahead: stop after it")
	}
	return place, err
}

// yetToRun reports whether a node lies ahead in the present pass. A carry of a loop that is being run holds its state all along.
func (s *Session) yetToRun(e *model.Entry, place exec.Held) bool {
	first := slices.IndexFunc(s.sites, func(at site) bool { return at.serves(e) })
	last := len(s.sites) - 1
	for last > 0 && !s.sites[last].serves(e) {
		last--
	}
	now := s.machine.Position()
	if e.Op.Op() == "carry" && first >= now {
		return slices.IndexFunc(s.sites, func(at site) bool { return at.entry == e.Scope.Owner }) >= now
	}
	// The sites of a case end with its last branch, and those of a loop with the end of a pass.
	return now <= last || !place.Exists()
}

// waiting returns the last deferred assignment to v that has been asked for and has not yet taken effect, or nil.
func (s *Session) waiting(v ops.Value) *assignment {
	for _, e := range slices.Backward(s.assignments) {
		if e.value == v && e.made <= s.ticks && (e.at < 0 || e.at > s.ticks) {
			return e
		}
	}
	return nil
}

// applyAssignments makes the assignments of one kind that belong just after the present tick.
func (s *Session) applyAssignments(deferred bool) error {
	for _, e := range s.assignments {
		if e.at < 0 && s.ticks > e.made && s.result(e.value).Exists() {
			e.at = s.ticks
		}
		if e.at == s.ticks && e.deferred == deferred {
			if err := s.machine.Set(e.place, e.data); err != nil {
				return e.value.Node().Errorf("%w", err)
			}
		}
	}
	return nil
}

// replaced reports whether the user gave the result of the last tick.
func (s *Session) replaced() bool {
	return slices.ContainsFunc(s.assignments, func(e *assignment) bool { return e.deferred && e.at == s.ticks })
}

// wasSet reports whether v is as the user has set it since a tick, and not as it was computed.
func (s *Session) wasSet(v ops.Value, since int) bool {
	made := func(e *assignment) bool { return e.value == v && !e.deferred && e.at >= since && e.at <= s.ticks }
	return s.waiting(v) != nil || slices.ContainsFunc(s.assignments, made)
}
