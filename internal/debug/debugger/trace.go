package debugger

import (
	"context"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/lineage"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// source is an api.Source beside the whole of its value, as that was then.
type source struct {
	api.Source
	data *tensor.Tensor
}

// Trace implements api.Client.
func (s *Session) Trace(ctx context.Context, id api.ValueID, index []int) (sources []api.Source, err error) {
	err = s.withValue(id, func(v ops.Value) error {
		found, err := s.trace(ctx, v, index)
		for _, from := range found {
			from.Take(from.data)
			sources = append(sources, from.Source)
		}
		return err
	})
	return sources, err
}

func (s *Session) trace(ctx context.Context, v ops.Value, index []int) (sources []source, err error) {
	result, err := s.value(ctx, v)
	if err != nil {
		return nil, err
	}
	at, err := api.Offset(result.Shape(), index)
	if err != nil {
		return nil, v.Node().Errorf("%w", err)
	}
	t := &tracing{s, ctx, v, result, at, s.ticks}
	err = s.excursion(func() error {
		sources, err = t.sources()
		return err
	})
	return sources, err
}

// tracing is a question about the element at an offset of v, whose value is data. It moves the run, which was at the tick now.
type tracing struct {
	*Session
	ctx     context.Context
	v       ops.Value
	data    *tensor.Tensor
	at, now int
}

func (t *tracing) sources() ([]source, error) {
	n := t.v.Node()
	if computed, err := t.findInputs(); !computed {
		return nil, err
	}
	if n.Is(ops.Forwards) {
		return t.handedFrom(n)
	}
	inputs, err := t.inputsOf(t.ctx, n)
	if err != nil {
		return nil, err
	}
	behind, err := lineage.Behind(n, inputs, t.v.Index(), t.data.Shape(), t.at)
	if err != nil {
		return nil, n.Errorf("%w", err)
	}
	var sources []source
	end := t.ticks
	for port, offsets := range behind {
		if len(offsets) > 0 && err == nil {
			sources, err = t.add(sources, n.Inputs()[port], source{api.Source{Port: port, Offsets: offsets}, inputs[port]}, end, nil)
		}
	}
	return sources, err
}

// findInputs is rewind for where the inputs may have moved on, as in a loop.
func (t *tracing) findInputs() (computed bool, err error) {
	if n := t.v.Node(); n.Is(ops.Forwards) || n.Parent() != nil || len(t.assignments) > 0 {
		return t.rewind()
	}
	return true, nil
}

// rewind returns the run to just after the node, and reports whether that computed the value. Otherwise the user set it.
func (t *tracing) rewind() (computed bool, err error) {
	made, err := t.lastMade(t.v, t.now, nil)
	if err == nil {
		err = t.redo(t.ctx, t.now, nil)
	}
	if err != nil || made.ticks == 0 || t.wasSet(t.v, made.ticks) {
		return false, err
	}
	err = t.redo(t.ctx, made.ticks, nil)
	return err == nil && !t.replaced(), err
}

// inputsOf returns a node's inputs as they are now, with nil for a stack and for one that is unwired.
func (s *Session) inputsOf(ctx context.Context, n *ops.Node) (inputs []*tensor.Tensor, err error) {
	inputs = make([]*tensor.Tensor, len(n.Inputs()))
	for i, input := range n.Inputs() {
		if err == nil && input.Wired() && input.Type().Stack == 0 {
			inputs[i], err = s.value(ctx, input)
		}
	}
	return inputs, err
}

// handedFrom finds the value that a node only hands on. The run is just after that node.
func (t *tracing) handedFrom(n *ops.Node) ([]source, error) {
	same, end := source{api.Source{Port: -1, Offsets: []int{t.at}}, t.data}, t.ticks
	switch n.Op() {
	case "carry":
		body := n.Parent()
		for !body.IsLoop() {
			body = body.Outer()
		}
		return t.carried(body.Owner(), n.Call().Int("index"), same)
	case "while":
		if err := t.redo(t.ctx, end-1, nil); err != nil { // that is before its last test, while it still counts its passes
			return nil, err
		}
		return t.carried(n, t.v.Index(), same)
	case "case":
		index, err := t.value(t.ctx, n.Inputs()[0])
		if err != nil {
			return nil, err
		}
		if branch := index.Float(0); branch >= 0 && branch < float64(len(n.Bodies())) {
			return t.add(nil, n.Bodies()[int(branch)].Outputs()[t.v.Index()], same, end, nil)
		}
		same.Port = 1 + t.v.Index()
		return t.add(nil, n.Inputs()[same.Port], same, end, nil)
	}
	return t.popped(same)
}

// carried finds what gave a carry of the innermost loop being run: its input, or an output of the pass before.
func (t *tracing) carried(loop *ops.Node, carry int, same source) ([]source, error) {
	passes := t.machine.Passes()
	level, body := len(passes)-1, loop.Bodies()[0]
	if passes[level] == 0 {
		return t.add(nil, loop.Inputs()[carry], same, t.ticks, nil)
	}
	from := body.Outputs()[carry]
	return t.add(nil, from, same, t.ticks, func() bool {
		return from.Node().Parent() != body || t.machine.Passes()[level] < passes[level]
	})
}

// popped finds the value that was pushed, by the memory which the two share.
func (t *tracing) popped(same source) ([]source, error) {
	pushedAt, pushed := map[exec.Identity]int{}, 0
	err := t.review(t.ctx, func() error {
		if operands := t.machine.Operands(); t.last.entry.Op.Op() == "push" && len(operands) == 2 {
			_, memory := operands[1].Identity()
			pushedAt[memory] = t.ticks
		} else if held := t.result(t.v); held.Exists() {
			_, memory := held.Identity()
			pushed = pushedAt[memory]
		}
		return nil
	})
	if err == nil && pushed > 0 {
		err = t.redo(t.ctx, pushed, nil)
	}
	if err != nil {
		return nil, err
	}
	if pushed > 0 {
		from := t.last.entry.Op.Inputs()[1]
		// The memory may have been used again, for a sum of stacks.
		if data, err := t.value(t.ctx, from); err == nil && slices.Equal(data.Bytes(), t.data.Bytes()) {
			return t.add(nil, from, same, pushed, nil)
		}
	}
	return nil, t.v.Node().Errorf("%w", lineage.ErrNoRule)
}

// add completes a source whose value was computed by the tick end, at a time that fits accepts if that is not nil.
func (t *tracing) add(sources []source, from ops.Value, found source, end int, fits func() bool) ([]source, error) {
	e := t.checked.EntryOf(from.Node())
	if e == nil {
		return sources, nil
	}
	found.From = api.ValueID{Node: e.ID(), Output: from.Index()}
	if loopsAround(e) > 0 {
		then, err := t.lastMade(from, end, fits)
		if err != nil {
			return nil, err
		}
		latest, err := t.lastMade(from, t.now, nil)
		if err != nil {
			return nil, err
		}
		if latest.ticks != then.ticks {
			found.Step, found.Passes = then.steps, then.passes
		}
	}
	return append(sources, found), nil
}

// lastMade returns the latest point up to the tick end at which v had just been computed and fits, which may be nil, held.
// If there is none, that is the start.
func (t *tracing) lastMade(v ops.Value, end int, fits func() bool) (made checkpoint, err error) {
	err = t.backwards(end, func(end int) (bool, error) {
		err := t.runTo(t.ctx, end, func() error {
			if t.result(v).Exists() && (fits == nil || fits()) {
				made = checkpoint{cursor: t.cursor, passes: t.machine.Passes()}
			}
			return nil
		})
		return made.ticks > 0, err
	})
	return made, err
}
