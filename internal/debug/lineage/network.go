package lineage

import (
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

func matmul(q query) [][]int {
	p := geom.NewProduct(q, q.in(0), q.in(1))
	batches, _ := geom.Broadcast(p.BatchA, p.BatchB)
	batch, row, column := q.offset/(p.Rows*p.Columns), q.offset/p.Columns%p.Rows, q.offset%p.Columns
	firstA, firstB := Stretched(p.BatchA, batches, batch)*p.Rows*p.InnerA, Stretched(p.BatchB, batches, batch)*p.InnerB*p.Columns
	a, b := make([]int, p.InnerA), make([]int, p.InnerA)
	for k := range a {
		a[k], b[k] = firstA+row*p.InnerA+k, firstB+k*p.Columns+column
		if p.TransposeA {
			a[k] = firstA + k*p.Rows + row
		}
		if p.TransposeB {
			b[k] = firstB + column*p.InnerB + k
		}
	}
	return [][]int{a, b}
}

// meetings returns, for each spatial axis, the pixels of the first input that the window's taps meet, and those taps.
// meets gives the pixel for a tap, which may lie outside the image.
func (q query) meetings(w geom.Window, meets func(axis, tap int) int) (pixels, taps [][]int) {
	pixels, taps = make([][]int, len(w.Size)), make([][]int, len(w.Size))
	for axis, size := range w.Size {
		for tap := range size {
			pixel := meets(axis, tap)
			if q.Bool("flip") {
				tap = size - 1 - tap
			}
			if pixel >= 0 && pixel < q.in(0)[axis+2] {
				pixels[axis], taps[axis] = append(pixels[axis], pixel), append(taps[axis], tap)
			}
		}
	}
	return pixels, taps
}

func pixelUnder(w geom.Window, axis, place, tap int) int {
	return place*w.Stride[axis] + tap*w.Dilation[axis] - w.Before[axis]
}

// planes returns the elements at the given positions on the first two axes, and on the spatial ones.
func planes(shape tensor.Shape, first, second []int, spatial [][]int) []int {
	positions := slices.Concat([][]int{first, second}, spatial)
	return box(shape, func(axis int) []int { return positions[axis] })
}

// channels returns the input channels of the group that the result's channel is in.
func (q query) channels() []int {
	groups := q.Int("groups")
	each := q.in(0)[1] / groups
	first := q.index[1] / (q.shape[1] / groups) * each
	return geom.Count(first + each)[first:]
}

func convolution(q query) [][]int {
	w, _ := geom.NewWindow(q, q.in(1)[2:], nil)
	pixels, taps := q.meetings(w, func(axis, tap int) int { return pixelUnder(w, axis, q.index[axis+2], tap) })
	return [][]int{planes(q.in(0), q.index[:1], q.channels(), pixels), planes(q.in(1), q.index[1:2], geom.Count(q.in(1)[1]), taps)}
}

func convolutionTranspose(q query) [][]int {
	w, _ := geom.NewWindow(q, q.in(1)[2:], nil)
	pixels, taps := q.meetings(w, func(axis, tap int) int {
		if reach := q.index[axis+2] + w.Before[axis] - tap*w.Dilation[axis]; reach%w.Stride[axis] == 0 {
			return reach / w.Stride[axis]
		}
		return -1
	})
	return [][]int{planes(q.in(0), q.index[:1], q.channels(), pixels), planes(q.in(1), q.channels(), []int{q.index[1] % q.in(1)[1]}, taps)}
}

func pool(q query) [][]int { return [][]int{q.pooled(q.in(0), q.index)} }

// pooled returns the elements of an image under the pooling window at a place.
func (q query) pooled(image tensor.Shape, place []int) []int {
	w, _ := geom.PoolWindow(q, image)
	return box(image, func(axis int) (pixels []int) {
		if axis < 2 {
			return place[axis : axis+1]
		}
		end := min(pixelUnder(w, axis-2, place[axis], w.Size[axis-2]), image[axis])
		for pixel := max(pixelUnder(w, axis-2, place[axis], 0), 0); pixel < end; pixel++ {
			pixels = append(pixels, pixel)
		}
		return pixels
	})
}

func perChannel(q query) [][]int {
	behind := [][]int{{q.offset}}
	for range q.Inputs[1:] {
		behind = append(behind, []int{q.index[1]})
	}
	return behind
}

func batchNormTrain(q query) [][]int {
	channel := q.offset
	if q.output == 0 {
		channel = q.index[1]
	}
	behind := make([][]int, len(q.Inputs))
	behind[0] = reduced(q.in(0), slices.Delete(geom.Count(len(q.in(0))), 1, 2), channel)
	if q.output == 0 {
		behind[1], behind[2] = []int{channel}, []int{channel}
	} else {
		behind[2+q.output] = []int{channel}
	}
	return behind
}

func layerNorm(q query) [][]int {
	behind := everyInput(q)
	behind[0] = across(q.shape, q.index, len(q.shape)-1)
	return behind
}

func standardize(q query) [][]int {
	if q.output > 0 {
		return reduction(q)
	}
	axes, _ := geom.Axes(q.Ints("axes"), len(q.shape))
	return [][]int{across(q.shape, q.index, axes...)}
}
