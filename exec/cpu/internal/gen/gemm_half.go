package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// gemmHalves emits the kernels for a vector times a matrix of halves, which read each element once and so widen it in a register.
func gemmHalves() {
	for _, format := range halfFormats {
		halfDots(format)
		halfRow(format)
	}
}

func halfStrideParam(name string) reg.Register {
	stride := param(name)
	asm.ADDQ(stride, stride)
	return stride
}

func halfDots(format halfFormat) {
	name := "dots" + format.name + "AVX2"
	function(name, "func(c *float32, cStride int, a *uint16, aStride int, x *float32, depth int, add bool)",
		name+" is dotsAVX2 for 4 rows, and a depth that is a multiple of 16. It prefetches the next 4.")
	stride := halfStrideParam("aStride")
	a, next, x := newRowSet(param("a"), stride, dotRows), param("a"), param("x")
	asm.LEAQ(at(next).Idx(stride, dotRows), next)
	ahead, sums := newRowSet(next, stride, dotRows), [2]vec{zeros(dotRows), zeros(dotRows)}
	loop("terms", param("depth"), 2*lanes, func() {
		for row := range dotRows {
			asm.PREFETCHT0(ahead.at(row))
		}
		for v := range sums {
			right := loaded(at(x).Offset(v * vectorBytes))
			for row, sum := range sums[v] {
				asm.VFMADD231PS(format.widen(vec{a.at(row).Offset(v * lanes * halfBytes)})[0], right, sum)
			}
		}
		a.advance(operand.U8(2 * lanes * halfBytes))
		ahead.advance(operand.U8(2 * lanes * halfBytes))
		asm.ADDQ(operand.U8(2*vectorBytes), x)
	})
	var merged []reg.VecVirtual
	for _, sum := range sums[0].add(sums[1]) {
		merged = append(merged, sum.(reg.VecVirtual))
	}
	storeDots("dots", merged)
}

func halfRow(format halfFormat) {
	const vectors, lineBytes = 8, 64
	name := "row" + format.name + "AVX2"
	function(name, "func(c, a *float32, b *uint16, bStride, depth, groups int, add bool)",
		name+" is rowAVX2 for consecutive groups of 64 columns. It prefetches what lies 8 rows further.")
	c, first, stride := param("c"), param("b"), halfStrideParam("bStride")
	loop("group", param("groups"), 1, func() {
		a, b, sums := param("a"), copyOf(first), zeros(vectors)
		loop("term", param("depth"), 1, func() {
			for line := 0; line < vectors*lanes*halfBytes; line += lineBytes {
				asm.PREFETCHT1(at(b).Idx(stride, 8).Offset(line))
			}
			left := broadcast(at(a))
			for i, sum := range sums {
				asm.VFMADD231PS(format.widen(vec{at(b).Offset(i * lanes * halfBytes)})[0], left, sum)
			}
			asm.ADDQ(operand.U8(floatBytes), a)
			asm.ADDQ(stride, b)
		})
		ifAdding("store", func() {
			for i, sum := range sums {
				asm.VADDPS(at(c).Offset(i*vectorBytes), sum, sum)
			}
		})
		store(sums, c)
		asm.ADDQ(operand.U32(vectors*lanes*halfBytes), first)
	})
	leave()
}
