package cpu

import (
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/conv"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// layerTail is the steps after a convolution that its conv.Epilogue can do: a bias,
// a batch norm, a residual connection, and an activation. They are taken in that order.
type layerTail struct {
	*matcher
	// steps starts with the convolution, and result is what the last of them makes.
	steps  []*flow.Step
	result *flow.Value

	bias, scale, shift []channelTerm
	residual           *flow.Value
	activation
}

// channelTerm is a value with an element for each channel, or one for all.
type channelTerm struct {
	*flow.Value
	negated bool
}

func newLayerTail(s *flow.Step, m *matcher) *layerTail {
	t := &layerTail{matcher: m}
	t.take(s)
	t.bias = t.takeSums()
	if next, other := t.nextWith(t.result, "mul"); next != nil && t.perChannel(other) {
		t.take(next)
		t.scale, t.shift = []channelTerm{{Value: other}}, t.takeSums()
	}
	if next, other := t.nextWith(t.result, "add"); next != nil && other.Shape.Equal(t.result.Shape) {
		t.take(next)
		t.residual = other
	}
	t.takeActivation()
	return t
}

func (t *layerTail) take(steps ...*flow.Step) {
	for _, s := range steps {
		t.steps, t.result, t.taken[s] = append(t.steps, s), s.Out[0], true
	}
}

func (t *layerTail) perChannel(v *flow.Value) bool {
	return geom.Pad(v.Shape, t.result.Rank())[1] == v.Shape.Size()
}

func (t *layerTail) takeSums() (terms []channelTerm) {
	for {
		next, other := t.nextWith(t.result, "add")
		if next == nil {
			next, other = t.nextWith(t.result, "sub")
		}
		if next == nil || !t.perChannel(other) {
			return terms
		}
		t.take(next)
		terms = append(terms, channelTerm{other, next.Op() == "sub"})
	}
}

// label names what the fused step does.
func (t *layerTail) label(name string) string {
	for _, part := range []struct {
		name    string
		present bool
	}{
		{"bias", t.bias != nil}, {"scale", t.scale != nil}, {"residual", t.residual != nil},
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
	inFilters
	inPacked
	inBias
	inScale
	inShift
	inResidual
	inConstants
)

// inputs emits what is needed for the inputs from inBias on, and returns those.
func (t *layerTail) inputs(y *imageLayout) []*flow.Value {
	in := []*flow.Value{t.vector(y, t.bias), t.vector(y, t.scale), t.vector(y, t.shift), y.twin(t.residual, t.result.Rank(), t.steps[0])}
	for _, v := range t.given {
		in = append(in, y.settle(v))
	}
	return in
}

// vector returns the sum of the terms, with an element for each channel.
func (t *layerTail) vector(y *imageLayout, terms []channelTerm) *flow.Value {
	channels := t.result.Shape[1]
	var in []*flow.Value
	for _, term := range terms {
		in = append(in, y.settle(term.Value))
	}
	switch {
	case terms == nil:
		return nil
	case len(terms) == 1 && !terms[0].negated && in[0].Shape.Size() == channels:
		return in[0]
	}
	add := y.device.recipe("sum by channel", func(d *device) exec.Kernel {
		return d.over(channels, len(terms), func(l *exec.Launch, from, to int) {
			for channel := from; channel < to; channel++ {
				sum := math.Copysign(0, -1) // which changes nothing that it is added to
				for i, term := range terms {
					values := view[float32](l.In[i])
					sum += float64(values[channel%len(values)]) * (1 - 2*flag[float64](term.negated))
				}
				view[float32](l.Out[0])[channel] = float32(sum)
			}
		})
	})
	sum := flow.NewValue(tensor.Float32, channels)
	y.emit(flow.Serve(add, in, []*flow.Value{sum}, t.steps[0]))
	return sum
}

// operands finds those of a fused convolution that ends in a, with the filters from the given input.
func (a activation) operands(filters int) operands {
	kind, constants := a.kind, a.constants
	return func(l *exec.Launch) conv.Operands {
		in := func(i int) []float32 { return view[float32](l.In[i]) }
		with := conv.Operands{Out: view[float32](l.Out[0]), A: in(inImage), B: in(filters)}
		with.Bias, with.Scale, with.Shift, with.Residual = in(inBias), in(inScale), in(inShift), in(inResidual)
		with.Activation, with.Constants = kind, constants
		for i := range constants {
			copy(with.Constants[i:i+1], in(inConstants+i))
		}
		return with
	}
}
