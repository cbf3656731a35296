package main

import (
	"fmt"
	"math"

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
		constants[pattern] = vec{readOnlyTable(fmt.Sprintf("all_%08x", pattern))}
		appendRepeated(pattern, 1)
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
	return newVec(width, func(i int) reg.VecVirtual { return loaded(v.at(i)) })
}

func (v vec) inRegisters() vec {
	if v.constant() {
		return v.copied(1)
	}
	return v
}

func newVec(width int, entry func(i int) reg.VecVirtual) vec {
	result := make(vec, width)
	for i := range result {
		result[i] = entry(i)
	}
	return result
}

func zeros(width int) vec { return newVec(width, func(int) reg.VecVirtual { return zeroed() }) }

// unary and binary apply an instruction, whose first operand may be an immediate.
func (v vec) unary(op instruction, immediate ...operand.Op) vec {
	return newVec(len(v), func(i int) reg.VecVirtual { return compute(op, append(immediate, v[i])...) })
}

func (v vec) binary(op instruction, right vec, immediate ...operand.Op) vec {
	v = v.inRegisters()
	return newVec(max(len(v), len(right)), func(i int) reg.VecVirtual { return compute(op, append(immediate, right.at(i), v.at(i))...) })
}

func (v vec) add(w vec) vec { return v.binary(asm.VADDPS, w) }
func (v vec) sub(w vec) vec { return v.binary(asm.VSUBPS, w) }
func (v vec) mul(w vec) vec { return v.binary(asm.VMULPS, w) }
func (v vec) div(w vec) vec { return v.binary(asm.VDIVPS, w) }
func (v vec) and(w vec) vec { return v.binary(asm.VANDPS, w) }
func (v vec) or(w vec) vec  { return v.binary(asm.VORPS, w) }
func (v vec) xor(w vec) vec { return v.binary(asm.VXORPS, w) }

// atLeast and atMost give v where either is NaN, or both are zero.
func (v vec) atLeast(low vec) vec { return low.binary(asm.VMAXPS, v) }
func (v vec) atMost(high vec) vec { return high.binary(asm.VMINPS, v) }

func (v vec) abs() vec  { return v.and(bits(signBit - 1)) }
func (v vec) sign() vec { return v.and(bits(signBit)) }

func (v vec) subInteger(w vec) vec { return v.binary(asm.VPSUBD, w) }

func (v vec) shifted(op instruction, by uint8) vec { return v.unary(op, operand.U8(by)) }

// is returns a mask of the lanes in which the predicate holds.
func (v vec) is(predicate uint8, w vec) vec { return v.binary(asm.VCMPPS, w, operand.U8(predicate)) }

// blend gives yes in the lanes whose sign bit is set, and no in the others.
func (v vec) blend(yes, no vec) vec {
	no = no.inRegisters()
	return newVec(len(v), func(i int) reg.VecVirtual {
		to := asm.YMM()
		asm.VBLENDVPS(v[i], yes.at(i), no.at(i), to)
		return to
	})
}

// mulAdd gives v*factor + term, rounded once. It overwrites v.
func (v vec) mulAdd(factor, term vec) vec {
	if v.constant() {
		v = v.copied(max(len(factor), len(term)))
	}
	if factor.constant() {
		term = term.inRegisters()
		for i := range v {
			asm.VFMADD132PS(factor.at(i), term.at(i), v[i])
		}
		return v
	}
	for i := range v {
		asm.VFMADD213PS(term.at(i), factor.at(i), v[i])
	}
	return v
}

// addProduct gives v + a*b, rounded once. It overwrites v.
func (v vec) addProduct(a, b vec) vec {
	for i := range v {
		asm.VFMADD231PS(b.at(i), a.at(i), v[i])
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
