//go:build cuda

package driver

// #cgo LDFLAGS: -ldl
// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"gorgonia.org/cu"
)

// Built says whether the program has the driver.
const Built = true

// oldestRelease is the first CUDA release whose driver and libraries will do.
const oldestRelease = 12

const installDriver = "Install NVIDIA's driver, version 525 or later, and check that nvidia-smi lists the GPU."

// started can be tried again after a failure, since the user may have mended the cause.
var started struct {
	sync.Mutex
	done bool
}

func start() error {
	started.Lock()
	defer started.Unlock()
	if started.done {
		return nil
	}
	l := openLibrary("libcuda.so.1", "libcuda.so.1")
	if l == nil {
		return unavailable("there is no NVIDIA driver (libcuda.so.1)", installDriver)
	}
	if missing := C.gradwire_resolve(C.uintptr_t(l.handle)); missing != nil {
		return unavailable("the NVIDIA driver lacks "+C.GoString(missing), installDriver)
	}
	switch result := C.gradwire_initialize(); {
	case result == C.CUDA_ERROR_NO_DEVICE:
		return errNoGPU
	case result != C.CUDA_SUCCESS:
		return unavailable(fmt.Sprintf("the NVIDIA driver did not start: %v", failure(result)), installDriver)
	case cu.Version() < oldestRelease*1000:
		return unavailable(fmt.Sprintf("the NVIDIA driver is for CUDA %d, which is too old", cu.Version()/1000), installDriver)
	}
	started.done = true
	return nil
}

var errNoGPU = unavailable("the NVIDIA driver finds no GPU",
	"Check that nvidia-smi lists one, and that CUDA_VISIBLE_DEVICES does not hide it.")

// GPUs lists at least one, or says with an *exec.UnavailableError why none can be used.
func GPUs() ([]GPU, error) {
	if err := start(); err != nil {
		return nil, err
	}
	count, err := cu.NumDevices()
	gpus := make([]GPU, count)
	for i := 0; i < count && err == nil; i++ {
		gpus[i], err = describe(i)
	}
	switch {
	case err != nil:
		return nil, unavailable(fmt.Sprintf("the NVIDIA driver cannot list its GPUs: %v", explained(err)), installDriver)
	case count == 0:
		return nil, errNoGPU
	}
	// One that can be compiled for is enough.
	for _, gpu := range gpus {
		if _, err = NewCompiler(cu.Version(), gpu); err == nil {
			return gpus, nil
		}
	}
	return nil, err
}

func describe(ordinal int) (gpu GPU, err error) {
	device, err := cu.GetDevice(ordinal)
	if err != nil {
		return gpu, err
	}
	gpu.Ordinal = ordinal
	if gpu.Name, err = device.Name(); err != nil {
		return gpu, err
	}
	if gpu.Memory, err = device.TotalMem(); err != nil {
		return gpu, err
	}
	attribute := func(which cu.DeviceAttribute) (value int) {
		if err == nil {
			value, err = device.Attribute(which)
		}
		return value
	}
	gpu.Multiprocessors = attribute(cu.MultiprocessorCount)
	gpu.Capability = 10*attribute(cu.ComputeCapabilityMajor) + attribute(cu.ComputeCapabilityMinor)
	return gpu, err
}

// fatal lists the results after which a process can do nothing more with the GPU.
var fatal = []C.CUresult{
	C.CUDA_ERROR_DEINITIALIZED, C.CUDA_ERROR_ECC_UNCORRECTABLE, C.CUDA_ERROR_NVLINK_UNCORRECTABLE, C.CUDA_ERROR_ILLEGAL_ADDRESS,
	C.CUDA_ERROR_LAUNCH_TIMEOUT, C.CUDA_ERROR_CONTEXT_IS_DESTROYED, C.CUDA_ERROR_ASSERT, C.CUDA_ERROR_HARDWARE_STACK_ERROR,
	C.CUDA_ERROR_ILLEGAL_INSTRUCTION, C.CUDA_ERROR_MISALIGNED_ADDRESS, C.CUDA_ERROR_INVALID_ADDRESS_SPACE, C.CUDA_ERROR_INVALID_PC,
	C.CUDA_ERROR_LAUNCH_FAILED, C.CUDA_ERROR_UNKNOWN,
}

// failure words a result of the driver. Success is nil.
func failure(result C.CUresult) error {
	switch result {
	case C.CUDA_SUCCESS:
		return nil
	case C.CUDA_ERROR_OUT_OF_MEMORY:
		return ErrOutOfMemory
	}
	err := fmt.Errorf("%s (CUDA error %d)", C.GoString(C.gradwire_describe(result)), int(result))
	if slices.Contains(fatal, result) {
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	return err
}

// explained is failure for an error of package cu, whose type is a result that it does not export.
func explained(err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if result := reflect.ValueOf(cause); result.Type() == reflect.TypeOf(cu.Success) {
			return failure(C.CUresult(result.Int()))
		}
	}
	return err
}
