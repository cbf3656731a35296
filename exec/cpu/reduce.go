package cpu

import (
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// wide is a type that sums and products are accumulated in.
type wide interface{ float64 | int64 }

func init() {
	for _, op := range []string{"sum", "mean", "sumLike", "repeatGradient"} {
		register(op, byInput(sum[float32, float64], sum[float64, float64], sum[int32, int64], sum[int64, int64]))
	}
	register("prod", byInput(reducing(prod[float32, float64]), reducing(prod[float64, float64]), reducing(prod[int32, int64]), reducing(prod[int64, int64])))
	register("maxElement", byInput(reducing(greatest[float32]), reducing(greatest[float64]), reducing(greatest[int32]), reducing(greatest[int64]), reducing(greatest[uint8])))
	register("minElement", byInput(reducing(least[float32]), reducing(least[float64]), reducing(least[int32]), reducing(least[int64]), reducing(least[uint8])))
	for op, highest := range map[string]bool{"argmax": true, "argmin": false} {
		register(op, byInput(locate[float32](highest), locate[float64](highest), locate[int32](highest), locate[int64](highest), locate[uint8](highest)))
	}
	register("logSumExp", byInput(reducing(logSumExp[float32]), reducing(logSumExp[float64])))
	register("cumsum", byInput(cumsum[float32, float64], cumsum[float64, float64], cumsum[int32, int64], cumsum[int64, int64]))
}

// summedGroups returns what each element of a summing op's result adds up.
func summedGroups(c *ops.Call) groups {
	shape := c.Inputs[0].Shape
	var axes []int
	switch c.Def.Name {
	case "sumLike":
		for axis, size := range geom.Pad(c.Outputs[0].Shape, len(shape)) {
			if size == 1 {
				axes = append(axes, axis)
			}
		}
	case "repeatGradient":
		shape = tiled(c, c.Outputs[0].Shape)
		for axis := 0; axis < len(shape); axis += 2 {
			axes = append(axes, axis)
		}
	default:
		return groupsOf(c)
	}
	return newGroups(shape, axes)
}

// tiled returns a repeat's result with each axis split in two: which tile, and where in it.
func tiled(c *ops.Call, tile tensor.Shape) (shape tensor.Shape) {
	counts := geom.Pad(c.Ints("repetitions"), len(tile))
	for axis, size := range geom.Pad(tile, len(counts)) {
		shape = append(shape, counts[axis], size)
	}
	return shape
}

func sum[T number, Wide wide](d *device, c *ops.Call) exec.Kernel {
	g, divisor := summedGroups(c), Wide(1)
	if c.Def.Name == "mean" {
		divisor = Wide(g.members.count)
	}
	if g.starts.step[0] == 1 && g.members.count > 0 {
		return sumColumns[T](d, g, divisor)
	}
	return g.each(d, func(l *exec.Launch, group, start int) {
		view[T](l.Out[0])[group] = T(total[T, Wide](view[T](l.In[0]), g, start) / divisor)
	})
}

func total[T number, Wide wide](x []T, g groups, start int) (sum Wide) {
	for offset := range g.from(start) {
		sum += Wide(x[offset])
	}
	return sum
}

// sumColumns adds up neighbouring groups side by side, which reads memory in order.
func sumColumns[T number, Wide wide](d *device, g groups, divisor Wide) exec.Kernel {
	const width = 256
	return d.over(g.starts.count, min(g.members.count, grain/width), func(l *exec.Launch, at, end int) {
		out, x := view[T](l.Out[0]), view[T](l.In[0])
		for at < end {
			where, n := g.starts.run(at, min(end, at+width))
			var sums [width]Wide
			for offset := range g.from(where[0]) {
				for i, v := range x[offset : offset+n] {
					sums[i] += Wide(v)
				}
			}
			for i, sum := range sums[:n] {
				out[at+i] = T(sum / divisor)
			}
			at += n
		}
	})
}

func prod[T number, Wide wide](x []T, g groups, start int) T {
	result := Wide(1)
	for offset := range g.from(start) {
		result *= Wide(x[offset])
	}
	return T(result)
}

func greatest[T element](x []T, g groups, start int) T {
	best := x[start]
	for offset := range g.from(start) {
		best = max(best, x[offset])
	}
	return best
}

func least[T element](x []T, g groups, start int) T {
	best := x[start]
	for offset := range g.from(start) {
		best = min(best, x[offset])
	}
	return best
}

func isNaN[T element](x T) bool { return math.IsNaN(float64(x)) }

func locate[T element](highest bool) builder {
	return reducing(func(x []T, g groups, start int) (found int32) {
		best, position := x[start], int32(0)
		for offset := range g.from(start) {
			switch v := x[offset]; {
			case isNaN(v):
				return position
			case v != best && v > best == highest:
				best, found = v, position
			}
			position++
		}
		return found
	})
}

// shiftedSum returns the sum of exp(x - shift) over a group.
func shiftedSum[T float](x []T, g groups, start int, shift float64) (sum float64) {
	for offset := range g.from(start) {
		sum += math.Exp(float64(x[offset]) - shift)
	}
	return sum
}

func logSumExp[T float](x []T, g groups, start int) T {
	if g.members.count == 0 {
		return T(math.Inf(-1))
	}
	top := float64(greatest(x, g, start))
	if math.IsInf(top, 0) {
		return T(top)
	}
	return T(top + math.Log(shiftedSum(x, g, start, top)))
}

func cumsum[T number, Wide wide](d *device, c *ops.Call) exec.Kernel {
	g, reverse, exclusive := groupsOf(c), c.Bool("reverse"), c.Bool("exclusive")
	return g.each(d, func(l *exec.Launch, _, offset int) {
		out, x, step := view[T](l.Out[0]), view[T](l.In[0]), g.members.step[0]
		if reverse {
			offset, step = offset+(g.members.count-1)*step, -step
		}
		var sum Wide
		for range g.members.count {
			before := sum
			sum += Wide(x[offset])
			if out[offset] = T(sum); exclusive {
				out[offset] = T(before)
			}
			offset += step
		}
	})
}
