package model

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Quantization says which numbers the elements of a quantised value stand for: each is (element − ZeroPoint) × Scale.
type Quantization struct {
	// Operator is the result of the ONNX operator that says so.
	Operator *Entry
	// Scale and ZeroPoint are values of the checked graph. ZeroPoint is the zero Value if the operator has none.
	Scale, ZeroPoint ops.Value
	// Axis is the one along which a scale of several elements lies. With a Block above 0, the scale
	// has the value's rank, and each of its elements serves that many along Axis.
	Axis, Block int
}

// Quantization returns how v is quantised, according to the imported Quantize, Dequantize or QLinear operator
// that makes it, or else the first that reads it. It returns nil if there is none.
func (c *Checked) Quantization(v ops.Value) *Quantization {
	if q := c.quantizedBy(c.EntryOf(v.Node())); q != nil {
		return q
	}
	for _, e := range c.Entries {
		if q := c.readBy(e)[v]; q != nil {
			return q
		}
	}
	return nil
}

// Dequantize returns the float64 numbers that x stands for, given the values of Scale and of ZeroPoint, which may be nil.
func (q *Quantization) Dequantize(x, scale, zeroPoint *tensor.Tensor) (*tensor.Tensor, error) {
	if zeroPoint == nil {
		zeroPoint = tensor.Zeros(tensor.Float32)
	}
	scaleAt, err := q.spread(scale, x.Shape())
	if err != nil {
		return nil, fmt.Errorf("the scale %w", err)
	}
	zeroAt, err := q.spread(zeroPoint, x.Shape())
	if err != nil {
		return nil, fmt.Errorf("the zero point %w", err)
	}
	numbers := tensor.Zeros(tensor.Float64, x.Shape()...)
	for i, elements := 0, tensor.Data[float64](numbers); i < len(elements); i++ {
		elements[i] = (x.Float(i) - zeroAt(i)) * scaleAt(i)
	}
	return numbers, nil
}

// spread returns a function that gives the element of t which serves each element of a value of that shape.
func (q *Quantization) spread(t *tensor.Tensor, shape tensor.Shape) (func(i int) float64, error) {
	if t.Len() == 1 {
		return func(int) float64 { return t.Float(0) }, nil
	}
	if q.Axis >= 0 && q.Axis < len(shape) {
		length, inner, block := shape[q.Axis], shape[q.Axis+1:].Size(), max(q.Block, 1)
		blocked := slices.Clone(shape)
		blocked[q.Axis] = (length + block - 1) / block
		switch {
		case q.Block == 0 && t.Len() == length:
			return func(i int) float64 { return t.Float(i / inner % length) }, nil
		case t.Shape().Equal(blocked):
			return func(i int) float64 {
				return t.Float((i/inner/length*blocked[q.Axis]+i/inner%length/block)*inner + i%inner)
			}, nil
		}
	}
	return nil, fmt.Errorf("of shape %v does not lie along axis %d of shape %v", t.Shape(), q.Axis, shape)
}

// The rest finds an operator's inputs in the nodes that importing made of it. An edit that changes their form leaves nothing to find.

// operatorOf returns the type of the operator whose output e is, or nothing.
func operatorOf(e *Entry) string {
	if e == nil || e.Op == nil || e.Node.Origin == nil || len(e.Node.Origin.Elements) == 0 {
		return ""
	}
	return e.Node.Origin.Operator
}

// isInner reports whether v comes from one of the given ops, inside an operator.
func (c *Checked) isInner(v ops.Value, kinds ...string) bool {
	e := c.EntryOf(v.Node())
	return e != nil && e.Node.Origin != nil && e.Node.Origin.Operator != "" && operatorOf(e) == "" && slices.Contains(kinds, e.Node.Op)
}

// before follows v's first input for as long as it comes from one of the given ops inside an operator.
func (c *Checked) before(v ops.Value, kinds ...string) ops.Value {
	for c.isInner(v, kinds...) {
		v = operand(v, 0)
	}
	return v
}

