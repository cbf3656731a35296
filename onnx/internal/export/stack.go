package export

import (
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// A stack is a sequence whose last entry is the top.

func init() {
	register(map[string]func(*call) *value{
		"emptyStack": emptyStack, "addStacks": addStacks,
		"push": func(c *call) *value { return c.insert(c.in[0], c.in[1]) },
	})
	registerMany(map[string]rule{"pop": pop})
}

func emptyStack(c *call) *value {
	dtype := c.in[0].DType
	return c.emit("SequenceEmpty", nil, ops.Type{DType: dtype, Stack: 1})[0].with(typeAttr("dtype", inSequence(dtype)))
}

// edit adds an operator that gives a changed copy of the sequence that is its first input.
func (x *exporter) edit(operator string, inputs ...*value) *value {
	return x.emit(operator, inputs, inputs[0].Type)[0]
}

// inSequence returns the type in which a sequence holds elements of dtype. It takes no bfloat16, and no type without arithmetic but string.
func inSequence(dtype tensor.DType) tensor.DType {
	if dtype == tensor.Bfloat16 || !dtype.HasArithmetic() {
		return dtype.Wide()
	}
	return dtype
}

// insert puts an item into a sequence, at the end unless a place is given.
func (x *exporter) insert(stack, item *value, place ...*value) *value {
	return x.edit("SequenceInsert", append([]*value{stack, x.cast(item, inSequence(stack.DType))}, place...)...)
}

func (x *exporter) at(stack, place *value) *value {
	return x.emit("SequenceAt", []*value{stack, place}, ops.Type{DType: inSequence(stack.DType)})[0]
}

func pop(c *call) []*value {
	stack, like := c.in[0], c.in[1]
	take := func() []*value {
		return []*value{c.edit("SequenceErase", stack), c.cast(c.at(stack, scalar(tensor.Int64, -1)), stack.DType)}
	}
	if like == nil {
		return take()
	}
	return c.choose(c.cast(c.op("SequenceLength", stack), tensor.Bool), take, func() []*value { return []*value{stack, c.zerosLike(like)} })
}

// addStacks adds each entry of the shorter stack into the longer.
func addStacks(c *call) *value {
	a, b := c.in[0], c.in[1]
	length := func(stack *value) *value { return c.op("SequenceLength", stack) }
	ordered := c.choose(c.op("Less", length(a), length(b)), func() []*value { return []*value{b, a} },
		func() []*value { return []*value{a, b} })
	longer, shorter := ordered[0], ordered[1]
	count := length(shorter)
	offset := c.op("Sub", length(longer), count)
	return c.loop(count, []*value{longer}, func(i *value, total []*value) (*value, []*value) {
		place := c.op("Add", offset, i)
		sum := c.op("Add", c.numeric(c.widened(c.at(longer, place))), c.numeric(c.widened(c.at(shorter, i))))
		return scalar(tensor.Bool, 1), []*value{
			c.insert(c.edit("SequenceErase", total[0], place), c.cast(sum, a.DType), place),
		}
	})[0]
}
