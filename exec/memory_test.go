package exec_test

import (
	"errors"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func runOn(t *testing.T, plain bool, outputs ...ops.Value) *watched {
	device := newWatched()
	_, err := testgraph.Try(t, engine.Options{Device: device, Plain: plain}, nil, outputs...)
	testgraph.Must(t, err)
	if device.held != 0 {
		t.Errorf("%d bytes were never freed", device.held)
	}
	return device
}

func TestALoopRunsInConstantMemory(t *testing.T) {
	for _, plain := range []bool{false, true} {
		allocations := func(passes int) int64 {
			g := ops.NewGraph()
			return runOn(t, plain, g.For(passes, values{g.Zeros("", tensor.Float32, 100)}, func(_ ops.Value, outer values) values {
				return g.For(2, outer, func(pass ops.Value, x values) values {
					return g.Case(pass, x, func() values { return values{x[0].Cos().Dropout(0.1).Softmax(0)} })
				})
			})...).allocations
		}
		if few, many := allocations(5), allocations(2000); few != many {
			t.Errorf("plain %v: 5 passes allocate %d times, and 2000 passes %d times", plain, few, many)
		}
	}
}

func TestCarriesChangeHandsWithoutCopying(t *testing.T) {
	const passes, size = 101, 1 << 16
	g := ops.NewGraph()
	start := values{g.Variable("", tensor.Zeros(tensor.Float32, size)), g.Uniform(tensor.Float32, size)}
	ends := g.For(passes, start, func(_ ops.Value, x values) values { return values{x[1].Reshape(size), x[0].Identity()} })
	for _, plain := range []bool{false, true} {
		device := newWatched()
		machine := testgraph.Start(t, device, exec.Options{Keep: append(ends, start[1]), Plain: plain})
		testgraph.Must(t, machine.Finish(t.Context()))
		// One draw, and for each test a comparison and the pass number.
		if device.launches != 1+passes+1 || device.copiedIn != 8*(passes+1) || device.held > 4*size+100 {
			t.Errorf("plain %v: %d kernels ran, %d bytes were written and %d are held", plain, device.launches,
				device.copiedIn, device.held)
		}
		if !testgraph.Identical(testgraph.Read(t, machine, ends[0]), testgraph.Read(t, machine, start[1])) {
			t.Error("an odd number of passes did not swap the carries")
		}
	}
}

func TestSizesThatKeepChangingDoNotPileUp(t *testing.T) {
	g := ops.NewGraph()
	one := g.Scalar(tensor.Float32, 1)
	total := g.For(300, values{one}, func(pass ops.Value, x values) values {
		return values{x[0].Add(one.Op("broadcast", nil, pass.AddScalar(1<<17)).Mean())}
	})
	device, most := newWatched(), int64(0)
	device.capacity = 1 << 40
	device.before = func(string) { most = max(most, device.held) }
	results, err := testgraph.Try(t, engine.Options{Device: device}, nil, total...)
	testgraph.Must(t, err)
	testgraph.Want(t, results[0], 301)
	if most > 40<<20 {
		t.Errorf("buffers of half a megabyte came to hold %d bytes", most)
	}
}

func TestOnlyATapeOutgrowsMemory(t *testing.T) {
	g := ops.NewGraph()
	x := g.Zeros("x", tensor.Float32, 1<<18)
	y := g.For(200, values{x}, func(_ ops.Value, x values) values { return values{x[0].Neg().Named("step")} })[0].Named("loop")
	runOn(t, false, y)
	device := newWatched()
	_, err := testgraph.Try(t, engine.Options{Device: device}, nil, testgraph.Gradients(t, y.Sum(), x)...)
	testgraph.WantError(t, err, "out of memory", `in the gradient of "loop › step"`, "memory_test.go:")
	if device.held != 0 {
		t.Errorf("%d bytes were never freed", device.held)
	}
}

func TestGradientsOfLoopsLeakNothing(t *testing.T) {
	for seed := range uint64(6) {
		sample := testgraph.Recipe{Seed: seed, Batch: 2, Nesting: 2}.Make()
		first := testgraph.Gradients(t, sample.Objective, sample.Variables...)
		runOn(t, seed%2 == 0, testgraph.Gradients(t, testgraph.Weighted(first...), sample.Variables...)...)
	}
}

func TestLaterRunsAllocateNothingAndReuseConstants(t *testing.T) {
	g := ops.NewGraph()
	x := g.Variable("", tensor.Vector[float32](1, 2))
	y := x.Mul(g.Constant(tensor.Vector[float32](9, 16)).Sqrt()).Add(x.Neg()).Add(x.Neg())
	device := newWatched()
	program, err := engine.Compile(engine.Options{Device: device}, y)
	testgraph.Must(t, err)
	defer program.Close()
	for run := range 4 {
		device.allocations, device.launches = 0, 0
		results, err := program.Run(t.Context(), nil)
		testgraph.Must(t, err)
		testgraph.Want(t, results[0], 1, 4)
		if run > 0 && (device.allocations != 0 || device.launches != 4) {
			t.Errorf("run %d made %d allocations and ran %d kernels, want 0 and 4", run, device.allocations, device.launches)
		}
	}
}

// crowded cannot give all that it has available, as when that is in pieces.
type crowded struct {
	*watched
	most int64
}

func (c crowded) Allocate(size int) (exec.Buffer, error) {
	if c.held+int64(size) > c.most {
		return exec.Buffer{}, errors.New("there is no room")
	}
	return c.watched.Allocate(size)
}

func TestDeadBuffersMakeWayForOneThatDoesNotFit(t *testing.T) {
	one := ops.NewGraph().Variable("", tensor.Scalar[float32](1))
	y := one.Broadcast(1000).Sum().Broadcast(1001).Mean()
	results, err := testgraph.Try(t, engine.Options{Device: crowded{newWatched(), 5000}}, nil, y)
	testgraph.Must(t, err)
	testgraph.Want(t, results[0], 1000)
	_, err = testgraph.Try(t, engine.Options{Device: crowded{newWatched(), 3000}}, nil, y)
	testgraph.WantError(t, err, "broadcast", "no room")
}
