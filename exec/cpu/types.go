package cpu

import (
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// SupportsTypes is true where each type is its own wide one, and also for casts, products of halves and elements that are only moved.
func (*device) SupportsTypes(c *ops.Call) bool {
	if !builtIn[c.Def.Name] {
		return false
	}
	if c.Def.Name == "cast" || !c.IsNarrow() || c.Def.Name == "matmul" && c.Outputs[0].DType.IsFloat() {
		return true
	}
	return exec.OnlyMoves(c) && !c.ComputesNarrow()
}

// These list a kernel or a loop for each element type that an op computes in. Its ports keep out the others.

func floats[K any](f32, f64 K) map[tensor.DType]K {
	return map[tensor.DType]K{tensor.Float32: f32, tensor.Float64: f64}
}

func numbers[K any](f32, f64, i32, i64, u64 K) map[tensor.DType]K {
	all := floats(f32, f64)
	all[tensor.Int32], all[tensor.Int64], all[tensor.Uint64] = i32, i64, u64
	return all
}

func arithmetic[K any](f32, f64, i32, i64, u64, flag K) map[tensor.DType]K {
	all := numbers(f32, f64, i32, i64, u64)
	all[tensor.Bool] = flag
	return all
}

// byInput picks a builder by the first input's element type.
func byInput(builders map[tensor.DType]builder) builder {
	return func(d *device, c *ops.Call) exec.Kernel { return builders[c.Inputs[0].DType](d, c) }
}

// byOutput is byInput for the first output's element type.
func byOutput(builders map[tensor.DType]builder) builder {
	return func(d *device, c *ops.Call) exec.Kernel { return builders[c.Outputs[0].DType](d, c) }
}

// bySize picks among the forms of something that moves elements of 1, 2, 4 and 8 bytes.
func bySize[K any](dtype tensor.DType, one, two, four, eight K) K {
	return map[int]K{1: one, 2: two, 4: four, 8: eight}[dtype.Size()]
}

func byOutputSize(one, two, four, eight builder) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		return bySize(c.Outputs[0].DType, one, two, four, eight)(d, c)
	}
}
