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
	register("prod", byInput(reducing(prod[float32, float64]), reducing(prod[float64, float64]), reducing(prod[int32, int64]), reducing(prod[int64, int64])))
	register("maxElement", sideBySide("max", byInput(reducing(greatest[float32]), reducing(greatest[float64]), reducing(greatest[int32]), reducing(greatest[int64]), reducing(greatest[uint8]))))
	register("minElement", sideBySide("min", byInput(reducing(least[float32]), reducing(least[float64]), reducing(least[int32]), reducing(least[int64]), reducing(least[uint8]))))
	for op, highest := range map[string]bool{"argmax": true, "argmin": false} {
		register(op, byInput(locate[float32](highest), locate[float64](highest), locate[int32](highest), locate[int64](highest), locate[uint8](highest)))
	}
	register("logSumExp", byInput(reducing(logSumExp[float32]), reducing(logSumExp[float64])))
	register("cumsum", byInput(cumsum[float32, float64], cumsum[float64, float64], cumsum[int32, int64], cumsum[int64, int64]))
}

func prod[T number, Wide wide](x []T, g groups, start int) T {
	result := Wide(1)
	for offset := range g.from(start) {
		result *= Wide(x[offset])
	}
	return T(result)
}

// runs yields the pieces of the group that begins at start, if its members are in runs of neighbours.
func runs[T element](x []T, g groups, start int) iter.Seq2[int, []T] {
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

// sideBySide reduces neighbouring groups together with a pointwise op, which reads memory in order. It leaves other groups to oneByOne.
func sideBySide(op string, oneByOne builder) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		const narrowest = 8
		g, size := groupsOf(c), c.Outputs[0].DType.Size()
		if g.starts.step[0] != 1 || g.starts.length < narrowest {
			return oneByOne(d, c)
		}
		combine := loopFor(&ops.Call{Def: &ops.Def{Name: op}, Inputs: c.Inputs, Outputs: c.Outputs})
		return d.over(g.starts.count, min(g.members.count, grain/sumWidth), func(l *exec.Launch, at, end int) {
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

func greatest[T element](x []T, g groups, start int) T {
	best := x[start]
	if g.inRuns() {
		for _, run := range runs(x, g, start) {
			best = max(best, vector.Greatest(run))
		}
		return best
	}
	for offset := range g.from(start) {
		best = max(best, x[offset])
	}
	return best
}

func least[T element](x []T, g groups, start int) T {
	best := x[start]
	if g.inRuns() {
		for _, run := range runs(x, g, start) {
			best = min(best, vector.Least(run))
		}
		return best
	}
	for offset := range g.from(start) {
		best = min(best, x[offset])
	}
	return best
}

func isNaN[T element](x T) bool { return math.IsNaN(float64(x)) }

func locate[T element](highest bool) builder {
	extreme := vector.Least[T]
	if highest {
		extreme = vector.Greatest[T]
	}
	return reducing(func(x []T, g groups, start int) (found int32) {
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
		spare, sub, exp := f.floats(blockLength+1), vector.Fast.Binary["sub"], vector.Fast.Unary["exp"]
		spare[blockLength] = float32(shift)
		for _, run := range runs(*narrow, g, start) {
			for block := range slices.Chunk(run, blockLength) {
				terms := spare[:len(block)]
				sub(terms, block, spare[blockLength:], 1, 0)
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
