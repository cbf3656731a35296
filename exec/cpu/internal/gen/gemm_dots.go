package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const dotRows = 4

func gemmDots() {
	function("dotsAVX2",
		"func(c *float32, cStride int, a *float32, aStride int, x *float32, rows, depth int, add bool)",
		"dotsAVX2 stores in c, or adds to it, the dot products of 1 to 4 rows of a with x.")
	rows := param("rows")
	for height := dotRows; height > 0; height-- {
		label := fmt.Sprintf("rows_%d", height)
		ifAtLeast(rows, height, label+"_skip", func() { storeDots(label, sumLanes(label, height)) })
	}
	asm.RET()
}

// sumLanes leaves each row's dot product spread over the lanes of a vector.
// Every height treats a row alike, so grouping does not affect rounding.
func sumLanes(label string, height int) []reg.VecVirtual {
	a := newRowSet(param("a"), strideParam("aStride"), height)
	x, depth := param("x"), param("depth")
	var sums [2][]reg.VecVirtual // two a row hide the latency of the additions
	for range height {
		sums[0], sums[1] = append(sums[0], zeroed()), append(sums[1], zeroed())
	}
	for _, vectors := range []int{2, 1} {
		loop(fmt.Sprintf("%s_by_%d", label, vectors*lanes), depth, vectors*lanes, func() {
			for v := range vectors {
				right := loaded(at(x).Offset(v * vectorBytes))
				for row, sum := range sums[v] {
					asm.VFMADD231PS(a.at(row).Offset(v*vectorBytes), right, sum)
				}
			}
			a.advance(operand.U8(vectors * vectorBytes))
			asm.ADDQ(operand.U8(vectors*vectorBytes), x)
		})
	}

	asm.TESTQ(depth, depth)
	asm.JZ(operand.LabelRef(label + "_merge"))
	mask := tailMask(depth)
	right := maskedLoad(at(x), mask)
	for row, sum := range sums[1] {
		asm.VFMADD231PS(maskedLoad(a.at(row), mask), right, sum)
	}

	asm.Label(label + "_merge")
	for row, sum := range sums[0] {
		asm.VADDPS(sums[1][row], sum, sum)
	}
	return sums[0]
}

func storeDots(label string, sums []reg.VecVirtual) {
	for _, sum := range sums {
		low, high := reduceToPair(asm.VADDPS, sum)
		asm.VADDSS(high, low, low)
	}
	c := newRowSet(param("c"), strideParam("cStride"), len(sums))
	ifAdding(label+"_store", func() {
		for row, sum := range sums {
			asm.VADDSS(c.at(row), sum.AsX(), sum.AsX())
		}
	})
	for row, sum := range sums {
		asm.VMOVSS(sum.AsX(), c.at(row))
	}
	leave()
}
