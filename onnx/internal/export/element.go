package export

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Every value is written in its own element type. A node whose rule cannot work in a narrow type is written as the
// compiler runs it: in the wider type, between casts, so that it still rounds or wraps once.

const (
	copyingOps = "reshape reshapeLike expandDims squeezeAll transpose slice concat splitLike gather gatherElements shapeOf "
	fillingOps = "broadcast broadcastLike repeat "
	integerOps = "add sub mul div abs "
)

// narrowOps lists the ops whose rules work in each narrow type. Such a rule rounds at most once,
// and its operators take the type both in the standard and in ONNX Runtime.
var narrowOps = map[tensor.DType][]string{
	tensor.Float16: strings.Fields(copyingOps + fillingOps + integerOps + "pad where max min neg pow lt lte gt gte eq neq " +
		"exp log sqrt erf sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh floor ceil round clip " +
		"relu sigmoid gelu softplus softmax logSoftmax layerNorm batchNormInference matmul convolution avgpool maxpool " +
		"sum mean prod maxElement minElement argmax argmin"),
	tensor.Bfloat16: strings.Fields(copyingOps),
	tensor.Int8:     strings.Fields(copyingOps + fillingOps + integerOps + "pad"),
	tensor.Uint8:    strings.Fields(copyingOps + fillingOps + integerOps + "pad where"),
	tensor.Int16:    strings.Fields(copyingOps + fillingOps + integerOps),
	tensor.Uint16:   strings.Fields(copyingOps + fillingOps + integerOps),
	// ONNX Runtime 1.24 finds the wrong extreme of int64 numbers between 2³¹ and 2³².
	tensor.Uint32: strings.Fields(copyingOps + fillingOps + integerOps + "max min relu maxElement minElement"),
}

// anyTypeOps are the ops, besides sources, loops and branches, whose rules work in every type.
var anyTypeOps = strings.Fields("cast identity conceal stopGradient checkParts checkRank zerosLike emptyStack push pop addStacks")

func works(op string, dtype tensor.DType) bool {
	return dtype.Wide() == dtype || slices.Contains(narrowOps[dtype], op)
}

// keepsItsTypes reports whether the node can be written without widening it.
func (c *call) keepsItsTypes() bool {
	op := c.Def.Name
	if !c.IsNarrow() || c.Def.Is(ops.Source|ops.Loop|ops.Branch|ops.LoopState) || slices.Contains(anyTypeOps, op) {
		return true
	}
	for i, input := range c.Inputs {
		if port, _ := c.Def.Port(i); port.Accepts != ops.Integers && !works(op, input.DType) {
			return false
		}
	}
	return works(op, c.Outputs[0].DType)
}

// takenBy widens v unless an op's rule works in its type.
func (x *exporter) takenBy(op string, v *value) *value {
	if works(op, v.DType) {
		return v
	}
	return x.widened(v)
}

// widenIndices gives the call's positions one of the two types that ONNX has for them.
func (c *call) widenIndices() {
	for i, v := range c.in {
		if port, _ := c.Def.Port(i); v != nil && port.Accepts == ops.Integers && !c.Def.SetsAttr(i) && v.DType != tensor.Int32 {
			c.in[i] = c.cast(v, tensor.Int64)
		}
	}
}

// These operators take no uint64, in the standard or in ONNX Runtime. The first give the same bits in int64, and the second compare.
var (
	wrappingOperators = []string{"Neg", "Where", "ReduceSum", "ReduceProd", "CumSum"}
	orderingOperators = []string{"ReduceMax", "ReduceMin", "ArgMax", "ArgMin"}
)

// inInt64 writes an operator on uint64 by way of int64, or returns nil if there is no need.
func (x *exporter) inInt64(operator string, inputs []*value) *value {
	orders := slices.Contains(orderingOperators, operator)
	if !orders && !slices.Contains(wrappingOperators, operator) {
		return nil
	}
	signed := x.op(operator, each(inputs, func(v *value) *value {
		switch {
		case v.DType != tensor.Uint64:
			return v
		case orders:
			return x.sortable(v)
		}
		return x.cast(v, tensor.Int64)
	})...)
	if _, givesPositions := resultTypes[operator]; givesPositions {
		return signed
	}
	result := x.cast(signed, tensor.Uint64)
	if orders {
		result = x.op("Add", result, result.scalar(topBit))
	}
	result.from = signed.from
	return result
}

const topBit = 1 << 63

// sortable returns numbers in the same order as v's, of a type that operators compare.
func (x *exporter) sortable(v *value) *value {
	if v.DType != tensor.Uint64 {
		return x.numeric(v)
	}
	return x.cast(x.op("Add", v, v.scalar(topBit)), tensor.Int64)
}

func elementOf(t ops.Type) proto.Element {
	if t.Stack > 0 {
		return proto.ElementOf(inSequence(t.DType))
	}
	return proto.ElementOf(t.DType)
}
