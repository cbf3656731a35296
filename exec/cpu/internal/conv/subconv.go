package conv

// subAxis is one axis of a subconvolution. Its output p reads the source at start + p×stride + i×dilation
// for each tap i, or zero outside it, and writes the result at outStart + p×outStep.
type subAxis struct {
	size, start, stride, dilation int
	// taps has the index of each tap in the filters.
	taps                                []int32
	outputs, outStart, outStep, outSize int
}

func (a Axis) tap(i int, flip bool) int32 {
	if flip {
		i = a.Taps - 1 - i
	}
	return int32(i)
}

func (a Axis) forward(flip bool) subAxis {
	l := subAxis{size: a.Size, start: -a.Before, stride: a.Stride, dilation: a.Dilation, outputs: a.Outputs, outStep: 1, outSize: a.Outputs}
	for i := range a.Taps {
		l.taps = append(l.taps, a.tap(i, flip))
	}
	return l
}

// backward returns a subAxis for each remainder of a pixel's position by the stride. Each takes the taps that reach such pixels.
func (a Axis) backward(flip bool) (lines []subAxis) {
	for first := range min(a.Stride, a.Size) {
		l := subAxis{size: a.Outputs, stride: 1, dilation: 1, outStart: first, outStep: a.Stride, outSize: a.Size}
		l.outputs = ceilDiv(a.Size-first, a.Stride)
		for i := a.Taps - 1; i >= 0; i-- {
			distance := first + a.Before - i*a.Dilation
			if distance%a.Stride != 0 {
				continue
			}
			switch len(l.taps) {
			case 0:
				l.start = distance / a.Stride
			case 1:
				l.dilation = distance/a.Stride - l.start
			}
			l.taps = append(l.taps, a.tap(i, flip))
		}
		lines = append(lines, l)
	}
	return lines
}

func (l subAxis) position(place, tap int) int { return l.start + place*l.stride + tap*l.dilation }

func (l subAxis) insideAt(place int) bool {
	return l.position(place, 0) >= 0 && l.position(place, max(len(l.taps)-1, 0)) < l.size
}

// inside reports whether no tap ever leaves the source.
func (l subAxis) inside() bool { return l.insideAt(0) && l.insideAt(l.outputs-1) }

// identity reports whether each output reads its own position and writes it.
func (l subAxis) identity() bool {
	return len(l.taps) == 1 && l.start == 0 && l.stride == 1 && l.outStep == 1 && l.outputs == l.size
}

// subconv is a subconvolution: an ordinary convolution that writes all of a result, or a lattice of its pixels.
type subconv struct {
	images     int
	transposed bool
	y, x       subAxis
	// in and out count the channels of one group of the source and of the result.
	groups, in, out int
	// A depthwise subconvolution counts as one group, whose every column reads a channel of its own.
	depthwise bool
	// channels and filters count those of a whole pixel of the source and of the result.
	channels, filters int
	// These are the distances between elements of the filters.
	groupStride, inStride, outStride int
	// weights has, for each term of a sum, the offset of its weight in a filter. Channels change fastest.
	weights []int32
	// terms undoes weights. It is nil unless the sum takes a filter whole.
	terms []int32
}

// subconvs returns those that make up the convolution or its transpose, or none if this package cannot do it well.
func (s Shape) subconvs(transposed bool) (all []*subconv) {
	const maxSubconvs = 1024
	taps := s.Y.Taps * s.X.Taps
	common := subconv{
		images: s.Images, transposed: transposed, groups: s.Groups, in: s.Channels, out: s.Filters,
		groupStride: s.Filters * s.Channels * taps, inStride: taps, outStride: s.Channels * taps,
	}
	if transposed {
		common.in, common.out, common.inStride, common.outStride = common.out, common.in, common.outStride, common.inStride
	}
	if !s.addressable() || common.in*taps > maxDepth || transposed && s.Y.Stride*s.X.Stride > maxSubconvs {
		return nil
	}
	common.channels, common.filters = s.Groups*common.in, s.Groups*common.out
	if s.Groups > 1 && s.Channels == 1 && s.Filters == 1 {
		common.depthwise, common.groups, common.out = true, 1, s.Groups
	}
	ys, xs := []subAxis{s.Y.forward(s.Flip)}, []subAxis{s.X.forward(s.Flip)}
	if transposed {
		ys, xs = s.Y.backward(s.Flip), s.X.backward(s.Flip)
	}
	for _, y := range ys {
		rows := make([]int32, len(y.taps))
		for i, tap := range y.taps {
			rows[i] = tap * int32(s.X.Taps)
		}
		for _, x := range xs {
			w := common
			w.y, w.x = y, x
			w.order(grid(rows, x.taps, multiples(w.in, w.inStride)))
			w.flatten()
			all = append(all, &w)
		}
	}
	return all
}

// flatten makes one long row of a 1×1 convolution, which can then be cut anywhere.
func (w *subconv) flatten() {
	if w.y.identity() && w.x.identity() {
		pixels := w.images * w.y.size * w.x.size
		w.images, w.y.size, w.y.outputs, w.y.outSize = 1, 1, 1, 1
		w.x.size, w.x.outputs, w.x.outSize = pixels, pixels, pixels
	}
}

func (w *subconv) inside() bool { return w.y.inside() && w.x.inside() }

func (w *subconv) depth() int { return len(w.weights) }

func (w *subconv) panels() int { return w.groups * ceilDiv(w.out, panelWidth) }

// packed returns the size of the packed filters: [panel][term][panelWidth].
func (w *subconv) packed() int { return w.panels() * w.depth() * panelWidth }

// panel is up to panelWidth neighbouring filters of one group.
type panel struct {
	// channel is the first that it reads, filter the first that it writes, and weight where that one's weights start.
	channel, filter, weight, cols int
}

func (w *subconv) panel(index int) panel {
	each := ceilDiv(w.out, panelWidth)
	group, first := index/each, index%each*panelWidth
	p := panel{group * w.in, group*w.out + first, group*w.groupStride + first*w.outStride, min(panelWidth, w.out-first)}
	if w.depthwise {
		p.channel = first
	}
	return p
}
