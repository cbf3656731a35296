package cpu

import (
	"math"
	"sync/atomic"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/tensor"
)

// NonFinite reports whether a buffer's first count elements hold a NaN, and whether an infinity.
func (d *device) NonFinite(b exec.Buffer, dtype tensor.DType, count int) (nan, inf bool, err error) {
	switch dtype {
	case tensor.Float32:
		nan, inf = scanNonFinite(d, view[float32](b)[:count])
	case tensor.Float64:
		nan, inf = scanNonFinite(d, view[float64](b)[:count])
	default:
		var t *tensor.Tensor
		t, err = tensor.FromBytes(dtype, b.Host[:count*dtype.Size()], count)
		for i := 0; i < count && err == nil; i++ {
			nan, inf = nan || math.IsNaN(t.Float(i)), inf || math.IsInf(t.Float(i), 0)
		}
	}
	return nan, inf, err
}

func scanNonFinite[T float](d *device, x []T) (nan, inf bool) {
	if len(x) <= grain {
		return vector.NonFinite(x)
	}
	var anyNaN, anyInf atomic.Bool
	d.pool.For(ceilDiv(len(x), grain), func(_, piece int) {
		nan, inf := vector.NonFinite(x[piece*grain : min((piece+1)*grain, len(x))])
		if nan {
			anyNaN.Store(true)
		}
		if inf {
			anyInf.Store(true)
		}
	})
	return anyNaN.Load(), anyInf.Load()
}
