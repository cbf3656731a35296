package tensorfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/tensor"
)

// errElementType marks a sound array whose elements no tensor can hold.
var errElementType = errors.New("a tensor cannot hold")

var hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// element has a type's name in each binary format. A format that lacks the type has none.
type element struct {
	dtype              tensor.DType
	numpy, safetensors string
	idx                byte
}

var elements = []element{
	{tensor.Float32, "f4", "F32", 0x0d},
	{tensor.Float64, "f8", "F64", 0x0e},
	{tensor.Float16, "f2", "F16", 0},
	{tensor.Bfloat16, "", "BF16", 0},
	{tensor.Bool, "b1", "BOOL", 0},
	{tensor.Int8, "i1", "I8", 0x09},
	{tensor.Int16, "i2", "I16", 0x0b},
	{tensor.Int32, "i4", "I32", 0x0c},
	{tensor.Int64, "i8", "I64", 0},
	{tensor.Uint8, "u1", "U8", 0x08},
	{tensor.Uint16, "u2", "U16", 0},
	{tensor.Uint32, "u4", "U32", 0},
	{tensor.Uint64, "u8", "U64", 0},
	{tensor.Float8E4M3FN, "", "F8_E4M3", 0},
	{tensor.Float8E4M3FNUZ, "", "F8_E4M3FNUZ", 0},
	{tensor.Float8E5M2, "", "F8_E5M2", 0},
	{tensor.Float8E5M2FNUZ, "", "F8_E5M2FNUZ", 0},
	{tensor.Float8E8M0, "", "F8_E8M0", 0},
	{tensor.Float4E2M1, "", "F4", 0},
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

// widened returns the type that holds dtype's values in a format that lacks it.
func widened(dtype tensor.DType) tensor.DType {
	switch {
	case dtype.IsUnsigned():
		return tensor.Uint8
	case dtype.IsInteger():
		return tensor.Int8
	}
	return dtype.Wide()
}

// array is what a header says of some elements, and their bytes, which have not been looked at.
type array struct {
	dtype tensor.DType
	shape tensor.Shape
	// size is the bytes of one element, and word those of each number in it. They differ for NumPy's texts.
	size, word         int
	bigEndian, fortran bool
	data               []byte
	// restore, if not nil, makes the array that was saved from the one that stands for it in the file.
	restore func(*tensor.Tensor) (*tensor.Tensor, error)
}

func arrayOf(dtype tensor.DType, shape tensor.Shape) array {
	return array{dtype: dtype, shape: shape, size: dtype.Size(), word: dtype.Size()}
}

func checkHeaderShape(shape tensor.Shape) error {
	if !shape.Known() {
		return errors.New("the header is damaged: its shape has a negative size")
	}
	if err := shape.Validate(); err != nil {
		return fmt.Errorf("the header cannot be used: %w", err)
	}
	return nil
}

// at returns the array with its bytes, which are at the start of data.
func (a array) at(data []byte, log *notebook) (array, error) {
	if err := checkHeaderShape(a.shape); err != nil {
		return a, err
	}
	if a.size > 0 && len(data)/a.size < a.shape.Size() {
		return a, cutOff(fmt.Sprintf("after %d of the %.0f bytes that shape %v needs",
			len(data), float64(a.shape.Size())*float64(a.size), a.shape))
	}
	length := a.shape.Size() * a.size
	if len(data) > length {
		log.add(fmt.Sprintf("ignored %s after the end of the array", humanize.Count(len(data)-length, "byte")))
	}
	a.data = data[:length:length]
	return a, nil
}

// decode returns some rows, as in a Selection, and looks at no others. It may share the bytes, and change them unless they are mapped.
func (a array) decode(rows string) (t *tensor.Tensor, err error) {
	if restore := a.restore; restore != nil {
		a.restore = nil
		if t, err = a.decode(""); err == nil {
			t, err = restore(t)
		}
		if err != nil {
			return nil, err
		}
		return Selection{Rows: rows}.Apply(t)
	}
	if a, err = a.rows(rows); err != nil {
		return nil, err
	}
	swapped, isMapped := a.bigEndian != hostIsBigEndian && a.word > 1, mapped.Of(a.data) != nil
	odd := a.dtype == tensor.Bool && slices.ContainsFunc(a.data, func(b byte) bool { return b > 1 })
	// FromBytes would copy what is not aligned, without asking whether there is room.
	if isMapped && (swapped || odd) || !isMapped && !isAligned(a.data, a.word) {
		if a.data, err = copyOf(a.data); err != nil {
			return nil, err
		}
	}
	if swapped {
		swapBytes(a.data, a.word)
	}
	for i := 0; odd && i < len(a.data); i++ {
		a.data[i] = min(a.data[i], 1)
	}
	if a.dtype == tensor.String {
		return a.numpyTexts()
	}
	return tensor.FromBytes(a.dtype, a.data, a.shape...)
}

// rows returns those rows, in row-major order. A run of rows that are in that order already is not copied.
func (a array) rows(rows string) (array, error) {
	first, step, count, err := findRows(rows, a.shape)
	if err != nil || len(a.shape) == 0 {
		return a, err
	}
	all, from, length := a.shape[0], a.data, a.shape[1:].Size()*a.size
	a.shape = append(tensor.Shape{count}, a.shape[1:]...)
	transposed := a.fortran && len(a.shape) > 1
	if count*length == 0 {
		a.data = nil
		return a, nil
	} else if step == 1 && !transposed {
		a.data = from[first*length : (first+count)*length]
		return a, nil
	}
	if a.data, err = allocateBytes(count * length); err != nil {
		return a, err
	}
	if !transposed {
		for i := range count {
			copy(a.data[i*length:][:length], from[(first+i*step)*length:])
		}
		return a, nil
	}
	// In Fortran's order the first axis is the fastest, so the file is a series of columns.
	row := a.shape[1:]
	strides, index, at := row.Strides(), make([]int, len(row)), 0
	for column := range slices.Chunk(from, all*a.size) {
		for i := range count {
			copy(a.data[i*length+at*a.size:][:a.size], column[(first+i*step)*a.size:])
		}
		for axis := range row {
			at += strides[axis]
			if index[axis]++; index[axis] < row[axis] {
				break
			}
			at -= row[axis] * strides[axis]
			index[axis] = 0
		}
	}
	return a, nil
}

func swapBytes(data []byte, size int) {
	for element := range slices.Chunk(data, size) {
		slices.Reverse(element)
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
