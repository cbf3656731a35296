package cpu

import (
	"unsafe"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// operand is where a loop reads one input. Its step is 1, or 0 to repeat one element.
type operand struct {
	at   unsafe.Pointer
	step int
}

// loop computes n > 0 elements of a pointwise op, from as many of a, b and c as
// it has inputs. A sole input has a step of 1. out may be an input of the same type.
// Loops have no types, so that a chain can hold any mixture of them.
type loop func(n int, out unsafe.Pointer, a, b, c operand)

var (
	// loops has, for each pointwise op, the function that finds a call's loop in Go.
	loops = map[string]func(c *ops.Call) loop{}
	// divisions are the ones that can fail on integers, and are then not fused.
	divisions = map[string]bool{}
)

// registerLoop lets an op run alone, in a chain, or on the result of a product.
func registerLoop(op string, find func(c *ops.Call) loop) {
	loops[op] = find
	register(op, (*device).pointwise)
}

// registerLoops takes a loop for each element type of the first input.
func registerLoops(op string, byType map[tensor.DType]loop) {
	registerLoop(op, func(c *ops.Call) loop { return byType[c.Inputs[0].DType] })
}

// loopFor returns the fastest loop for a call whose op is in loops.
func loopFor(c *ops.Call) loop {
	if fast := vectorLoop(c); fast != nil {
		return fast
	}
	return loops[c.Def.Name](c)
}

// vectorLoop returns the call's loop in assembly, or nil.
func vectorLoop(c *ops.Call) loop {
	op, fast := c.Def.Name, &vector.Fast
	from, to := c.Inputs[0].DType, c.Outputs[0].DType
	narrow := from == tensor.Float32 && to == tensor.Float32
	switch {
	case narrow && fast.Unary[op] != nil:
		return unary(fast.Unary[op])
	case narrow && fast.Binary[op] != nil:
		return binary(fast.Binary[op])
	case narrow && op == "pow" && fast.Unary != nil:
		return binary(smallPowers(fast.Binary["mul"], fast.Unary["cube"]))
	case narrow && op == "where" && fast.Where != nil:
		return ternary(fast.Where)
	case from == tensor.Float32 && to == tensor.Bool && fast.Compare[op] != nil:
		return binary(fast.Compare[op])
	case from == tensor.Bool && to == tensor.Float32 && op == "where" && fast.WhereFlags != nil:
		return ternary(fast.WhereFlags)
	}
	return nil
}

// smallPowers multiplies out the squares and cubes that normalisations and activations are written with.
func smallPowers(mul vector.Binary, cube vector.Unary) vector.Binary {
	general := pairwise[float32](floatPower)
	return func(out, a, b []float32, da, db int) {
		switch {
		case db == 0 && b[0] == 2:
			mul(out, a, a, da, da)
		case db == 0 && b[0] == 3 && da == 1:
			cube(out, a)
		default:
			general(out, a, b, da, db)
		}
	}
}

func read[T element](o operand, n int) []T { return unsafe.Slice((*T)(o.at), (n-1)*o.step+1) }

func unary[From, To element](f func(out []To, x []From)) loop {
	return func(n int, out unsafe.Pointer, x, _, _ operand) {
		f(unsafe.Slice((*To)(out), n), unsafe.Slice((*From)(x.at), n))
	}
}

// binary takes a function that reads a[i*da] and b[i*db].
func binary[From, To element](f func(out []To, a, b []From, da, db int)) loop {
	return func(n int, out unsafe.Pointer, a, b, _ operand) {
		f(unsafe.Slice((*To)(out), n), read[From](a, n), read[From](b, n), a.step, b.step)
	}
}

func ternary[First, T element](f func(out []T, a []First, b, c []T, da, db, dc int)) loop {
	return func(n int, out unsafe.Pointer, a, b, c operand) {
		f(unsafe.Slice((*T)(out), n), read[First](a, n), read[T](b, n), read[T](c, n), a.step, b.step, c.step)
	}
}

// address returns where element i of a buffer is, for elements of the given size.
func address(b exec.Buffer, i, size int) unsafe.Pointer { return unsafe.Pointer(&b.Host[i*size]) }
