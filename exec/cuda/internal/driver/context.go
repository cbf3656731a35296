//go:build cuda

package driver

// #include "shim.h"
import "C"

import (
	"fmt"
	"runtime"
	"time"

	"gorgonia.org/cu"
)

type context struct {
	*blas
	primary cu.CUContext
	stream  cu.Stream
	// events holds every event made, and idle those that can be recorded again.
	events []cu.Event
	idle   []Event
}

// Open starts using one of GPUs, until the process ends. tf32 lets cuBLAS round its inputs.
func Open(gpu GPU, tf32 bool) (Context, Compiler, error) {
	compiler, err := NewCompiler(cu.Version(), gpu)
	if err != nil {
		return nil, nil, err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	c := &context{}
	if err := c.open(gpu, tf32); err != nil {
		return nil, nil, unavailable(fmt.Sprintf("%s did not start: %v", gpu.Name, explained(err)),
			"Check with nvidia-smi whether another program is holding it.")
	}
	return c, compiler, nil
}

func (c *context) open(gpu GPU, tf32 bool) error {
	device, err := cu.GetDevice(gpu.Ordinal)
	if err != nil {
		return err
	}
	if c.primary, err = device.RetainPrimaryCtx(); err != nil {
		return err
	}
	if err := c.Bind(); err != nil {
		return err
	}
	if c.stream, err = cu.MakeStream(cu.NonBlocking); err != nil {
		return err
	}
	if l := openToolkit("libcublas", "libcublasLt", cu.Version(), gpu); l != nil {
		c.blas, err = newBLAS(l, handleOf(c.stream), tf32)
	}
	return err
}

func (c *context) streamHandle() C.uintptr_t { return C.uintptr_t(handleOf(c.stream)) }

func (c *context) Bind() error { return explained(cu.SetCurrentContext(c.primary)) }

func (*context) FreeMemory() (int64, error) {
	free, _, err := cu.MemInfo()
	return free, explained(err)
}

func (*context) Allocate(size int) (uint64, error) {
	address, err := cu.MemAlloc(int64(size))
	return uint64(address), explained(err)
}

func (*context) Free(address uint64) error { return explained(cu.MemFree(cu.DevicePtr(address))) }

// Write relies on Go's memory being pageable: the driver has staged it by the time that the call returns.
func (c *context) Write(dst uint64, src []byte) error {
	return failure(C.gradwire_write(C.CUdeviceptr(dst), (*C.uchar)(&src[0]), C.size_t(len(src)), c.streamHandle()))
}

func (c *context) Read(dst []byte, src uint64) error {
	return failure(C.gradwire_read((*C.uchar)(&dst[0]), C.CUdeviceptr(src), C.size_t(len(dst)), c.streamHandle()))
}

func (c *context) Clear(address uint64, size int) error {
	return explained(cu.MemsetD8Async(cu.DevicePtr(address), 0, int64(size), c.stream))
}

func (*context) Load(image []byte, name string) (Function, error) {
	module, err := cu.LoadData(string(image))
	if err != nil {
		return 0, explained(err)
	}
	function, err := module.Function(name)
	return Function(handleOf(function)), explained(err)
}

func (c *context) Launch(f Function, blocks, threads int, words []uint64) error {
	return failure(C.gradwire_launch(C.uintptr_t(f), C.unsigned(blocks),
		C.unsigned(threads), c.streamHandle(), (*C.uint64_t)(&words[0]), C.size_t(8*len(words))))
}

func (c *context) Synchronize() error { return explained(c.stream.Synchronize()) }

func (c *context) Record() (Event, error) {
	if len(c.idle) == 0 {
		made, err := cu.MakeEvent(cu.DefaultEvent)
		if err != nil {
			return 0, explained(err)
		}
		c.idle, c.events = append(c.idle, Event(len(c.events))), append(c.events, made)
	}
	last := len(c.idle) - 1
	e := c.idle[last]
	if err := c.events[e].Record(c.stream); err != nil {
		return 0, explained(err)
	}
	c.idle = c.idle[:last]
	return e, nil
}

func (c *context) Between(first, second Event) (time.Duration, error) {
	if err := c.events[second].Synchronize(); err != nil {
		return 0, explained(err)
	}
	milliseconds, err := c.events[first].Elapsed(c.events[second])
	return time.Duration(milliseconds * float64(time.Millisecond)), explained(err)
}

func (c *context) Release(e Event) { c.idle = append(c.idle, e) }

func (c *context) HasBLAS() bool { return c.blas != nil }
