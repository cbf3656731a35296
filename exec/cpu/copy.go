package cpu

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/gemm"
	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// region is a view of one of a launch's buffers.
type region struct {
	geom.View
	buffer int
}

// fill writes the whole output from a view of the input.
func (d *device) fill(dtype tensor.DType, from geom.View) exec.Kernel {
	return d.copy(dtype, region{View: geom.Dense(from.Shape)}, region{View: from})
}

// copy moves elements from a region of an input to a region of an output that has the same shape.
func (d *device) copy(dtype tensor.DType, to, from region) exec.Kernel {
	w := newWalk(from.Shape, to.Strides, from.Strides)
	switch dtype.Size() {
	case 1:
		return copyBits[uint8](d, w, to, from)
	case 2:
		return copyBits[uint16](d, w, to, from)
	case 4:
		across := slices.IndexFunc(w.strides, func(s offsets) bool { return s[1] == 1 })
		if across >= 0 && w.step[0] == 1 && w.step[1] > 1 {
			return transposeBits(d, w, across, to, from)
		}
		return copyBits[int32](d, w, to, from)
	}
	return copyBits[int64](d, w, to, from)
}

func copyBits[Bits element](d *device, w *walk, to, from region) exec.Kernel {
	return d.parallelFor(w.count, 2, func(l *exec.Launch, at, end int) {
		out, in := view[Bits](l.Out[to.buffer]), view[Bits](l.In[from.buffer])
		for writeStep, readStep := w.step[0], w.step[1]; at < end; {
			where, n, rows, apart := w.rows(at, end)
			for row := range rows {
				write, read := to.Start+where[0]+row*apart[0], from.Start+where[1]+row*apart[1]
				if writeStep == 1 {
					copyRun(out[write:write+n], in, read, readStep)
					continue
				}
				for i := range n {
					out[write+i*writeStep] = in[read+i*readStep]
				}
			}
			at += rows * n
		}
	})
}

// copyRun fills out with the elements of x that lie step apart from first.
func copyRun[Bits element](out, x []Bits, first, step int) {
	const doubled = 16 // from this length, a value is spread faster by copying what is done
	switch {
	case step == 1:
		copy(out, x[first:])
	case step == 0 && len(out) > doubled:
		copyRun(out[:doubled], x, first, 0)
		for done := doubled; done < len(out); done *= 2 {
			copy(out[done:], out[:done])
		}
	default:
		for i := range out {
			out[i] = x[first+i*step]
		}
	}
}

// transposeBits serves a copy that writes along one axis and reads along another, which is w's axis across.
// It goes in bands, so that it uses whole cache lines on both sides.
func transposeBits(d *device, w *walk, across int, to, from region) exec.Kernel {
	const band = 32
	w.sizes[0], w.sizes[across] = w.sizes[across], w.sizes[0]
	w.strides[0], w.strides[across] = w.strides[across], w.strides[0]
	if w.strides[0][0] < 0 {
		return copyBits[int32](d, w, to, from)
	}
	lines := w.count / w.length
	return d.parallelFor(ceilDiv(lines, band), 2*band*w.length, func(l *exec.Launch, first, last int) {
		out, in := view[float32](l.Out[to.buffer]), view[float32](l.In[from.buffer])
		for at, end := first*band*w.length, min(last*band, lines)*w.length; at < end; {
			where, n, rows, apart := w.rows(at, min(end, at+band*w.length))
			gemm.Copy(gemm.Matrix[float32]{Data: out[to.Start+where[0]:], Rows: rows, Cols: n, Stride: apart[0]},
				gemm.Matrix[float32]{Data: in[from.Start+where[1]:], Rows: rows, Cols: n, Stride: w.step[1], Transposed: true})
			at += rows * n
		}
	})
}

// bytesPiece is about how much of a plain copy is worth handing to another thread.
const bytesPiece = 1 << 18

// byteCopy is kept for the next copy, so that none allocates a closure.
type byteCopy struct {
	dst, src []byte
	task     func(worker, piece int)
}

var byteCopies = sync.Pool{New: func() any {
	c := new(byteCopy)
	c.task = func(_, piece int) {
		copy(c.dst[piece*bytesPiece:min((piece+1)*bytesPiece, len(c.dst))], c.src[piece*bytesPiece:])
	}
	return c
}}

// copyBytes is copy, on several threads.
func copyBytes(pool *parallel.Pool, dst, src []byte) {
	size := min(len(dst), len(src))
	if size <= bytesPiece || overlap(dst, src) {
		copy(dst, src)
		return
	}
	c := byteCopies.Get().(*byteCopy)
	c.dst, c.src = dst[:size], src
	pool.For(ceilDiv(size, bytesPiece), c.task)
	c.dst, c.src = nil, nil
	byteCopies.Put(c)
}

func overlap(a, b []byte) bool {
	first, second := uintptr(unsafe.Pointer(&a[0])), uintptr(unsafe.Pointer(&b[0]))
	return first < second+uintptr(len(b)) && second < first+uintptr(len(a))
}
