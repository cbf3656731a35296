package expression

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/edit/wirecheck"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Where Python or a library means something other than the op of the same name, an expression has that meaning or is refused.

// divide is true division, which gives floats for integers too.
func (b *builder) divide(at *term, inputs []*value) *value {
	float := tensor.Float32
	if i := slices.IndexFunc(inputs, func(v *value) bool { return v.operand.Wired && v.operand.DType.IsFloat() }); i >= 0 {
		float = inputs[i].operand.DType
	}
	// Integers may not fit a narrow float, though their quotient does.
	isInteger := func(v *value) bool { return v.operand.DType.IsInteger() }
	if float.HasArithmetic() && float.Wide() != float && slices.ContainsFunc(inputs, isInteger) {
		for i, v := range inputs {
			inputs[i] = b.cast(at, float.Wide(), v)
		}
		return b.cast(at, float, b.apply(at, "div", nil, inputs...))
	}
	for i, v := range inputs {
		if v.operand.Wired && !v.operand.DType.IsFloat() {
			inputs[i] = b.cast(at, float, v)
		}
	}
	return b.apply(at, "div", nil, inputs...)
}

func (b *builder) cast(at *term, dtype tensor.DType, v *value) *value {
	return b.applyWith(at, "cast", ops.Attrs{"dtype": ops.DType(dtype)}, v)
}

// convert is a type's name used as a function, as in x.half() and np.uint8(3).
// A literal that fits is written in that type, and so loses no digits to float32 on the way.
func (b *builder) convert(callee *term, dtype tensor.DType, arguments []*term) *value {
	if len(arguments) != 1 || arguments[0].kind == keyword {
		fail(callee, "%s takes 1 value, and no keywords", callee.text)
	}
	v := b.value(arguments[0])
	if v.open && v.literal != nil {
		text, _ := b.constant(v.literal)
		// Only a fraction is left to the cast, which truncates it as Python does.
		_, err := notation.ParseTensor([]byte(text), dtype)
		if err == nil || dtype.IsFloat() || dtype.IsInteger() && !strings.Contains(text, ".") {
			b.settle(v, wirecheck.Tensor(dtype))
			return v
		}
	}
	return b.cast(callee, dtype, v)
}

// quoteStrings makes a quoted term that names no node a constant, if it is compared with strings.
func (b *builder) quoteStrings(comparison *term) {
	for i, t := range comparison.operands {
		if t.kind != quoted || b.named(t) != nil || b.built[t] != nil {
			continue
		}
		if other := b.value(comparison.operands[1-i]).operand; other.Wired && other.DType == tensor.String {
			literal, _ := model.TextLiteral(notation.Quote(t.text)) // it is JSON
			attrs := map[string]json.RawMessage{"dtype": notation.FormatAttr(ops.DType(tensor.String))}
			b.built[t] = &value{node: &model.Node{Op: "constant", Attrs: attrs, Value: literal}, operand: wirecheck.Tensor(tensor.String)}
			b.added = append(b.added, b.built[t])
		}
		return
	}
}

// logicOps lists the ops that do logic on 0 and 1, by operator.
var logicOps = map[string]string{"&": "mul", "and": "mul", "|": "max", "or": "max", "^": "neq"}

// logic takes any number but 0 for true.
func (b *builder) logic(at *term, inputs []*value) *value {
	like := wirecheck.Guesses(nil)[0]
	if i := slices.IndexFunc(inputs, func(v *value) bool { return v.operand.Wired }); i >= 0 {
		like = inputs[i].operand
	}
	for i, v := range inputs {
		if v.open {
			b.settle(v, like)
		}
		if b.refuseBits(at, v); !b.isTruth(v) {
			inputs[i] = b.expand(at, "a != 0", v)
		}
	}
	result := b.apply(at, logicOps[at.text], nil, inputs...)
	result.isLogic = true
	return result
}

// refuseBits fails where Python would work on the bits of v.
func (b *builder) refuseBits(at *term, v *value) {
	if isAmong(at.text, "& | ^ ~") && v.operand.DType.IsInteger() && !b.isTruth(v) {
		fail(at, "%s works on the bits of integers, which no op does: for logic, compare them first, as in a != 0", at.text)
	}
}

// isTruth reports whether v can hold only 0 and 1.
func (b *builder) isTruth(v *value) bool {
	if v.literal != nil {
		text, _ := b.constant(v.literal)
		return isAmong(text, "0 1 true false")
	}
	return v.operand.DType == tensor.Bool || v.isLogic || isAmong(v.node.Op, "lt lte gt gte eq neq")
}

// followLibrary gives a call the defaults of the library that it is written for, or refuses it.
// positional counts the arguments with no name.
func (c *binding) followLibrary(positional int) {
	written, function := c.callee.text, plain(c.callee.text)
	library := ""
	if c.callee.kind == attribute && c.isLibrary(c.callee.operands[0]) {
		library, _, _ = strings.Cut(dotted(c.callee), ".")
	}
	// A method, as in x.argmax(1), is NumPy's or PyTorch's too.
	borrowed := c.callee.kind == attribute && written == strings.ToLower(written)
	rank := func(i int) int {
		if i >= len(c.inputs) || c.inputs[i] == nil {
			return 0
		}
		return c.inputs[i].operand.Rank()
	}
	differs := func(advice string) {
		fail(c.callee, "%s means something else in the library that it is from: %s", written, advice)
	}
	noAxis := c.attrs["axis"] == nil
	switch {
	case c.attrs["keepDims"] == nil && strings.HasPrefix(written, "Reduce"):
		c.attrs["keepDims"] = json.RawMessage("true")
	case c.attrs["keepDims"] == nil && borrowed && isAmong(function, "argmax argmin"):
		c.attrs["keepDims"] = json.RawMessage("false")
	case noAxis && rank(0) > 1 && (function == "take" || borrowed && function == "cumsum"),
		noAxis && rank(0) > 2 && borrowed && isAmong(function, "softmax logsoftmax"):
		differs("give axis=")
	case c.attrs["stride"] == nil && isAmong(written, "MaxPool AveragePool"):
		differs("give strides=")
	case strings.ContainsAny(string(c.attrs["padding"]), "123456789") && isAmong(function, "avgpool1d avgpool2d avgpool3d"):
		differs("it counts the padding, so pad first")
	case function == "dot" && rank(1) > 2:
		differs("use @ for a product of batches")
	case function == "repeat" && isAmong(library, "np numpy jnp tf"):
		differs("use tile to repeat the whole")
	case function == "pad" && borrowed && positional > 1:
		differs("give before= and after=, each with a number for every axis")
	case function == "arange" && positional > 1:
		differs("give only the count, and add the start")
	case borrowed && isAmong(function, "normal uniform") && positional > 0:
		differs("give only size=, then scale and shift the result")
	}
}
