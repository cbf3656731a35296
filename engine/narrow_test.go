package engine_test

import (
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func TestEachNodeRoundsOrWrapsItsOwnResult(t *testing.T) {
	g := ops.NewGraph()
	of := func(dtype tensor.DType, elements ...float64) ops.Value {
		return g.Variable("", tensor.Vector(elements...).Cast(dtype))
	}
	half, names := of(tensor.Float16, 60000, 30000, -60000), g.Constant(tensor.Must(tensor.Strings([]string{"cat", "dog"}, 2)))
	for want, v := range map[string]ops.Value{
		"u8[1] [250]":                  of(tensor.Uint8, 3).Sub(of(tensor.Uint8, 9)),
		"u8[1] [22]":                   of(tensor.Uint8, 200).AddScalar(100).DivScalar(2),
		"i8[2] [-128 5]":               of(tensor.Int8, -128, -5).Abs(),
		"u32[1] [1]":                   of(tensor.Uint32, 1<<32-1).Pow(of(tensor.Uint32, 2)),
		"u64[1] [9223372036854775807]": of(tensor.Uint64, 0).SubScalar(1).DivScalar(2),
		"f16[] [30000]":                half.Sum(),
		"f16[3] [+Inf 30000 -Inf]":     half.MulScalar(2).DivScalar(2),
		"bf16[1] [256]":                of(tensor.Bfloat16, 256).AddScalar(1).AddScalar(1),
		"f16[2] [-60000 60000]":        half.Gather(of(tensor.Uint8, 2, 0), 0),
		"f16[3] [60000 30000 0]":       half.GtScalar(0).Where(half, half.Scalar(0)),
		"i4[3] [7 -8 0]":               of(tensor.Int32, 7, 8).Cast(tensor.Int4).Pad([]int{0}, []int{1}),
		`str[3] ["dog" "dog" "cat"]`:   names.Gather(of(tensor.Int16, 1, 1, 0), 0),
		"bool[2] [false true]":         names.Eq(names.Gather(of(tensor.Int64, 1), 0)),
		"f16[] [0.9995]":               g.Uniform(tensor.Float16, 100_000).MaxElement(),
	} {
		for _, plain := range []bool{true, false} {
			if got, err := testgraph.Try(t, engine.Options{Plain: plain}, nil, v); err != nil || got[0].String() != want {
				t.Errorf("plain %v: got %v and %v, want %s", plain, got, err, want)
			}
		}
	}
	testgraph.WantError(t, of(tensor.Float8E5M2, 1).Neg().Err(), "float8e5m2 has no arithmetic, so cast it to float32")
	testgraph.WantError(t, names.Cast(tensor.Int32).Err(), "string cannot be cast")
}
