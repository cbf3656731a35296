package export

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// A graph is checked again for the data that it is fed, so its ranks may follow the data. A model is written once, and most rules
// rely on ranks. A value is loose if its rank is not sure, and only a rule that is right for any rank may take one.

// anyRankOps have such rules, and give a loose result.
var anyRankOps = strings.Fields("identity conceal stopGradient checkParts cast where clip add sub mul div max min neg abs mod fmod " +
	"exp log log1p expm1 sqrt erf sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh floor ceil round sgn " +
	"lt lte gt gte eq neq relu sigmoid gelu softplus square reciprocal squeezeAll expandDims " +
	"softmax gather gatherElements concat zerosLike broadcastLike reshapeLike")

// findLoose marks the loose values of nodes and their bodies, and refuses the nodes that cannot take them.
func (x *exporter) findLoose(nodes []*ops.Node, trials []*typing) {
	isLoose := func(v ops.Value) bool { return x.loose[v] }
	for _, n := range nodes {
		e, loose := x.checked.EntryOf(n), false
		for _, body := range n.Bodies() {
			x.findLoose(x.order(append(slices.Clip(body.Outputs()), body.Condition()), body), trials)
			loose = loose || slices.ContainsFunc(body.Outputs(), isLoose)
		}
		const refusal = "it is written for one rank, but its input's rank is known only when the model runs: put a checkRank before it"
		switch takesLoose := slices.ContainsFunc(n.Inputs(), isLoose); {
		case x.isStandIn(n):
			loose = x.guessed[e.Node]
		case n.Is(ops.Branch):
			loose = loose || takesLoose && slices.ContainsFunc(n.Inputs()[1:], isLoose)
		case n.Is(ops.Loop) && (loose || takesLoose):
			x.refusals.add(e, "what it carries has a rank that is known only when the model runs: pass that through a checkRank")
		case !takesLoose:
			loose = n.Op() == "squeezeAll" && x.mayBecomeOne(n.Inputs()[0], trials)
		case slices.Contains([]string{"checkRank", "reshape", "reshapeLike"}, n.Op()) && !slices.ContainsFunc(n.Inputs()[1:], isLoose):
			// The result's rank is sure again.
		case x.takesAnyRank(n):
			loose = true
		default:
			x.refusals.add(e, refusal)
		}
		for i, v := range n.Outputs() {
			x.loose[v] = loose || n.Is(ops.Branch) && slices.ContainsFunc(n.Bodies(), func(b *ops.Body) bool {
				return i < len(b.Outputs()) && b.Outputs()[i].Type().Rank() != v.Type().Rank()
			})
		}
	}
}

func (x *exporter) takesAnyRank(n *ops.Node) bool {
	c, dtype := n.Call(), n.Output(0).Type().DType
	switch n.Op() {
	case "pow":
		return dtype.IsFloat()
	case "matmul":
		return !c.Bool("transposeA") && !c.Bool("transposeB") && !x.loose[n.Inputs()[1]]
	}
	return slices.Contains(anyRankOps, n.Op())
}

// mayBecomeOne reports whether the sizes of the inputs can decide which axes of v have size 1.
func (x *exporter) mayBecomeOne(v ops.Value, trials []*typing) bool {
	for axis, size := range x.types.of[v].Shape {
		varies := slices.ContainsFunc(trials, func(t *typing) bool {
			tried := t.of[v].Shape
			return axis >= len(tried) || tried[axis] == 1 || !tried[axis:axis+1].Equal(v.Type().Shape[axis:axis+1])
		})
		if size == tensor.Unknown && varies {
			return true
		}
	}
	return false
}

// checkRank fails the run at another rank, as the op does: the shape then does not fit a vector of that length.
func checkRank(c *call) *value {
	x := c.in[0]
	if x.shaped {
		return x
	}
	return c.reshape(x, c.op("Reshape", c.shape(x), ints(c.Int("rank"))).with(flagAttr("allowzero", true)))
}
