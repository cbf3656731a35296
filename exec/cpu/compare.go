package cpu

import (
	"fmt"
	"math"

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
	for op, result := range comparisons {
		registerByTypes(op, compareLoops[float32](result), compareLoops[float64](result),
			compareLoops[int32](result), compareLoops[int64](result), compareLoops[uint8](result))
	}
	registerByTypes("where", whereLoops[float32](), whereLoops[float64](), whereLoops[int32](), whereLoops[int64](), whereLoops[uint8]())
	registerByTypes("cast", floatCastLoops[float32](), floatCastLoops[float64](),
		castLoops[int32](), castLoops[int64](), castLoops[uint8]())
}

// registerByTypes takes a loop for each element type of the first input, and within that of the result.
func registerByTypes(op string, table ...[]loop) {
	registerLoop(op, func(c *ops.Call) loop { return table[c.Inputs[0].DType][c.Outputs[0].DType] })
}

func compareLoops[T element](o outcome) []loop {
	return []loop{compare[T, float32](o), compare[T, float64](o), compare[T, int32](o), compare[T, int64](o), compare[T, uint8](o)}
}

func compare[From, To element](o outcome) loop {
	var results [4]To
	convert(results[:], o[:])
	return binary(func(out []To, a, b []From, da, db int) {
		for i := range out {
			x, y := a[i*da], b[i*db]
			// Arithmetic in place of branches, which data would mispredict.
			out[i] = results[(3-3*fromBool[uint8](x < y)-2*fromBool[uint8](x == y)-fromBool[uint8](x > y))&3]
		}
	})
}

func whereLoops[Condition element]() []loop {
	narrow, wide := ternary(where[Condition, int32]), ternary(where[Condition, int64])
	return []loop{narrow, wide, narrow, wide, ternary(where[Condition, uint8])}
}

// where moves elements as bits of their size.
func where[Condition element, Bits int32 | int64 | uint8](out []Bits, condition []Condition, a, b []Bits, dc, da, db int) {
	for i := range out {
		mask := -fromBool[Bits](condition[i*dc] != 0)
		out[i] = a[i*da]&mask | b[i*db]&^mask
	}
}

func castLoops[T element]() []loop {
	return []loop{
		unary(convert[T, float32]), unary(convert[T, float64]), unary(convert[T, int32]), unary(convert[T, int64]), unary(nonzero[T]),
	}
}

func floatCastLoops[T float]() []loop {
	return []loop{
		unary(convert[T, float32]), unary(convert[T, float64]),
		unary(saturating[T, int32](math.MaxInt32)), unary(saturating[T, int64](math.MaxInt64)), unary(nonzero[T]),
	}
}

func convert[From, To element](out []To, x []From) {
	for i, v := range x {
		out[i] = To(v)
	}
}

func nonzero[T element](out []uint8, x []T) {
	for i, v := range x {
		out[i] = fromBool[uint8](v != 0)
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

// atIndex words where element i of an operand is, for an error.
func atIndex(operand ops.Operand, i int) string {
	if operand.Rank() == 0 {
		return ""
	}
	return fmt.Sprintf(" at %v", tensor.Shape(operand.Shape.Index(i)))
}
