package grad_test

import (
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func TestScatterWithRepeatedPlacesAndZeros(t *testing.T) {
	for _, reduction := range []string{"none", "add", "mul", "max", "min"} {
		t.Run(reduction, func(t *testing.T) {
			g := ops.NewGraph()
			x := g.Variable("x", tensor.Vector(0.5, -0.7, 0.9, 0.2))
			updates := g.Variable("updates", tensor.Vector(0.3, 0.8, 0, 1.4, -1.1))
			y := x.ScatterElements(g.Constant(tensor.Vector[int64](0, -4, 2, 2, 1)), updates, 0, reduction)
			testgraph.Must(t, testgraph.Differences(t, 2, testgraph.Weighted(y), x, updates))
		})
	}
}
