package proto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/onnx/internal/onnxpb"
	"github.com/gradwire/gradwire/tensor"
)

// ErrUnsupported is the cause of the error for a sound tensor that cannot be held.
var ErrUnsupported = errors.New("not supported")

// Tensor is a TensorProto.
type Tensor struct {
	Name    string
	Element Element
	Shape   tensor.Shape

	// data holds the elements as raw_data does.
	data     []byte
	texts    [][]byte
	external map[string]string
	sparse   bool
	loaded   *tensor.Tensor
	// original has the elements of an alias.
	original *Tensor
}

// ReadTensor reads a TensorProto.
func ReadTensor(ctx context.Context, data []byte) (*Tensor, error) {
	message := new(onnxpb.TensorProto)
	err := unmarshal(ctx, data, message.ProtoReflect(), 0)
	return tensorOf(message), err
}

func tensorOf(t *onnxpb.TensorProto) *Tensor {
	if t == nil {
		return nil
	}
	makeRaw(t)
	return &Tensor{
		Name: t.GetName(), Element: Element(t.GetDataType()), Shape: each(t.Dims, toInt),
		data: t.RawData, texts: t.StringData, external: pairs(t.ExternalData),
	}
}

func sparseOf(t *onnxpb.SparseTensorProto) *Tensor {
	return &Tensor{Name: t.Values.GetName(), Element: Element(t.Values.GetDataType()), sparse: true}
}

// makeRaw moves the elements from the fields for each type of number into raw_data, if their size is known.
func makeRaw(t *onnxpb.TensorProto) {
	if size := Element(t.GetDataType()).size(); size > 0 {
		moveToRaw(t, &t.FloatData, size)
		moveToRaw(t, &t.DoubleData, size)
		moveToRaw(t, &t.Int32Data, size)
		moveToRaw(t, &t.Int64Data, size)
		moveToRaw(t, &t.Uint64Data, size)
	}
}

// moveToRaw takes the low bytes of each number.
func moveToRaw[T float32 | float64 | int32 | int64 | uint64](t *onnxpb.TensorProto, numbers *[]T, size int) {
	t.RawData = slices.Grow(t.RawData, len(*numbers)*size)
	for _, x := range *numbers {
		t.RawData = append(t.RawData, unsafe.Slice((*byte)(unsafe.Pointer(&x)), unsafe.Sizeof(x))[:min(size, int(unsafe.Sizeof(x)))]...)
	}
	*numbers = nil
}

// Alias returns a tensor of another name with the same elements.
func (t *Tensor) Alias(name string) *Tensor {
	return &Tensor{Name: name, Element: t.Element, Shape: t.Shape, original: t}
}

// Load returns the elements. Those of a byte or more, other than bools and strings, share the file's bytes.
func (t *Tensor) Load(home Home) (*tensor.Tensor, error) {
	if t.original != nil {
		return t.original.Load(home)
	}
	var err error
	if t.loaded == nil {
		t.loaded, err = t.load(home)
	}
	return t.loaded, err
}

func (t *Tensor) load(home Home) (*tensor.Tensor, error) {
	dtype, supported := t.Element.DType()
	switch {
	case t.sparse:
		return nil, fmt.Errorf("sparse tensors are %w", ErrUnsupported)
	case !supported:
		return nil, fmt.Errorf("%v elements are %w", t.Element, ErrUnsupported)
	case len(t.Shape) > limits.Rank:
		return nil, t.Shape.Validate()
	case !t.Shape.Known() || t.Shape.Validate() != nil:
		return nil, fmt.Errorf("its shape %v is impossible, so the file is damaged: export it again", t.Shape)
	}
	if dtype == tensor.String {
		return tensor.Strings(each(t.texts, func(text []byte) string { return string(text) }), t.Shape...)
	}
	data, err := t.bytes(home, rawSize(dtype, t.Shape.Size()))
	if err != nil {
		return nil, err
	}
	loaded, err := fromRaw(dtype, data, t.Shape)
	return loaded, cmp.Or(mapped.Of(data).Err(), err) // it may have made a copy
}

func (t *Tensor) bytes(home Home, size int) ([]byte, error) {
	if t.external != nil && len(t.data) == 0 {
		return readExternal(home, t.external, size)
	}
	if len(t.data) != size {
		return nil, fmt.Errorf("it has %d bytes where its shape %v needs %d, so the file is damaged: export it again",
			len(t.data), t.Shape, size)
	}
	return t.data, nil
}

func checkMemory(size int) error {
	if err := memory.Spend(int64(size)); err != nil {
		return fmt.Errorf("it %w", err)
	}
	return nil
}
