package cpu

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/conv"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// layerTail is the steps after a convolution that its conv.Epilogue can do: a bias,
// a batch norm, a residual connection, and relu or clip. They are taken in that order.
type layerTail struct {
	// steps starts with the convolution, and result is what the last of them makes.
	steps  []*flow.Step
	result *flow.Value

	bias, scale, shift []channelTerm
	residual           *flow.Value
	// Each of the bounds is given by a value of one element, or else by its limit.
	bounds [2]*flow.Value
	limits [2]float32

	users map[*flow.Value][]*flow.Step
	taken map[*flow.Step]bool
}

// channelTerm is a value with an element for each channel, or one for all.
type channelTerm struct {
	*flow.Value
	negated bool
}

var unlimited = [2]float32{float32(math.Inf(-1)), float32(math.Inf(1))}

// newLayerTail adds to taken the steps that it takes.
func newLayerTail(s *flow.Step, users map[*flow.Value][]*flow.Step, taken map[*flow.Step]bool) *layerTail {
	t := &layerTail{limits: unlimited, users: users, taken: taken}
	t.take(s)
	t.bias = t.takeSums()
	if next, other := t.nextWith("mul"); next != nil && t.perChannel(other) {
		t.take(next)
		t.scale, t.shift = []channelTerm{{Value: other}}, t.takeSums()
	}
	if next, other := t.nextWith("add"); next != nil && other.Shape.Equal(t.result.Shape) {
		t.take(next)
		t.residual = other
	}
	t.takeBounds()
	return t
}

func (t *layerTail) take(steps ...*flow.Step) {
	for _, s := range steps {
		t.steps, t.result, t.taken[s] = append(t.steps, s), s.Out[0], true
	}
}

// readers returns the steps that read v, if they are free and just those ops. A convolution that runs once takes none that do not.
func (t *layerTail) readers(v *flow.Value, names ...string) []*flow.Step {
	fits := func(s *flow.Step, op string) bool {
		return s.Op() == op && !t.taken[s] && s.Out[0].Shape.Equal(v.Shape) && s.Fixed() == v.Fixed
	}
	if v.Escapes || !slices.EqualFunc(t.users[v], names, fits) {
		return nil
	}
	return t.users[v]
}

// nextWith returns the only reader of the result, if it is the given binary op, and its other operand.
func (t *layerTail) nextWith(op string) (*flow.Step, *flow.Value) {
	found := t.readers(t.result, op)
	if found == nil || found[0].In[0] == found[0].In[1] || op == "sub" && found[0].In[0] != t.result {
		return nil, nil
	}
	return found[0], found[0].In[1-slices.Index(found[0].In, t.result)]
}

func (t *layerTail) perChannel(v *flow.Value) bool {
	return geom.Pad(v.Shape, t.result.Rank())[1] == v.Shape.Size()
}

func (t *layerTail) takeSums() (terms []channelTerm) {
	for {
		next, other := t.nextWith("add")
		if next == nil {
			next, other = t.nextWith("sub")
		}
		if next == nil || !t.perChannel(other) {
			return terms
		}
		t.take(next)
		terms = append(terms, channelTerm{other, next.Op() == "sub"})
	}
}

func (t *layerTail) takeBounds() {
	if found := t.readers(t.result, "clip"); found != nil {
		for side, name := range []string{"min", "max"} {
			if found[0].Call.Has(name) {
				t.limits[side] = float32(found[0].Call.Float(name))
			}
		}
		t.take(found...)
		return
	}
	if found := t.readers(t.result, "relu"); found != nil {
		t.limits[0] = 0
		t.take(found...)
	} else {
		t.takeBound(0, "lt")
	}
	t.takeBound(1, "gt")
}

// takeBound takes where(x beyond bound, bound, x), which is what clip expands to.
func (t *layerTail) takeBound(side int, beyond string) {
	found := t.readers(t.result, beyond, "where")
	if found == nil {
		return
	}
	test, bound := found[0].Out[0], found[0].In[1]
	if found[0].In[0] == t.result && bound != t.result && bound.Shape.Size() == 1 && t.readers(test, "where") != nil &&
		slices.Equal(found[1].In, []*flow.Value{test, bound, t.result}) {
		t.bounds[side] = bound
		t.take(found...)
	}
}

// label names what the fused step does.
func (t *layerTail) label(name string) string {
	for _, part := range []struct {
		name    string
		present bool
	}{
		{"bias", t.bias != nil}, {"scale", t.scale != nil}, {"residual", t.residual != nil},
		{"relu", t.limits == [2]float32{0, unlimited[1]} && t.bounds[1] == nil},
		{"clip", t.bounds != [2]*flow.Value{} || t.limits != unlimited && t.limits != [2]float32{0, unlimited[1]}},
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
	inBounds
)

// inputs emits what is needed for the inputs from inBias on, and returns those.
func (t *layerTail) inputs(y *imageLayout) []*flow.Value {
	return []*flow.Value{
		t.vector(y, t.bias), t.vector(y, t.scale), t.vector(y, t.shift),
		y.twin(t.residual, t.result.Rank(), t.steps[0]), y.settle(t.bounds[0]), y.settle(t.bounds[1]),
	}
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

// fusedOperands returns the operands of one kernel whose bounds have the given limits.
func fusedOperands(limits [2]float32) operands {
	return func(l *exec.Launch) conv.Operands {
		in := func(i int) []float32 { return view[float32](l.In[i]) }
		with := conv.Operands{Out: view[float32](l.Out[0]), A: in(inImage), B: in(inPacked)}
		with.Bias, with.Scale, with.Shift, with.Residual = in(inBias), in(inScale), in(inShift), in(inResidual)
		for side := range limits {
			copy(limits[side:side+1], in(inBounds+side))
		}
		if limits != unlimited {
			with.Bounds = limits[:]
		}
		return with
	}
}
