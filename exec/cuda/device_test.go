//go:build cuda

package cuda_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/exec/cuda"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var cpuOptions engine.Options

// steady runs a plan once, and returns what a second run then asks of the driver.
func steady(t *testing.T, options exec.Options) (*exec.Machine, *cuda.Counts) {
	counts := &cuda.Counts{}
	machine := testgraph.Start(t, cuda.Open(t, cuda.Setup{Count: counts}), options)
	for range 2 {
		*counts = cuda.Counts{}
		testgraph.Must(t, errors.Join(machine.Start(exec.Run{Feeds: options.Feeds}), machine.Finish(t.Context()), machine.Commit()))
	}
	return machine, counts
}

func TestAChainIsOneLaunchThatAllocatesNothing(t *testing.T) {
	x := newMaker(1).noise(1024)
	y := x.MulScalar(2).AddScalar(1).Relu().Mul(x).SubScalar(3).Abs().Neg().Add(x)
	machine, counts := steady(t, exec.Options{Keep: list(y)})
	if want := (cuda.Counts{Launches: 1, Waits: 1}); *counts != want {
		t.Errorf("a run does %+v, want %+v", *counts, want)
	}
	ctx := t.Context()
	if made := testing.AllocsPerRun(5, func() { _, _ = machine.Start(exec.Run{}), machine.Finish(ctx) }); made > 0 {
		t.Errorf("a run allocates %v times on the host", made)
	}
}

func TestAttentionCopiesLittle(t *testing.T) {
	_, counts := steady(t, exec.Options{Keep: list(attention(newMaker(1)))})
	if counts.Products != 4 || counts.Launches != 8 || counts.Waits != 1 {
		t.Errorf("a run does %+v", *counts)
	}
}

func TestTrainingMovesOnlyTheBatchAndWhatIsRead(t *testing.T) {
	m := newMaker(1)
	x, labels, w := m.Input("x", tensor.Float32, 8, 20), m.Input("labels", tensor.Int32, 8), m.noise(20, 3)
	loss := x.MatMul(w).CrossEntropy(labels)
	machine, counts := steady(t, exec.Options{
		Keep: list(loss), Feeds: exec.Feeds{x: testgraph.Noise(m.random, tensor.Float32, 8, 20), labels: tensor.Zeros(tensor.Int32, 8)},
		Updates: []exec.Update{{Variable: w, Next: w.Sub(testgraph.Gradients(t, loss, w)[0].MulScalar(0.1))}},
	})
	testgraph.Read(t, machine, loss)
	if counts.Uploaded != 8*20*4+8*4 || counts.Downloaded != 4 || counts.Waits != 2 || counts.Allocations != 0 {
		t.Errorf("a step does %+v", *counts)
	}
}

func TestAnOpWithOnlyACPUKernelShowsItsTransfers(t *testing.T) {
	if !ops.Registered("twice") {
		judge := func(c *ops.Call) ([]ops.Type, error) { return []ops.Type{c.Inputs[0].Type}, nil }
		testgraph.Must(t, ops.Register(ops.Def{Name: "twice", Inputs: []ops.Port{{Name: "x"}}, Judge: judge}))
		testgraph.Must(t, cpu.Register("twice", func(_ *ops.Call, _ uint64, in, out []*tensor.Tensor) error {
			for i, x := range tensor.Data[float32](in[0]) {
				tensor.Data[float32](out[0])[i] = 2 * x
			}
			return nil
		}))
	}
	y := ops.NewGraph().Variable("x", tensor.Vector[float32](1, -2)).Neg().Op("twice", nil).Relu()
	machine := testgraph.Start(t, cuda.Open(t, cuda.Setup{}), exec.Options{Keep: list(y), Plain: true})
	var activities []exec.Activity
	var last exec.Span
	machine.Observe(func(span exec.Span) {
		if span.Took < 0 || span.Start < last.Start+last.Took {
			t.Errorf("%+v follows %+v", span, last)
		}
		if last = span; span.Step == 2 {
			activities = append(activities, span.Activity)
		}
	})
	for machine.Next() != nil {
		testgraph.Must(t, machine.Step(t.Context()))
	}
	testgraph.Want(t, testgraph.Read(t, machine, y), 0, 4)
	if want := []exec.Activity{exec.Prepare, exec.Download, exec.Compute, exec.Upload}; !slices.Equal(activities, want) || last.Start <= 0 {
		t.Errorf("its activities are %v, want %v; the last span is %+v", activities, want, last)
	}
}

