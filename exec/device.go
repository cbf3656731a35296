// Package exec turns checked graphs into plans, and runs them.
//
// There is one compiler and one Machine. Loops, branches, stacks and the
// lifetimes of buffers live here; a Device only holds memory and runs kernels.
// A value's elements are never written while anything refers to it, so values are shared
// by reference count: carries, views and tapes copy nothing.
//
// Compile makes a Plan and a Machine runs it. A Stepper is a Machine that shows, changes and
// winds back a run, and Plan.Steps with Machine.Observe times one. A Backend chooses the Device.
//
// On one plan and device, a run is a pure function of its feeds, seed and number.
package exec

import (
	"context"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Device is a back end: the memory and kernels of one piece of hardware.
// Several machines may use it at once.
type Device interface {
	// Name describes the device to a person, as in "CPU · 2 threads · AVX2".
	Name() string
	// Available returns how many more bytes can be allocated.
	Available() int64
	// Allocate returns size bytes, which may hold anything.
	Allocate(size int) (Buffer, error)
	// Upload returns a buffer with t's elements. It may share them, and is only read.
	Upload(t *tensor.Tensor) (Buffer, error)
	// Free gives back a buffer from Allocate or Upload.
	Free(b Buffer)
	// Write copies from the host into a buffer from Allocate.
	Write(dst Buffer, src []byte) error
	// Read copies to the host, once the kernels that write src have finished.
	Read(dst []byte, src Buffer) error
	// Supports reports whether the device has a kernel for op.
	Supports(op string) bool
	// Prepare returns the kernel for a call whose sizes are all known.
	Prepare(call *ops.Call) (Kernel, error)
	// Wait returns when every kernel launched has finished.
	Wait() error
}

// Buffer is memory on a device.
type Buffer struct {
	// Host is the memory itself, on a device that shares the host's.
	Host []byte
	// Address locates the memory on any other device. It counts in bytes: the
	// machine adds to it to read a few elements, or to have a kernel append a row.
	Address uint64
}

// part returns size bytes of b from offset on.
func (b Buffer) part(offset, size int) Buffer {
	if b.Host != nil {
		return Buffer{Host: b.Host[offset : offset+size]}
	}
	return Buffer{Address: b.Address + uint64(offset)}
}

// Kernel computes one call. It writes all of each output, changes no input, and
// is never run by two goroutines at once.
type Kernel func(l *Launch) error

// Launch is one use of a kernel.
type Launch struct {
	Context context.Context
	// In has a buffer for each input. Those that are unwired or TypeOnly may be empty.
	In, Out []Buffer
	// Key decides what a random op draws.
	Key uint64
}
