package export

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// A model's small element types are held in wider ones. They come back wherever
// a value meets the outside: in inputs, outputs, weights and unknown operators.

// narrowTypes has the bytes in each such type, and the range of the integers.
var narrowTypes = map[proto.Element]struct {
	size            int
	least, greatest int64
}{
	proto.Float16: {size: 2}, proto.Bfloat16: {size: 2},
	proto.Uint8: {1, 0, math.MaxUint8}, proto.Int8: {1, math.MinInt8, math.MaxInt8},
	proto.Uint16: {2, 0, math.MaxUint16}, proto.Int16: {2, math.MinInt16, math.MaxInt16},
	proto.Uint32: {4, 0, math.MaxUint32},
}

// recordedElement returns the element type that an output of a node had in its model, or Undefined.
func recordedElement(n *model.Node, output int) proto.Element {
	const lastElement = 32
	if n.Origin != nil && output < len(n.Origin.Elements) {
		for element := range proto.Element(lastElement) {
			if element.String() == n.Origin.Elements[output] {
				return element
			}
		}
	}
	return proto.Undefined
}

// elementOf returns the element type that v had in its model, unless an edit has given it another since.
func (x *exporter) elementOf(v ops.Value) proto.Element {
	if e := x.checked.EntryOf(v.Node()); e != nil {
		element := recordedElement(e.Node, slices.Index(outputsOf(e), v))
		home, supported := element.DType()
		if supported && home == v.Type().DType || !supported && element != proto.Undefined && isForeign(e) {
			return element
		}
	}
	return proto.ElementOf(v.Type().DType)
}

// widen returns v, which has the given element type, in the type that holds it here.
func (x *exporter) widen(v *value, element proto.Element) *value {
	if !element.Widened() {
		return v
	}
	x.noteHere(fmt.Sprintf("%v is restored, but computed with as %v", element, v.DType))
	wide := x.castElement(v, proto.ElementOf(v.DType))
	wide.Operand, wide.shaped, wide.narrow, wide.temporary = v.Operand, v.shaped, v, false
	return wide
}

// restored returns v in the element type that it had in its model.
func (x *exporter) restored(v ops.Value) *value {
	wide, element := x.values[v], x.elementOf(v)
	switch {
	case wide.narrow != nil:
		return wide.narrow
	case element.Widened():
		return x.castElement(wide, element)
	}
	return wide
}

// weight refuses integers that an edit has put beyond the range of their element type.
func (x *exporter) weight(name string, data *tensor.Tensor, element proto.Element) weight {
	if limits, narrow := narrowTypes[element]; narrow && data.DType().IsInteger() {
		for i := range data.Len() {
			if n := data.Int(i); n < limits.least || n > limits.greatest {
				x.refusals.add(x.entry, fmt.Sprintf("its value holds %d, which does not fit its type in the model, %v", n, element))
				break
			}
		}
	}
	return weight{name, data, element}
}

// narrowBytes returns t's elements as a file holds them in the given type.
func narrowBytes(t *tensor.Tensor, element proto.Element) []byte {
	size := narrowTypes[element].size
	if size == 0 {
		return t.Bytes()
	}
	data := make([]byte, 0, t.Len()*size)
	var bits [8]byte
	for i := range t.Len() {
		binary.LittleEndian.PutUint64(bits[:], narrowBits(t, i, element))
		data = append(data, bits[:size]...)
	}
	return data
}

func narrowBits(t *tensor.Tensor, i int, element proto.Element) uint64 {
	switch x := t.Float(i); {
	case element == proto.Float16:
		return uint64(float16.Fromfloat32(float32(x)).Bits())
	case element != proto.Bfloat16:
		return uint64(t.Int(i))
	case math.IsNaN(x):
		return 0x7fc0
	default:
		bits := uint64(math.Float32bits(float32(x)))
		return (bits + 0x7fff + bits>>16&1) >> 16 // to the nearest, and a half to the even one
	}
}
