package cpu

import (
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/conv"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// epilogue is the steps after a convolution that its conv.Epilogue can do: a bias,
// a batch norm, a residual connection, and an activation. They are taken in that order.
type epilogue struct {
	*matcher
	// steps starts with the convolution, and result is what the last of them makes.
	steps  []*flow.Step
	result *flow.Value

	bias, centre, scale, shift channelTerm
	residual                   *flow.Value
	activation
}

// channelTerm is a value with an element for each channel, or one for all. It is nil if the step is not there.
type channelTerm struct {
	*flow.Value
	negated bool
}

func newEpilogue(s *flow.Step, m *matcher) *epilogue {
	t := &epilogue{matcher: m}
	t.take(s)
	t.bias, t.centre = t.takeSum(), t.takeSum()
	if next, other := t.nextWith(t.result, "mul"); next != nil && t.perChannel(other) {
		t.take(next)
		t.scale, t.shift = channelTerm{Value: other}, t.takeSum()
	}
	if next, other := t.nextWith(t.result, "add"); next != nil && other.Shape.Equal(t.result.Shape) {
		t.take(next)
		t.residual = other
	}
	t.takeActivation()
	return t
}

func (t *epilogue) take(steps ...*flow.Step) {
	for _, s := range steps {
		t.steps, t.result, t.taken[s] = append(t.steps, s), s.Out[0], true
	}
}

func (t *epilogue) perChannel(v *flow.Value) bool {
	return geom.Pad(v.Shape, t.result.Rank())[1] == v.Shape.Size()
}

// takeSum takes one addition or subtraction. Two are never joined, since a large term would swallow a small one before it had cancelled.
func (t *epilogue) takeSum() channelTerm {
	next, other := t.nextWith(t.result, "add")
	if next == nil {
		next, other = t.nextWith(t.result, "sub")
	}
	if next == nil || !t.perChannel(other) {
		return channelTerm{}
	}
	t.take(next)
	return channelTerm{other, next.Op() == "sub"}
}

// label names what the fused step does.
func (t *epilogue) label(name string) string {
	for _, part := range []struct {
		name    string
		present bool
	}{
		{"bias", t.bias.Value != nil}, {"scale", t.scale.Value != nil}, {"residual", t.residual != nil},
		{t.name, t.kind != conv.Identity},
	} {
		if part.present {
			name += " + " + part.name
		}
	}
	return name
}

// The inputs of a fused convolution. Those from inBias on may be nil.
const (
	inImage = iota
	inPacked
	inBias
	inCentre
	inScale
	inShift
	inResidual
	inConstants
)

// inputs emits what is needed for the inputs from inBias on, and returns those.
func (t *epilogue) inputs(y *imageLayout) (in []*flow.Value) {
	for _, term := range []channelTerm{t.bias, t.centre, t.scale, t.shift} {
		in = append(in, t.vector(y, term))
	}
	in = append(in, y.channelsLast(t.residual, t.result.Rank(), t.steps[0]))
	for _, v := range t.given {
		in = append(in, y.materialize(v))
	}
	return in
}

// vector returns the term with its sign, and with an element for each channel.
func (t *epilogue) vector(y *imageLayout, term channelTerm) *flow.Value {
	channels, in := t.result.Shape[1], y.materialize(term.Value)
	if in == nil || !term.negated && in.Shape.Size() == channels {
		return in
	}
	spread := y.device.recipe("spread over channels", func(d *device) exec.Kernel {
		return d.parallelFor(channels, 1, func(l *exec.Launch, from, to int) {
			values, sign := view[float32](l.In[0]), 1-2*fromBool[float32](term.negated)
			for channel := from; channel < to; channel++ {
				view[float32](l.Out[0])[channel] = sign * values[channel%len(values)]
			}
		})
	})
	out := flow.NewValue(tensor.Float32, channels)
	y.emit(flow.Serve(spread, []*flow.Value{in}, []*flow.Value{out}, t.steps[0]))
	return out
}

// operands finds those of a fused convolution that ends in a.
func (a activation) operands() operands {
	kind, constants := a.kind, a.constants
	return func(l *exec.Launch) conv.Operands {
		in := func(i int) []float32 { return view[float32](l.In[i]) }
		args := conv.Operands{Out: view[float32](l.Out[0]), A: in(inImage), B: in(inPacked)}
		args.Bias, args.Centre, args.Scale, args.Shift, args.Residual = in(inBias), in(inCentre), in(inScale), in(inShift), in(inResidual)
		args.Activation, args.Constants = kind, constants
		for i := range constants {
			copy(args.Constants[i:i+1], in(inConstants+i))
		}
		return args
	}
}
