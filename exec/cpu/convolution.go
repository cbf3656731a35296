package cpu

import (
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/gemm"
	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("convolution", preferChannelsLast(byInput(floats(convolve[float32], convolve[float64]))))
	register("convolutionTranspose", preferChannelsLast(byInput(floats(convolveTranspose[float32], convolveTranspose[float64]))))
	register("filterGradient", preferChannelsLast(byInput(floats(filterGradient[float32], filterGradient[float64]))))
}

const (
	// patchBudget is how many elements of unfolded patches a worker aims to hold at once: about its cache.
	patchBudget = 1 << 17
	// A product much narrower than minColumns spends its time packing the
	// filters, so deep patches may take up to patchLimit elements to be that wide.
	minColumns, patchLimit = 192, 1 << 23
	// manyTaps is how many terms a float32 sum can take and stay accurate.
	manyTaps = 256
)

// convolution is the general way, for the calls that package conv does not take.
// It makes each of the three convolutions a matrix product. For one
// group of one image, response = filters × patches, where patches has a row for
// each channel and tap and a column for each place of the window. The patches
// are unfolded a band of the response at a time.
type convolution[T float] struct {
	*taps
	flip bool
	// planes counts the pairs of image and group. channels and filters are those of one group.
	planes, groups, channels, filters int
	// A band is bandRows whole rows or, where rows are long, one of the pieces of a row.
	bandRows, bandColumns, pieces, bands int
}

// newConvolution returns nil if there is nothing to multiply, when the result is all zeros.
func newConvolution[T float](c *ops.Call, image, filters, response tensor.Shape) *convolution[T] {
	if image.Size() == 0 || filters.Size() == 0 || response.Size() == 0 {
		return nil
	}
	window, _ := geom.NewWindow(c, filters[2:], nil)
	v := &convolution[T]{taps: newTaps(window, image, response), flip: c.Bool("flip"), groups: c.Int("groups"), channels: filters[1]}
	v.planes, v.filters = image[0]*v.groups, filters[0]/v.groups
	columns := max(patchBudget/v.depth(), min(minColumns, patchLimit/v.depth()), 1)
	v.bandRows = min(ceilDiv(columns, v.width), v.rows)
	v.bandColumns = ceilDiv(v.width, max(v.width/columns, 1))
	v.pieces = ceilDiv(v.width, v.bandColumns)
	v.bands = ceilDiv(v.rows, v.bandRows) * v.pieces
	return v
}

// ceilDiv divides, rounding up.
func ceilDiv(total, part int) int { return (total + part - 1) / part }

func (v *convolution[T]) depth() int { return v.channels * v.count }

func (v *convolution[T]) newPatches(d *device, tasks int) scratch[T] {
	return newScratch[T](d, tasks, v.depth()*v.bandRows*v.bandColumns)
}

// band is part of the response to one group of one image.
type band struct{ plane, top, rows, left, columns int }

func (b band) size() int { return b.rows * b.columns }

func (v *convolution[T]) band(plane, index int) band {
	top, left := index/v.pieces*v.bandRows, index%v.pieces*v.bandColumns
	return band{plane, top, min(v.bandRows, v.rows-top), left, min(v.bandColumns, v.width-left)}
}

func (v *convolution[T]) responseOf(b band, response []T) gemm.Matrix[T] {
	size := v.rows * v.width
	return gemm.Matrix[T]{Data: response[b.plane*v.filters*size+b.top*v.width+b.left:], Rows: v.filters, Cols: b.size(), Stride: size}
}

// planeOf returns the channels of one group of one image.
func (v *convolution[T]) planeOf(plane int, image []T) []T {
	size := v.channels * v.pixels
	return image[plane*size:][:size]
}

func (v *convolution[T]) filtersOf(b band, filters []T) []T {
	return filters[b.plane%v.groups*v.filters*v.depth():]
}

// eachLine pairs every row of the band's patches, one response row at a time, with the pixels of the plane that it reads.
func (v *convolution[T]) eachLine(b band, patches []T, visit func(line []T, s span)) {
	for tap := range v.count {
		slot, across := tap, v.across(tap, b.left, b.columns)
		if v.flip {
			slot = v.count - 1 - tap
		}
		for row := range b.rows {
			s := v.meets(across, tap, b.top+row)
			for channel := range v.channels {
				visit(patches[((channel*v.count+slot)*b.rows+row)*b.columns:][:b.columns], s)
				s.start += v.pixels
			}
		}
	}
}

