package exec_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// checkLikeFinish expects drive to bring random graphs and their gradients to the very bits that Finish does.
func checkLikeFinish(t *testing.T, drive func(*exec.Machine, *watched)) {
	for seed := range uint64(10) {
		sample := testgraph.Recipe{Seed: seed, Batch: 2, Nesting: 2, Draws: true}.Make()
		options := exec.Options{
			Keep: append(testgraph.Gradients(t, sample.Objective, sample.Variables...), sample.Objective), Plain: seed%2 == 0,
		}
		device := newWatched()
		whole, driven := testgraph.Start(t, engine.Default(), options), testgraph.Start(t, device, options)
		testgraph.Must(t, whole.Finish(t.Context()))
		drive(driven, device)
		for _, v := range options.Keep {
			if got, want := testgraph.Read(t, driven, v), testgraph.Read(t, whole, v); !testgraph.Identical(got, want) {
				t.Errorf("seed %d: got %v, want %v", seed, got, want)
			}
		}
	}
}

func TestSteppingEqualsFinishing(t *testing.T) {
	checkLikeFinish(t, func(m *exec.Machine, _ *watched) {
		for m.Next() != nil {
			testgraph.Must(t, m.Step(t.Context()))
		}
	})
}

func TestARunResumesAfterCancellation(t *testing.T) {
	checkLikeFinish(t, func(m *exec.Machine, device *watched) {
		stops := 0
		for ; m.Next() != nil; stops++ {
			ctx, cancel := context.WithCancel(t.Context())
			device.before = func(string) {
				if device.launches%7 == 0 {
					cancel()
				}
			}
			if err := m.Finish(ctx); !errors.Is(err, context.Canceled) {
				testgraph.Must(t, err)
			}
			cancel()
		}
		if stops < 10 {
			t.Errorf("the run stopped only %d times", stops)
		}
	})
}

func TestStepsStopAtEachNodeOfEachPass(t *testing.T) {
	g := ops.NewGraph()
	loop := g.While(values{g.Variable("x", tensor.Scalar(1.0))}, nil, func(_ ops.Value, x values) (ops.Value, values) {
		return x[0].Named("go"), values{x[0].Clip(0, 0).Named("next")}
	})[0].Named("loop")
	m := testgraph.Start(t, engine.Default(), exec.Options{Keep: values{loop}, Plain: true})
	var stops []string
	for m.Next() != nil {
		if _, err := m.Value(loop); !errors.Is(err, exec.ErrNotComputed) {
			t.Errorf("before %v, reading the result gives the error %v", m.Next(), err)
		}
		stops = append(stops, fmt.Sprint(m.Next().Name(), m.Passes()))
		testgraph.Must(t, m.Step(t.Context()))
	}
	if want := []string{"x[]", "loop[]", "go[0]", "next[0]", "go[1]"}; !slices.Equal(stops, want) {
		t.Errorf("stopped at %v, want %v", stops, want)
	}
}

func TestOneProgramFollowsChangingFeedsAndSizes(t *testing.T) {
	for seed := range uint64(5) {
		sample := testgraph.Recipe{Seed: seed, Batch: 2, Nesting: 1}.Make()
		program, err := engine.Compile(engine.Options{}, testgraph.Gradients(t, sample.Objective, sample.Variables...)...)
		testgraph.Must(t, err)
		for run, batch := range []int{1, 3, 3, 2, 4, 5, 6, 1, 3} { // more sizes than it keeps plans for
			fresh := testgraph.Recipe{Seed: seed, Batch: batch, Nesting: 1}.Make()
			rows := fresh.Variables[0].Node().Stored()
			tensor.Data[float64](rows)[0] = float64(run) / 10
			got, err := program.Run(t.Context(), engine.Feeds{sample.Variables[0]: rows})
			testgraph.Must(t, err)
			for i, want := range testgraph.Run(t, nil, testgraph.Gradients(t, fresh.Objective, fresh.Variables...)...) {
				if err := testgraph.Near(got[i], want); err != nil {
					t.Errorf("seed %d, run %d: %v", seed, run, err)
				}
			}
		}
		program.Close()
	}
}

func TestRunIntoMayOverwriteItsOwnInputs(t *testing.T) {
	g := ops.NewGraph()
	first, second := tensor.Vector(1.0, 2), tensor.Vector(3.0, 4)
	a, b := g.Variable("a", first), g.Variable("b", second)
	program, err := engine.Compile(engine.Options{}, b.Reshape(2), a)
	testgraph.Must(t, err)
	defer program.Close()
	testgraph.Must(t, program.RunInto(t.Context(), nil, first, second))
	testgraph.Want(t, first, 3, 4)
	testgraph.Want(t, second, 1, 2)
	testgraph.WantError(t, program.RunInto(t.Context(), nil, first, tensor.Scalar(0.0)), `"a"`, "needs a buffer of f64[2]")
	testgraph.Want(t, first, 3, 4)
}

func TestAChainOf100000Nodes(t *testing.T) {
	const length = 100_000
	g := ops.NewGraph()
	x := g.Variable("x", tensor.Scalar(0.5))
	y := x
	for range length - 1 {
		y = y.Add(x)
	}
	results, err := engine.Evaluate(t.Context(), nil, y, testgraph.Gradients(t, y, x)[0])
	testgraph.Must(t, err)
	if results[0].Float(0) != length/2 || results[1].Float(0) != length {
		t.Errorf("got %v", results)
	}
}
