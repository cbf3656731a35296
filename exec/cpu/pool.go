package cpu

import (
	"iter"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("maxpool", byInput(maxpool[float32](0), maxpool[float64](0), maxpool[int32](0), maxpool[int64](0)))
	register("maxpoolSelect", byInput(maxpool[float32](1), maxpool[float64](1)))
	register("maxpoolGradient", byInput(maxpoolGradient[float32], maxpoolGradient[float64]))
	register("avgpool", byInput(avgpool[float32], avgpool[float64]))
	register("avgpoolGradient", byInput(avgpoolGradient[float32], avgpoolGradient[float64]))
}

// pooling places a pool's windows on the planes of an image. A window is cut
// to the image, so padding costs nothing however wide it is.
type pooling struct {
	window        geom.Window
	image, result tensor.Shape // the spatial axes
	// pixels and places are the sizes of a plane of the image and of the result.
	pixels, places         int
	planes, perTask, tasks int
	lines                  scratch[int]
}

func newPooling(d *device, c *ops.Call, image, result tensor.Shape) *pooling {
	window, _ := geom.PoolWindow(c, image)
	p := &pooling{window: window, image: image[2:], result: result[2:], planes: image[0] * image[1]}
	p.pixels, p.places = p.image.Size(), p.result.Size()
	largest := make(tensor.Shape, len(p.image))
	for axis, size := range p.image {
		largest[axis] = min(size, window.Size[axis])
	}
	p.perTask = max(grain/geom.Times(largest.Size(), p.places), 1)
	p.tasks = (p.planes + p.perTask - 1) / p.perTask
	p.lines = newScratch[int](d, p.tasks, largest[:len(largest)-1].Size())
	return p
}

// eachPlane returns a kernel that gives each plane to one worker.
func (p *pooling) eachPlane(d *device, body func(l *exec.Launch, worker, plane int)) exec.Kernel {
	return d.tasks(p.tasks, func(l *exec.Launch, worker, task int) {
		for plane := task * p.perTask; plane < min((task+1)*p.perTask, p.planes); plane++ {
			body(l, worker, plane)
		}
	})
}

// box is the pixels of one window: those from first up to end past the start of each line.
type box struct {
	lines      []int
	first, end int
}

func (b box) area() float64 { return float64(len(b.lines) * (b.end - b.first)) }

// extent returns the part of an axis that the window covers at one of its places.
func (p *pooling) extent(axis, place int) (first, end int) {
	first = place*p.window.Stride[axis] - p.window.Before[axis]
	return max(first, 0), min(first+p.window.Size[axis], p.image[axis])
}

// linesAt lists, in order, where the image's lines start that the windows of one row of the result cover.
func (p *pooling) linesAt(lines []int, place int) []int {
	lines, within := append(lines[:0], 0), p.places
	for axis := range len(p.image) - 1 {
		within /= p.result[axis]
		first, end := p.extent(axis, place/within%p.result[axis])
		outer, count := len(lines), end-first
		lines = lines[:outer*count]
		for i := outer - 1; i >= 0; i-- {
			start := lines[i] + first
			for k := range count {
				lines[i*count+k] = (start + k) * p.image[axis+1]
			}
		}
	}
	return lines
}

// windows yields each place in a plane of the result with its window, until the launch is cancelled.
func (p *pooling) windows(l *exec.Launch, worker int) iter.Seq2[int, box] {
	const betweenLooks = 64
	return func(yield func(int, box) bool) {
		last := len(p.image) - 1
		for row := 0; row < p.places; row += p.result[last] {
			b := box{lines: p.linesAt(p.lines.of(worker), row)}
			for j := range p.result[last] {
				b.first, b.end = p.extent(last, j)
				if j%betweenLooks == 0 && l.Context.Err() != nil || !yield(row+j, b) {
					return
				}
			}
		}
	}
}

// winner returns where the first greatest element of a window is. As in PyTorch, a NaN wins.
func winner[T number](x []T, b box) int {
	found := b.lines[0] + b.first
	best := x[found]
	for _, line := range b.lines {
		for at := line + b.first; at < line+b.end; at++ {
			if v := x[at]; v > best || isNaN(v) {
				best, found = v, at
			}
		}
	}
	return found
}

// maxpool takes elements of the first input where the input numbered decider is greatest.
func maxpool[T number](decider int) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		p := newPooling(d, c, c.Inputs[0].Shape, c.Outputs[0].Shape)
		return p.eachPlane(d, func(l *exec.Launch, worker, plane int) {
			out, values, x := view[T](l.Out[0])[plane*p.places:], view[T](l.In[0])[plane*p.pixels:], view[T](l.In[decider])[plane*p.pixels:]
			for place, b := range p.windows(l, worker) {
				out[place] = values[winner(x, b)]
			}
		})
	}
}

func avgpool[T float](d *device, c *ops.Call) exec.Kernel {
	p := newPooling(d, c, c.Inputs[0].Shape, c.Outputs[0].Shape)
	return p.eachPlane(d, func(l *exec.Launch, worker, plane int) {
		out, x := view[T](l.Out[0])[plane*p.places:], view[T](l.In[0])[plane*p.pixels:]
		for place, b := range p.windows(l, worker) {
			var sum float64
			for _, line := range b.lines {
				for _, v := range x[line+b.first : line+b.end] {
					sum += float64(v)
				}
			}
			out[place] = T(sum / b.area())
		}
	})
}

// unpooling returns a kernel in which spread adds one plane of the gradient into zeroed sums for its pixels.
func unpooling[T float](d *device, c *ops.Call, spread func(l *exec.Launch, p *pooling, worker, plane int, sums []float64)) exec.Kernel {
	p := newPooling(d, c, c.Outputs[0].Shape, c.Inputs[0].Shape)
	planeSums := newScratch[float64](d, p.tasks, p.pixels)
	return p.eachPlane(d, func(l *exec.Launch, worker, plane int) {
		sums := planeSums.of(worker)
		clear(sums)
		spread(l, p, worker, plane, sums)
		convert(view[T](l.Out[0])[plane*p.pixels:], sums)
	})
}

func maxpoolGradient[T float](d *device, c *ops.Call) exec.Kernel {
	return unpooling[T](d, c, func(l *exec.Launch, p *pooling, worker, plane int, sums []float64) {
		gradient, x := view[T](l.In[0])[plane*p.places:], view[T](l.In[1])[plane*p.pixels:]
		for place, b := range p.windows(l, worker) {
			sums[winner(x, b)] += float64(gradient[place])
		}
	})
}

func avgpoolGradient[T float](d *device, c *ops.Call) exec.Kernel {
	return unpooling[T](d, c, func(l *exec.Launch, p *pooling, worker, plane int, sums []float64) {
		gradient := view[T](l.In[0])[plane*p.places:]
		for place, b := range p.windows(l, worker) {
			share := float64(gradient[place]) / b.area()
			for _, line := range b.lines {
				for at := line + b.first; at < line+b.end; at++ {
					sums[at] += share
				}
			}
		}
	})
}
