package debugger

import (
	"context"

	"github.com/gradwire/gradwire/internal/lineage"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Source is the elements that one input gives to an element of a node's result.
type Source struct {
	Port int
	// From is the node and output that are wired to the port: what to trace next.
	From model.Target
	// Data is the input as the node saw it, and Offsets are places in that, in row-major order.
	Data    *tensor.Tensor
	Offsets []int
}

// Trace returns the input elements behind one element of a value, in the pass that last computed it.
// For an op that has no rule, the cause of the error is lineage.ErrNoRule.
func (s *Session) Trace(ctx context.Context, v ops.Value, index []int) (sources []Source, err error) {
	err = s.locked(func() error {
		result, err := s.value(ctx, v)
		if err != nil {
			return err
		}
		at, err := Offset(result.Shape(), index)
		if err != nil {
			return v.Node().Errorf("%w", err)
		}
		inputs, err := s.inputsOf(ctx, v)
		if err != nil {
			return err
		}
		behind, err := lineage.Behind(v.Node(), inputs, v.Index(), result.Shape(), at)
		if err != nil {
			return v.Node().Errorf("%w", err)
		}
		e := s.checked.EntryOf(v.Node())
		for port, offsets := range behind {
			if len(offsets) > 0 && port < len(e.Node.Inputs) {
				ref := e.Node.Inputs[port]
				sources = append(sources, Source{port, model.Target{Name: ref.Node, Entry: e.Scope.Resolve(ref.Node), Output: ref.Output}, inputs[port], offsets})
			}
		}
		return nil
	})
	return sources, err
}

// inputsOf returns a node's inputs as they were when it last ran. In a loop they may have moved on since.
func (s *Session) inputsOf(ctx context.Context, v ops.Value) (inputs []*tensor.Tensor, err error) {
	n := v.Node()
	inputs = make([]*tensor.Tensor, len(n.Inputs()))
	read := func() (err error) {
		for i, input := range n.Inputs() {
			if err == nil && input.Wired() && input.Type().Stack == 0 {
				inputs[i], err = s.value(ctx, input)
			}
		}
		return err
	}
	if n.Parent() == nil {
		return inputs, read()
	}
	return inputs, s.excursion(func() error {
		made := -1
		err := s.backwards(func(end int) (bool, error) {
			err := s.runTo(ctx, end, func() error {
				if s.result(v).Exists() {
					made = s.strides
				}
				return nil
			})
			return made >= 0, err
		})
		if err == nil && made >= 0 {
			if err = s.windTo(func(at cursor, _ []int64) bool { return at.strides < made }); err == nil {
				err = s.runTo(ctx, made, nil)
			}
		}
		if err != nil {
			return err
		}
		return read()
	})
}
