package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A vec is the same value for several neighbouring vectors of elements. An
// operation on it is emitted for each in turn, which hides its latency. A
// constant has one entry, in memory.
type vec []operand.Op

var constants = map[uint32]vec{}

// bits returns a constant with the given bits in every lane.
func bits(pattern uint32) vec {
	if constants[pattern] == nil {
		table := build.GLOBL(fmt.Sprintf("all_%08x", pattern), build.RODATA|build.NOPTR)
		for i := range lanes / 2 {
			build.DATA(i*2*floatBytes, operand.U64(uint64(pattern)<<32|uint64(pattern)))
		}
		constants[pattern] = vec{table}
	}
	return constants[pattern]
}

func number(value float64) vec { return bits(math.Float32bits(float32(value))) }

const (
	signBit      = 0x80000000
	infinityBits = 0x7f800000
	mantissaBits = 23
)

func (v vec) at(i int) operand.Op { return v[i%len(v)] }

func (v vec) constant() bool { return operand.IsMem(v[0]) }

// copied returns v in new registers.
func (v vec) copied(width int) vec {
	return emit(width, func(i int, to reg.VecVirtual) { build.VMOVUPS(v.at(i), to) })
}

// held returns v in registers.
func (v vec) held() vec {
	if v.constant() {
		return v.copied(1)
	}
	return v
}

func emit(width int, instruction func(i int, to reg.VecVirtual)) vec {
	result := make(vec, width)
	for i := range result {
		to := build.YMM()
		instruction(i, to)
		result[i] = to
	}
	return result
}

func (v vec) with(instruction func(right, left, to operand.Op), right vec) vec {
	v = v.held()
	return emit(max(len(v), len(right)), func(i int, to reg.VecVirtual) { instruction(right.at(i), v.at(i), to) })
}

func variadic(instruction func(...operand.Op)) func(right, left, to operand.Op) {
	return func(right, left, to operand.Op) { instruction(right, left, to) }
}

func (v vec) add(w vec) vec { return v.with(variadic(build.VADDPS), w) }
func (v vec) sub(w vec) vec { return v.with(variadic(build.VSUBPS), w) }
func (v vec) mul(w vec) vec { return v.with(variadic(build.VMULPS), w) }
func (v vec) div(w vec) vec { return v.with(variadic(build.VDIVPS), w) }
func (v vec) and(w vec) vec { return v.with(variadic(build.VANDPS), w) }
func (v vec) or(w vec) vec  { return v.with(variadic(build.VORPS), w) }
func (v vec) xor(w vec) vec { return v.with(variadic(build.VXORPS), w) }

// atLeast and atMost give v where either is NaN, or both are zero.
func (v vec) atLeast(low vec) vec { return low.with(variadic(build.VMAXPS), v) }
func (v vec) atMost(high vec) vec { return high.with(variadic(build.VMINPS), v) }

func (v vec) abs() vec  { return v.and(bits(signBit - 1)) }
func (v vec) sign() vec { return v.and(bits(signBit)) }

func (v vec) subInteger(w vec) vec { return v.with(variadic(build.VPSUBD), w) }

func (v vec) shifted(instruction func(...operand.Op), by uint8) vec {
	return emit(len(v), func(i int, to reg.VecVirtual) { instruction(operand.U8(by), v[i], to) })
}

func (v vec) through(instruction func(...operand.Op)) vec {
	return emit(len(v), func(i int, to reg.VecVirtual) { instruction(v[i], to) })
}

// The predicates of VCMPPS. Only notEqual and unordered hold for NaN.
const (
	equal          = 0x00
	unordered      = 0x03
	notEqual       = 0x04
	less           = 0x11
	lessOrEqual    = 0x12
	greaterOrEqual = 0x1d
	greater        = 0x1e
)

// is returns a mask of the lanes in which the predicate holds.
func (v vec) is(predicate uint8, w vec) vec {
	return v.with(func(right, left, to operand.Op) { build.VCMPPS(operand.U8(predicate), right, left, to) }, w)
}

// choose gives yes in the lanes whose sign bit is set, and no in the others.
func (v vec) choose(yes, no vec) vec {
	no = no.held()
	return emit(len(v), func(i int, to reg.VecVirtual) { build.VBLENDVPS(v[i], yes.at(i), no.at(i), to) })
}

// mulAdd gives v*factor + term, rounded once. It uses v up.
func (v vec) mulAdd(factor, term vec) vec {
	if v.constant() {
		v = v.copied(max(len(factor), len(term)))
	}
	if factor.constant() {
		term = term.held()
		for i := range v {
			build.VFMADD132PS(factor.at(i), term.at(i), v[i])
		}
		return v
	}
	for i := range v {
		build.VFMADD213PS(term.at(i), factor.at(i), v[i])
	}
	return v
}

// addProduct gives v + a*b, rounded once. It uses v up.
func (v vec) addProduct(a, b vec) vec {
	for i := range v {
		build.VFMADD231PS(b.at(i), a.at(i), v[i])
	}
	return v
}

// polynomial evaluates at v the polynomial of the given degree that agrees with
// f at the Chebyshev points of [low, high], which is close to the best there is.
func (v vec) polynomial(degree int, low, high float64, f func(float64) float64) vec {
	points, differences := make([]float64, degree+1), make([]float64, degree+1)
	for i := range points {
		points[i] = (low+high)/2 + (high-low)/2*math.Cos(math.Pi*(float64(i)+0.5)/float64(degree+1))
		differences[i] = f(points[i])
	}
	for order := 1; order <= degree; order++ {
		for i := degree; i >= order; i-- {
			differences[i] = (differences[i] - differences[i-1]) / (points[i] - points[i-order])
		}
	}
	// Multiplying out Newton's form leaves the coefficients, the constant first.
	coefficients := differences
	for i := degree - 1; i >= 0; i-- {
		for j := i; j < degree; j++ {
			coefficients[j] -= points[i] * coefficients[j+1]
		}
	}
	sum := number(coefficients[degree])
	for i := degree - 1; i >= 0; i-- {
		sum = sum.mulAdd(v, number(coefficients[i]))
	}
	return sum
}
