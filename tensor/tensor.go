package tensor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gradwire/gradwire/internal/base/mapped"
)

// Tensor is a dense row-major array in host memory.
type Tensor struct {
	dtype DType
	shape Shape
	data  []byte // aligned for dtype, unless it is mapped: files are mapped only on processors that do not mind
	// version counts the calls to Changed.
	version uint64
	// file is the one that data lies in, or that had a fault when data was copied from it.
	file *mapped.File
}

// Verify returns an error if t's elements lie in a file that has been cut, rewritten or damaged. Call it after reading them. Only
// the commands and the window map files, and such elements must not be written. A copy made from a faulty file has that fault.
func (t *Tensor) Verify() error { return t.file.Verify() }

// copiedFrom returns t, which has just been filled from source.
func (t *Tensor) copiedFrom(source *Tensor) *Tensor {
	if t.file = nil; source.Verify() != nil {
		t.file = source.file
	}
	return t
}

// Changed records that t's elements were written. Call it on a tensor that a
// variable stores: a program keeps its copy on the device, and what it has
// computed from that tensor alone, until then. Fed tensors are always read anew.
// What Reshape or Rows returns shares t's elements, but has a Version of its own.
func (t *Tensor) Changed() { t.version++ }

// Version differs after each call to Changed.
func (t *Tensor) Version() uint64 { return t.version }

// Zeros returns a tensor of zeros. Like make, it panics on a size that is negative or absurd: see Shape.Validate.
func Zeros(dtype DType, shape ...int) *Tensor {
	if err := checkShape(shape); err != nil {
		panic("tensor.Zeros: " + err.Error())
	}
	size := Shape(shape).Size() * dtype.Size()
	words := make([]int64, (size+7)/8)
	return &Tensor{dtype, slices.Clone(shape), asBytes(words)[:size], 0, nil}
}

// Scalar returns a tensor with no axes that holds value.
func Scalar[T Element](value T) *Tensor {
	return &Tensor{DTypeOf[T](), nil, asBytes([]T{value}), 0, nil}
}

// Vector returns a tensor with one axis that shares values.
func Vector[T Element](values ...T) *Tensor {
	return &Tensor{DTypeOf[T](), Shape{len(values)}, asBytes(values), 0, nil}
}

// New returns a tensor of the given shape that shares values.
func New[T Element](values []T, shape ...int) (*Tensor, error) {
	return FromBytes(DTypeOf[T](), asBytes(values), shape...)
}

// Must returns t, and panics if err is not nil. It is for literals:
//
//	tensor.Must(tensor.New([]float32{1, 2, 3, 4}, 2, 2))
func Must(t *Tensor, err error) *Tensor {
	if err != nil {
		panic(err)
	}
	return t
}

// FromBytes returns a tensor of the elements in data, which are in this
// machine's byte order, a bool being 0 or 1. It shares data if that is aligned.
func FromBytes(dtype DType, data []byte, shape ...int) (*Tensor, error) {
	if err := checkShape(shape); err != nil {
		return nil, err
	}
	if want := Shape(shape).Size(); len(data) != want*dtype.Size() {
		return nil, fmt.Errorf("shape %v holds %d elements, not %d", Shape(shape), want, len(data)/dtype.Size())
	}
	t := &Tensor{dtype, slices.Clone(shape), data, 0, mapped.Of(data)}
	if t.file == nil && uintptr(unsafe.Pointer(unsafe.SliceData(data)))%uintptr(dtype.Size()) != 0 {
		return t.Clone(), nil
	}
	return t, nil
}

func checkShape(shape Shape) error {
	if !shape.Known() {
		return fmt.Errorf("shape %v has an unknown size", shape)
	}
	return shape.Validate()
}

func asBytes[T Element](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*DTypeOf[T]().Size())
}

// Data returns t's elements, shared. It returns nil if T is not t's element type.
func Data[T Element](t *Tensor) []T {
	if t.dtype != DTypeOf[T]() {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(t.data))), t.Len())
}

// DType returns the element type.
func (t *Tensor) DType() DType { return t.dtype }

// Shape returns the shape, which the caller must not change.
func (t *Tensor) Shape() Shape { return t.shape }

// Len returns the number of elements.
func (t *Tensor) Len() int { return len(t.data) / t.dtype.Size() }

// Bytes returns the elements' memory, shared.
func (t *Tensor) Bytes() []byte { return t.data }

// Clone returns a copy that shares nothing with t.
func (t *Tensor) Clone() *Tensor {
	clone := Zeros(t.dtype, t.shape...)
	copy(clone.data, t.data)
	return clone.copiedFrom(t)
}

// CopyFrom overwrites t's elements with those of source, which has the same type and length.
func (t *Tensor) CopyFrom(source *Tensor) {
	copy(t.data, source.data)
	t.copiedFrom(source)
}

// Reshape returns t's elements, shared, under another shape. One size may be
// -1, which stands for whatever is left.
func (t *Tensor) Reshape(shape ...int) (*Tensor, error) {
	sizes := slices.Clone(shape)
	if open := slices.Index(sizes, -1); open >= 0 {
		sizes[open] = 1
		if rest := Shape(sizes).Size(); rest > 0 {
			sizes[open] = t.Len() / rest
		}
	}
	reshaped, err := FromBytes(t.dtype, t.data, sizes...)
	if err != nil {
		return nil, fmt.Errorf("the %d elements of shape %v do not fill shape %v", t.Len(), t.shape,
			strings.ReplaceAll(fmt.Sprint(shape), " ", ","))
	}
	reshaped.file = t.file
	return reshaped, nil
}

// Rows returns the entries from start up to stop along the first axis, shared.
func (t *Tensor) Rows(start, stop int) (*Tensor, error) {
	if len(t.shape) == 0 || start < 0 || stop < start || stop > t.shape[0] {
		return nil, fmt.Errorf("shape %v has no rows %d:%d", t.shape, start, stop)
	}
	row := t.shape[1:].Size() * t.dtype.Size()
	return &Tensor{t.dtype, append(Shape{stop - start}, t.shape[1:]...), t.data[start*row : stop*row], 0, t.file}, nil
}

// String writes the type and the first elements, as in "f32[2,2] [1 2 3 4]".
func (t *Tensor) String() string {
	const most = 24
	var shown []string
	for i := range min(t.Len(), most) {
		if shown = append(shown, t.Text(i)); t.dtype == String {
			shown[i] = strconv.Quote(shown[i])
		}
	}
	if t.Len() > most {
		shown = append(shown, "…")
	}
	return fmt.Sprintf("%s%v [%s]", t.dtype.Short(), t.shape, strings.Join(shown, " "))
}