// scan computes values, and then looks for NaN and infinity in the first.
func scan(t *testing.T, device exec.Device, values ...ops.Value) (nan, inf bool) {
	plan, err := exec.Compile(device, exec.Options{Keep: values, Plain: true})
	testgraph.Must(t, err)
	stepper := exec.NewStepper(plan)
	defer stepper.Close()
	testgraph.Must(t, errors.Join(stepper.Start(exec.Run{}), stepper.Finish(t.Context())))
	held, _ := stepper.Kept(values[0])
	nan, inf, err = held.NonFinite()
	testgraph.Must(t, err)
	return nan, inf
}

func TestNonFinite(t *testing.T) {
	device := cuda.Open(t, cuda.Setup{Careful: true})
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
		for _, last := range []float64{1e38, math.NaN(), math.Inf(-1)} {
			g := ops.NewGraph()
			x := g.Variable("", tensor.Must(tensor.Vector(append(make([]float64, 1000), last)...).Convert(dtype)))
			if nan, inf := scan(t, device, x); nan != math.IsNaN(last) || inf != math.IsInf(last, 0) {
				t.Errorf("%v %v gives %v, %v", dtype, last, nan, inf)
			}
		}
	}
}

func TestAScanSeesOnlyTheRowsAppendedSoFar(t *testing.T) {
	device, m := cuda.Open(t, cuda.Setup{}), newMaker(1)
	three := m.noise(2, 4).Op("appendRow", nil, m.noise(4)) // with room for a fourth
	four := three.Op("appendRow", nil, m.noise(4).AddScalar(math.NaN()))
	for v, want := range map[ops.Value]bool{three: false, four: true} {
		if nan, _ := scan(t, device, v, four); nan != want {
			t.Errorf("a scan of %v finds NaN: %v", v.Type(), nan)
		}
	}
}

func TestASampleReadsLittleOfALargeTensor(t *testing.T) {
	for _, count := range []int{0, 5, 64, 1 << 16} {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Int64} {
			x := newMaker(1).whole(dtype, 0, 1000, count)
			options := exec.Options{Keep: list(x, x.Neg())}
			machine, counts := steady(t, options)
			onCPU := testgraph.Start(t, cpu.New(1), options)
			testgraph.Must(t, onCPU.Finish(t.Context()))
			for _, v := range options.Keep {
				if got, want := machine.Sample(v, 16), onCPU.Sample(v, 16); len(got) != min(count, 16) || !slices.Equal(got, want) {
					t.Errorf("a sample of %v is %v, want %v", v.Type(), got, want)
				}
			}
			if counts.Downloaded > 512 {
				t.Errorf("samples of %v read %d bytes", x.Type(), counts.Downloaded)
			}
		}
	}
}

func TestMachinesShareADeviceAndRepeatExactly(t *testing.T) {
	options, y := engine.Options{Device: cuda.Open(t, cuda.Setup{})}, attention(newMaker(1))
	want, err := testgraph.Try(t, options, nil, y)
	testgraph.Must(t, err)
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			if got, err := testgraph.Try(t, options, nil, y); err != nil || !testgraph.Identical(got[0], want[0]) {
				t.Errorf("a run differs, or failed with %v", err)
			}
		})
	}
	runs.Wait()
}

