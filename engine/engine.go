// Package engine is the entry to Gradwire for Go programs: it evaluates values
// that package ops built and package grad differentiated. It needs no cgo and
// no display.
//
// [Evaluate] computes values once. [Compile] makes a [Program] that keeps its
// plans and buffers from run to run. Both use the [Default] back end, unless
// [Options] names a device from [OpenDevice].
package engine

import (
	"context"
	"sync/atomic"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Feeds assigns data to variables for one run. It is converted to their element types where it fits.
type Feeds = exec.Feeds

var defaultDevice atomic.Pointer[exec.Device]

func init() { SetDefault(nil) }

// Default returns the back end that is used when none is named: at first the CPU, on every core.
func Default() exec.Device { return *defaultDevice.Load() }

// SetDefault replaces the default back end for programs compiled from now on. Nil brings back the CPU.
func SetDefault(device exec.Device) {
	if device == nil {
		device = cpu.New(0)
	}
	defaultDevice.Store(&device)
}

// Evaluate computes values once on the default back end. feeds may be nil.
// It is the first run of a new Program, so random ops draw the same in every call.
func Evaluate(ctx context.Context, feeds Feeds, values ...ops.Value) ([]*tensor.Tensor, error) {
	program, err := Compile(Options{}, values...)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	return program.Run(ctx, feeds)
}
