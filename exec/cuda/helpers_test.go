//go:build cuda

package cuda_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cuda"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var onStandIn = os.Getenv("STANDIN_KERNELS") != ""

func TestMain(m *testing.M) {
	// The stand-in's images have no place in the user's cache.
	if onStandIn {
		_ = os.Setenv("XDG_CACHE_HOME", os.Getenv("STANDIN_KERNELS")) // the name is valid
	}
	os.Exit(m.Run())
}

func needStandIn(t *testing.T) {
	if !onStandIn {
		t.Skip("only the stand-in can be made to fail")
	}
}

// trial is a graph to run on both back ends.
type trial struct {
	name   string
	values func(t *testing.T) []ops.Value
}

// variants has each kernel run in both thread orders, with guarded buffers and in the arena, and with cuBLAS and without.
var variants = []struct {
	name, order string
	cuda.Setup
}{
	{"guarded", "forward", cuda.Setup{Careful: true}},
	{"arena, no cuBLAS", "reversed", cuda.Setup{NoBLAS: true}},
}

// pools holds idle devices by setup. Tests run side by side on several, since each compiles one kernel at a time.
var pools = map[cuda.Setup]chan exec.Device{}

func compareAll(t *testing.T, trials []trial) {
	for _, variant := range variants {
		compareWith(t, variant.name, variant.order, variant.Setup, trials)
	}
}

func compareWith(t *testing.T, name, order string, setup cuda.Setup, trials []trial) {
	t.Setenv("STANDIN_ORDER", order)
	if pools[setup] == nil {
		pools[setup] = make(chan exec.Device, min(runtime.GOMAXPROCS(0), 8))
		for range cap(pools[setup]) {
			pools[setup] <- cuda.Open(t, setup)
		}
	}
	pool, done := pools[setup], make(chan bool)
	// t.Parallel cannot be used with t.Setenv.
	for _, trial := range trials {
		go func() {
			device := <-pool
			defer func() { pool <- device; done <- true }()
			t.Run(fmt.Sprintf("%s/%s/%s", order, name, trial.name), func(t *testing.T) { compare(t, device, trial.values(t)...) })
		}()
	}
	for range trials {
		<-done
	}
}

// compare expects the CPU's results from the device, from both the optimised and the plain plan, or else the CPU's error.
func compare(t *testing.T, device exec.Device, values ...ops.Value) {
	t.Helper()
	for _, v := range values {
		testgraph.Must(t, v.Err())
	}
	want, wantErr := testgraph.Try(t, engine.Options{Plain: true, Seed: 7}, nil, values...)
	for _, plain := range []bool{false, true} {
		got, err := testgraph.Try(t, engine.Options{Device: device, Plain: plain, Seed: 7}, nil, values...)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("plain %v: the error is %v, want %v", plain, err, wantErr)
		}
		for i := range got {
			if err := testgraph.NearInType(got[i], want[i]); err != nil || got[i].DType() != want[i].DType() {
				t.Errorf("plain %v: value %d, %v of type %v: %v", plain, i, values[i].Node(), values[i].Type(), err)
			}
		}
	}
	if left := cuda.BuffersInUse(device); left != 0 {
		t.Errorf("%d buffers were not freed", left)
	}
}

// maker builds graphs on seeded data.
type maker struct {
	*ops.Graph
	random *rand.Rand
}

func newMaker(seed uint64) maker { return maker{ops.NewGraph(), rand.New(rand.NewPCG(seed, 0))} }

func building(name string, build func(m maker) []ops.Value) trial {
	return trial{name, func(*testing.T) []ops.Value { return build(newMaker(1)) }}
}

// noise is float32 from -1 to 1.
func (m maker) noise(shape ...int) ops.Value { return m.floats(tensor.Float32, shape...) }

func (m maker) floats(dtype tensor.DType, shape ...int) ops.Value {
	return m.Variable("", testgraph.Noise(m.random, dtype, shape...))
}

// whole is numbers from low up to high.
func (m maker) whole(dtype tensor.DType, low, high int, shape ...int) ops.Value {
	t := tensor.Zeros(tensor.Int64, shape...)
	for i := range t.Len() {
		tensor.Data[int64](t)[i] = int64(low + m.random.IntN(high-low))
	}
	return m.Variable("", tensor.Must(t.Convert(dtype)))
}

func list(values ...ops.Value) []ops.Value { return values }