// operand gives the zero Value for an input that is not there.
func operand(v ops.Value, i int) ops.Value {
	if !v.Wired() || i >= len(v.Node().Inputs()) {
		return ops.Value{}
	}
	return v.Node().Inputs()[i]
}

// quantization takes a scale and a zero point as they are shaped to meet x.
func (c *Checked) quantization(e *Entry, x, scale, zero ops.Value) *Quantization {
	shaping := []string{"cast", "reshape", "expandDims", "gather", "identity", "checkRank"}
	q := &Quantization{Operator: e, Scale: c.before(scale, shaping...), ZeroPoint: c.before(zero, shaping...)}
	laid := scale
	if zero.Type().Rank() > scale.Type().Rank() {
		laid = zero
	}
	if laid = c.before(laid, "cast"); c.isInner(laid, "gather") {
		q.Axis = laid.Node().Call().Int("axis")
		if block := operand(operand(laid, 1), 1); block.Wired() && block.Node().Stored() != nil && block.Node().Stored().Len() == 1 {
			q.Block = int(block.Node().Stored().Int(0))
		}
	} else if rank := laid.Type().Rank(); rank > 0 {
		q.Axis = max(x.Type().Rank()-rank, 0)
	}
	return q
}

// unscaled returns, for an operator that quantises, the node that applies the scale, and the zero point that is added after it.
func (c *Checked) unscaled(e *Entry) (y, zero ops.Value) {
	if y = c.before(operand(e.Output(0), 0), "clip"); c.isInner(y, "add") {
		y, zero = operand(y, 0), operand(y, 1)
	}
	return c.before(y, "round", "cast"), zero
}

func (c *Checked) quantizedBy(e *Entry) *Quantization {
	operator := operatorOf(e)
	if !slices.Contains([]string{"QuantizeLinear", "DynamicQuantizeLinear", "QLinearConv", "QLinearMatMul"}, operator) ||
		e.Node.Op != "cast" {
		return nil
	}
	y, zero := c.unscaled(e)
	if c.isInner(y, "mul") {
		y = operand(y, 1) // the inputs' scales over the result's
	}
	// The zero point of DynamicQuantizeLinear is made much as its result is, but stands for no number.
	if !c.isInner(y, "div") || operator == "DynamicQuantizeLinear" && !zero.Wired() {
		return nil
	}
	return c.quantization(e, e.Output(0), operand(y, 1), zero)
}

// readBy returns the quantisation of each input of the operator whose result is e.
func (c *Checked) readBy(e *Entry) map[ops.Value]*Quantization {
	var centred, scales []ops.Value
	switch operatorOf(e) {
	case "DequantizeLinear":
		y := e.Output(0)
		if e.Node.Op == "cast" {
			y = operand(y, 0)
		}
		if y.Node().Op() == "mul" {
			centred, scales = []ops.Value{operand(y, 0)}, []ops.Value{operand(y, 1)}
		}
	case "QLinearConv", "QLinearMatMul":
		y, _ := c.unscaled(e)
		sums, unit := c.before(operand(y, 0), "cast", "addBias"), operand(operand(y, 1), 0)
		if c.isInner(sums, "matmul", "convolution") && c.isInner(unit, "mul") {
			centred, scales = sums.Node().Inputs(), unit.Node().Inputs()
		}
	default:
		return nil
	}
	found := map[ops.Value]*Quantization{}
	for i, scale := range scales {
		x, zero := c.before(centred[i], "pad"), ops.Value{}
		if c.isInner(x, "sub") {
			x, zero = operand(x, 0), operand(x, 1)
		}
		x = c.before(x, "cast", "checkRank")
		if found[x] = c.quantization(e, x, scale, zero); operatorOf(e) == "QLinearConv" {
			found[x].Axis = 0 // each filter has a scale, which is applied along the result's channels
		}
	}
	return found
}
