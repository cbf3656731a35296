// Package engine is the entry to Gradwire for Go programs: it evaluates values
// that package ops built and package grad differentiated. It needs no cgo and
// no display.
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

func init() { SetDefault(cpu.New(0)) }

// Default returns the back end that is used when none is named: at first the CPU, on every core.
func Default() exec.Device { return *defaultDevice.Load() }

// SetDefault replaces the default back end for programs compiled from now on.
func SetDefault(device exec.Device) { defaultDevice.Store(&device) }

// Evaluate computes values once on the default back end. feeds may be nil.
func Evaluate(ctx context.Context, feeds Feeds, values ...ops.Value) ([]*tensor.Tensor, error) {
	program, err := Compile(Options{}, values...)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	return program.Run(ctx, feeds)
}
