// Package driver is all that the CUDA back end asks of NVIDIA's driver, NVRTC and cuBLAS.
//
// The three are found when first needed, so a program starts without them. Without
// the build tag cuda, only the types are here, and GPUs says that there is no back end.
package driver

import (
	"errors"
	"time"

	"github.com/gradwire/gradwire/exec"
)

// GPU describes one card.
type GPU struct {
	Ordinal         int
	Name            string
	Multiprocessors int
	Memory          int64
	// Capability is the compute capability as in sm_90.
	Capability int
}

// Function is a kernel that one Context has loaded.
type Function uintptr

// Event is a mark on one Context's stream.
type Event int

// Context is a GPU's primary context with one stream, on which everything is done in order.
// The caller locks its goroutine to a thread and calls Bind before any other method.
// Only Bind and Synchronize may be called while another goroutine uses the context.
type Context interface {
	Bind() error
	FreeMemory() (int64, error)
	Allocate(size int) (address uint64, err error)
	Free(address uint64) error
	// Write has finished with src when it returns, and Read has filled dst.
	Write(dst uint64, src []byte) error
	Read(dst []byte, src uint64) error
	Clear(address uint64, size int) error
	Load(image []byte, name string) (Function, error)
	// Launch gives the function its one parameter, a struct whose bytes are those of words.
	Launch(f Function, blocks, threads int, words []uint64) error
	Synchronize() error

	// Record returns an event that happens when all that came before has finished.
	Record() (Event, error)
	// Between waits for the second event, and returns the time since the first.
	Between(first, second Event) (time.Duration, error)
	Release(e Event)

	// HasBLAS reports whether Multiply can be called.
	HasBLAS() bool
	Multiply(p *Product) error
}

// Compiler turns CUDA C into an image that one GPU can load. It is safe for concurrent use.
type Compiler interface {
	// Identity differs between compilers that may give different images for one source.
	Identity() string
	Compile(source string) ([]byte, error)
}

// Matrix is a batch of column-major matrices, in cuBLAS's terms.
type Matrix struct {
	Address    uint64
	Transposed bool
	// Leading is the distance in elements between stored columns, and Stride that between matrices.
	Leading, Stride int
}

// Product is C = A×B, or C += A×B, for each of a batch. A is M by K and B is K by N, after any transposition.
type Product struct {
	M, N, K, Batch     int
	A, B, C            Matrix
	Double, Accumulate bool
}

// The causes of errors that the back end acts on.
var (
	ErrOutOfMemory = errors.New("the GPU is out of memory")
	ErrLost        = errors.New("the GPU has stopped working")
)

func unavailable(reason, remedy string) error {
	return &exec.UnavailableError{Framework: "CUDA", Reason: reason, Remedy: remedy}
}
