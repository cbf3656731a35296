// Package vector has the CPU's loops over rows of float32, in assembly where package isa allows it.
//
// What an element becomes never depends on its place in the row, nor on where the
// row lies in memory. NaN, infinities, signed zeros and subnormal numbers are
// treated as in package math. Arithmetic and sqrt are correctly rounded. The other
// functions are within these distances of the exact result, in units in the last
// place (ULP), over the whole range of float32:
//
//	exp, log, erf, cube        1.5
//	sin, cos, expm1, log1p     2.5
//	tanh, sigmoid, softplus    3
//	gelu                       10
//
// The loops that are looked up by an op's name are nil on other processors, and
// under the purego build tag. The caller then uses its own Go loops, with which
// the tests compare them.
package vector

// A loop reads as many elements as out has. An input with a step is read at
// i times that step, which is 1, or 0 to repeat one value. out may be an input itself.
type (
	// Unary has one input, with no step.
	Unary = func(out, x []float32)
	// Binary has two inputs.
	Binary = func(out, a, b []float32, da, db int)
	// Compare gives 1 where it holds, and 0 elsewhere.
	Compare = func(out []uint8, a, b []float32, da, db int)
	// Where gives a where the condition is not zero, and b elsewhere.
	Where[Condition float32 | uint8] = func(out []float32, condition []Condition, a, b []float32, dc, da, db int)
)

// Loops holds the loops by the names of their ops.
type Loops struct {
	Unary  map[string]Unary
	Binary map[string]Binary
	// Compare gives bools. The comparisons that give float32 are in Binary.
	Compare    map[string]Compare
	Where      Where[float32]
	WhereFlags Where[uint8]
}

// Fast has the loops that this processor can run, which may be none.
var Fast = fastLoops()
