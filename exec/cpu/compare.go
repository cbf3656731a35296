package cpu

import (
	"fmt"
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// outcome is what a comparison gives when a is less than, equal to, greater than, or unordered with b.
type outcome [4]uint8

var comparisons = map[string]outcome{
	"lt": {1, 0, 0, 0}, "lte": {1, 1, 0, 0}, "eq": {0, 1, 0, 0},
	"gte": {0, 1, 1, 0}, "gt": {0, 0, 1, 0}, "neq": {1, 0, 1, 1},
}

func init() {
	for op := range comparisons {
		register(op, byInput(comparing[float32](), comparing[float64](), comparing[int32](), comparing[int64](), comparing[uint8]()))
	}
	register("where", byInput(choosing[float32](), choosing[float64](), choosing[int32](), choosing[int64](), choosing[uint8]()))
	register("cast", byInput(castingFloat[float32](), castingFloat[float64](), casting[int32](), casting[int64](), casting[uint8]()))
}

func comparing[T element]() builder {
	return byOutput(compare[T, float32], compare[T, float64], compare[T, int32], compare[T, int64], compare[T, uint8])
}

func compare[From, To element](d *device, c *ops.Call) exec.Kernel {
	var results [4]To
	for i, result := range comparisons[c.Def.Name] {
		results[i] = To(result)
	}
	return binary(func(out []To, a, b []From, da, db int) {
		for i := range out {
			x, y := a[i*da], b[i*db]
			// Arithmetic in place of branches, which data would mispredict.
			out[i] = results[(3-3*flag[uint8](x < y)-2*flag[uint8](x == y)-flag[uint8](x > y))&3]
		}
	})(d, c)
}

func choosing[Condition element]() builder {
	return byOutput(choose[Condition, int32], choose[Condition, int64], choose[Condition, int32], choose[Condition, int64], choose[Condition, uint8])
}

// choose moves elements as bits of their size.
func choose[Condition element, Bits int32 | int64 | uint8](d *device, c *ops.Call) exec.Kernel {
	w := broadcastWalk(c.Outputs[0].Shape, c.Inputs[0].Shape, c.Inputs[1].Shape, c.Inputs[2].Shape)
	return d.over(w.count, 1, func(l *exec.Launch, at, end int) {
		out, condition, a, b := view[Bits](l.Out[0]), view[Condition](l.In[0]), view[Bits](l.In[1]), view[Bits](l.In[2])
		for step := w.step; at < end; {
			where, n := w.run(at, end)
			for i := range n {
				mask := -flag[Bits](condition[where[0]+i*step[0]] != 0)
				out[at+i] = a[where[1]+i*step[1]]&mask | b[where[2]+i*step[2]]&^mask
			}
			at += n
		}
	})
}

func casting[T element]() builder {
	return byOutput(unary(convert[T, float32]), unary(convert[T, float64]), unary(convert[T, int32]), unary(convert[T, int64]), unary(nonzero[T]))
}

func castingFloat[T float]() builder {
	return byOutput(unary(convert[T, float32]), unary(convert[T, float64]),
		unary(saturating[T, int32](math.MaxInt32)), unary(saturating[T, int64](math.MaxInt64)), unary(nonzero[T]))
}

func convert[From, To element](out []To, x []From) {
	for i, v := range x {
		out[i] = To(v)
	}
}

func nonzero[T element](out []uint8, x []T) {
	for i, v := range x {
		out[i] = flag[uint8](v != 0)
	}
}

// saturating gives the same answer on every processor, which Go's own conversion does not.
func saturating[From float, To integer](highest To) func(out []To, x []From) {
	limit := -float64(-highest - 1)
	return func(out []To, x []From) {
		for i, v := range x {
			switch wide := float64(v); {
			case wide >= limit:
				out[i] = highest
			case wide <= -limit:
				out[i] = -highest - 1
			case math.IsNaN(wide):
				out[i] = 0
			default:
				out[i] = To(v)
			}
		}
	}
}

// place words where element i of an operand is, for an error.
func place(operand ops.Operand, i int) string {
	if operand.Rank() == 0 {
		return ""
	}
	return fmt.Sprintf(" at %v", tensor.Shape(operand.Shape.Index(i)))
}
