package cpu_test

import (
	"math"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func TestArgsortKeepsTiesAndRanksNaNHighest(t *testing.T) {
	x := ops.NewGraph().Constant(tensor.Vector(2, math.NaN(), math.Inf(1), 2, -1, math.NaN()))
	orders := testgraph.Run(t, nil, x.Argsort(0, false), x.Argsort(0, true))
	testgraph.Want(t, orders[0], 4, 0, 3, 2, 1, 5)
	testgraph.Want(t, orders[1], 1, 5, 2, 0, 3, 4)
}

func TestElementIndicesAndDivisorsAreChecked(t *testing.T) {
	g := ops.NewGraph()
	x, beyond := g.Constant(tensor.Vector[int32](1, 0)), g.Constant(tensor.Vector[int32](0, -3))
	for v, want := range map[ops.Value]string{
		x.GatherElements(beyond, 0):            "the index -3 at [1] is out of range",
		x.ScatterElements(beyond, x, 0, "add"): "the index -3 at [1] is out of range",
		x.Mod(x):                               "division by zero at [1]",
		x.Fmod(x):                              "division by zero at [1]",
	} {
		_, err := testgraph.Try(t, engine.Options{}, nil, v)
		testgraph.WantError(t, err, want)
	}
}
