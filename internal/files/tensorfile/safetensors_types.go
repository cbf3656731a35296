package tensorfile

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gradwire/gradwire/tensor"
)

// An array of a type that safetensors lacks is saved as one of a type that it has, so that any tool can load the file.
// The metadata then has the true type and shape, as in "gradwire.type.NAME": "int4 [2,3]".
const trueTypeKey = "gradwire.type."

// safetensorsType returns the type that t is saved in. F4 holds two elements in a byte, and PyTorch needs each row to fill its bytes.
func safetensorsType(t *tensor.Tensor) tensor.DType {
	switch dtype, shape := t.DType(), t.Shape(); {
	case dtype == tensor.String:
		return tensor.Uint8
	case dtype == tensor.Float4E2M1 && (len(shape) == 0 || shape[len(shape)-1]%2 == 1):
		return tensor.Float8E4M3FN
	case elementOf(dtype).safetensors == "":
		return widened(dtype)
	}
	return t.DType()
}

// toSafetensors returns an array's record, but for its offsets, and its bytes.
func toSafetensors(array Named) (safetensorsRecord, []byte) {
	t, dtype := array.Tensor, safetensorsType(array.Tensor)
	r := safetensorsRecord{name: array.Name, DType: elementOf(dtype).safetensors}
	if dtype != t.DType() {
		r.trueType = fmt.Sprint(t.DType(), " ", t.Shape())
	}
	if t.DType() == tensor.String {
		t = tensor.Vector(joinTexts(t)...)
	}
	r.Shape = append([]int{}, t.Shape()...) // a scalar's must be [], not null
	if dtype != tensor.Float4E2M1 {
		return r, littleEndianBytes(t.Cast(dtype))
	}
	packed := make([]byte, t.Len()/2)
	for i := range packed {
		packed[i] = byte(t.Bits(2*i) | t.Bits(2*i+1)<<4)
	}
	return r, packed
}

func unpackFloat4(packed []byte, shape tensor.Shape) (*tensor.Tensor, error) {
	t, err := allocate(tensor.Float4E2M1, shape)
	for i := 0; err == nil && i < t.Len(); i++ {
		t.SetBits(i, uint64(packed[i/2]>>(i%2*4)&0xf))
	}
	return t, err
}

// inTrueType returns the array that saved stands for.
func (r safetensorsRecord) inTrueType(saved *tensor.Tensor) (*tensor.Tensor, error) {
	name, sizes, _ := strings.Cut(r.trueType, " ")
	var shape tensor.Shape
	dtype, err := tensor.ParseDType(name)
	if err != nil || json.Unmarshal([]byte(sizes), &shape) != nil {
		return nil, fmt.Errorf("%w the type %s", errElementType, excerpt(r.trueType))
	}
	if dtype == tensor.String {
		return splitTexts(saved.Bytes(), shape)
	}
	if err := checkMemory(dtype, saved.Shape()); err != nil {
		return nil, err
	}
	return saved.Convert(dtype)
}
