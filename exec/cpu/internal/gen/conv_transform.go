package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const transform arguments = "transform"

// The indexes of package conv's powers. The finite points are 0, ±a and ±b.
const (
	a1, b1 = 0, 1
	a2, b2 = 2, 3
	a3, b3 = 4, 5
	// a²b² and a² + b²
	squaresProduct, squaresSum = 6, 7
	// The coefficients of the filter transform: one for 0, then three each for a and b.
	filter0, filterA, filterB = 8, 9, 12
)

func transforms() {
	transformKernel("inputTransformAVX2", []int{a1, b1, a2, b2, squaresProduct, squaresSum}, inputTransform)
	transformKernel("filterTransformAVX2",
		[]int{filter0, filterA, filterA + 1, filterA + 2, filterB, filterB + 1, filterB + 2}, filterTransform)
	for _, size := range []int{2, 4} {
		used := []int{a1, b1, a2, b2, a3, b3}[:2*size-2]
		transformKernel(fmt.Sprintf("outputTransform%dAVX2", size), used, func(m transformer) { outputTransform(m, size) })
		transformKernel(fmt.Sprintf("gradientTransform%dAVX2", size), used, func(m transformer) { gradientTransform(m, size) })
	}
}

// sixRows addresses six rows in new registers, which can advance while start stays.
func sixRows(start, stride reg.Register) rowSet {
	first, rows := copyOf(start), newRowSet(start, stride, 6)
	rows.bases[0] = first
	return rows
}

// transformer transforms one vector of each row. All is loaded before anything is stored, so it can work in place.
type transformer struct {
	dst, src rowSet
	powers   map[int]reg.Register
}

func transformKernel(name string, used []int, body func(transformer)) {
	kernel(name, transform)
	m := transformer{powers: map[int]reg.Register{}}
	table := transform.load("powers")
	for _, i := range used {
		m.powers[i] = broadcast(at(table).Offset(i * floatBytes))
	}
	dst, dstStride := transform.load("dst"), transform.bytes("dstStride")
	src, srcStride := transform.load("src"), transform.bytes("srcStride")
	upTo("run", transform.field("count"), 1, func(reg.Register) {
		m.dst, m.src = sixRows(dst, dstStride), sixRows(src, srcStride)
		upTo("vector", transform.field("width"), lanes, func(reg.Register) {
			body(m)
			m.dst.advance(operand.U8(vectorBytes))
			m.src.advance(operand.U8(vectorBytes))
		})
		asm.ADDQ(transform.bytes("dstStep"), dst)
		asm.ADDQ(transform.bytes("srcStep"), src)
	})
	leave()
}

func (m transformer) load(rows int) (values []reg.Register) {
	for i := range rows {
		values = append(values, loaded(m.src.at(i)))
	}
	return values
}

func (m transformer) store(row int, value reg.Register) { asm.VMOVUPS(value, m.dst.at(row)) }

func plus(x, y operand.Op) reg.Register  { return compute(asm.VADDPS, y, x) }
func minus(x, y operand.Op) reg.Register { return compute(asm.VSUBPS, y, x) }
func times(x, y operand.Op) reg.Register { return compute(asm.VMULPS, y, x) }

func (m transformer) times(power int, x reg.Register) reg.Register { return times(m.powers[power], x) }

// fused returns x with a power times y added or taken away, as op says.
func (m transformer) fused(op instruction, x reg.Register, power int, y reg.Register) reg.Register {
	result := compute(asm.VMOVAPS, x)
	op(y, m.powers[power], result)
	return result
}

func (m transformer) addScaled(x reg.Register, power int, y reg.Register) reg.Register {
	return m.fused(asm.VFMADD231PS, x, power, y)
}

func (m transformer) subScaled(x reg.Register, power int, y reg.Register) reg.Register {
	return m.fused(asm.VFNMADD231PS, x, power, y)
}

func inputTransform(m transformer) {
	d := m.load(6)
	m.store(0, m.subScaled(m.addScaled(d[4], squaresProduct, d[0]), squaresSum, d[2]))
	m.store(5, m.subScaled(m.addScaled(d[5], squaresProduct, d[1]), squaresSum, d[3]))
	for pair, point := range []struct{ own, otherSquared int }{{a1, b2}, {b1, a2}} {
		even, odd := m.subScaled(d[4], point.otherSquared, d[2]), m.subScaled(d[3], point.otherSquared, d[1])
		m.store(2*pair+1, m.addScaled(even, point.own, odd))
		m.store(2*pair+2, m.subScaled(even, point.own, odd))
	}
}

func filterTransform(m transformer) {
	d := m.load(3)
	m.store(0, m.times(filter0, d[0]))
	m.store(5, d[2])
	for pair, first := range []int{filterA, filterB} {
		even := m.addScaled(m.times(first, d[0]), first+2, d[2])
		m.store(2*pair+1, m.addScaled(even, first+1, d[1]))
		m.store(2*pair+2, m.subScaled(even, first+1, d[1]))
	}
}

func outputTransform(m transformer, size int) {
	d := m.load(6)
	evenA, oddA := plus(d[1], d[2]), minus(d[1], d[2])
	evenB, oddB := plus(d[3], d[4]), minus(d[3], d[4])
	m.store(0, plus(plus(d[0], evenA), evenB))
	if size == 2 {
		m.store(1, m.addScaled(m.addScaled(d[5], a1, oddA), b1, oddB))
		return
	}
	m.store(1, m.addScaled(m.times(a1, oddA), b1, oddB))
	m.store(2, m.addScaled(m.times(a2, evenA), b2, evenB))
	m.store(3, m.addScaled(m.addScaled(d[5], a3, oddA), b3, oddB))
}

func gradientTransform(m transformer, size int) {
	d := m.load(size)
	m.store(0, d[0])
	m.store(5, d[size-1])
	for pair := range 2 {
		even, odd := d[0], m.times(a1+pair, d[1])
		if size == 4 {
			even, odd = m.addScaled(even, a2+pair, d[2]), m.addScaled(odd, a3+pair, d[3])
		}
		m.store(2*pair+1, plus(even, odd))
		m.store(2*pair+2, minus(even, odd))
	}
}
