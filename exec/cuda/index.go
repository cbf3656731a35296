package cuda

import (
	"math/bits"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// indexRank is the rank that most walks with indices fit.
const indexRank = 3

func init() {
	builders["gather"] = gather // it checks its indices even when its result is empty
	builders["scatterElements"] = scatterElements
	register("gatherElements", gatherElements)
	register("gatherGradient", func(p *program, c *ops.Call) { addAtIndices(p, c, input(0), clearOutput) })
	register("indexAdd", func(p *program, c *ops.Call) { addAtIndices(p, c, input(2), copyInput) })
	register("argsort", func(p *program, c *ops.Call) {
		_, size, inner := aroundAxis(c, c.Inputs[0].Shape)
		p.sort(output(0), sorting{keys: input(0), of: c.Inputs[0], size: size, inner: inner, descending: c.Bool("descending")})
	})
}

func aroundAxis(c *ops.Call, shape tensor.Shape) (outer, size, inner int) {
	along, _ := geom.Axis(c.Int("axis"), len(shape))
	return geom.Around(shape, along)
}

// lineStarts returns the strides of shape with none along "axis".
func lineStarts(c *ops.Call, shape tensor.Shape) []int {
	along, _ := geom.Axis(c.Int("axis"), len(shape))
	strides := shape.Strides()
	strides[along] = 0
	return strides
}

func gather(p *program, c *ops.Call) {
	outer, size, inner := aroundAxis(c, c.Inputs[0].Shape)
	p.verifyIndices(c, size)
	element := alias("T", bitsOf(c.Inputs[0].DType))
	if width := 16 / c.Inputs[0].DType.Size(); inner%width == 0 {
		element, inner = "typedef Pack<u32, 4> T;\n", inner/width
	}
	p.gather(c, element, size, inner,
		newWalk(tensor.Shape{outer, c.Inputs[1].Shape.Size(), inner}, []int{size * inner, 0, 1}, []int{0, 1, 0}))
}

func gatherElements(p *program, c *ops.Call) {
	x, indices := c.Inputs[0], c.Inputs[1].Shape
	_, size, inner := aroundAxis(c, x.Shape)
	p.verifyIndices(c, size)
	p.gather(c, alias("T", bitsOf(x.DType)), size, inner, newWalk(indices, lineStarts(c, x.Shape), indices.Strides()))
}

func (p *program) gather(c *ops.Call, element string, size, stride int, w walk) {
	rank := w.rank(indexRank)
	p.launchEach(gatherSource.with(element, alias("Index", c.Inputs[1].DType), constant("R", rank)), w.count,
		args(output(0), input(0), input(1)).ints(w.count, size, stride).walk(w, rank))
}

// sorting is a stable sort of each line along one axis. wrap is added to negative keys.
type sorting struct {
	keys              place
	of                ops.Operand
	size, inner, wrap int
	descending        bool
}

// sort leaves in order the int64 positions that sort the keys.
func (p *program) sort(order place, s sorting) {
	count, passes := s.of.Shape.Size(), max(bits.Len(uint(s.size-1)), 1)
	buffers := [2]place{order}
	if passes > 1 {
		buffers[1] = p.reserveFor(count, 8)
	}
	var runs place
	for pass := range passes {
		merged := buffers[(passes-1-pass)%2]
		p.launchEach(mergeSource.with(alias("T", s.of.DType)), count,
			args(merged, runs, s.keys).ints(count, 1<<pass).flag(s.descending).ints(s.wrap).divisors(s.inner, s.size))
		runs = merged
	}
}

var combinations = map[string]string{
	"none": "update", "add": "plus(old, update)", "mul": "times(old, update)", "max": "greater(old, update)", "min": "lesser(old, update)",
}

// scattering puts updates into the output by the indices in the second input. The names are those of scatter.cu.
type scattering struct {
	updates                              place
	tally                                tensor.DType
	reduction                            string
	size, entries                        int
	outStride, updateStride, indexStride int
	walk                                 walk
}

func (p *program) scatter(c *ops.Call, s scattering) {
	if s.walk.count == 0 {
		return
	}
	indices, rank := c.Inputs[1], s.walk.rank(indexRank)
	order := p.reserveFor(indices.Shape.Size(), 8)
	p.sort(order, sorting{keys: input(1), of: indices, size: s.entries, inner: s.indexStride, wrap: s.size})
	kernel := scatterSource.with(alias("T", c.Outputs[0].DType), alias("Index", indices.DType), alias("Tally", s.tally),
		constant("R", rank), macro("COMBINE", combinations[s.reduction]))
	p.launchEach(kernel, s.walk.count, args(output(0), s.updates, input(1), order).
		ints(s.walk.count, s.size, s.entries, s.outStride, s.updateStride, s.indexStride).walk(s.walk, rank))
}

func scatterElements(p *program, c *ops.Call) {
	x, indices := c.Inputs[0], c.Inputs[1].Shape
	_, size, inner := aroundAxis(c, x.Shape)
	_, entries, stride := aroundAxis(c, indices)
	p.verifyIndices(c, size)
	copyInput(p, c)
	along, _ := geom.Axis(c.Int("axis"), len(indices))
	ranks := slices.Repeat([]int{0}, len(indices))
	ranks[along] = 1
	p.scatter(c, scattering{
		updates: input(2), tally: x.DType, reduction: c.Text("reduction"),
		size: size, entries: entries, outStride: inner, updateStride: stride, indexStride: stride,
		walk: newWalk(indices, lineStarts(c, x.Shape), lineStarts(c, indices), lineStarts(c, indices), ranks),
	})
}

// ScattersInPlace lets the machine give scatterElements and indexAdd one buffer as their first input and their output.
func (*device) ScattersInPlace() {}

// copyInput starts the output as the first input, unless they are one buffer.
func copyInput(p *program, c *ops.Call) {
	first := len(p.stages)
	p.fill(c.Inputs[0].DType, geom.Dense(c.Inputs[0].Shape))
	for i, stage := range p.stages[first:] {
		p.stages[first+i] = func() error {
			if p.address(input(0)) == p.address(output(0)) {
				return nil
			}
			return stage()
		}
	}
}

// addAtIndices adds updates to what start leaves in the output.
func addAtIndices(p *program, c *ops.Call, updates place, start builder) {
	outer, size, inner := aroundAxis(c, c.Outputs[0].Shape)
	entries := c.Inputs[1].Shape.Size()
	p.verifyIndices(c, size)
	start(p, c)
	p.scatter(c, scattering{
		updates: updates, tally: tensor.Float64, reduction: "add",
		size: size, entries: entries, outStride: inner, updateStride: inner, indexStride: 1,
		walk: newWalk(tensor.Shape{outer, entries, inner}, []int{size * inner, 0, 1}, []int{entries * inner, 0, 1},
			[]int{0, 0, 0}, []int{0, 1, 0}),
	})
}
