package cuda

import (
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	register("transpose", func(p *program, c *ops.Call) {
		order, _ := geom.Order(c, c.Inputs[0].Rank())
		p.fill(c.Outputs[0].DType, dense(c.Inputs[0].Shape).permuted(order...))
	})
	register("slice", func(p *program, c *ops.Call) { p.fill(c.Outputs[0].DType, sliced(c, dense(c.Inputs[0].Shape))) })
	register("repeat", func(p *program, c *ops.Call) {
		from := view{shape: tiled(c, c.Inputs[0].Shape)}
		for _, stride := range dense(c.Inputs[0].Shape).stretched(c.Outputs[0].Shape).strides {
			from.strides = append(from.strides, 0, stride)
		}
		p.fill(c.Outputs[0].DType, from)
	})
	register("sliceGradient", func(p *program, c *ops.Call) {
		clearOutput(p, c)
		p.copy(c.Outputs[0].DType, output(0), sliced(c, dense(c.Outputs[0].Shape)), input(0), dense(c.Inputs[0].Shape))
	})
	register("pad", pad)
	register("concat", func(p *program, c *ops.Call) {
		for i, part := range partsAlong(c, c.Outputs[0].Shape, c.Inputs) {
			p.copy(c.Outputs[0].DType, output(0), part, input(i), dense(part.shape))
		}
	})
	register("splitLike", func(p *program, c *ops.Call) {
		for i, part := range partsAlong(c, c.Inputs[0].Shape, c.Outputs) {
			p.copy(c.Inputs[0].DType, output(i), dense(part.shape), input(0), part)
		}
	})
}

func (v view) permuted(order ...int) view {
	out := view{start: v.start}
	for _, from := range order {
		out.shape, out.strides = append(out.shape, v.shape[from]), append(out.strides, v.strides[from])
	}
	return out
}

func sliced(c *ops.Call, x view) view {
	ranges, _ := geom.Slice(c, x.shape)
	out := view{start: x.start}
	for i, part := range ranges {
		out.start += part.Start * x.strides[i]
		out.shape, out.strides = append(out.shape, part.Count), append(out.strides, part.Step*x.strides[i])
	}
	return out
}

// tiled returns a repeat's result with each axis split in two: which tile, and where in it.
func tiled(c *ops.Call, tile tensor.Shape) tensor.Shape {
	counts := geom.Pad(c.Ints("repetitions"), len(tile))
	shape := make(tensor.Shape, 2*len(counts))
	for i, size := range geom.Pad(tile, len(counts)) {
		shape[2*i], shape[2*i+1] = counts[i], size
	}
	return shape
}

func pad(p *program, c *ops.Call) {
	to, from := dense(c.Outputs[0].Shape), dense(c.Inputs[0].Shape)
	shared := slices.Clone(from.shape)
	for i := range shared {
		before := 0
		if amounts := c.Ints("before"); len(amounts) > 0 {
			before = min(max(amounts[i], -from.shape[i]), to.shape[i])
		}
		added, cut := max(before, 0), max(-before, 0)
		to.start, from.start = to.start+added*to.strides[i], from.start+cut*from.strides[i]
		shared[i] = min(from.shape[i]-cut, to.shape[i]-added)
	}
	to.shape, from.shape = shared, shared
	clearOutput(p, c)
	p.copy(c.Outputs[0].DType, output(0), to, input(0), from)
}

// partsAlong finds, in a tensor of the given shape, the parts that lie one after another along "axis".
func partsAlong(c *ops.Call, shape tensor.Shape, parts []ops.Operand) (views []view) {
	along, _ := geom.Axis(c.Int("axis"), len(shape))
	next := dense(shape)
	for _, part := range parts {
		next.shape = part.Shape
		views = append(views, next)
		next.start += part.Shape[along] * next.strides[along]
	}
	return views
}

// fill writes the whole output from a view of the input.
func (p *program) fill(dtype tensor.DType, from view) {
	p.copy(dtype, output(0), dense(from.shape), input(0), from)
}

// copy moves elements between two views of one shape.
func (p *program) copy(dtype tensor.DType, dst place, to view, src place, from view) {
	const widest, leastRank = 16, 3
	w, bytes := newWalk(from.shape, to.strides, from.strides), dtype.Size()
	dst, src = dst.plus(to.start*bytes), src.plus(from.start*bytes)
	if p.turn(dtype, dst, src, w) {
		return
	}
	if width := widest / bytes; w.movesInPacks(0, dst.offset/bytes, width) && w.movesInPacks(1, src.offset/bytes, width) {
		w, bytes = w.inPacks(width), widest
	}
	rank := w.rank(leastRank)
	p.launchEach(copySource.with(constant("Bytes", bytes), constant("R", rank)), w.count, args(dst, src).ints(w.count).walk(w, rank))
}

// inPacks counts in packs of width elements. Operands that stand still along the innermost axis are left as they are.
func (w walk) inPacks(width int) walk {
	packed := walk{count: w.count / width, operands: w.operands}
	for i, a := range w.axes {
		a.strides = slices.Clone(a.strides)
		for operand := range a.strides {
			if i > 0 && w.axes[0].strides[operand] != 0 {
				a.strides[operand] /= width
			}
		}
		packed.axes = append(packed.axes, a)
	}
	packed.axes[0].size /= width
	return packed
}

// turn does a copy by tiles if its two sides are dense along different axes, and both of those are long enough to gain.
func (p *program) turn(dtype tensor.DType, dst, src place, w walk) bool {
	const side, threads, shortest, leastRank = 32, 256, 8, 2
	columns := w.axis(0)
	across := slices.IndexFunc(w.axes, func(a axis) bool { return a.strides[1] == 1 })
	if across < 1 || columns.strides[0] != 1 || min(columns.size, w.axes[across].size) < shortest {
		return false
	}
	rows := w.axes[across]
	planes := walk{count: w.count / rows.size / columns.size, operands: 2, axes: slices.Concat(w.axes[1:across], w.axes[across+1:])}
	rowTiles, columnTiles, rank := partsOf(rows.size, side), partsOf(columns.size, side), planes.rank(leastRank)
	p.launch(transposeSource.with(alias("T", bitsOf(dtype)), constant("R", rank)), planes.count*rowTiles*columnTiles, threads,
		args(dst, src).ints(rows.size, columns.size, rows.strides[0], columns.strides[1]).divisors(rowTiles, columnTiles).walk(planes, rank))
	return true
}
