package cpu

import (
	"fmt"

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
		byTypes := arithmetic(compareLoops[float32](result), compareLoops[float64](result), compareLoops[int32](result),
			compareLoops[int64](result), compareLoops[uint64](result), compareLoops[uint8](result))
		byTypes[tensor.String] = byTypes[tensor.Int32] // equal texts have equal numbers
		registerLoop(op, func(c *ops.Call) loop { return byTypes[c.Inputs[0].DType][c.Outputs[0].DType] })
	}
	byCondition := arithmetic(whereLoop[float32], whereLoop[float64], whereLoop[int32], whereLoop[int64],
		whereLoop[int64], whereLoop[uint8])
	registerLoop("where", func(c *ops.Call) loop { return byCondition[c.Inputs[0].DType](c.Outputs[0].DType) })
}

// compareLoops has a loop for each element type of the result.
func compareLoops[T element](o outcome) map[tensor.DType]loop {
	return arithmetic(compare[T, float32](o), compare[T, float64](o),
		compare[T, int32](o), compare[T, int64](o), compare[T, int64](o), compare[T, uint8](o))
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

func whereLoop[Condition element](dtype tensor.DType) loop {
	return bySize(dtype, ternary(where[Condition, uint8]), ternary(where[Condition, uint16]),
		ternary(where[Condition, int32]), ternary(where[Condition, int64]))
}

// where moves elements as bits of their size.
func where[Condition element, Bits uint8 | uint16 | int32 | int64](out []Bits, condition []Condition, a, b []Bits, dc, da, db int) {
	for i := range out {
		mask := -fromBool[Bits](condition[i*dc] != 0)
		out[i] = a[i*da]&mask | b[i*db]&^mask
	}
}

// atIndex words where element i of an operand is, for an error.
func atIndex(operand ops.Operand, i int) string {
	if operand.Rank() == 0 {
		return ""
	}
	return fmt.Sprintf(" at %v", tensor.Shape(operand.Shape.Index(i)))
}
