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
		p.fill(c.Outputs[0].DType, geom.Dense(c.Inputs[0].Shape).Permuted(order...))
	})
	register("slice", func(p *program, c *ops.Call) { p.fill(c.Outputs[0].DType, geom.Dense(c.Inputs[0].Shape).Sliced(c)) })
	register("repeat", func(p *program, c *ops.Call) { p.fill(c.Outputs[0].DType, geom.Dense(c.Inputs[0].Shape).Tiled(c)) })
	register("sliceGradient", func(p *program, c *ops.Call) {
		clearOutput(p, c)
		p.copy(c.Outputs[0].DType, output(0), geom.Dense(c.Outputs[0].Shape).Sliced(c), input(0), geom.Dense(c.Inputs[0].Shape))
	})
	register("pad", func(p *program, c *ops.Call) {
		to, from := geom.Overlap(c, c.Outputs[0].Shape, c.Inputs[0].Shape)
		clearOutput(p, c)
		p.copy(c.Outputs[0].DType, output(0), to, input(0), from)
	})
	register("concat", func(p *program, c *ops.Call) {
		for i, part := range partsAlong(c, c.Outputs[0].Shape, c.Inputs) {
			p.copy(c.Outputs[0].DType, output(0), part, input(i), geom.Dense(part.Shape))
		}
	})
	register("splitLike", func(p *program, c *ops.Call) {
		for i, part := range partsAlong(c, c.Inputs[0].Shape, c.Outputs) {
			p.copy(c.Inputs[0].DType, output(i), geom.Dense(part.Shape), input(0), part)
		}
	})
}

// partsAlong finds, in a tensor of the given shape, the parts that lie one after another along "axis".
func partsAlong(c *ops.Call, shape tensor.Shape, parts []ops.Operand) (views []geom.View) {
	along, _ := geom.Axis(c.Int("axis"), len(shape))
	next := geom.Dense(shape)
	for _, part := range parts {
		next.Shape = part.Shape
		views = append(views, next)
		next.Start += part.Shape[along] * next.Strides[along]
	}
	return views
}

// fill writes the whole output from a view of the input.
func (p *program) fill(dtype tensor.DType, from geom.View) {
	p.copy(dtype, output(0), geom.Dense(from.Shape), input(0), from)
}

// copy moves elements between two views of one shape.
func (p *program) copy(dtype tensor.DType, dst place, to geom.View, src place, from geom.View) {
	const widest, leastRank = 16, 3
	w, bytes := newWalk(from.Shape, to.Strides, from.Strides), dtype.Size()
	dst, src = dst.plus(to.Start*bytes), src.plus(from.Start*bytes)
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
		args(dst, src).ints(rows.size, columns.size, rows.strides[0], columns.strides[1]).divisors(rowTiles, columnTiles).
			walk(planes, rank))
	return true
}
