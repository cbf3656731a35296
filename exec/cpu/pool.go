package cpu

import (
	"iter"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("maxpool", preferChannelsLast(
		byInput(numbers(maxpool[float32](0), maxpool[float64](0), maxpool[int32](0), maxpool[int64](0), maxpool[uint64](0)))))
	register("maxpoolSelect", byInput(floats(maxpool[float32](1), maxpool[float64](1))))
	register("maxpoolGradient", preferChannelsLast(byInput(floats(maxpoolGradient[float32], maxpoolGradient[float64]))))
	register("avgpool", preferChannelsLast(byInput(floats(avgpool[float32], avgpool[float64]))))
	register("avgpoolGradient", preferChannelsLast(byInput(floats(avgpoolGradient[float32], avgpoolGradient[float64]))))
}

// pooling places a pool's windows on the planes of an image. A window is cut
// to the image, so padding costs nothing however wide it is.
type pooling struct {
	window        geom.Window
	image, result tensor.Shape // the spatial axes
	// pixels and outputs are the sizes of a plane of the image and of the result.
	pixels, outputs        int
	planes, perTask, tasks int
	lines                  scratch[int]
}

func newPooling(d *device, c *ops.Call, image, result tensor.Shape) *pooling {
	window, _ := geom.PoolWindow(c, image)
	p := &pooling{window: window, image: image[2:], result: result[2:], planes: image[0] * image[1]}
	p.pixels, p.outputs = p.image.Size(), p.result.Size()
	largest := make(tensor.Shape, len(p.image))
	for axis, size := range p.image {
		largest[axis] = min(size, window.Size[axis])
	}
	p.perTask = max(grain/geom.Times(largest.Size(), p.outputs), 1)
	p.tasks = ceilDiv(p.planes, p.perTask)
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

// strip is some neighbouring windows of one row of the result. They cover the same lines of the image.
type strip struct {
	lines []int
	// place is where the first is in the result's plane, and left where it would start in a line if uncut.
	place, count, left   int
	stride, size, length int
}

// extent returns the part of each line that the strip's window j covers.
func (s *strip) extent(j int) (first, end int) {
	first = s.left + j*s.stride
	return max(first, 0), min(first+s.size, s.length)
}

// extent returns the part of an axis that the window covers at one of its places.
func (p *pooling) extent(axis, place int) (first, end int) {
	first = place*p.window.Stride[axis] - p.window.Before[axis]
	return max(first, 0), min(first+p.window.Size[axis], p.image[axis])
}

// linesAt lists, in order, where the image's lines start that the windows of one row of the result cover.
func (p *pooling) linesAt(lines []int, place int) []int {
	lines, within := append(lines[:0], 0), p.outputs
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

// strips yields all the windows of a plane, until the launch is cancelled.
func (p *pooling) strips(l *exec.Launch, worker int) iter.Seq[strip] {
	const longest = 64
	return func(yield func(strip) bool) {
		last := len(p.image) - 1
		s := strip{stride: p.window.Stride[last], size: p.window.Size[last], length: p.image[last]}
		for row, width := 0, p.result[last]; row < p.outputs; row += width {
			s.lines = p.linesAt(p.lines.of(worker), row)
			for j := 0; j < width; j += longest {
				s.place, s.count, s.left = row+j, min(longest, width-j), j*s.stride-p.window.Before[last]
				if l.Context.Err() != nil || !yield(s) {
					return
				}
			}
		}
	}
}

// windowArgmax returns where the first greatest element of window j is. As in PyTorch, a NaN wins.
func windowArgmax[T number](x []T, s *strip, j int) int {
	first, end := s.extent(j)
	found := s.lines[0] + first
	for _, line := range s.lines {
		for at := line + first; at < line+end; at++ {
			// Arithmetic in place of a branch, which data would mispredict.
			found += (at - found) * int(fromBool[uint8](x[at] > x[found])|fromBool[uint8](isNaN(x[at])))
		}
	}
	return found
}

// maxpool takes elements of the first input where the input numbered selector is greatest.
func maxpool[T number](selector int) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		p := newPooling(d, c, c.Inputs[0].Shape, c.Outputs[0].Shape)
		return p.eachPlane(d, func(l *exec.Launch, worker, plane int) {
			out := view[T](l.Out[0])[plane*p.outputs:]
			values, x := view[T](l.In[0])[plane*p.pixels:], view[T](l.In[selector])[plane*p.pixels:]
			for s := range p.strips(l, worker) {
				for j := range s.count {
					out[s.place+j] = values[windowArgmax(x, &s, j)]
				}
			}
		})
	}
}

func avgpool[T float](d *device, c *ops.Call) exec.Kernel {
	p := newPooling(d, c, c.Inputs[0].Shape, c.Outputs[0].Shape)
	return p.eachPlane(d, func(l *exec.Launch, worker, plane int) {
		out, x := view[T](l.Out[0])[plane*p.outputs:], view[T](l.In[0])[plane*p.pixels:]
		for s := range p.strips(l, worker) {
			for j := range s.count {
				first, end := s.extent(j)
				var sum float64
				for _, line := range s.lines {
					for _, v := range x[line+first : line+end] {
						sum += float64(v)
					}
				}
				out[s.place+j] = T(sum / float64(len(s.lines)*(end-first)))
			}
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
		gradient, x := view[T](l.In[0])[plane*p.outputs:], view[T](l.In[1])[plane*p.pixels:]
		for s := range p.strips(l, worker) {
			for j := range s.count {
				sums[windowArgmax(x, &s, j)] += float64(gradient[s.place+j])
			}
		}
	})
}

func avgpoolGradient[T float](d *device, c *ops.Call) exec.Kernel {
	return unpooling[T](d, c, func(l *exec.Launch, p *pooling, worker, plane int, sums []float64) {
		gradient := view[T](l.In[0])[plane*p.outputs:]
		for s := range p.strips(l, worker) {
			for j := range s.count {
				first, end := s.extent(j)
				share := float64(gradient[s.place+j]) / float64(len(s.lines)*(end-first))
				for _, line := range s.lines {
					for at := line + first; at < line+end; at++ {
						sums[at] += share
					}
				}
			}
		}
	})
}
