package exec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Settable says why Set would refuse data for a place that Kept or Results gave, or returns nil. The value need not exist yet.
func (s *Stepper) Settable(h Held, data *tensor.Tensor) error {
	if h.slot == nil {
		return errors.New("is not among the values that the plan keeps")
	}
	want := h.slot.Type
	if h.Exists() {
		want = h.Type()
	}
	switch got := ops.OperandOf(data).Type; {
	case !got.Fits(want):
		return fmt.Errorf("is %v, and cannot be set to %v", want, got)
	case h.slot.constant || !s.plan.plain && s.plan.computes(h.slot):
		// Later steps may have been fused with it, or read what it was made from.
		return errors.New("can be set only in the plain plan, since the optimised one may not read it")
	case h.slot.Known != nil && s.plan.shapedBy(h.slot):
		return errors.New("decides a shape, so it cannot be set during a run: change the graph or its data")
	}
	return nil
}

// Set replaces a value with a copy of data. For a carry it replaces the loop's own state too.
func (s *Stepper) Set(h Held, data *tensor.Tensor) error {
	if err := s.Settable(h, data); err != nil {
		return err
	}
	d, err := s.copyIn(data)
	if err != nil {
		return err
	}
	s.set(h.slot, d)
	if state := s.carried()[h.slot]; state != nil && s.get(state).cell != nil {
		s.set(state, d.retained())
	}
	for i, result := range s.results {
		s.results[i] = s.hold(result.slot)
	}
	return nil
}

// carried gives, for the result of each carry node, the slot in which its loop keeps that state.
func (s *Stepper) carried() map[*slot]*slot {
	if s.carries == nil {
		s.carries = map[*slot]*slot{}
		for _, in := range s.plan.code {
			if in.does == doAlias && in.node.Op() == "carry" {
				s.carries[in.out[0]] = in.in[0]
			}
		}
	}
	return s.carries
}

// computes reports whether a kernel makes the slot's value.
func (p *Plan) computes(made *slot) bool {
	return slices.ContainsFunc(p.code, func(in *instruction) bool { return in.does == doKernel && slices.Contains(in.out, made) })
}

// shapedBy reports whether the plan took a size, or a lazy case's branch, from the slot's elements.
func (p *Plan) shapedBy(source *slot) bool {
	follows := map[*slot]bool{source: true}
	for _, in := range p.code {
		for i, read := range in.in {
			switch {
			case !follows[read]:
			case in.call.Def.SetsAttr(i), i == 0 && in.action == doCase && in.call.Bool("lazy"):
				return true
			case in.out[0].Known != nil:
				follows[in.out[0]] = true
			}
		}
	}
	return false
}
