package cpu

import (
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// propagateShuffle recognises, at its last step, a channel shuffle: the channels are
// split into two axes, those are swapped, and they are joined again.
func (y *imageLayout) propagateShuffle(s *flow.Step) bool {
	if !s.View {
		return false
	}
	swap := y.producers[s.In[0]]
	if swap == nil || swap.Op() != "transpose" {
		return false
	}
	split, out := y.producers[swap.In[0]], s.Out[0]
	if split == nil || !split.View || !y.madeLast[split.In[0]] || !split.In[0].Shape.Equal(out.Shape) || out.DType != tensor.Float32 {
		return false
	}
	parted := split.Out[0].Shape
	order, _ := geom.Order(swap.Call, len(parted))
	if len(parted) != out.Rank()+1 || parted[0] != out.Shape[0] || !parted[3:].Equal(out.Shape[2:]) ||
		!slices.Equal(order, append([]int{0, 2, 1}, geom.Count(len(parted))[3:]...)) {
		return false
	}
	groups, each, last := parted[1], parted[2], newChannelsLast(out)
	channels := groups * each
	shuffle := y.device.recipe("channel shuffle", func(d *device) exec.Kernel {
		return d.parallelFor(out.Shape.Size()/channels, channels, func(l *exec.Launch, from, to int) {
			for pixel := from; pixel < to; pixel++ {
				interleave(view[float32](l.Out[0])[pixel*channels:][:channels], view[float32](l.In[0])[pixel*channels:], groups, each)
			}
		})
	})
	y.emit(flow.Replace(shuffle, []*flow.Value{y.channelsLast(split.In[0], out.Rank(), s)}, []*flow.Value{last}, swap, s))
	y.record(out, last, s)
	return true
}

// fewChannels is too few for a transpose to work in vectors. Colour images have that few.
const fewChannels = 8

// interleaving moves the channels last in an image that has few.
func (d *device) interleaving(image tensor.Shape) flow.Recipe {
	const piece = 1024
	channels, pixels := image[1], image[2:].Size()
	pieces := ceilDiv(pixels, piece)
	return d.recipe("transpose", func(d *device) exec.Kernel {
		return d.parallelFor(image[0]*pieces, min(piece, pixels)*channels, func(l *exec.Launch, from, to int) {
			for i := from; i < to; i++ {
				start, first := i/pieces*channels*pixels, i%pieces*piece
				dst := view[float32](l.Out[0])[start+first*channels:][:min(piece, pixels-first)*channels]
				interleave(dst, view[float32](l.In[0])[start+first:], channels, pixels)
			}
		})
	})
}

// interleave fills dst with elements taken in turn from some rows of src, which lie stride apart.
func interleave(dst, src []float32, rows, stride int) {
	length := len(dst) / rows
	for row := range rows {
		for i, value := range src[row*stride:][:length] {
			dst[i*rows+row] = value
		}
	}
}
