package cpu

import (
	"unsafe"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// inlineOp names an op that a chain of scalars does itself. These are what the
// counters, tests and updates of a loop are made of, and a call would cost more than they do.
type inlineOp uint8

const (
	notInlined inlineOp = iota
	addFloat32
	subFloat32
	mulFloat32
	divFloat32
	addFloat64
	subFloat64
	mulFloat64
	divFloat64
	addInt64
	lessInt64
	andBool
)

type signature struct {
	op       string
	from, to tensor.DType
}

var inlineOps = map[signature]inlineOp{
	{"add", tensor.Float32, tensor.Float32}: addFloat32, {"sub", tensor.Float32, tensor.Float32}: subFloat32,
	{"mul", tensor.Float32, tensor.Float32}: mulFloat32, {"div", tensor.Float32, tensor.Float32}: divFloat32,
	{"add", tensor.Float64, tensor.Float64}: addFloat64, {"sub", tensor.Float64, tensor.Float64}: subFloat64,
	{"mul", tensor.Float64, tensor.Float64}: mulFloat64, {"div", tensor.Float64, tensor.Float64}: divFloat64,
	{"add", tensor.Int64, tensor.Int64}: addInt64, {"lt", tensor.Int64, tensor.Bool}: lessInt64,
	{"mul", tensor.Bool, tensor.Bool}: andBool,
}

func inlineOpFor(c *ops.Call) inlineOp {
	return inlineOps[signature{c.Def.Name, c.Inputs[0].DType, c.Outputs[0].DType}]
}

func scalar[T element](at unsafe.Pointer) T { return *(*T)(at) }

// scalarKernel runs a chain of one element.
func scalarKernel(c *chain) exec.Kernel {
	first := c.firstTemporary()
	slots, memory, offsets := make([]unsafe.Pointer, first+c.temporaries), make([]int64, c.temporaries), make([]int, len(c.inputs))
	for i := range memory {
		slots[first+i] = unsafe.Pointer(&memory[i])
	}
	for i, in := range c.inputs {
		offsets[i] = in.start * in.size
	}
	outputs, code := slots[len(c.inputs):first], c.code
	return func(l *exec.Launch) error {
		for i, offset := range offsets {
			slots[i] = unsafe.Pointer(&l.In[i].Host[offset])
		}
		for i := range outputs {
			outputs[i] = unsafe.Pointer(&l.Out[i].Host[0])
		}
		for i := range code {
			op := &code[i]
			switch out, a, b := slots[op.out], slots[op.in[0]], slots[op.in[1]]; op.inline {
			case addFloat32:
				*(*float32)(out) = scalar[float32](a) + scalar[float32](b)
			case subFloat32:
				*(*float32)(out) = scalar[float32](a) - scalar[float32](b)
			case mulFloat32:
				*(*float32)(out) = scalar[float32](a) * scalar[float32](b)
			case divFloat32:
				*(*float32)(out) = scalar[float32](a) / scalar[float32](b)
			case addFloat64:
				*(*float64)(out) = scalar[float64](a) + scalar[float64](b)
			case subFloat64:
				*(*float64)(out) = scalar[float64](a) - scalar[float64](b)
			case mulFloat64:
				*(*float64)(out) = scalar[float64](a) * scalar[float64](b)
			case divFloat64:
				*(*float64)(out) = scalar[float64](a) / scalar[float64](b)
			case addInt64:
				*(*int64)(out) = scalar[int64](a) + scalar[int64](b)
			case lessInt64:
				*(*bool)(out) = scalar[int64](a) < scalar[int64](b)
			case andBool:
				*(*uint8)(out) = scalar[uint8](a) & scalar[uint8](b)
			default:
				op.loop(1, out, operand{a, 1}, operand{b, 1}, operand{slots[op.in[2]], 1})
			}
		}
		return nil
	}
}