func (v *convolution[T]) unfold(b band, patches, image []T) {
	pixels := v.planeOf(b.plane, image)
	v.eachLine(b, patches, func(line []T, s span) {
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

func convolve[T float](d *device, c *ops.Call) exec.Kernel {
	v := newConvolution[T](c, c.Inputs[0].Shape, c.Inputs[1].Shape, c.Outputs[0].Shape)
	if v == nil {
		return clearOutput
	}
	tasks := v.planes * v.bands
	pool, unfolded := d.poolWithin(tasks), v.newPatches(d, tasks)
	return d.tasks(tasks, func(l *exec.Launch, worker, task int) {
		b, patches := v.band(task/v.bands, task%v.bands), unfolded.of(worker)
		v.unfold(b, patches, view[T](l.In[0]))
		product(l.Context, pool, v.responseOf(b, view[T](l.Out[0])),
			dense(v.filtersOf(b, view[T](l.In[1])), v.filters, v.depth(), false), dense(patches, v.depth(), b.size(), false))
	})
}

// convolveTranspose gives each plane to one worker, since its bands overlap in the image.
func convolveTranspose[T float](d *device, c *ops.Call) exec.Kernel {
	v := newConvolution[T](c, c.Outputs[0].Shape, c.Inputs[1].Shape, c.Inputs[0].Shape)
	if v == nil {
		return clearOutput
	}
	pool, unfolded := d.poolWithin(v.planes), v.newPatches(d, v.planes)
	if v.count <= manyTaps {
		return d.tasks(v.planes, func(l *exec.Launch, worker, plane int) {
			foldPlane(v, l, pool, plane, unfolded.of(worker), v.planeOf(plane, view[T](l.Out[0])))
		})
	}
	sums := newScratch[float64](d, v.planes, v.channels*v.pixels)
	return d.tasks(v.planes, func(l *exec.Launch, worker, plane int) {
		foldPlane(v, l, pool, plane, unfolded.of(worker), sums.of(worker))
		convert(v.planeOf(plane, view[T](l.Out[0])), sums.of(worker))
	})
}

// foldPlane sets each pixel to the sum of what the response sends it through each tap.
func foldPlane[T, Sum float](v *convolution[T], l *exec.Launch, pool *parallel.Pool, plane int, patches []T, pixels []Sum) {
	clear(pixels)
	for index := 0; index < v.bands && l.Context.Err() == nil; index++ {
		b := v.band(plane, index)
		product(l.Context, pool, dense(patches, v.depth(), b.size(), false),
			dense(v.filtersOf(b, view[T](l.In[1])), v.depth(), v.filters, true), v.responseOf(b, view[T](l.In[0])))
		v.eachLine(b, patches, func(line []T, s span) {
			for j := s.first; j < s.end; j++ {
				pixels[s.start+j*v.stride] += Sum(line[j])
			}
		})
	}
}

// filterGradient splits the batch into parts that each keep their own float64 sums.
func filterGradient[T float](d *device, c *ops.Call) exec.Kernel {
	const maxPartials, sumsBudget = 8, 1 << 20
	v := newConvolution[T](c, c.Inputs[1].Shape, c.Outputs[0].Shape, c.Inputs[0].Shape)
	if v == nil {
		return clearOutput
	}
	images, size, groupSize := v.planes/v.groups, c.Outputs[0].Shape.Size(), v.filters*v.depth()
	partials := max(min(images, maxPartials, sumsBudget/size), 1)
	tasks := partials * v.groups
	pool, unfolded, terms := d.poolWithin(tasks), v.newPatches(d, tasks), newScratch[T](d, tasks, groupSize)
	shared := newScratch[float64](d, 1, partials*size)

	start := func(*exec.Launch) error {
		clear(shared.of(0))
		return nil
	}
	accumulate := d.tasks(tasks, func(l *exec.Launch, worker, task int) {
		own, term, patches := shared.of(0)[task*groupSize:][:groupSize], terms.of(worker), unfolded.of(worker)
		for plane := task; plane < v.planes; plane += tasks {
			for index := 0; index < v.bands && l.Context.Err() == nil; index++ {
				b := v.band(plane, index)
				v.unfold(b, patches, view[T](l.In[1]))
				product(l.Context, pool, dense(term, v.filters, v.depth(), false),
					v.responseOf(b, view[T](l.In[0])), dense(patches, b.size(), v.depth(), true))
				vector.Accumulate(own, term)
			}
		}
	})
	return sequence(start, accumulate, d.parallelFor(size, partials, func(l *exec.Launch, from, to int) {
		out, sums := view[T](l.Out[0]), shared.of(0)
		for i := from; i < to; i++ {
			var sum float64
			for partial := range partials {
				sum += sums[partial*size+i]
			}
			out[i] = T(sum)
		}
	}))
}
