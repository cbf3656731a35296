package cpu

import (
	"sync/atomic"
	"unsafe"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/tensor"
)

// NonFinite reports whether a buffer's first count elements hold a NaN, and whether an infinity.
func (d *device) NonFinite(b exec.Buffer, dtype tensor.DType, count int) (nan, inf bool, err error) {
	if !dtype.IsFloat() {
		return false, false, nil
	}
	if count <= grain {
		nan, inf = scanNonFinite(b, dtype, 0, count)
		return nan, inf, nil
	}
	var anyNaN, anyInf atomic.Bool
	d.pool.For(ceilDiv(count, grain), func(_, piece int) {
		nan, inf := scanNonFinite(b, dtype, piece*grain, min((piece+1)*grain, count))
		if nan {
			anyNaN.Store(true)
		}
		if inf {
			anyInf.Store(true)
		}
	})
	return anyNaN.Load(), anyInf.Load(), nil
}

// scanNonFinite widens narrow floats a block at a time.
func scanNonFinite(b exec.Buffer, dtype tensor.DType, from, to int) (anyNaN, anyInf bool) {
	switch dtype {
	case tensor.Float32:
		return vector.NonFinite(view[float32](b)[from:to])
	case tensor.Float64:
		return vector.NonFinite(view[float64](b)[from:to])
	}
	widen, f := castLoop(dtype, tensor.Float32), frames.Get().(*frame)
	defer frames.Put(f)
	for at := from; at < to; at += blockLength {
		wide := f.floats(min(blockLength, to-at))
		widen(len(wide), unsafe.Pointer(&wide[0]), operand{address(b, at, dtype.Size()), 1}, operand{}, operand{})
		nan, inf := vector.NonFinite(wide)
		anyNaN, anyInf = anyNaN || nan, anyInf || inf
	}
	return anyNaN, anyInf
}
