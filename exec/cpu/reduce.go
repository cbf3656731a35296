package cpu

import (
	"iter"
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/ops"
)

// wide is a type that sums and products are accumulated in.
type wide = vector.Wide

func init() {
	register("prod", byInput(numbers(reduceKernel(prod[float32, float64]), reduceKernel(prod[float64, float64]),
		reduceKernel(prod[int32, int64]), reduceKernel(prod[int64, int64]), reduceKernel(prod[uint64, int64]))))
	register("maxElement", reduceColumns("max", byInput(arithmetic(reduceKernel(groupMax[float32]), reduceKernel(groupMax[float64]),
		reduceKernel(groupMax[int32]), reduceKernel(groupMax[int64]), reduceKernel(groupMax[uint64]), reduceKernel(groupMax[uint8])))))
	register("minElement", reduceColumns("min", byInput(arithmetic(reduceKernel(groupMin[float32]), reduceKernel(groupMin[float64]),
		reduceKernel(groupMin[int32]), reduceKernel(groupMin[int64]), reduceKernel(groupMin[uint64]), reduceKernel(groupMin[uint8])))))
	for op, highest := range map[string]bool{"argmax": true, "argmin": false} {
		register(op, byInput(arithmetic(argExtreme[float32](highest), argExtreme[float64](highest), argExtreme[int32](highest),
			argExtreme[int64](highest), argExtreme[uint64](highest), argExtreme[uint8](highest))))
	}
	register("logSumExp", byInput(floats(reduceKernel(logSumExp[float32]), reduceKernel(logSumExp[float64]))))
	register("cumsum", byInput(numbers(cumsum[float32, float64], cumsum[float64, float64],
		cumsum[int32, int64], cumsum[int64, int64], cumsum[uint64, int64])))
}

func prod[T number, Wide wide](x []T, g groups, start int) T {
	result := Wide(1)
	for offset := range g.from(start) {
		result *= Wide(x[offset])
	}
	return T(result)
}

// runs yields the pieces of the group that begins at start, if its members are in runs of neighbours.
func runs[T number | uint8](x []T, g groups, start int) iter.Seq2[int, []T] {
	return func(yield func(int, []T) bool) {
		for w, at := g.members, 0; at < w.count; at += w.length {
			if offset := start + w.at(at); !yield(offset, x[offset:offset+w.length]) {
				return
			}
		}
	}
}

// inRuns reports whether a group's members lie in runs of neighbours.
func (g groups) inRuns() bool { return g.members.step[0] == 1 }

// reduceColumns reduces neighbouring groups together with a pointwise op, which reads memory in order. It leaves other groups to oneByOne.
func reduceColumns(op string, oneByOne builder) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		const minWidth = 8
		g, size := groupsOf(c), c.Outputs[0].DType.Size()
		if g.starts.step[0] != 1 || g.starts.length < minWidth {
			return oneByOne(d, c)
		}
		combine := loopFor(&ops.Call{Def: &ops.Def{Name: op}, Inputs: c.Inputs, Outputs: c.Outputs})
		return d.parallelFor(g.starts.count, min(g.members.count, grain/sumWidth), func(l *exec.Launch, at, end int) {
			for at < end {
				where, n := g.starts.run(at, min(end, at+blockLength))
				copy(l.Out[0].Host[at*size:][:n*size], l.In[0].Host[where[0]*size:])
				best := operand{address(l.Out[0], at, size), 1}
				for offset := range g.from(where[0]) {
					combine(n, best.at, best, operand{address(l.In[0], offset, size), 1}, best)
				}
				at += n
			}
		})
	}
}

func groupMax[T number | uint8](x []T, g groups, start int) T {
	best := x[start]
	if g.inRuns() {
		for _, run := range runs(x, g, start) {
			best = max(best, vector.Max(run))
		}
		return best
	}
	for offset := range g.from(start) {
		best = max(best, x[offset])
	}
	return best
}

func groupMin[T number | uint8](x []T, g groups, start int) T {
	best := x[start]
	if g.inRuns() {
		for _, run := range runs(x, g, start) {
			best = min(best, vector.Min(run))
		}
		return best
	}
	for offset := range g.from(start) {
		best = min(best, x[offset])
	}
	return best
}

func isNaN[T number | uint8](x T) bool { return math.IsNaN(float64(x)) }

func argExtreme[T number | uint8](highest bool) builder {
	extreme := vector.Min[T]
	if highest {
		extreme = vector.Max[T]
	}
	return reduceKernel(func(x []T, g groups, start int) (found int32) {
		best, position := x[start], int32(0)
		if w := g.members; g.inRuns() && w.length == w.count {
			row := x[start:][:w.count]
			if wanted := extreme(row); !isNaN(wanted) {
				return int32(slices.Index(row, wanted))
			}
		}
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

// shiftedSum returns the sum of exp(x - shift) over a group. shift is one of its members.
func shiftedSum[T float](x []T, g groups, start int, shift float64) (sum float64) {
	if narrow, ok := any(&x).(*[]float32); ok && vector.Fast.Unary != nil && g.inRuns() && g.members.length >= shortRun {
		f := frames.Get().(*frame)
		temp, sub, exp := f.floats(blockLength+1), vector.Fast.Binary["sub"], vector.Fast.Unary["exp"]
		temp[blockLength] = float32(shift)
		for _, run := range runs(*narrow, g, start) {
			for block := range slices.Chunk(run, blockLength) {
				terms := temp[:len(block)]
				sub(terms, block, temp[blockLength:], 1, 0)
				exp(terms, terms)
				sum += vector.Sum[float64](terms)
			}
		}
		frames.Put(f)
		return sum
	}
	for offset := range g.from(start) {
		sum += math.Exp(float64(x[offset]) - shift)
	}
	return sum
}

func logSumExp[T float](x []T, g groups, start int) T {
	if g.members.count == 0 {
		return T(math.Inf(-1))
	}
	peak := float64(groupMax(x, g, start))
	if math.IsInf(peak, 0) {
		return T(peak)
	}
	return T(peak + math.Log(shiftedSum(x, g, start, peak)))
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
