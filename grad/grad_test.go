package grad_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/base/registry"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

type values = []ops.Value

func init() {
	same := func(c *ops.Call) ([]ops.Type, error) { return []ops.Type{c.Inputs[0].Type}, nil }
	for _, name := range []string{"ruleless", "misshapen"} {
		registry.Must(ops.Register(ops.Def{Name: name, Inputs: []ops.Port{{Name: "x"}}, Judge: same}))
	}
	registry.Must(grad.Register("misshapen", grad.Rule{Backward: func(_ *ops.Node, dy values) values { return values{dy[0].Sum()} }}))
	registry.Must(ops.Register(ops.Def{
		Name: "top", Inputs: []ops.Port{{Name: "stack", Accepts: ops.Stacks}},
		Judge: func(c *ops.Call) ([]ops.Type, error) {
			return []ops.Type{{DType: c.Inputs[0].DType, Shape: c.Inputs[0].Shape}}, nil
		},
		Expand: func(_ *ops.Call, in values) values { return in[0].Op("pop", nil).Node().Outputs()[1:] },
	}))
}

func TestRequestsThatHaveNoAnswer(t *testing.T) {
	g := ops.NewGraph()
	x, count := g.Zeros("x", tensor.Float32, 2), g.Zeros("count", tensor.Int32)
	var inside ops.Value
	loop := g.For(1, values{x}, func(_ ops.Value, carries values) values {
		inside = carries[0].Op("ruleless", nil).Named("odd")
		return values{inside}
	})[0].Named("loop")
	for _, c := range []struct {
		objective, wrt ops.Value
		words          string
	}{
		{x, x, "an objective must be one float, not f32[2]"},
		{count.Cast(tensor.Float32), count, "only floats have gradients"},
		{x.Sum(), x.Neg(), "is not wired to the objective"},
		{loop.Sum(), inside, "is inside a loop or branch"},
		{loop.Sum(), x, `"loop › odd"`},
		{x.Op("ruleless", nil).Sum(), x, "the op ruleless has no gradient rule"},
		{x.Op("misshapen", nil).Sum(), x, "gives f32[] for an input of f32[2]"},
	} {
		_, err := grad.Of(c.objective, c.wrt)
		testgraph.WantError(t, err, c.words, "grad_test.go:")
	}
}

func TestAValueWiredOnlyThroughFlatStepsGetsZeros(t *testing.T) {
	g := ops.NewGraph()
	x, limit := g.Variable("x", tensor.Vector(1.0, 5)), g.Variable("limit", tensor.Scalar(2.0))
	middle := x.MulScalar(3)
	result, err := grad.Derive(x.Lt(limit).Mul(middle).Sum().Named("y"), limit, middle, x)
	testgraph.Must(t, err)
	if !slices.Equal(result.Flat, values{limit}) || result.Gradients[2].Node().Forward() != middle.Node() {
		t.Errorf("the flat values are %v, and x's gradient is %v", result.Flat, result.Gradients[2].Node())
	}
	results := testgraph.Run(t, nil, result.Gradients...)
	testgraph.Want(t, results[0], 0)
	testgraph.Want(t, results[1], 1, 0)
	testgraph.Want(t, results[2], 3, 0)
}

func TestACarryThatTheObjectiveIgnoresCannotSpoilIt(t *testing.T) {
	g := ops.NewGraph()
	x := g.Variable("x", tensor.Scalar(2.0))
	ends := g.For(2, values{x, x.Scalar(math.Inf(1))}, func(_ ops.Value, v values) values { return values{v[0].Mul(x), v[1].Mul(x)} })
	testgraph.Want(t, testgraph.Run(t, nil, testgraph.Gradients(t, ends[0], x)...)[0], 12)
}

func TestAGradientTakenInsideALoopDifferentiatesAgain(t *testing.T) {
	g := ops.NewGraph()
	start, target := g.Variable("start", tensor.Vector(0.3, 0.9)), g.Variable("target", tensor.Vector(0.5, -0.2))
	descended := g.For(3, values{start}, func(_ ops.Value, x values) values {
		noisy := g.For(2, x, func(_ ops.Value, v values) values { return values{v[0].Mul(g.Uniform(tensor.Float64, 2)).Cos()} })[0]
		return values{x[0].Sub(testgraph.Gradients(t, noisy.SquaredError(target), x[0])[0])}
	})[0]
	testgraph.Must(t, testgraph.Differences(t, 2, testgraph.Weighted(descended), start, target))
}

func TestAnExpansionOfAStackRunsAndDifferentiates(t *testing.T) {
	x := ops.NewGraph().Variable("x", tensor.Vector(0.3, 0.9))
	top := x.EmptyStack().Push(x).Push(x.Mul(x)).Op("top", nil)
	testgraph.Want(t, testgraph.Run(t, nil, top)[0], 0.09, 0.81)
	testgraph.Must(t, testgraph.Differences(t, 2, testgraph.Weighted(top), x))
}
