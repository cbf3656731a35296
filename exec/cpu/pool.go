package cpu

import (
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("maxpool", byInput(maxpool[float32](0), maxpool[float64](0)))
	register("maxpoolSelect", byInput(maxpool[float32](1), maxpool[float64](1)))
	register("maxpoolGradient", byInput(maxpoolGradient[float32], maxpoolGradient[float64]))
	register("avgpool", byInput(avgpool[float32], avgpool[float64]))
	register("avgpoolGradient", byInput(avgpoolGradient[float32], avgpoolGradient[float64]))
}

// poolRow is one row of one plane of a pool's result.
type poolRow struct {
	*taps
	worker, row int
	// image is where the plane starts in the image, and result where the row starts in the result.
	image, result int
}

// eachPoolRow returns a kernel that visits every row. One worker does all those of a plane, in order.
func eachPoolRow(d *device, c *ops.Call, image, result tensor.Shape, body func(l *exec.Launch, r poolRow)) exec.Kernel {
	window, _ := geom.PoolWindow(c, image)
	t, planes := newTaps(window, image, result), image[0]*image[1]
	perTask := max(grain/(t.count*t.rows*t.width), 1)
	return d.tasks((planes+perTask-1)/perTask, func(l *exec.Launch, worker, task int) {
		for plane := task * perTask; plane < min((task+1)*perTask, planes); plane++ {
			for row := range t.rows {
				body(l, poolRow{t, worker, row, plane * t.pixels, (plane*t.rows + row) * t.width})
			}
		}
	})
}

func rowScratch[T any](d *device, result tensor.Shape) scratch[T] {
	return newScratch[T](d, result[len(result)-1])
}

// winners sets, for each window of the row, where in x its first greatest element is. As in PyTorch, a NaN wins.
func winners[T float](best []int, x []T, r poolRow) []int {
	for j := range best {
		best[j] = -1
	}
	for tap := range r.count {
		s := r.meets(tap, r.row)
		for j := s.first; j < s.end; j++ {
			if at := r.image + s.start + j*r.stride; best[j] < 0 || x[at] > x[best[j]] || isNaN(x[at]) {
				best[j] = at
			}
		}
	}
	return best
}

// maxpool takes elements of the first input where the input numbered decider is greatest.
func maxpool[T float](decider int) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		best := rowScratch[int](d, c.Outputs[0].Shape)
		return eachPoolRow(d, c, c.Inputs[0].Shape, c.Outputs[0].Shape, func(l *exec.Launch, r poolRow) {
			out, values := view[T](l.Out[0])[r.result:], view[T](l.In[0])
			for j, at := range winners(best.of(r.worker), view[T](l.In[decider]), r) {
				out[j] = values[at]
			}
		})
	}
}

func maxpoolGradient[T float](d *device, c *ops.Call) exec.Kernel {
	best := rowScratch[int](d, c.Inputs[0].Shape)
	return then(clearOutput, eachPoolRow(d, c, c.Outputs[0].Shape, c.Inputs[0].Shape, func(l *exec.Launch, r poolRow) {
		out, gradient := view[T](l.Out[0]), view[T](l.In[0])[r.result:]
		for j, at := range winners(best.of(r.worker), view[T](l.In[1]), r) {
			out[at] += gradient[j]
		}
	}))
}

// coverage sets how many pixels each window of the row holds.
func coverage(counts []float64, r poolRow) []float64 {
	clear(counts)
	for tap := range r.count {
		s := r.meets(tap, r.row)
		for j := s.first; j < s.end; j++ {
			counts[j]++
		}
	}
	return counts
}

func avgpool[T float](d *device, c *ops.Call) exec.Kernel {
	counts, totals := rowScratch[float64](d, c.Outputs[0].Shape), rowScratch[float64](d, c.Outputs[0].Shape)
	return eachPoolRow(d, c, c.Inputs[0].Shape, c.Outputs[0].Shape, func(l *exec.Launch, r poolRow) {
		out, x, sums := view[T](l.Out[0])[r.result:], view[T](l.In[0])[r.image:], totals.of(r.worker)
		clear(sums)
		for tap := range r.count {
			s := r.meets(tap, r.row)
			for j := s.first; j < s.end; j++ {
				sums[j] += float64(x[s.start+j*r.stride])
			}
		}
		for j, count := range coverage(counts.of(r.worker), r) {
			out[j] = T(sums[j] / count)
		}
	})
}

func avgpoolGradient[T float](d *device, c *ops.Call) exec.Kernel {
	counts := rowScratch[float64](d, c.Inputs[0].Shape)
	return then(clearOutput, eachPoolRow(d, c, c.Outputs[0].Shape, c.Inputs[0].Shape, func(l *exec.Launch, r poolRow) {
		out, gradient := view[T](l.Out[0])[r.image:], view[T](l.In[0])[r.result:]
		shares := coverage(counts.of(r.worker), r)
		for tap := range r.count {
			s := r.meets(tap, r.row)
			for j := s.first; j < s.end; j++ {
				out[s.start+j*r.stride] += gradient[j] / T(shares[j])
			}
		}
	}))
}
