package cpu

import (
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
)

// vectorSoftmax is softmax or logSoftmax of float32, made of vector loops.
type vectorSoftmax struct {
	logarithmic   bool
	exp           vector.Unary
	sub, mul, max vector.Binary
	// The tensor is lines of size elements that lie inner apart.
	size, inner int
}

// softmaxWidth is how many lines are worked on together.
const softmaxWidth = 128

// fastSoftmax uses the vector loops, or portable where there are none.
func fastSoftmax(portable builder) builder {
	fast := &vector.Fast
	if fast.Unary == nil {
		return portable
	}
	return func(d *device, c *ops.Call) exec.Kernel {
		axis, _ := geom.Axis(c.Int("axis"), c.Inputs[0].Rank())
		outer, size, inner := geom.Around(c.Inputs[0].Shape, axis)
		s := &vectorSoftmax{logarithmic: c.Def.Name == "logSoftmax", size: size, inner: inner}
		s.exp, s.sub, s.mul, s.max = fast.Unary["exp"], fast.Binary["sub"], fast.Binary["mul"], fast.Binary["max"]
		const cost = 4 // of an element, against a copy's
		if inner == 1 {
			rows := min(max(2*blockLength/size, 1), softmaxWidth)
			return d.parallelFor(outer, cost*size, func(l *exec.Launch, from, to int) {
				f := frames.Get().(*frame)
				for ; from < to; from += rows {
					first, end := from*size, min(from+rows, to)*size
					s.rows(view[float32](l.Out[0])[first:end], view[float32](l.In[0])[first:end], f.floats(rows+1))
				}
				frames.Put(f)
			})
		}
		strips := ceilDiv(inner, softmaxWidth)
		return d.parallelFor(outer*strips, cost*size*min(inner, softmaxWidth), func(l *exec.Launch, from, to int) {
			f := frames.Get().(*frame)
			for i := from; i < to; i++ {
				column := i % strips * softmaxWidth
				first := i/strips*size*inner + column
				s.columns(view[float32](l.Out[0])[first:], view[float32](l.In[0])[first:], f.floats(2*min(softmaxWidth, inner-column)))
			}
			frames.Put(f)
		})
	}
}

// rows takes each step for all its rows before the next, so that the processor can overlap them.
// temp has an element for each row, and one more.
func (s *vectorSoftmax) rows(out, x, temp []float32) {
	peaks, total, count := temp[1:], temp[:1], len(x)/s.size
	row := func(of []float32, i int) []float32 { return of[i*s.size:][:s.size] }
	for i := range count {
		peaks[i] = vector.Max(row(x, i))
	}
	for i := range count {
		s.sub(row(out, i), row(x, i), peaks[i:], 1, 0)
	}
	s.exp(out, out)
	for i := range count {
		total[0] = s.summarise(vector.Sum[float64](row(out, i)))
		s.finish(row(out, i), row(x, i), peaks[i:], total, 0)
	}
}

// columns works on neighbouring lines side by side. temp has two elements for each.
func (s *vectorSoftmax) columns(out, x, temp []float32) {
	width := len(temp) / 2
	peaks, totals := temp[:width], temp[width:]
	row := func(of []float32, i int) []float32 { return of[i*s.inner:][:width] }
	copy(peaks, x)
	for i := 1; i < s.size; i++ {
		s.max(peaks, peaks, row(x, i), 1, 1)
	}
	var sums [softmaxWidth]float64
	for i := range s.size {
		weights := row(out, i)
		s.sub(weights, row(x, i), peaks, 1, 1)
		s.exp(weights, weights)
		vector.Accumulate(sums[:], weights)
	}
	for i := range totals {
		totals[i] = s.summarise(sums[i])
	}
	for i := range s.size {
		s.finish(row(out, i), row(x, i), peaks, totals, 1)
	}
}

// summarise turns a line's sum of weights into what finish needs.
func (s *vectorSoftmax) summarise(sum float64) float32 {
	if s.logarithmic {
		return float32(math.Log(sum))
	}
	return float32(1 / sum)
}

// finish replaces weights by the results. peaks and totals are read at the given step.
func (s *vectorSoftmax) finish(weights, x, peaks, totals []float32, step int) {
	if !s.logarithmic {
		s.mul(weights, weights, totals, 1, step)
		return
	}
	// Subtracting the maximum first keeps the total from being lost beside a huge x.
	s.sub(weights, x, peaks, 1, step)
	s.sub(weights, weights, totals, 1, step)
}
