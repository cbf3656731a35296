package cpu_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// productForms are the ways in which models write x times a matrix of weights.
var productForms = map[string]func(x, w ops.Value) ops.Value{
	"as stored":   ops.Value.MatMul,
	"transposed":  func(x, w ops.Value) ops.Value { return x.MatMul(w.Transpose()) },
	"on the left": func(x, w ops.Value) ops.Value { return w.MatMul(x.Transpose()).Transpose() },
	"cast": func(x, w ops.Value) ops.Value {
		return x.Cast(tensor.Float32).MatMul(w.Cast(tensor.Float32)).AddScalar(1).Cast(x.Type().DType)
	},
	"cast and then transposed": func(x, w ops.Value) ops.Value {
		return x.Cast(tensor.Float32).MatMul(w.Cast(tensor.Float32).Transpose()).Cast(x.Type().DType)
	},
	"transposed and then cast": func(x, w ops.Value) ops.Value {
		return x.Cast(tensor.Float32).MatMul(w.Transpose().Cast(tensor.Float32)).Cast(x.Type().DType)
	},
	"cast, with sizes that only a run can tell": func(x, w ops.Value) ops.Value {
		return x.Op("reshape", nil, x.ShapeOf().Conceal()).Cast(tensor.Float32).MatMul(w.Cast(tensor.Float32)).Cast(x.Type().DType)
	},
	"cast outside a loop": func(x, w ops.Value) ops.Value {
		wide := w.Cast(tensor.Float32)
		return x.Node().Graph().For(1, []ops.Value{x}, func(_ ops.Value, carries []ops.Value) []ops.Value {
			return []ops.Value{carries[0].Cast(tensor.Float32).MatMul(wide).Cast(x.Type().DType)}
		})[0]
	},
	"tied to an embedding": func(x, w ops.Value) ops.Value {
		return x.Add(w.Gather(x.Argmax(1).Cast(tensor.Uint8).Reshape(-1), 0)).MatMul(w.Transpose())
	},
	"with sizes that only a run can tell": func(x, w ops.Value) ops.Value { return x.Op("reshape", nil, x.ShapeOf().Conceal()).MatMul(w) },
}

type abilities interface {
	exec.Device
	exec.TypedDevice
	flow.Optimizer
}

// largestBuffer is a CPU that notes its largest allocation.
type largestBuffer struct {
	abilities
	size int
}

func (d *largestBuffer) Allocate(size int) (exec.Buffer, error) {
	d.size = max(d.size, size)
	return d.abilities.Allocate(size)
}

func TestProductsReadHalfWeightsWhereTheyLie(t *testing.T) {
	const width = 160
	// Small whole numbers make each sum exact, so one rounding of the float64 result is the answer.
	whole := func(random *rand.Rand, shape ...int) *tensor.Tensor {
		t := tensor.Zeros(tensor.Float64, shape...)
		for i := range t.Len() {
			tensor.Data[float64](t)[i] = float64(random.IntN(61) - 20)
		}
		return t
	}
	for name, form := range productForms {
		for _, dtype := range []tensor.DType{tensor.Float16, tensor.Bfloat16} {
			for _, rows := range []int{1, 5, 19} {
				random, device := rand.New(rand.NewPCG(1, 2)), &largestBuffer{abilities: cpu.New(2).(abilities)}
				data, weights := whole(random, rows, width), whole(random, width, width)
				run := func(options engine.Options, dtype tensor.DType) *tensor.Tensor {
					g := ops.NewGraph()
					x := g.Input("x", dtype, rows, width)
					got, err := testgraph.Try(t, options, engine.Feeds{x: data.Cast(dtype)}, form(x, g.Variable("w", weights.Cast(dtype))))
					testgraph.Must(t, err)
					return got[0]
				}
				want := run(engine.Options{Plain: true}, tensor.Float64).Cast(dtype)
				for _, options := range []engine.Options{{Device: device}, {Plain: true}} {
					if err := testgraph.Exact(run(options, dtype), want); err != nil {
						t.Errorf("%s, %d rows of %v, plain %v: %v", name, rows, dtype, options.Plain, err)
					}
				}
				if device.size >= width*width*dtype.Size() {
					t.Errorf("%s, %d rows of %v: a buffer of %d bytes holds a copy of the weights", name, rows, dtype, device.size)
				}
			}
		}
	}
}
