package cpu

import (
	"errors"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/registry"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Kernel computes an op that was registered from outside. It sets every
// element of out, which may hold anything, and neither changes nor keeps in.
// It meets only float32, float64, int32, int64 and bool: narrower types are computed in those.
// An input that is unwired or TypeOnly is nil. A random op draws from key alone.
type Kernel func(call *ops.Call, key uint64, in, out []*tensor.Tensor) error

// builder does once, for one call, the work that every launch would otherwise repeat.
type builder = func(d *device, c *ops.Call) exec.Kernel

var (
	kernels = registry.New[builder]("CPU kernel")
	// builtIn has the ops whose kernels are this package's own. It is complete before any from outside is registered.
	builtIn = map[string]bool{}
)

// Register gives a registered op its CPU kernel. A second kernel for one op is an error.
func Register(op string, kernel Kernel) error {
	if _, err := ops.Lookup(op); err != nil {
		return err
	}
	return kernels.Add(op, func(_ *device, c *ops.Call) exec.Kernel {
		return func(l *exec.Launch) error {
			var err error
			wrap := func(b exec.Buffer, operand ops.Operand) *tensor.Tensor {
				t, failed := tensor.FromBytes(operand.DType, b.Host, operand.Shape...)
				err = errors.Join(err, failed)
				return t
			}
			in, out := make([]*tensor.Tensor, len(c.Inputs)), make([]*tensor.Tensor, len(c.Outputs))
			for i, input := range c.Inputs {
				if port, _ := c.Def.Port(i); input.Wired && !port.TypeOnly {
					in[i] = wrap(l.In[i], input)
				}
			}
			for i, output := range c.Outputs {
				out[i] = wrap(l.Out[i], output)
			}
			if err != nil {
				return err
			}
			return kernel(c, l.Key, in, out)
		}
	})
}

// Kernels lists the ops that have a CPU kernel.
func Kernels() []string { return kernels.Names() }

// register spares a builder the calls whose results are empty, which may have any number of rows of nothing.
func register(op string, build builder) {
	registerChecking(op, func(d *device, c *ops.Call) exec.Kernel {
		if !slices.ContainsFunc(c.Outputs, func(out ops.Operand) bool { return out.Shape.Size() > 0 }) {
			return clearOutput
		}
		return build(d, c)
	})
}

// registerChecking is for an op that finds faults in its data even when its result is empty.
func registerChecking(op string, build builder) {
	builtIn[op] = true
	registry.Must(kernels.Add(op, build))
}
