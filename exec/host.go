package exec

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// HasBasicTypes reports whether a call has only the element types that every device has.
func HasBasicTypes(call *ops.Call) bool {
	other := func(o ops.Operand) bool { return o.DType > tensor.Bool }
	return !slices.ContainsFunc(call.Inputs, other) && !slices.ContainsFunc(call.Outputs, other)
}

// OnlyMoves reports whether a call does no arithmetic on its elements, so that a kernel for their size will do.
func OnlyMoves(call *ops.Call) bool {
	return call.Def.Is(ops.Moves) || call.Def.Is(ops.Scatter) && call.Text("reduction") == "none"
}

func hasKernel(device Device, call *ops.Call) bool {
	typed, isTyped := device.(TypedDevice)
	return device.Supports(call.Def.Name) && (HasBasicTypes(call) || isTyped && typed.SupportsTypes(call))
}

func runsOnHost(device Device, call *ops.Call) bool {
	a, ok := device.(Accelerator)
	return ok && hasKernel(a.Host(), call)
}

// onHost returns a kernel that copies its inputs to the host, runs there, and copies its results back.
func (m *Machine) onHost(in *instruction, call *ops.Call) (Kernel, error) {
	device := m.plan.device
	host := device.(Accelerator).Host()
	kernel, err := host.Prepare(call)
	if err != nil {
		return nil, err
	}
	there := Launch{In: make([]Buffer, len(call.Inputs)), Out: make([]Buffer, len(call.Outputs))}
	for i, input := range call.Inputs {
		if in.in[i] != nil && err == nil {
			there.In[i], err = host.Allocate(byteSize(input.DType, input.Shape))
		}
	}
	for i, output := range call.Outputs {
		if err == nil {
			there.Out[i], err = host.Allocate(byteSize(output.DType, output.Shape))
		}
	}
	return func(l *Launch) error {
		for i, buffer := range l.In {
			if in.in[i] == nil {
				continue
			}
			if err := device.Read(there.In[i].Host, buffer); err != nil {
				return err
			}
		}
		if err := m.mark(Download); err != nil {
			return err
		}
		there.Context, there.Key = l.Context, l.Key
		if err := kernel(&there); err != nil {
			return err
		}
		if err := m.mark(Compute); err != nil {
			return err
		}
		for i, buffer := range l.Out {
			if err := device.Write(buffer, there.Out[i].Host); err != nil {
				return err
			}
		}
		return m.mark(Upload)
	}, err
}
