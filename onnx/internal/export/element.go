package export

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

// narrowSizes has the bytes in each element type that is held in a wider one.
var narrowSizes = map[proto.Element]int{
	proto.Uint8: 1, proto.Int8: 1, proto.Uint16: 2, proto.Int16: 2, proto.Uint32: 4, proto.Float16: 2, proto.Bfloat16: 2,
}

// narrowBytes returns t's elements as a file holds them in the given type.
func narrowBytes(t *tensor.Tensor, element proto.Element) []byte {
	size, narrow := narrowSizes[element]
	if !narrow {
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
