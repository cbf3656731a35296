package exec_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func TestAShapeComputedByTheGraphResolvesWhenChecking(t *testing.T) {
	g := ops.NewGraph()
	x := g.Zeros("x", tensor.Float32, 2, 3, 4)
	rows := x.ShapeOf().Gather(g.Scalar(tensor.Int64, -1), 0).DivScalar(2).ExpandDims(0)
	y := x.Op("reshape", nil, rows.Concat(0, x.ShapeOf().Slice([]int{1}, []int{2}, nil), rows.Scalar(-1).Reshape(1)))
	if got := y.Type().String() + testgraph.Run(t, nil, y)[0].Shape().String(); got != "f32[2,3,4][2,3,4]" {
		t.Errorf("the checked type and the result's shape are %s", got)
	}
}

func TestAPlanFollowsTheValuesThatDecideAShape(t *testing.T) {
	g := ops.NewGraph()
	stored := tensor.Scalar[int64](1)
	fed, kept := g.Input("fed", tensor.Int64), g.Variable("kept", stored)
	program, err := engine.Compile(engine.Options{}, g.Scalar(tensor.Float32, 1).Op("broadcast", nil, fed.MulScalar(2).Add(kept)).Sum())
	testgraph.Must(t, err)
	defer program.Close()
	for _, sizes := range [][2]int64{{1, 1}, {3, 1}, {3, 0}, {0, 0}, {1, 1}} {
		tensor.Data[int64](stored)[0] = sizes[1]
		stored.Changed()
		results, err := program.Run(t.Context(), engine.Feeds{fed: tensor.Scalar(sizes[0])})
		testgraph.Must(t, err)
		testgraph.Want(t, results[0], float64(2*sizes[0]+sizes[1]))
	}
}

func TestManyVariablesMayDecideOneShape(t *testing.T) {
	const count = 20_000
	g := ops.NewGraph()
	size := g.Scalar(tensor.Int64, 0)
	for range count {
		size = size.Add(g.Variable("", tensor.Scalar[int64](1)))
	}
	testgraph.Want(t, testgraph.Run(t, nil, g.Scalar(tensor.Float32, 1).Op("broadcast", nil, size).Sum())[0], count)
}

func TestShapesFoundAtRunTimeEqualThoseWrittenDown(t *testing.T) {
	g := ops.NewGraph()
	x := g.Variable("x", testgraph.Noise(rand.New(rand.NewPCG(1, 1)), tensor.Float64, 2, 3))
	for _, pair := range [][2]ops.Value{
		{x.Reshape(3, -1), x.Op("reshape", nil, atRunTime(g, 3, -1))},
		{x.Broadcast(2, 1, 3), x.Op("broadcast", nil, atRunTime(g, 2, 1, 3))},
		{x.Repeat(2, 3), x.Op("repeat", nil, atRunTime(g, 2, 3))},
		{x.Pad([]int{1, -1}, []int{0, 2}), x.Op("pad", nil, atRunTime(g, 1, -1), atRunTime(g, 0, 2))},
		{
			x.Slice([]int{1, -1}, []int{9, -9}, []int{1, -2}),
			x.Op("slice", nil, atRunTime(g, 1, -1), atRunTime(g, 9, -9), atRunTime(g, 1, -2)),
		},
	} {
		if pair[1].Type().Shape.Known() {
			t.Errorf("%v has the known type %v", pair[1].Node(), pair[1].Type())
		}
		results := testgraph.Run(t, nil, pair[:]...)
		testgraph.Must(t, testgraph.Near(results[1], results[0]))
		testgraph.Must(t, testgraph.Differences(t, 2, testgraph.Weighted(pair[1].Softmax(-1), pair[1].Mean(0)), x))
	}
}

func TestALoopMayUseAnotherSizeOnEachPass(t *testing.T) {
	g := ops.NewGraph()
	x := g.Variable("x", tensor.Vector(0.1, 0.2, 0.6))
	prefixes := g.For(3, values{x.Scalar(0)}, func(pass ops.Value, total values) values {
		return values{total[0].Add(x.Op("slice", nil, ops.Value{}, pass.AddScalar(1)).Mean())}
	})[0]
	testgraph.Want(t, testgraph.Run(t, nil, prefixes)[0], 0.1+0.15+0.3)
	testgraph.Must(t, testgraph.Differences(t, 2, prefixes.Sin(), x))

	grown := g.For(2, values{x.Op("slice", nil, atRunTime(g, 2))}, func(_ ops.Value, list values) values {
		return values{list[0].Concat(0, list[0].Mul(x.Sum()))}
	})[0]
	testgraph.Want(t, testgraph.Run(t, nil, grown)[0], 0.6, 0.54, 0.54, 0.486)
	testgraph.Must(t, testgraph.Differences(t, 2, testgraph.Weighted(grown), x))
}

func TestStacksAreValues(t *testing.T) {
	g := ops.NewGraph()
	x := g.Variable("x", tensor.Vector(0.5, 2))
	powers := g.For(3, values{x, x.EmptyStack()}, func(_ ops.Value, state values) values {
		return values{state[0].Mul(x), state[1].Push(state[0])}
	})[1]
	rest, cube := powers.Pop()
	_, square := rest.Pop()
	_, inner := powers.EmptyStack().Push(powers).Push(rest.Push(x.Neg())).Pop()
	_, negated := inner.Pop()
	results := testgraph.Run(t, nil, powers, inner, x.EmptyStack(), x.EmptyStack().Op("pop", nil, x).Node().Output(1))
	testgraph.Want(t, results[0], 0.5, 2, 0.25, 4, 0.125, 8)
	testgraph.Want(t, results[1], 0.5, 2, 0.25, 4, -0.5, -2)
	testgraph.Want(t, results[2])
	testgraph.Want(t, results[3], 0, 0)
	testgraph.Must(t, testgraph.Differences(t, 2, testgraph.Weighted(cube, square, negated), x))

	_, err := engine.Evaluate(t.Context(), nil, powers.EmptyStack().Named("nested"))
	testgraph.WantError(t, err, "nested", "stack of stacks")
}

func TestALongTapeIsBuiltAndFreedWithoutRecursion(t *testing.T) {
	g := ops.NewGraph()
	x := g.Variable("x", tensor.Scalar(1.0))
	y := g.For(100_000, values{x}, func(_ ops.Value, sum values) values { return values{sum[0].Add(x)} })[0]
	testgraph.Want(t, testgraph.Run(t, nil, testgraph.Gradients(t, y, x)...)[0], 100_001)
}