func TestTF32IsOffUnlessAskedFor(t *testing.T) {
	const fine = 1 + 1.0/(1<<16)
	g := ops.NewGraph()
	y := g.Variable("", tensor.Scalar[float32](fine)).Broadcast(256, 256).
		MatMul(g.Variable("", tensor.Scalar[float32](1)).Broadcast(256, 256))
	for _, tf32 := range []bool{false, true} {
		got, err := testgraph.Try(t, engine.Options{Device: cuda.Open(t, cuda.Setup{TF32: tf32})}, nil, y)
		testgraph.Must(t, err)
		// cuBLAS may, and the stand-in does, round when it is allowed to.
		if exact := got[0].Float(0) == 256*fine; !tf32 && !exact || tf32 && exact && onStandIn {
			t.Errorf("with TF32 %v the sum is %v", tf32, got[0].Float(0))
		}
	}
}

func TestTheCacheOnDiskIsUsedAndMended(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	compilations := func() int {
		counts := &cuda.Counts{}
		compare(t, cuda.Open(t, cuda.Setup{Count: counts}), newMaker(1).noise(3).Neg())
		return counts.Compilations
	}
	first, second := compilations(), compilations()
	entries, _ := filepath.Glob(filepath.Join(cache, "gradwire", "cuda", "*"))
	for _, entry := range entries {
		testgraph.Must(t, os.Truncate(entry, 100))
	}
	if third := compilations(); first != 1 || second != 0 || third != 1 {
		t.Errorf("it compiled %d, %d and %d times", first, second, third)
	}
}

func TestTooMuchMemoryNamesTheNode(t *testing.T) {
	device, m := cuda.Open(t, cuda.Setup{}), newMaker(1)
	for _, shape := range []ops.Value{
		m.Constant(tensor.Vector[int64](1<<18, 1<<20)), m.Constant(tensor.Vector[int64](1<<18, 1<<20)).Conceal(),
	} {
		_, err := testgraph.Try(t, engine.Options{Device: device}, nil, shape.Iota())
		testgraph.WantError(t, err, "iota", "available")
	}
	compare(t, device, m.noise(3).Neg())
}

func TestFailuresNameTheNode(t *testing.T) {
	needStandIn(t)
	for fault, parts := range map[string][]string{
		"memory": {`"first"`, "out of memory"}, "launch": {`"second"`, "its launch failed", "701"},
		"lost": {`"second"`, "the GPU has stopped working", "illegal memory access", "GRADWIRE_CUDA_DEBUG"},
	} {
		device, y := cuda.Open(t, cuda.Setup{}), ops.NewGraph().Variable("first", tensor.Vector[float32](1, 2)).Neg().Named("second")
		t.Setenv("STANDIN_FAULT", fault)
		_, err := testgraph.Try(t, engine.Options{Device: device}, nil, y)
		testgraph.WantError(t, err, parts...)
		if t.Setenv("STANDIN_FAULT", ""); fault != "lost" {
			compare(t, device, y)
			continue
		}
		_, err = testgraph.Try(t, engine.Options{Device: device}, nil, y)
		testgraph.WantError(t, err, "has stopped working", "Choose the CPU")
	}
}

func TestChoosingAGPU(t *testing.T) {
	needStandIn(t)
	t.Setenv("STANDIN_GPUS", "2")
	backend, err := exec.NewBackend(cuda.Framework{}, exec.ByKind(exec.GPU))
	testgraph.Must(t, err)
	first := backend.Device()
	testgraph.Must(t, backend.Activate(exec.ByIndex(1)))
	if want := (exec.Hardware{
		ID: "cuda:1", Kind: exec.GPU, Name: "Stand-in", ComputeUnits: 132, Memory: 4 << 30,
	}); backend.Active() != want {
		t.Errorf("the active hardware is %+v", backend.Active())
	}
	for _, device := range []exec.Device{first, backend.Device(), first} {
		compare(t, device, newMaker(1).noise(3).Neg())
	}
	if named, err := engine.OpenDevice("cuda"); named != first || err != nil {
		t.Errorf("cuda is %v, %v", named, err)
	}
	_, err = engine.OpenDevice("cuda:2")
	testgraph.WantError(t, err, "no CUDA device at index 2", "cuda:1 (Stand-in)")
	t.Setenv("STANDIN_GPUS", "0")
	_, err = engine.OpenDevice("cuda")
	testgraph.WantError(t, err, "finds no GPU", "nvidia-smi")
}
