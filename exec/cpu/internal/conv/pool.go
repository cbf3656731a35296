package conv

import (
	"math"
	"math/bits"

	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

// PoolKind says what a pool computes.
type PoolKind int

// Max and Mean pool the image A. The gradients take the pooled gradient as A, and MaxGradient the image as B.
// Padding is neither chosen nor counted. The first of equal elements wins, and NaN beats all before it.
const (
	Max PoolKind = iota
	Mean
	MaxGradient
	MeanGradient
	// MaxReluGradient also goes back through the relu that made the image: pixels of
	// Constants[Low] or less get Constants[Offset]. For relu both are 0.
	MaxReluGradient
)

// maxTaps is the largest window, whose sum float32 can still hold accurately.
const maxTaps = 256

// Pool plans a pool over s.Channels channels. Every window must meet the image. It returns nil for a shape that it refuses.
func Pool(pool *parallel.Pool, s Shape, kind PoolKind) *Kernel {
	const grain = 1 << 16
	if s.Groups, s.Filters = 1, s.Channels; s.Y.Taps*s.X.Taps > maxTaps || !s.addressable() {
		return nil
	}
	rows, rowSize, imageSize := s.Images*s.Y.Outputs, s.X.Outputs*s.Channels, s.Y.Size*s.X.Size*s.Channels
	tasks := min(ceilDiv(rows*rowSize*s.Y.Taps*s.X.Taps, grain), rows)
	k := &Kernel{pool: pool}
	if kind == Max || kind == Mean {
		return k.addPhase(tasks, 0, func(_ []float32, task int) {
			first, end := partRange(rows, tasks, task)
			s.poolRows(kind, windows{pooled: k.args.Out, image: k.args.A}, first, end)
		})
	}
	// Windows may overlap, so each image has one worker.
	tasks = min(tasks, s.Images)
	return k.addPhase(tasks, 0, func(_ []float32, task int) {
		w, routed := windows{pooled: k.args.A, image: k.args.B, sums: k.args.Out, floor: float32(math.NaN())}, kind
		fill := k.args.Constants[Offset]
		if kind == MaxReluGradient {
			routed, w.floor = MaxGradient, k.args.Constants[Low]
		}
		first, end := partRange(s.Images, tasks, task)
		for image := first; image < end; image++ {
			sums := k.args.Out[image*imageSize:][:imageSize]
			clear(sums)
			s.poolRows(routed, w, image*s.Y.Outputs, (image+1)*s.Y.Outputs)
			for i := 0; kind != routed && math.Float32bits(fill) != 0 && i < len(sums); i++ {
				if k.args.B[image*imageSize+i] <= w.floor {
					sums[i] = fill
				}
			}
		}
	})
}

// clip returns the part of the image that the window covers at a place.
func (a Axis) clip(place int) (first, count int) {
	start := place*a.Stride - a.Before
	return max(start, 0), min(start+a.Taps, a.Size) - max(start, 0)
}

// poolRows does some rows of the pooled images. w has the whole of each tensor.
func (s *Shape) poolRows(kind PoolKind, w windows, first, end int) {
	var taps [maxTaps]int32
	pooled, image, sums := w.pooled, w.image, w.sums
	w.channels, w.step = s.Channels, s.X.Stride*s.Channels
	for row := first; row < end; row++ {
		top, height := s.Y.clip(row % s.Y.Outputs)
		for place := 0; place < s.X.Outputs; place += w.count {
			left, width := s.X.clip(place)
			if w.count = 1; width == s.X.Taps {
				w.count = min((s.X.Size-left-width)/s.X.Stride+1, s.X.Outputs-place)
			}
			for y := range height {
				for x := range width {
					taps[y*width+x] = int32((y*s.X.Size + x) * s.Channels)
				}
			}
			w.taps = taps[:height*width]
			w.weight = 1 / float32(int(1)<<bits.Len(uint(len(w.taps)-1)))
			w.divisor = w.weight * float32(len(w.taps))
			corner := ((row/s.Y.Outputs*s.Y.Size+top)*s.X.Size + left) * s.Channels
			w.pooled, w.image, w.sums = pooled[(row*s.X.Outputs+place)*s.Channels:], from(image, corner), from(sums, corner)
			w.run(kind)
		}
	}
}

// windows is the micro-kernel of the pools: count windows of one size, step apart in the image.
// The assembly does the first width of the channels, and checks no bounds.
type windows struct {
	// sums is laid out as image, and takes the gradient for it.
	pooled, image, sums []float32
	// taps locates a window's pixels. The first is 0.
	taps                         []int32
	count, step, channels, width int
	// A mean multiplies its terms by weight, a power of two that keeps the sum finite, and divides by divisor.
	weight, divisor float32
	// A maximum that is at most floor gets no gradient.
	floor float32
}

// portable is the Go version of the assembly, for the channels from first on.
func (w *windows) portable(kind PoolKind, first int) {
	for i := range w.count {
		for channel := first; channel < w.channels; channel++ {
			pooled, corner := &w.pooled[i*w.channels+channel], i*w.step+channel
			switch kind {
			case Max:
				*pooled = w.image[w.argmax(corner)]
			case MaxGradient:
				if best := w.argmax(corner); !(w.image[best] <= w.floor) {
					w.sums[best] += *pooled
				}
			case Mean:
				var sum float32
				for _, tap := range w.taps {
					sum += w.image[corner+int(tap)] * w.weight
				}
				*pooled = sum / w.divisor
			case MeanGradient:
				for _, tap := range w.taps {
					w.sums[corner+int(tap)] += *pooled * w.weight / w.divisor
				}
			}
		}
	}
}

func (w *windows) argmax(corner int) int {
	found := corner
	for _, tap := range w.taps {
		if value := w.image[corner+int(tap)]; value > w.image[found] || value != value {
			found = corner + int(tap)
		}
	}
	return found
}
