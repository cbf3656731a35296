//go:build cuda

package driver

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
)

// From cublas_api.h.
const (
	blasAllocationFailed = 3 // CUBLAS_STATUS_ALLOC_FAILED
	blasDefaultMath      = 0 // CUBLAS_DEFAULT_MATH, which keeps every bit of a float32
	blasTF32Math         = 3 // CUBLAS_TF32_TENSOR_OP_MATH
)

// cuBLAS takes the factors 0 and 1 by address.
var (
	singleFactors = [2]float32{0, 1}
	doubleFactors = [2]float64{0, 1}
)

type blas struct {
	handle         uintptr
	single, double routines
	describe       func(status int32) string
	// arguments is kept so that a call allocates nothing.
	arguments []uintptr
}

// routines are the products of one element type, and where its factors are.
type routines struct{ plain, batched, zero, one uintptr }

func newBLAS(l *library, stream uintptr, tf32 bool) (*blas, error) {
	b := &blas{
		single: routines{
			l.address("cublasSgemm_v2"), l.address("cublasSgemmStridedBatched"), addressOf(&singleFactors[0]), addressOf(&singleFactors[1]),
		},
		double: routines{
			l.address("cublasDgemm_v2"), l.address("cublasDgemmStridedBatched"), addressOf(&doubleFactors[0]), addressOf(&doubleFactors[1]),
		},
	}
	var create func(handle *uintptr) int32
	var setStream func(handle, stream uintptr) int32
	var setMath func(handle uintptr, mode int32) int32
	bind(l, "cublasCreate_v2", &create)
	bind(l, "cublasSetStream_v2", &setStream)
	bind(l, "cublasSetMathMode", &setMath)
	bind(l, "cublasGetStatusString", &b.describe)
	if l.missing != "" {
		return nil, fmt.Errorf("cuBLAS lacks %s", l.missing)
	}
	mode := int32(blasDefaultMath)
	if tf32 {
		mode = blasTF32Math
	}
	status := create(&b.handle)
	if status == 0 {
		status = setStream(b.handle, stream)
	}
	if status == 0 {
		status = setMath(b.handle, mode)
	}
	return b, b.failure(status)
}

// addressOf is for package variables, which never move.
func addressOf[T any](variable *T) uintptr { return uintptr(unsafe.Pointer(variable)) }

func (b *blas) failure(status int32) error {
	switch status {
	case 0:
		return nil
	case blasAllocationFailed:
		return ErrOutOfMemory
	}
	return fmt.Errorf("cuBLAS failed: %s", b.describe(status))
}

// operation gives CUBLAS_OP_N or CUBLAS_OP_T.
func (m Matrix) operation() uintptr {
	if m.Transposed {
		return 1
	}
	return 0
}

func (m Matrix) appendTo(arguments []uintptr, batched bool) []uintptr {
	if arguments = append(arguments, uintptr(m.Address), uintptr(m.Leading)); batched {
		return append(arguments, uintptr(m.Stride))
	}
	return arguments
}

func (b *blas) Multiply(p *Product) error {
	r, batched := &b.single, p.Batch > 1
	if p.Double {
		r = &b.double
	}
	routine, beta := r.plain, r.zero
	if p.Accumulate {
		beta = r.one
	}
	arguments := append(b.arguments[:0], b.handle, p.A.operation(), p.B.operation(), uintptr(p.M), uintptr(p.N), uintptr(p.K), r.one)
	arguments = p.B.appendTo(p.A.appendTo(arguments, batched), batched)
	if arguments = p.C.appendTo(append(arguments, beta), batched); batched {
		routine, arguments = r.batched, append(arguments, uintptr(p.Batch))
	}
	b.arguments = arguments
	status, _, _ := purego.SyscallN(routine, arguments...)
	return b.failure(int32(status))
}
