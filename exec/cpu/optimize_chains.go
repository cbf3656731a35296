package cpu

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
)

// chainRecipe marks a chain until fuseChains has settled what it reads.
type chainRecipe struct{ *flow.Chain }

func isPointwise(s *flow.Step) bool {
	return loops[s.Op()] != nil && !s.View && s.Out[0].Stack == 0 && s.Out[0].Shape.Size() > 0 &&
		(!divisions[s.Op()] || s.Out[0].DType.IsFloat())
}

// fuseChains joins pointwise steps, and has them read slices and broadcasts where those lie.
func (d *device) fuseChains(steps []*flow.Step, moved placements) []*flow.Step {
	steps = flow.FuseChains(steps, isPointwise, func(c *flow.Chain) flow.Recipe { return chainRecipe{c} })
	for i, s := range steps {
		if fused, ok := s.Recipe.(chainRecipe); ok {
			steps[i] = d.chainStep(s, fused.Chain, moved)
		} else if isPointwise(s) && slices.ContainsFunc(s.In, func(v *flow.Value) bool { return readsInPlace(v, moved) }) {
			alone := &flow.Chain{Shape: s.Out[0].Shape, Steps: []*flow.Step{s}, In: slices.Compact(slices.Clone(s.In)), Out: s.Out}
			steps[i] = d.chainStep(s, alone, moved)
		}
	}
	return steps
}

// readsInPlace reports whether a chain does better to read what v was moved from than to have v copied first.
func readsInPlace(v *flow.Value, moved placements) bool {
	from := moved[v]
	if from == nil || v.Fixed || len(from.moves) == 0 {
		return false
	}
	w := newWalk(from.Shape, from.Strides)
	return (w.step[0] == 0 || w.step[0] == 1) && (w.length >= shortRun || len(w.sizes) == 0)
}

func (d *device) chainStep(s *flow.Step, c *flow.Chain, moved placements) *flow.Step {
	in, views, replaced := make([]*flow.Value, len(c.In)), make([]geom.View, len(c.In)), []*flow.Step{s}
	for i, v := range c.In {
		from := inPlace(v)
		if readsInPlace(v, moved) {
			from = moved[v]
		}
		in[i], views[i], replaced = from.base, from.Stretched(c.Shape), append(replaced, from.moves...)
	}
	compiled := compileChain(c, views)
	built := &builtRecipe{d, c.Label(), func(d *device) exec.Kernel { return d.chainKernel(compiled) }}
	if compiled.count > smallChain {
		return flow.Replace(built, in, c.Out, replaced...)
	}
	signature := fmt.Append(nil, views, compiled.outputSizes)
	for i, op := range compiled.code {
		signature = fmt.Append(signature, c.Steps[i].Call.Signature(), op.in, op.out)
	}
	return flow.Replace(signedRecipe{built, string(signature)}, in, c.Out, replaced...)
}

// signedRecipe is a flow.Signed.
type signedRecipe struct {
	*builtRecipe
	signature string
}

func (r signedRecipe) Signature() string { return r.signature }

func compileChain(from *flow.Chain, views []geom.View) *chain {
	c := &chain{count: from.Shape.Size()}
	slots, lastUse := map[*flow.Value]int{}, map[*flow.Value]*flow.Step{}
	for i, v := range from.In {
		soleInput := slices.ContainsFunc(from.Steps, func(s *flow.Step) bool { return len(s.In) == 1 && s.In[0] == v })
		c.addInput(v.DType, views[i], soleInput)
		slots[v] = i
	}
	for i, v := range from.Out {
		c.outputSizes, slots[v] = append(c.outputSizes, v.DType.Size()), len(from.In)+i
	}
	for _, s := range from.Steps {
		for _, v := range s.In {
			lastUse[v] = s
		}
	}
	var free []int
	for _, s := range from.Steps {
		if !slices.Contains(from.Out, s.Out[0]) {
			if len(free) == 0 {
				free = append(free, c.firstTemporary()+c.temporaries)
				c.temporaries++
			}
			slots[s.Out[0]], free = free[len(free)-1], free[:len(free)-1]
		}
		op := newInstruction(s.Call, slots[s.Out[0]])
		for i, v := range s.In {
			if op.in[i] = slots[v]; lastUse[v] == s && slots[v] >= c.firstTemporary() {
				free, lastUse[v] = append(free, slots[v]), nil
			}
		}
		c.code = append(c.code, op)
	}
	return c
}
