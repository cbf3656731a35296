package exec_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func elements(results []*tensor.Tensor) (all []float64) {
	for _, result := range results {
		all = append(all, tensor.Data[float64](result)...)
	}
	return all
}

func checkDistinct(t *testing.T, draws []float64, count int) {
	t.Helper()
	if distinct := slices.Compact(slices.Sorted(slices.Values(draws))); len(draws) != count || len(distinct) != count {
		t.Errorf("%d of %d draws are distinct, want all of %d", len(distinct), len(draws), count)
	}
}

func TestDrawsRepeatUnderASeedAndDifferOtherwise(t *testing.T) {
	g := ops.NewGraph()
	draw := func() ops.Value { return g.Uniform(tensor.Float64, 2).Neg() } // alike, so tempting to merge and fold
	tape := g.For(2, values{draw().EmptyStack()}, func(_ ops.Value, outer values) values {
		return g.For(3, outer, func(_ ops.Value, tape values) values { return values{tape[0].Push(draw())} })
	})[0]
	outputs := values{draw(), draw(), g.Normal(tensor.Float64, 2), tape}
	twoRuns := func(options engine.Options) (draws []float64) {
		program, err := engine.Compile(options, outputs...)
		testgraph.Must(t, err)
		defer program.Close()
		for range 2 {
			results, err := program.Run(t.Context(), nil)
			testgraph.Must(t, err)
			draws = append(draws, elements(results)...)
		}
		return draws
	}
	first := twoRuns(engine.Options{Seed: 1})
	if again := twoRuns(engine.Options{Seed: 1, Plain: true}); !slices.Equal(first, again) {
		t.Errorf("one seed gave %v and %v", first, again)
	}
	checkDistinct(t, append(first, twoRuns(engine.Options{Seed: 2})...), 2*2*18)
}

func TestDrawsHaveTheRightMeanAndVariance(t *testing.T) {
	const count = 200_000
	g := ops.NewGraph()
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
		for draws, want := range map[ops.Value][2]float64{
			g.Uniform(dtype, count):                            {0.5, 1.0 / 12},
			g.Normal(dtype, count):                             {0, 1},
			g.Scalar(dtype, 1).Broadcast(count).Dropout(0.2):   {1, 0.25},
			g.Normal(dtype, count).Mul(g.Normal(dtype, count)): {0, 1}, // as they are independent
		} {
			moments := testgraph.Run(t, nil, draws.Standardize(0).Node().Outputs()[1:]...)
			mean, variance := moments[0].Float(0), moments[1].Float(0)
			if math.Abs(mean-want[0]) > 5*math.Sqrt(want[1]/count) || math.Abs(variance/want[1]-1) > 0.03 {
				t.Errorf("%v has mean %v and variance %v, want %v", draws.Node(), mean, variance, want)
			}
		}
	}
}

// The id "noise" is used four times. y is x times each draw in a body.
const sameIDs = `{"format": "gradwire", "version": 1, "nodes": [
	{"id": "x", "op": "variable", "attrs": {"dtype": "float64"}, "value": 1},
	{"id": "zero", "op": "constant", "attrs": {"dtype": "int64"}, "value": 0},
	{"id": "noise", "op": "uniform", "attrs": {"dtype": "float64"}},
	{"id": "a", "op": "case", "inputs": ["zero"], "branches": [{"outputs": ["v"], "nodes": [
		{"id": "noise", "op": "uniform", "attrs": {"dtype": "float64"}}, {"id": "v", "op": "mul", "inputs": ["x", "noise"]}]}]},
	{"id": "b", "op": "case", "inputs": ["zero"], "branches": [{"outputs": ["v"], "nodes": [
		{"id": "noise", "op": "uniform", "attrs": {"dtype": "float64"}}, {"id": "v", "op": "mul", "inputs": ["x", "noise"]}]}]},
	{"id": "c", "op": "while", "inputs": ["x"], "body": {"condition": "go", "outputs": ["a"], "nodes": [
		{"id": "i", "op": "iteration"}, {"id": "go", "op": "eq", "inputs": ["i", "zero"]},
		{"id": "a", "op": "case", "inputs": ["zero"], "branches": [{"outputs": ["v"], "nodes": [
			{"id": "noise", "op": "uniform", "attrs": {"dtype": "float64"}}, {"id": "v", "op": "mul", "inputs": ["x", "noise"]}]}]}]}},
	{"id": "ab", "op": "add", "inputs": ["a", "b"]},
	{"id": "y", "op": "add", "inputs": ["ab", "c"]}]}`

func TestNodesWithOneIDInDifferentBodiesDrawApart(t *testing.T) {
	doc, err := model.Decode([]byte(sameIDs), "")
	testgraph.Must(t, err)
	doc, _, err = doc.Derive(model.Options{}, "y", "x")
	testgraph.Must(t, err)
	doc = testgraph.Reopen(t, doc).Edit(nil, func(top *model.Body) { slices.Reverse(top.Nodes) })
	results := testgraph.Run(t, nil, testgraph.Find(t, doc.Check(model.Options{}), "noise", "a", "b", "c", "y", "dy/dx")...)
	checkDistinct(t, elements(results[:4]), 4)
	testgraph.Must(t, testgraph.Near(results[5], results[4]))

	g := ops.NewGraph()
	noise := func() values {
		return g.Add(ops.Spec{Op: "uniform", Name: "noise", Attrs: ops.Attrs{"dtype": ops.DType(tensor.Float64)}}).Outputs()
	}
	checkDistinct(t, elements(testgraph.Run(t, nil, append(noise(), g.Case(g.Scalar(tensor.Int32, 0), nil, noise)...)...)), 2)
}

func TestGradientsDrawWhatTheForwardPassDrew(t *testing.T) {
	g := ops.NewGraph()
	x := g.Variable("x", tensor.Must(tensor.New(slices.Repeat([]float64{1}, 50), 50)))
	scaled := func(v ops.Value) values {
		return values{v.Dropout(0.1).Mul(g.Uniform(tensor.Float64, 50).AddScalar(0.5))}
	}
	y := g.For(3, scaled(x), func(_ ops.Value, outer values) values {
		return g.For(2, scaled(outer[0]), func(pass ops.Value, inner values) values {
			return g.Case(pass, inner, func() values { return scaled(inner[0]) })
		})
	})[0]
	// Each element of y is x times its draws, and x is 1.
	slope := testgraph.Gradients(t, y.Sum(), x)[0]
	curvature := testgraph.Gradients(t, testgraph.Gradients(t, y.Mul(x).Sum(), x)[0].Sum(), x)[0].DivScalar(2)
	results := testgraph.Run(t, nil, y, slope, curvature, y.Sgn().Mean())
	testgraph.Must(t, testgraph.Near(results[1], results[0]))
	testgraph.Must(t, testgraph.Near(results[2], results[0]))
	if kept := results[3].Float(0); kept == 0 || kept == 1 {
		t.Errorf("the share of elements kept is %v", kept)
	}
}
