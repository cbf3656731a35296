package cpu

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec/cpu/internal/conv"
	"github.com/gradwire/gradwire/exec/internal/flow"
)

// activation is a conv.Activation, as found among a plan's steps.
type activation struct {
	kind conv.Activation
	name string
	// A value of one element in given takes the place of that constant.
	constants conv.Constants
	given     [len(conv.Constants{})]*flow.Value
}

// takeActivation tries each of the forms that it knows. A form returns its steps, or nil.
func (t *epilogue) takeActivation() {
	for _, form := range []func(*activation, *flow.Value) []*flow.Step{t.clip, t.leaky, t.hardSwish, t.swish} {
		a := activation{constants: conv.Constants{conv.Low: float32(math.Inf(-1)), conv.High: float32(math.Inf(1)), conv.Slope: 1}}
		if steps := form(&a, t.result); steps != nil {
			t.activation = a
			t.take(steps...)
			return
		}
	}
}

func isScalar(v *flow.Value) bool { return v.Shape.Size() == 1 }

func (t *epilogue) clip(a *activation, x *flow.Value) (steps []*flow.Step) {
	a.kind, a.name = conv.Clip, "clip"
	if steps = t.readers(x, "relu"); steps != nil {
		a.name, a.constants[conv.Low] = "relu", 0
		return steps
	}
	// The op clip expands to where(x < low, low, x), and then the like for high.
	for side, beyond := range []string{conv.Low: "lt", conv.High: "gt"} {
		if found, bound := t.choice(x, beyond, "where"); found != nil && slices.Equal(found[1].In[1:], []*flow.Value{bound, x}) {
			a.given[side], steps, x = bound, append(steps, found...), found[1].Out[0]
		}
	}
	return steps
}

// choice returns the readers of x, if the first compares it with a single value for the last to choose by. It also returns that value.
func (t *epilogue) choice(x *flow.Value, names ...string) ([]*flow.Step, *flow.Value) {
	found := t.readers(x, names...)
	if found == nil {
		return nil, nil
	}
	test, bound := found[0].Out[0], found[0].In[1]
	if bound == x || !isScalar(bound) || t.readers(test, "where") == nil || found[len(found)-1].In[0] != test {
		return nil, nil
	}
	return found, bound
}

// leaky is where(x > threshold, x, x × slope).
func (t *epilogue) leaky(a *activation, x *flow.Value) []*flow.Step {
	found, threshold := t.choice(x, "gt", "mul", "where")
	if found == nil {
		return nil
	}
	slope, scaled := otherOperand(found[1], x), found[1].Out[0]
	if slope == x || !isScalar(slope) || t.readers(scaled, "where") == nil || !slices.Equal(found[2].In[1:], []*flow.Value{x, scaled}) {
		return nil
	}
	a.kind, a.name, a.given[conv.Low], a.given[conv.Slope] = conv.Leaky, "leaky relu", threshold, slope
	return found
}

// gates reports whether product is x times gate, which nothing else reads.
func (t *epilogue) gates(product *flow.Step, x, gate *flow.Value) bool {
	reader, other := t.nextWith(gate, "mul")
	return reader == product && other == x
}

// hardSwish is x × clip(x × slope + offset).
func (t *epilogue) hardSwish(a *activation, x *flow.Value) []*flow.Step {
	found := t.readers(x, "mul", "mul")
	if found == nil {
		return nil
	}
	slope := otherOperand(found[0], x)
	add, offset := t.nextWith(found[0].Out[0], "add")
	if add == nil || slope == x || !isScalar(slope) || !isScalar(offset) {
		return nil
	}
	clip := t.clip(a, add.Out[0])
	if clip == nil || !t.gates(found[1], x, clip[len(clip)-1].Out[0]) {
		return nil
	}
	a.kind, a.name, a.given[conv.Slope], a.given[conv.Offset] = conv.HardSwish, "hard swish", slope, offset
	return slices.Concat([]*flow.Step{found[0], add}, clip, found[1:])
}

func (t *epilogue) swish(a *activation, x *flow.Value) []*flow.Step {
	found := t.readers(x, "sigmoid", "mul")
	if found == nil || !t.gates(found[1], x, found[0].Out[0]) {
		return nil
	}
	a.kind, a.name = conv.Swish, "swish"
	return found
}
