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
	for _, run := range runs {
		r := &rewrite{
			plan: p, escapes: escapes, values: map[*slot]*flow.Value{}, slots: map[*flow.Value]*slot{}, steps: map[*flow.Step]*step{},
		}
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
	values  map[*slot]*flow.Value
	slots   map[*flow.Value]*slot
	steps   map[*flow.Step]*step
}

func (r *rewrite) value(s *slot) *flow.Value {
	if s != nil && r.values[s] == nil {
		r.values[s] = &flow.Value{Operand: s.Operand, Fixed: s.constant, Escapes: s.kept || r.escapes[s.index]}
		r.slots[r.values[s]] = s
	}
	return r.values[s]
}

func (r *rewrite) offer(s *step) *flow.Step {
	offered := &flow.Step{Parts: s.parts()}
	if s.opaque() {
		s.reads(func(in *slot) {
			if r.values[in] != nil {
				offered.In = append(offered.In, r.values[in])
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
	r.steps[offered] = s
	return offered
}

func (r *rewrite) slotsOf(values []*flow.Value) (slots []*slot, operands []ops.Operand) {
	slots, operands = make([]*slot, len(values)), make([]ops.Operand, len(values))
	for i, v := range values {
		if v == nil {
			continue
		}
		if r.slots[v] == nil {
			r.slots[v] = r.plan.newSlot(v.Operand)
		}
		slots[i], operands[i] = r.slots[v], v.Operand
	}
	return slots, operands
}

func (r *rewrite) accept(returned *flow.Step) (*step, error) {
	if returned.Opaque() {
		return r.steps[returned], nil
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
