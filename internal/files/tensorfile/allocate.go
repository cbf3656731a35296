package tensorfile

import (
	"fmt"
	"unsafe"

	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/tensor"
)

func checkMemory(dtype tensor.DType, shape tensor.Shape) error {
	if err := memory.Spend(int64(shape.Size()) * int64(dtype.Size())); err != nil {
		return fmt.Errorf("a %v tensor of shape %v %w", dtype, shape, err)
	}
	return nil
}

// allocate returns zeros of a valid shape if there is memory for them.
func allocate(dtype tensor.DType, shape tensor.Shape) (*tensor.Tensor, error) {
	if err := checkMemory(dtype, shape); err != nil {
		return nil, err
	}
	return tensor.Zeros(dtype, shape...), nil
}

// allocateBytes returns memory that is aligned for any type.
func allocateBytes(size int) ([]byte, error) {
	if err := memory.Spend(int64(size)); err != nil {
		return nil, fmt.Errorf("the array %w", err)
	}
	return tensor.Zeros(tensor.Uint8, size).Bytes(), nil
}

func copyOf(data []byte) ([]byte, error) {
	own, err := allocateBytes(len(data))
	copy(own, data)
	return own, err
}

// detach copies t if it is under half of the bytes that it may share, so that
// a small part does not keep the whole in memory. A large part of a mapped file keeps nothing there.
func detach(t *tensor.Tensor, sharedBytes int) (*tensor.Tensor, error) {
	if 2*len(t.Bytes()) >= sharedBytes || len(t.Bytes()) >= mapped.Least && mapped.Of(t.Bytes()) != nil {
		return t, nil
	}
	if err := checkMemory(t.DType(), t.Shape()); err != nil {
		return nil, err
	}
	return t.Clone(), nil
}

func isAligned(data []byte, size int) bool {
	return uintptr(unsafe.Pointer(unsafe.SliceData(data)))%uintptr(size) == 0
}
