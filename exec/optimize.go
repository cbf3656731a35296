package exec

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/ops"
)

// recipe is the whole of a flow.Recipe.
type recipe interface {
	flow.Recipe
	Prepare() (Kernel, error)
}

// recipeDef stands for the op of a step that a device made.
var recipeDef = &ops.Def{Name: "fused"}

// optimize lets the device rewrite each straight run of steps.
func optimize(p *Plan, top *block) error {
	optimizer, ok := p.device.(flow.Optimizer)
	if !ok {
		return nil
	}
	runs := []*[]*step{&top.steps}
	escapes := make([]bool, len(p.slots))
	top.walk(func(s *step) {
		for _, b := range s.blocks {
			runs = append(runs, &b.head, &b.steps)
			// The steps before a loop's test are a run of their own.
			markEscapes(escapes, b.head, b.steps)
			for _, end := range b.ends() {
				escapes[end.index] = true
			}
		}
	})
	for _, run := range runs {
		// An opaque step reads its inputs, and a loop or case also what its bodies take from outside.
		markEscapes(escapes, *run, slices.DeleteFunc(slices.Clone(*run), func(s *step) bool { return !s.opaque() }))
	}
	values := make([]*flow.Value, len(p.slots))
	for _, run := range runs {
		r := &rewrite{plan: p, escapes: escapes, values: values, opaque: map[*flow.Step]*step{}}
		offered := make([]*flow.Step, len(*run))
		for i, s := range *run {
			offered[i] = r.offer(s)
		}
		*run = nil
		for _, returned := range optimizer.Optimize(offered) {
			s, err := r.accept(returned)
			if err != nil {
				return err
			}
			*run = append(*run, s)
		}
		for _, index := range r.offered {
			values[index] = nil
		}
	}
	return nil
}

func (s *step) opaque() bool {
	return s.action != doKernel || s.dynamic || s.onHost || s.appends || s.call.Def.Random
}

// markEscapes marks the results of makers that any of readers reads.
func markEscapes(escapes []bool, makers, readers []*step) {
	made := map[*slot]bool{}
	for _, s := range makers {
		for _, out := range s.out {
			made[out] = true
		}
	}
	for _, s := range readers {
		s.reads(func(in *slot) { escapes[in.index] = escapes[in.index] || made[in] })
	}
}

// rewrite translates one run of steps to package flow and back.
type rewrite struct {
	plan    *Plan
	escapes []bool
	// values has the value for each slot whose index is in offered. A map would outgrow the cache in a large plan.
	values  []*flow.Value
	offered []int
	opaque  map[*flow.Step]*step
}

func (r *rewrite) value(s *slot) *flow.Value {
	if s == nil {
		return nil
	}
	if r.values[s.index] == nil {
		r.values[s.index] = &flow.Value{Operand: s.Operand, Fixed: s.constant, Escapes: s.kept || r.escapes[s.index], Slot: s.index + 1}
		r.offered = append(r.offered, s.index)
	}
	return r.values[s.index]
}

func (r *rewrite) offer(s *step) *flow.Step {
	offered := &flow.Step{Parts: s.parts()}
	if s.opaque() {
		r.opaque[offered] = s
		s.reads(func(in *slot) {
			// A body that was rewritten earlier may have slots of its own.
			if in.index < len(r.values) && r.values[in.index] != nil {
				offered.In = append(offered.In, r.values[in.index])
			}
		})
	} else {
		offered.Call, offered.View = s.call, isView(s.call)
		for _, in := range s.in {
			offered.In = append(offered.In, r.value(in))
		}
	}
	for _, out := range s.out {
		offered.Out = append(offered.Out, r.value(out))
	}
	return offered
}

func (r *rewrite) slotsOf(values []*flow.Value) (slots []*slot, operands []ops.Operand) {
	slots, operands = make([]*slot, len(values)), make([]ops.Operand, len(values))
	for i, v := range values {
		if v == nil {
			continue
		}
		if v.Slot == 0 {
			v.Slot = r.plan.newSlot(v.Operand).index + 1
		}
		slots[i], operands[i] = r.plan.slots[v.Slot-1], v.Operand
	}
	return slots, operands
}

func (r *rewrite) accept(returned *flow.Step) (*step, error) {
	if returned.Opaque() {
		return r.opaque[returned], nil
	}
	source := returned.Parts[0].Node
	s := &step{action: doKernel, node: source, source: source, call: returned.Call, fused: returned.Parts}
	var inputs, outputs []ops.Operand
	s.in, inputs = r.slotsOf(returned.In)
	s.out, outputs = r.slotsOf(returned.Out)
	if returned.Recipe != nil {
		var whole bool
		if s.recipe, whole = returned.Recipe.(recipe); !whole {
			return nil, s.fault(fmt.Errorf("the device made the step %q with no kernel", returned.Recipe.Label()))
		}
		s.call = &ops.Call{Def: recipeDef, Inputs: inputs, Outputs: outputs}
	}
	return s, nil
}

// parts returns the work that the step does for the user's nodes.
func (s *step) parts() []flow.Part {
	if s.fused != nil {
		return s.fused
	}
	return []flow.Part{{Call: s.call, Node: s.source}}
}
