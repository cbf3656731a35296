package exec_test

import (
	"context"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Stepping never uses a tight loop, so it is the measure of a run that does.
func TestLongSmallLoopsEndAsWhenTheyAreStepped(t *testing.T) {
	g := ops.NewGraph()
	x, pair := g.Variable("x", tensor.Scalar(0.5)), g.Variable("pair", tensor.Vector(1.0, 2))
	upTo := func(count float64, attrs ops.Attrs, start values, next func(i ops.Value, v values) values) values {
		return g.While(start, attrs, func(i ops.Value, v values) (ops.Value, values) { return i.Lt(i.Scalar(count)), next(i, v) })
	}
	wave := func(_ ops.Value, v values) values { return values{v[0].Sin().Add(x)} }
	for name, results := range map[string]values{
		"one carry":                upTo(1000, nil, values{x}, wave),
		"no longer than a warm-up": upTo(8, nil, values{x}, wave),
		"carries that change places": upTo(301, nil, values{x, x.Neg(), x, pair}, func(i ops.Value, v values) values {
			return values{v[1], v[0], x.Exp(), v[3].Reshape(2, 1).Mul(i.Cast(tensor.Float64)).Cos().Reshape(2)}
		}),
		"nested": upTo(20, nil, values{x}, func(_ ops.Value, outer values) values {
			return upTo(30, nil, outer, func(_ ops.Value, v values) values { return values{v[0].Mul(outer[0]).Cos()} })
		}),
		"a float condition": g.While(values{x.Scalar(99)}, nil, func(_ ops.Value, v values) (ops.Value, values) {
			return v[0].Neg(), values{v[0].SubScalar(1)}
		}),
		"too many passes": upTo(1000, ops.Attrs{"maxIterations": ops.Int(77)}, values{x}, wave),
		"a fault in pass 50": upTo(1000, nil, values{g.Scalar(tensor.Int64, 0)}, func(i ops.Value, v values) values {
			return values{v[0].Add(i.Div(i.SubScalar(50)))}
		}),
	} {
		options := exec.Options{Keep: results}
		whole, stepped := testgraph.Start(t, cpu.New(1), options), testgraph.Start(t, cpu.New(1), options)
		var want error
		for want == nil && stepped.Next() != nil {
			want = stepped.Step(t.Context())
		}
		got := whole.Finish(t.Context())
		if (got == nil) != (want == nil) || whole.Next() != stepped.Next() || !slices.Equal(whole.Passes(), stepped.Passes()) {
			t.Fatalf("%s: got %v in pass %v, want %v in pass %v", name, got, whole.Passes(), want, stepped.Passes())
		}
		for _, v := range results {
			if want == nil && !testgraph.Identical(testgraph.Read(t, whole, v), testgraph.Read(t, stepped, v)) {
				t.Errorf("%s: got %v, want %v", name, testgraph.Read(t, whole, v), testgraph.Read(t, stepped, v))
			}
		}
	}
}

func TestALongSmallLoopCanBeCancelledAndGoOn(t *testing.T) {
	g := ops.NewGraph()
	count := g.While(values{g.Variable("n", tensor.Scalar(0.0))}, nil, func(i ops.Value, v values) (ops.Value, values) {
		return i.Lt(i.Scalar(5000)), values{v[0].AddScalar(1)}
	})[0]
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	device := newWatched()
	device.before = func(string) {
		if device.launches == 1000 {
			cancel()
		}
	}
	machine := testgraph.Start(t, device, exec.Options{Keep: values{count}})
	testgraph.WantError(t, machine.Finish(ctx), "canceled")
	testgraph.Must(t, machine.Finish(t.Context()))
	testgraph.Want(t, testgraph.Read(t, machine, count), 5000)
}
