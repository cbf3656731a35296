package exec

import (
	"time"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// A Device may also implement any of the interfaces in this file, and the machine does without those that it lacks.
// One in this module may implement flow.Optimizer too, to fuse steps.

// Accelerator is a device that has the host run the ops for which it has no kernel.
type Accelerator interface {
	// Host returns a device whose buffers are the host's memory.
	Host() Device
}

// TypedDevice is a device with kernels for more element types than float32, float64, int32, int64 and bool, which every device has.
// For a call whose types a device lacks, the compiler casts the inputs to tensor.DType.Wide and casts each result back.
type TypedDevice interface {
	// SupportsTypes reports whether the kernel for an op that the device Supports takes the call's element types.
	// It is also asked about a matmul that gives float32 from float16 or bfloat16 weights, which spares a copy of them.
	SupportsTypes(call *ops.Call) bool
}

// NonFiniteScanner is a device that can look for NaN and infinity where the data lies. From any other, the data is copied.
type NonFiniteScanner interface {
	// NonFinite looks at a buffer's first count elements.
	NonFinite(b Buffer, dtype tensor.DType, count int) (nan, inf bool, err error)
}

// InPlaceScatterer is a device whose kernels for ops with the trait ops.Scatter can be given one buffer
// as both their first input and their output. A loop then changes a few elements without copying the rest.
type InPlaceScatterer interface {
	// ScattersInPlace only marks the ability, and is never called.
	ScattersInPlace()
}

// Timer is a device that runs behind the host, and so times its own work. Any other is timed by the host's clock.
type Timer interface {
	NewClock() Clock
}

// Clock times the work of a Timer.
type Clock interface {
	// Mark notes the moment at which all that has been launched so far ends, without waiting for it.
	Mark() error
	// Read waits for the marks made since the last Read, and appends the time of each since the clock's first mark.
	Read(times []time.Duration) ([]time.Duration, error)
	Close()
}
