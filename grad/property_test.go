package grad_test

import (
	"fmt"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func eachSeed(t *testing.T, seeds int, recipe testgraph.Recipe, check func(*testing.T, testgraph.Recipe)) {
	for seed := range seeds {
		recipe.Seed = uint64(seed)
		t.Run(fmt.Sprintf("%+v", recipe), func(t *testing.T) { check(t, recipe) })
	}
}

func TestRandomGraphsAgreeWithFiniteDifferences(t *testing.T) {
	check := func(t *testing.T, recipe testgraph.Recipe) {
		sample := recipe.Make()
		testgraph.Must(t, testgraph.Differences(t, 2, sample.Objective, sample.Variables...))
	}
	eachSeed(t, 30, testgraph.Recipe{Batch: 2}, check)
	eachSeed(t, 20, testgraph.Recipe{Batch: 2, Nesting: 1}, check)
	eachSeed(t, 8, testgraph.Recipe{Batch: 2, Nesting: 2}, check)
	eachSeed(t, 8, testgraph.Recipe{Batch: 2, Nesting: 2, Draws: true}, check)
}

func TestAGradientSavedAtBatch1IsRightAtBatch7(t *testing.T) {
	check := func(t *testing.T, recipe testgraph.Recipe) {
		small := recipe.Make()
		doc, err := model.FromGraph(small.Objective)
		testgraph.Must(t, err)
		var names, derived []string
		for _, v := range small.Variables {
			names, derived = append(names, v.Node().Name()), append(derived, "dobjective/d"+v.Node().Name())
		}
		doc, _, err = doc.Derive(model.Options{}, "objective", names...)
		testgraph.Must(t, err)

		recipe.Batch = 7
		large := recipe.Make()
		testgraph.Must(t, testgraph.Differences(t, 1, large.Objective, large.Variables...))
		want := testgraph.Run(t, nil, testgraph.Gradients(t, large.Objective, large.Variables...)...)
		checked := testgraph.Reopen(t, doc).Check(model.Options{Data: func(variable *model.Node) (*tensor.Tensor, error) {
			if variable.ID == "rows" {
				return large.Variables[0].Node().Stored(), nil
			}
			return nil, nil
		}})
		for i, got := range testgraph.Run(t, checked.Feeds, testgraph.Find(t, checked, derived...)...) {
			if err := testgraph.Near(got, want[i]); err != nil {
				t.Errorf("%s: %v", derived[i], err)
			}
		}
	}
	eachSeed(t, 25, testgraph.Recipe{Batch: 1}, check)
	eachSeed(t, 12, testgraph.Recipe{Batch: 1, Nesting: 2, Draws: true}, check)
}

func TestAThirdDerivativeThroughNestedLoops(t *testing.T) {
	g := ops.NewGraph()
	x, gain := g.Variable("x", tensor.Vector(0.4, -0.7)), g.Variable("gain", tensor.Scalar(0.9))
	y := g.For(2, values{x}, func(_ ops.Value, outer values) values {
		return g.For(2, outer, func(_ ops.Value, inner values) values {
			return values{inner[0].Mul(gain).Add(outer[0]).Sin()}
		})
	})[0]
	testgraph.Must(t, testgraph.Differences(t, 3, y.Sum(), x, gain))
}
