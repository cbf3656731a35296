package grad

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// The gradient for a float16 or bfloat16 value has that type, but what leads to it may not fit the type: a count of
// elements, a square, a long sum. So a rule or an expansion is applied to a float32 copy of its node, shares are added up
// in float32, and each result is rounded once. No rule needs to know of this.

// oneStep lists the ops whose rules round only once as they are, since each gradient is one product, sum or choice.
// Casts would only make their graphs harder to read. Ops that move elements need no listing.
var oneStep = strings.Fields(`add sub mul neg abs max min cast exp log sqrt relu sum cumsum addBias dropout matmul
	sumLike sliceGradient repeatGradient gatherGradient indexAdd
	convolution convolutionTranspose filterGradient maxpool maxpoolGradient maxpoolSelect avgpool avgpoolGradient`)

// accurate returns the node that stands for n in its rule or expansion.
func accurate(n *ops.Node) *ops.Node {
	onStacks := slices.ContainsFunc(slices.Concat(n.Call().Inputs, n.Call().Outputs), func(o ops.Operand) bool { return o.Stack > 0 })
	if onStacks || n.Is(ops.Moves|ops.Identity|ops.Reshape) || slices.Contains(oneStep, n.Op()) {
		return n
	}
	return n.Single()
}

// as gives the share in an element type: that of its value, or float32 for a sum that is still growing.
func (a share) as(dtype tensor.DType) share {
	if a.exists() && a.value.Type().DType != dtype {
		if a.unrounded.Wired() {
			a.value = a.unrounded
		}
		a.value, a.unrounded = a.value.As(dtype), ops.Value{}
	}
	return a
}

// sum adds the values of two shares. One addition in a narrow type rounds as well as it would in float32, so a
// pair needs no casts. The float32 sum is built beside it, and becomes part of the graph only if a third is added.
func sum(a, b share) share {
	dtype := a.value.Type().DType
	if dtype == b.value.Type().DType && (dtype == dtype.Wide() || a.value.Type().Stack > 0) {
		return share{value: plus(a.value, b.value)}
	}
	wide := plus(a.as(dtype.Wide()).value, b.as(dtype.Wide()).value)
	if dtype != b.value.Type().DType || a.unrounded.Wired() || b.unrounded.Wired() {
		return share{value: wide}
	}
	return share{value: plus(a.value, b.value), unrounded: wide}
}

// sumType returns the element type in which shares for v are added up.
func sumType(v ops.Value) tensor.DType {
	if t := v.Type(); t.Stack == 0 {
		return t.DType.Wide()
	}
	return v.Type().DType
}
