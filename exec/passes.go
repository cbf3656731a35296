package exec

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// prune removes the steps that nothing kept depends on.
func prune(p *Plan, top *block) error {
	pruneBlock(top, make([]bool, len(p.slots)))
	return nil
}

func pruneBlock(b *block, live []bool) {
	for _, end := range b.ends() {
		live[end.index] = true
	}
	b.steps = pruneSteps(b.steps, live)
	b.head = pruneSteps(b.head, live)
}

func pruneSteps(steps []*step, live []bool) []*step {
	var needed []*step
	for _, s := range slices.Backward(steps) {
		if !s.keepsSomething() && !slices.ContainsFunc(s.out, func(out *slot) bool { return live[out.index] }) {
			continue
		}
		needed = append(needed, s)
		for _, in := range s.in {
			if in != nil {
				live[in.index] = true
			}
		}
		for _, b := range s.blocks {
			pruneBlock(b, live)
		}
	}
	slices.Reverse(needed)
	return needed
}

func (s *step) keepsSomething() bool {
	return slices.ContainsFunc(s.out, func(out *slot) bool { return out.kept }) ||
		slices.ContainsFunc(s.blocks, func(b *block) bool { return slices.ContainsFunc(b.all(), (*step).keepsSomething) })
}

func requireInputs(p *Plan, top *block) (err error) {
	top.walk(func(s *step) {
		if err == nil && s.action == doLoad && s.node.Stored() == nil && p.fed[s.node.Output(0)] == nil {
			err = s.fault(ErrUnfed)
		}
	})
	return err
}

// pure reports whether the step's results follow from its inputs and attributes alone.
func (s *step) pure() bool {
	switch s.action {
	case doKernel:
		return !s.call.Def.Random
	case doLoad:
		return s.node.Op() == "constant"
	}
	return s.action == doAlias
}

// isView reports whether the call's result is its first input's memory under some shape.
func isView(call *ops.Call) bool {
	if call.Def.Is(ops.ReshapeIfSameSize) {
		from, to := call.Inputs[0], call.Outputs[0]
		return from.DType == to.DType && from.Shape.Size() == to.Shape.Size()
	}
	return call.Def.Is(ops.Reshape)
}

// fold marks the steps that depend on constants and fixed weights alone. They run when first
// reached, not now: one in a branch that is never chosen must not fail or cost.
func fold(_ *Plan, top *block) error {
	top.walk(func(s *step) {
		s.once = (s.pure() || s.fixed) && !slices.ContainsFunc(s.in, func(in *slot) bool { return in != nil && !in.constant })
		for _, out := range s.out {
			out.constant = s.once
		}
	})
	return nil
}
