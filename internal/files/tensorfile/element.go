package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/tensor"
)

// errElementType marks a sound array whose elements no tensor can hold.
var errElementType = errors.New("a tensor cannot hold")

var hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// element is a type of number as the binary formats store it.
type element struct {
	numpy, safetensors string
	idx                byte
	size               int
	dtype              tensor.DType
	// widen fills a tensor from elements in the host's byte order. It is nil
	// where the tensor can take the bytes as they are.
	widen func(to *tensor.Tensor, from []byte)
}

// The first element of each dtype is the one that is written.
var elements = []element{
	{"f4", "F32", 0x0d, 4, tensor.Float32, nil},
	{"f8", "F64", 0x0e, 8, tensor.Float64, nil},
	{"i4", "I32", 0x0c, 4, tensor.Int32, nil},
	{"i8", "I64", 0, 8, tensor.Int64, nil},
	{"b1", "BOOL", 0, 1, tensor.Bool, nil},
	{"u8", "U64", 0, 8, tensor.Int64, nil},
	{"f2", "F16", 0, 2, tensor.Float32, widenBy(2, func(b []byte) float32 { return float16.Frombits(uint16At(b)).Float32() })},
	{"", "BF16", 0, 2, tensor.Float32, widenBy(2, func(b []byte) float32 { return math.Float32frombits(uint32(uint16At(b)) << 16) })},
	{"i1", "I8", 0x09, 1, tensor.Int32, widenBy(1, func(b []byte) int32 { return int32(int8(b[0])) })},
	{"u1", "U8", 0x08, 1, tensor.Int32, widenBy(1, func(b []byte) int32 { return int32(b[0]) })},
	{"i2", "I16", 0x0b, 2, tensor.Int32, widenBy(2, func(b []byte) int32 { return int32(int16(uint16At(b))) })},
	{"u2", "U16", 0, 2, tensor.Int32, widenBy(2, func(b []byte) int32 { return int32(uint16At(b)) })},
	{"u4", "U32", 0, 4, tensor.Int64, widenBy(4, func(b []byte) int64 { return int64(binary.NativeEndian.Uint32(b)) })},
}

func uint16At(b []byte) uint16 { return binary.NativeEndian.Uint16(b) }

func widenBy[T tensor.Element](size int, value func([]byte) T) func(*tensor.Tensor, []byte) {
	return func(to *tensor.Tensor, from []byte) {
		values := tensor.Data[T](to)
		for i := range values {
			values[i] = value(from[i*size:])
		}
	}
}

func findElement(wanted func(element) bool) (element, bool) {
	at := slices.IndexFunc(elements, wanted)
	if at < 0 {
		return element{}, false
	}
	return elements[at], true
}

func elementOf(dtype tensor.DType) element {
	e, _ := findElement(func(e element) bool { return e.dtype == dtype })
	return e
}

// layout is what a header says of the elements that follow it.
type layout struct {
	element
	shape     tensor.Shape
	bigEndian bool
}

// byteCount returns the length of the stored elements.
func (l layout) byteCount() (int, error) {
	if !l.shape.Known() {
		return 0, errors.New("the header is damaged: its shape has a negative size")
	}
	if err := l.shape.Validate(); err != nil {
		return 0, fmt.Errorf("the header cannot be used: %w", err)
	}
	return l.shape.Size() * l.size, nil
}

// decode returns the tensor at the start of data, which it may change and share.
func (l layout) decode(data []byte, log *notebook) (*tensor.Tensor, error) {
	length, err := l.byteCount()
	if err != nil {
		return nil, err
	}
	if len(data) < length {
		return nil, cutOff(fmt.Sprintf("after %d of the %d bytes that shape %v needs", len(data), length, l.shape))
	}
	if len(data) > length {
		log.add(fmt.Sprintf("ignored %s after the end of the array", humanize.Count(len(data)-length, "byte")))
	}
	data = data[:length:length]
	if l.bigEndian != hostIsBigEndian {
		swapBytes(data, l.size)
	}
	if l.widen != nil {
		t, err := allocate(l.dtype, l.shape)
		if err == nil {
			l.widen(t, data)
		}
		return t, err
	}
	return l.share(data)
}

func (l layout) share(data []byte) (*tensor.Tensor, error) {
	if l.dtype == tensor.Bool {
		for i, b := range data {
			data[i] = min(b, 1)
		}
	}
	if !isAligned(data, l.size) {
		// FromBytes is about to copy.
		if err := checkMemory(l.dtype, l.shape); err != nil {
			return nil, err
		}
	}
	t, err := tensor.FromBytes(l.dtype, data, l.shape...)
	if err == nil && l.numpy == "u8" {
		values := tensor.Data[int64](t)
		if at := slices.IndexFunc(values, func(v int64) bool { return v < 0 }); at >= 0 {
			return nil, fmt.Errorf("%w the uint64 value %d at %v, which is beyond int64; save the array as float64",
				errElementType, uint64(values[at]), l.shape.Index(at))
		}
	}
	return t, err
}

func swapBytes(data []byte, size int) {
	if size > 1 {
		for element := range slices.Chunk(data, size) {
			slices.Reverse(element)
		}
	}
}

// littleEndianBytes returns t's elements as both NumPy and safetensors files hold them.
func littleEndianBytes(t *tensor.Tensor) []byte {
	if hostIsBigEndian {
		t = t.Clone()
		swapBytes(t.Bytes(), t.DType().Size())
	}
	return t.Bytes()
}
