package main

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// activate is a subroutine of the tiles. It works on all their sums, with three registers to spare.
func activate(set *variant, swish swish) {
	const low, high, slope, offset = 0, 1, 2, 3 // the indexes of package conv's Constants
	asm.Function("activate" + set.name)
	asm.Attributes(attr.NOSPLIT | attr.NOFRAME)
	asm.Doc("activate" + set.name + " is called by the tiles, with its arguments in registers.")
	u, v, w := set.vector(vecB), set.vector(vecB+1), set.vector(vecA)
	constant := func(i int, to reg.Register) { asm.VBROADCASTSS(tile.field("constants").Offset(i*floatBytes), to) }
	// With x on this side, a NaN is what both instructions give back.
	clip := func(x reg.Register) {
		asm.VMAXPS(x, u, x)
		asm.VMINPS(x, v, x)
	}
	constant(low, u)
	constant(high, v)
	for kind, apply := range []func(x reg.Register){
		clip,
		func(x reg.Register) {
			constant(slope, w)
			asm.VMULPS(x, w, w)
			if set.size == reg.S512 {
				asm.VCMPPS(operand.U8(greaterSignaling), u, x, reg.K2)
				asm.VBLENDMPS(x, w, reg.K2, x)
			} else {
				asm.VCMPPS(operand.U8(greaterSignaling), u, x, v)
				asm.VBLENDVPS(v, x, w, x)
			}
		},
		func(x reg.Register) {
			constant(slope, w)
			asm.VMULPS(x, w, w)
			constant(offset, u)
			asm.VADDPS(u, w, w)
			constant(low, u)
			clip(w)
			asm.VMULPS(w, x, x)
		},
		func(x reg.Register) { swish.emit(x, u, v, w) },
	} {
		next := []string{"not_clip", "not_leaky", "not_hard_swish", "not_swish"}[kind]
		asm.CMPQ(tile.field("activation"), operand.U8(kind+1))
		asm.JNE(operand.LabelRef(next))
		for i := range set.sums {
			apply(set.vector(i))
		}
		asm.RET()
		asm.Label(next)
	}
	asm.RET()
}

// swish is x / (1 + 2ⁿ exp(-r)), where x = r - n ln 2.
type swish struct {
	lowest, highest, minusLog2E, rounder, ln2High, ln2Low operand.Mem
	// series has the coefficients of exp(-r).
	series []operand.Mem
}

func newSwish() (s swish) {
	table, count := readOnlyTable("swish"), 0
	vector := func(value float64) operand.Mem {
		appendRepeated(math.Float32bits(float32(value)), 2) // enough for the widest vector
		count++
		return table.Offset((count - 1) * 2 * vectorBytes)
	}
	// At the lowest x, n is 128 and its power infinite. Adding rounder leaves n's biased exponent in the lowest bits.
	const ln2High = 0x1.62e4p-1
	s.lowest, s.highest, s.minusLog2E, s.rounder = vector(-88.7), vector(30), vector(-math.Log2E), vector(roundingShift+exponentBias)
	s.ln2High, s.ln2Low = vector(ln2High), vector(math.Ln2-ln2High)
	for i, coefficient := 1, 1.0; i <= 7; i++ {
		s.series, coefficient = append(s.series, vector(coefficient)), -coefficient/float64(i)
	}
	return s
}

func (s swish) emit(x, r, power, sum reg.Register) {
	asm.VMAXPS(s.lowest, x, r)
	asm.VMINPS(s.highest, r, r)
	asm.VMOVUPS(s.rounder, power)
	asm.VFMADD231PS(s.minusLog2E, r, power)
	asm.VSUBPS(s.rounder, power, sum)
	asm.VFMADD231PS(s.ln2High, sum, r)
	asm.VFMADD231PS(s.ln2Low, sum, r)
	asm.VPSLLD(operand.U8(mantissaBits), power, power)
	asm.VMOVUPS(s.series[len(s.series)-1], sum)
	for i := len(s.series) - 2; i >= 0; i-- {
		asm.VFMADD213PS(s.series[i], r, sum)
	}
	asm.VFMADD213PS(s.series[0], power, sum)
	asm.VDIVPS(sum, x, x)
}
