package cpu

import (
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/gemm"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("convolution", byInput(convolve[float32], convolve[float64]))
	register("convolutionTranspose", byInput(convolveBack[float32], convolveBack[float64]))
	register("filterGradient", byInput(filterGradient[float32], filterGradient[float64]))
}

// patchBudget is how many elements of unfolded patches a worker holds at once: about its cache.
const patchBudget = 1 << 17

// convolution makes each of the three convolutions a matrix product. For one
// group of one image, response = filters × patches, where patches has a row for
// each channel and tap and a column for each place of the window. The patches
// are unfolded a band of response rows at a time.
type convolution[T float] struct {
	*taps
	flip bool
	// planes counts the pairs of image and group. channels and filters are those of one group.
	planes, groups, channels, filters int
	bandRows, bands                   int
	patches                           scratch[T]
}

// newConvolution returns nil if there is nothing to multiply, when the result is all zeros.
func newConvolution[T float](d *device, c *ops.Call, image, filters, response tensor.Shape) *convolution[T] {
	if image.Size() == 0 || filters.Size() == 0 || response.Size() == 0 {
		return nil
	}
	window, _ := geom.NewWindow(c, filters[2:], nil)
	v := &convolution[T]{taps: newTaps(window, image, response), flip: c.Bool("flip"), groups: c.Int("groups"), channels: filters[1]}
	v.planes, v.filters = image[0]*v.groups, filters[0]/v.groups
	// A product much narrower than this spends its time packing the filters.
	const leastColumns = 192
	v.bandRows = min(max(patchBudget/(v.depth()*v.width), (leastColumns+v.width-1)/v.width), v.rows)
	v.bands = (v.rows + v.bandRows - 1) / v.bandRows
	v.patches = newScratch[T](d, v.depth()*v.bandRows*v.width)
	return v
}

func (v *convolution[T]) depth() int { return v.channels * v.count }

// band is some rows of the response to one group of one image.
type band struct{ plane, first, rows int }

func (v *convolution[T]) band(plane, index int) band {
	return band{plane, index * v.bandRows, min(v.bandRows, v.rows-index*v.bandRows)}
}

func (v *convolution[T]) responseOf(b band, response []T) gemm.Matrix[T] {
	size := v.rows * v.width
	return gemm.Matrix[T]{Data: response[b.plane*v.filters*size+b.first*v.width:], Rows: v.filters, Cols: b.rows * v.width, Stride: size}
}

func (v *convolution[T]) filtersOf(b band, filters []T) []T {
	return filters[b.plane%v.groups*v.filters*v.depth():]
}

// eachLine pairs every row of the band's patches, one response row at a time, with the image plane that it reads.
func (v *convolution[T]) eachLine(b band, patches, image []T, visit func(line, pixels []T, s span)) {
	for tap := range v.count {
		slot := tap
		if v.flip {
			slot = v.count - 1 - tap
		}
		for row := range b.rows {
			s := v.meets(tap, b.first+row)
			for channel := range v.channels {
				line := patches[((channel*v.count+slot)*b.rows+row)*v.width:][:v.width]
				visit(line, image[(b.plane*v.channels+channel)*v.pixels:], s)
			}
		}
	}
}

func (v *convolution[T]) unfold(b band, patches, image []T) {
	v.eachLine(b, patches, image, func(line, pixels []T, s span) {
		if s.end-s.first < len(line) {
			clear(line)
		}
		if v.stride == 1 && s.first < s.end {
			copy(line[s.first:s.end], pixels[s.start+s.first:])
			return
		}
		for j := s.first; j < s.end; j++ {
			line[j] = pixels[s.start+j*v.stride]
		}
	})
}

func (v *convolution[T]) foldInto(b band, patches, image []T) {
	v.eachLine(b, patches, image, func(line, pixels []T, s span) {
		for j := s.first; j < s.end; j++ {
			pixels[s.start+j*v.stride] += line[j]
		}
	})
}

func convolve[T float](d *device, c *ops.Call) exec.Kernel {
	v := newConvolution[T](d, c, c.Inputs[0].Shape, c.Inputs[1].Shape, c.Outputs[0].Shape)
	if v == nil {
		return clearOutput
	}
	pool := d.poolWithin(v.planes * v.bands)
	return d.tasks(v.planes*v.bands, func(l *exec.Launch, worker, task int) {
		b, patches := v.band(task/v.bands, task%v.bands), v.patches.of(worker)
		v.unfold(b, patches, view[T](l.In[0]))
		product(l.Context, pool, v.responseOf(b, view[T](l.Out[0])),
			dense(v.filtersOf(b, view[T](l.In[1])), v.filters, v.depth(), false), dense(patches, v.depth(), b.rows*v.width, false))
	})
}

func convolveBack[T float](d *device, c *ops.Call) exec.Kernel {
	v := newConvolution[T](d, c, c.Outputs[0].Shape, c.Inputs[1].Shape, c.Inputs[0].Shape)
	if v == nil {
		return clearOutput
	}
	pool := d.poolWithin(v.planes)
	// Bands overlap in the image, so one worker does all those of a plane.
	return then(clearOutput, d.tasks(v.planes, func(l *exec.Launch, worker, plane int) {
		for index := range v.bands {
			b, patches := v.band(plane, index), v.patches.of(worker)
			product(l.Context, pool, dense(patches, v.depth(), b.rows*v.width, false),
				dense(v.filtersOf(b, view[T](l.In[1])), v.depth(), v.filters, true), v.responseOf(b, view[T](l.In[0])))
			v.foldInto(b, patches, view[T](l.Out[0]))
		}
	}))
}

// filterGradient splits the batch into shares that each keep their own float64 sums.
func filterGradient[T float](d *device, c *ops.Call) exec.Kernel {
	const mostShares, sumsBudget = 8, 1 << 20
	v := newConvolution[T](d, c, c.Inputs[1].Shape, c.Outputs[0].Shape, c.Inputs[0].Shape)
	if v == nil {
		return clearOutput
	}
	images, size, groupSize := v.planes/v.groups, c.Outputs[0].Shape.Size(), v.filters*v.depth()
	shares := max(min(images, mostShares, sumsBudget/size), 1)
	sums, terms, pool := make([]float64, shares*size), newScratch[T](d, groupSize), d.poolWithin(shares*v.groups)

	accumulate := d.tasks(shares*v.groups, func(l *exec.Launch, worker, task int) {
		own, term, patches := sums[task*groupSize:][:groupSize], terms.of(worker), v.patches.of(worker)
		clear(own)
		for plane := task; plane < v.planes && l.Context.Err() == nil; plane += shares * v.groups {
			for index := range v.bands {
				b := v.band(plane, index)
				v.unfold(b, patches, view[T](l.In[1]))
				product(l.Context, pool, dense(term, v.filters, v.depth(), false),
					v.responseOf(b, view[T](l.In[0])), dense(patches, b.rows*v.width, v.depth(), true))
				for i, value := range term {
					own[i] += float64(value)
				}
			}
		}
	})
	return then(accumulate, d.over(size, shares, func(l *exec.Launch, from, to int) {
		out := view[T](l.Out[0])
		for i := from; i < to; i++ {
			var sum float64
			for share := range shares {
				sum += sums[share*size+i]
			}
			out[i] = T(sum)
		}
	}))
}
