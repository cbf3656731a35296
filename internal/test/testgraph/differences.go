package testgraph

import (
	"fmt"
	"math"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Weighted reduces floats to one number in which each element counts
// differently, and not linearly, so that a second derivative has something to find.
func Weighted(values ...ops.Value) ops.Value {
	g := values[0].Node().Graph()
	total := g.Scalar(tensor.Float64, 0)
	for i, v := range values {
		wide := v.Cast(tensor.Float64).Reshape(-1)
		phases := wide.ZerosLike().AddScalar(0.7).Cumsum(0).AddScalar(float64(i))
		total = total.Add(wide.MulScalar(0.5).Add(phases).Sin().Sum())
	}
	return total
}

// Differences compares the derivatives of objective, up to the given order,
// with central differences. wrt are float64 variables with stored values. It
// excuses nothing, so the objective must be smooth around those values.
func Differences(t testing.TB, order int, objective ops.Value, wrt ...ops.Value) error {
	for level := 1; level <= order; level++ {
		gradients, err := grad.Of(objective, wrt...)
		if err == nil {
			err = compareSlopes(t, objective, wrt, gradients)
		}
		if err != nil {
			return fmt.Errorf("derivative %d: %w", level, err)
		}
		// wrt are there to stay wired even where no gradient depends on them.
		objective = Weighted(append(gradients, wrt...)...)
	}
	return nil
}

func compareSlopes(t testing.TB, objective ops.Value, wrt, gradients []ops.Value) error {
	derived := Run(t, nil, gradients...)
	feeds := exec.Feeds{}
	for _, v := range wrt {
		feeds[v] = v.Node().Stored().Clone()
	}
	machine := Start(t, engine.Default(), exec.Options{Keep: []ops.Value{objective}, Feeds: feeds})
	// Always run number 0, so that random ops draw the same.
	height := func() float64 {
		Must(t, machine.Start(exec.Run{Feeds: feeds}))
		Must(t, machine.Finish(t.Context()))
		return Read(t, machine, objective).Float(0)
	}
	for i, v := range wrt {
		elements := tensor.Data[float64](feeds[v])
		slopes := tensor.Zeros(tensor.Float64, feeds[v].Shape()...)
		for k := range elements {
			found := slope(&elements[k], height)
			if math.IsNaN(found) || math.IsInf(found, 0) {
				return fmt.Errorf("the slope for %s is %v, which proves nothing", v.Node().Name(), found)
			}
			tensor.Data[float64](slopes)[k] = found
		}
		if err := within(derived[i], slopes, 1e-6, 1e-5); err != nil {
			return fmt.Errorf("for %s: %w", v.Node().Name(), err)
		}
	}
	return nil
}

// slope is the central difference of the fourth order, which stays accurate where a graph is steep.
func slope(x *float64, height func() float64) float64 {
	const nudge = 1e-6
	centre := *x
	defer func() { *x = centre }()
	rise := func(distance float64) float64 {
		*x = centre + distance
		above := height()
		*x = centre - distance
		return above - height()
	}
	return (8*rise(nudge) - rise(2*nudge)) / (12 * nudge)
}
