package cpu

import (
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/conv"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/tensor"
)

// fuseConvolutions hands convolutions, pools and their gradients to package conv. Each convolution
// takes its epilogue with it, and the steps between them follow the layout of their images.
func (d *device) fuseConvolutions(steps []*flow.Step) []*flow.Step {
	shapes := map[*flow.Step]conv.Shape{}
	for _, s := range steps {
		if s.Call == nil || len(s.Out) != 1 {
			continue
		}
		if shape, ok := convShape(s.Call); ok {
			if plan, _ := d.directPlan(s.Op(), shape); plan != nil {
				shapes[s] = shape
			}
		}
	}
	if len(shapes) == 0 {
		return steps
	}
	y := newImageLayout(d, steps)
	m := &matcher{flow.Users(steps), y.producers, map[*flow.Step]bool{}}
	// A fused step goes where its last part was, since all that it reads has been made by then.
	ends, poolGradients := map[*flow.Step]*epilogue{}, map[*flow.Step]*flow.Step{}
	for _, s := range steps {
		shape, handled := shapes[s]
		if handled && (s.Op() == "convolution" || s.Op() == "convolutionTranspose") {
			tail := newEpilogue(s, m)
			ends[tail.steps[len(tail.steps)-1]] = tail
		}
		switch tail := ends[s]; {
		case tail != nil:
			y.convolution(tail, shapes[tail.steps[0]])
		case poolGradients[s] != nil:
			y.poolReluGradient(poolGradients[s], s, shapes[poolGradients[s]])
		case m.taken[s]:
		case handled && m.reluGradient(s) != nil:
			poolGradients[m.reluGradient(s)] = s
		case handled:
			y.poolOrGradient(s, shape)
		default:
			y.propagate(s)
		}
	}
	return y.done
}

// convolution emits a step that packs the filters, which runs once if they are fixed, and one that applies them.
func (y *imageLayout) convolution(tail *epilogue, shape conv.Shape) {
	s := tail.steps[0]
	filters, transposed, label := y.materialize(s.In[1]), s.Op() != "convolution", s.Op()
	winograd := conv.Winograd(y.device.pool, shape, transposed, filters.Fixed) != nil
	if winograd {
		label += " (Winograd)"
	}
	plan := func(d *device) *conv.Layer {
		if winograd {
			return conv.Winograd(d.pool, shape, transposed, true)
		}
		return conv.Direct(d.pool, shape, transposed)
	}
	packed := flow.NewValue(tensor.Float32, plan(y.device).Packed)
	pack := y.device.recipe("pack filters", func(d *device) exec.Kernel { return d.convKernel(plan(d).Pack, launchOperands) })
	y.emit(flow.Serve(pack, []*flow.Value{filters}, []*flow.Value{packed}, s))

	find := tail.operands()
	apply := y.device.recipe(tail.label(label), func(d *device) exec.Kernel { return d.convKernel(plan(d).Apply, find) })
	in := slices.Concat([]*flow.Value{y.channelsLast(s.In[0], s.In[0].Rank(), s), packed}, tail.inputs(y))
	last := newChannelsLast(tail.result)
	y.emit(flow.Replace(apply, in, []*flow.Value{last}, tail.steps...))
	y.record(tail.result, last, s)
}

// poolOrGradient emits a pool, a pool's gradient or the gradient for filters.
func (y *imageLayout) poolOrGradient(s *flow.Step, shape conv.Shape) {
	op, out := s.Op(), s.Out[0]
	var in []*flow.Value
	for _, image := range s.In[:imageInputs(op)] {
		in = append(in, y.channelsLast(image, image.Rank(), s))
	}
	direct := func(d *device) exec.Kernel { return d.convKernel(d.directPlan(op, shape)) }
	switch {
	case op != "filterGradient":
		last := newChannelsLast(out)
		y.emit(flow.Replace(y.device.recipe(op, direct), in, []*flow.Value{last}, s))
		y.record(out, last, s)
	case conv.WinogradFilterGradient(y.device.pool, shape) != nil:
		y.emit(flow.Replace(y.device.recipe(op+" (Winograd)", func(d *device) exec.Kernel {
			return d.convKernel(conv.WinogradFilterGradient(d.pool, shape), swappedOperands)
		}), in, s.Out, s))
	default:
		y.emit(flow.Replace(y.device.recipe(op, direct), in, s.Out, s))
	}
}

// poolReluGradient emits a max pool's gradient that also goes back through the relu before the pool.
func (y *imageLayout) poolReluGradient(s, relu *flow.Step, shape conv.Shape) {
	out := relu.Out[0]
	in, last := []*flow.Value{y.channelsLast(s.In[0], out.Rank(), s), y.channelsLast(s.In[1], out.Rank(), s)}, newChannelsLast(out)
	in = append(in, y.materialize(y.producers[relu.In[0]].In[1]), y.materialize(relu.In[1]))
	find := func(l *exec.Launch) conv.Operands {
		args := launchOperands(l)
		args.Constants[conv.Low], args.Constants[conv.Offset] = view[float32](l.In[2])[0], view[float32](l.In[3])[0]
		return args
	}
	y.emit(flow.Replace(y.device.recipe(s.Op()+" + relu's gradient", func(d *device) exec.Kernel {
		return d.convKernel(conv.Pool(d.pool, shape, conv.MaxReluGradient), find)
	}), in, []*flow.Value{last}, s, relu))
	y.record(out, last, s)
}
