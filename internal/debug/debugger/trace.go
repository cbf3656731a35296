package debugger

import (
	"context"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/lineage"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Source is the elements that one value gives to an element of a node's result.
type Source struct {
	// Port is the node's input, or -1 for a value that a loop, case or stack hands on from elsewhere.
	Port int
	// From is the node and output that gave them: what to trace next.
	From model.Target
	// Data is that value as it was then, and Offsets are places in it, in row-major order.
	Data    *tensor.Tensor
	Offsets []int
	// Step is 0 if From still holds Data. If it has run again since, Step is what Seek takes to go to where it did, in Passes.
	Step   int
	Passes []int64
}

// Trace returns the elements behind one element of a value, in the pass that last computed it. A value
// that the user set has none. For an op that has no rule, the cause of the error is lineage.ErrNoRule.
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
		t := &tracing{s, ctx, v, result, at, s.strides}
		return s.excursion(func() error {
			sources, err = t.sources()
			return err
		})
	})
	return sources, err
}

// tracing is a question about the element at an offset of v, whose value is data. It moves the run, which was at the stride now.
type tracing struct {
	*Session
	ctx     context.Context
	v       ops.Value
	data    *tensor.Tensor
	at, now int
}

func (t *tracing) sources() ([]Source, error) {
	n := t.v.Node()
	handed := n.Is(ops.Forwards)
	// In a loop the inputs may have moved on, so the run returns to just after the node.
	if handed || n.Parent() != nil || len(t.edits) > 0 {
		made, err := t.lastMade(t.v, t.now, nil)
		if err == nil {
			err = t.redo(t.ctx, t.now, nil)
		}
		if err != nil || made.strides == 0 || t.wasSet(t.v, made.strides) {
			return nil, err
		}
		if err := t.redo(t.ctx, made.strides, nil); err != nil || t.replaced() {
			return nil, err
		}
	}
	if handed {
		return t.handedFrom(n)
	}
	inputs := make([]*tensor.Tensor, len(n.Inputs()))
	for i, input := range n.Inputs() {
		if input.Wired() && input.Type().Stack == 0 {
			var err error
			if inputs[i], err = t.value(t.ctx, input); err != nil {
				return nil, err
			}
		}
	}
	behind, err := lineage.Behind(n, inputs, t.v.Index(), t.data.Shape(), t.at)
	if err != nil {
		return nil, n.Errorf("%w", err)
	}
	var sources []Source
	end := t.strides
	for port, offsets := range behind {
		if len(offsets) > 0 && err == nil {
			sources, err = t.add(sources, n.Inputs()[port], Source{Port: port, Data: inputs[port], Offsets: offsets}, end, nil)
		}
	}
	return sources, err
}

// handedFrom finds the value that a node only hands on. The run is just after that node.
func (t *tracing) handedFrom(n *ops.Node) ([]Source, error) {
	same, end := Source{Port: -1, Data: t.data, Offsets: []int{t.at}}, t.strides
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
func (t *tracing) carried(loop *ops.Node, carry int, same Source) ([]Source, error) {
	passes := t.machine.Passes()
	level, body := len(passes)-1, loop.Bodies()[0]
	if passes[level] == 0 {
		return t.add(nil, loop.Inputs()[carry], same, t.strides, nil)
	}
	from := body.Outputs()[carry]
	return t.add(nil, from, same, t.strides, func() bool {
		return from.Node().Parent() != body || t.machine.Passes()[level] < passes[level]
	})
}

// popped finds the value that was pushed, by the memory which the two share.
func (t *tracing) popped(same Source) ([]Source, error) {
	pushedAt, pushed := map[exec.Identity]int{}, 0
	err := t.review(t.ctx, func() error {
		if operands := t.machine.Operands(); t.last.entry.Op.Op() == "push" && len(operands) == 2 {
			_, memory := operands[1].Identity()
			pushedAt[memory] = t.strides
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

// add completes a source whose value was computed by the stride end, at a time that fits accepts if that is not nil.
func (t *tracing) add(sources []Source, from ops.Value, source Source, end int, fits func() bool) ([]Source, error) {
	e := t.checked.EntryOf(from.Node())
	if e == nil {
		return sources, nil
	}
	source.From = model.Target{Name: e.Node.ID, Entry: e, Output: from.Index()}
	if loopsAround(e) > 0 {
		then, err := t.lastMade(from, end, fits)
		if err != nil {
			return nil, err
		}
		latest, err := t.lastMade(from, t.now, nil)
		if err != nil {
			return nil, err
		}
		if latest.strides != then.strides {
			source.Step, source.Passes = then.steps, then.passes
		}
	}
	return append(sources, source), nil
}

// lastMade returns the latest point up to the stride end at which v had just been computed and fits, which may be nil, held.
// If there is none, that is the start.
func (t *tracing) lastMade(v ops.Value, end int, fits func() bool) (made checkpoint, err error) {
	err = t.backwards(end, func(end int) (bool, error) {
		err := t.runTo(t.ctx, end, func() error {
			if t.result(v).Exists() && (fits == nil || fits()) {
				made = checkpoint{cursor: t.cursor, passes: t.machine.Passes()}
			}
			return nil
		})
		return made.strides > 0, err
	})
	return made, err
}
