package export

import (
	"math"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func convert(c *call) *value { return c.saturate(c.in[0], c.DType("dtype")) }

// cast rounds a float and wraps an integer as the op cast does. A float that becomes an integer must be in its range.
func (x *exporter) cast(v *value, dtype tensor.DType) *value {
	if v.DType == dtype {
		return v
	}
	if v.literal != nil {
		if converted, err := v.literal.Convert(dtype); err == nil {
			return literal(converted)
		}
	}
	source, attributes := v, []attribute{typeAttr("to", dtype)}
	if dtype.IsFloat() && dtype.Bits() == 8 {
		attributes = append(attributes, flagAttr("saturate", false))
	}
	switch least, greatest := dtype.Range(); {
	case dtype == tensor.Float8E8M0:
		// The type has no sign and no zero, for which Cast would give NaN.
		size := x.op("Abs", x.cast(v, tensor.Float32))
		source = x.op("Where", x.op("Less", size, size.scalar(least)), size.scalar(least), size)
		attributes = append(attributes, textAttr("round_mode", "nearest"))
	case dtype == tensor.Float4E2M1 && v.DType.IsFloat() && !x.imported():
		// The standard's text gives the greatest number for NaN, as the op does, but its reference gives 0.
		wide := x.widened(v)
		source = x.op("Where", x.op("IsNaN", wide), wide.scalar(greatest), wide)
	case dtype.IsFloat() && !dtype.HasArithmetic() && !v.DType.HasArithmetic():
		source = x.cast(v, tensor.Float32) // ONNX Runtime gives zeros for a packed integer
	case dtype.IsInteger() && !dtype.HasArithmetic():
		source = x.cast(v, tensor.Int32) // ONNX Runtime would round a float, and not truncate it
	}
	out := x.emit("Cast", []*value{source}, ops.Type{DType: dtype})[0].with(attributes...)
	out.Shape, out.shaped = v.Shape, v.shaped
	return out
}

func (x *exporter) widened(v *value) *value { return x.cast(v, v.DType.Wide()) }

// saturate casts, holding a float to an integer's range with NaN as 0. Cast leaves those undefined.
func (x *exporter) saturate(v *value, dtype tensor.DType) *value {
	if !v.DType.IsFloat() || !dtype.IsInteger() || x.imported() {
		return x.cast(v, dtype)
	}
	v = x.widened(v)
	lowest, highest := dtype.Range()
	greatest := tensor.Zeros(dtype)
	greatest.SetBits(0, dtype.FromFloat(math.Inf(1)))
	bound := v.scalar(highest + 1) // a power of two, which every float holds
	held := x.op("Where", x.op("Less", v, bound), x.op("Max", v, v.scalar(lowest)), v.scalar(0))
	return x.cast(x.op("Where", x.op("GreaterOrEqual", v, bound), x.widened(literal(greatest)), x.cast(held, dtype.Wide())), dtype)
}
