package proto

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/memory"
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
	data []byte
	// spare is the whole message, where data may be moved within it.
	spare    []byte
	external map[string]string
	sparse   bool
	loaded   *tensor.Tensor
	// original has the elements of an alias.
	original *Tensor
}

// ReadTensor reads a TensorProto.
func ReadTensor(ctx context.Context, data []byte) (*Tensor, error) {
	d := &decoder{ctx: ctx}
	t := d.tensor(data)
	return t, d.err
}

func (d *decoder) tensor(data []byte) *Tensor {
	t := &Tensor{}
	d.message(data, readers{1: d.ints((*[]int)(&t.Shape)), 2: whole(&t.Element), 8: text(&t.Name), 13: d.pair(&t.external)})
	// The elements take a second pass, since their width may be written after them.
	shared := false
	add := func(bytes ...byte) { t.data, shared = append(t.data, bytes...), false }
	number := func(bits uint64) {
		var bytes [8]byte
		little.PutUint64(bytes[:], bits)
		add(bytes[:elements[t.Element].size]...)
	}
	fixed := func(f field) {
		switch {
		case f.kind != protowire.BytesType:
			number(f.number)
		case t.data == nil:
			t.data, shared = slices.Clip(f.bytes), true
		default:
			add(f.bytes...)
		}
	}
	varints := repeated(d, protowire.VarintType, &t.data, elements[t.Element].size, number)
	d.message(data, readers{4: fixed, 9: fixed, 10: fixed, 5: varints, 7: varints, 11: varints})
	// An inner graph's bytes may be saved as they are, so they must not move.
	if shared && d.depth == 1 {
		t.spare = data
	}
	return t
}

func (d *decoder) sparse(data []byte) *Tensor {
	t := &Tensor{}
	d.message(data, readers{1: func(f field) { t = d.tensor(f.bytes) }})
	t.sparse = true
	return t
}

// Alias returns a tensor of another name with the same elements.
func (t *Tensor) Alias(name string) *Tensor {
	return &Tensor{Name: name, Element: t.Element, Shape: t.Shape, original: t}
}

// Load returns the elements, widened if need be.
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
	element, supported := elements[t.Element]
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
	count := t.Shape.Size()
	data, err := t.bytes(home, count*element.size)
	if err != nil {
		return nil, err
	}
	if element.widen == nil {
		return tensor.FromBytes(element.dtype, t.aligned(data, element.size), t.Shape...)
	}
	size := element.dtype.Size()
	if err := checkMemory(count * size); err != nil {
		return nil, err
	}
	wide := tensor.Zeros(element.dtype, t.Shape...)
	var bits [8]byte
	for i := range count {
		little.PutUint64(bits[:], element.widen(data[i*element.size:]))
		copy(wide.Bytes()[i*size:], bits[:size])
	}
	return wide, nil
}

func (t *Tensor) bytes(home Home, size int) ([]byte, error) {
	if t.external != nil && len(t.data) == 0 {
		return readExternal(home, t.external, size)
	}
	if len(t.data) != size {
		return nil, fmt.Errorf("it has %d bytes where its shape %v needs %d, so the file is damaged: export it again", len(t.data), t.Shape, size)
	}
	return t.data, nil
}

// aligned moves data back over the message's own header, which has been read,
// so that the tensor can share the file's memory and need not be copied.
func (t *Tensor) aligned(data []byte, size int) []byte {
	address := func(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }
	if t.spare == nil || len(t.data) == 0 {
		return data
	}
	excess := int(address(data) % uintptr(size))
	start := int(address(data)-address(t.spare)) - excess
	if excess == 0 || start < 0 {
		return data
	}
	moved := t.spare[start : start+len(data)]
	copy(moved, data)
	return moved
}

func checkMemory(size int) error {
	if err := memory.Spend(int64(size)); err != nil {
		return fmt.Errorf("it %w", err)
	}
	return nil
}
