package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const dotRows = 4

func dots(masks operand.Mem) {
	function("dotsAVX2",
		"func(c *float32, cStride int, a *float32, aStride int, x *float32, rows, depth int, add bool)",
		"dotsAVX2 stores in c, or adds to it, the dot products of 1 to 4 rows of a with x.")
	rows := param("rows")
	for height := dotRows; height > 0; height-- {
		label := fmt.Sprintf("rows_%d", height)
		build.CMPQ(rows, operand.U8(height))
		build.JL(operand.LabelRef(label + "_skip"))
		storeDots(label, sumLanes(label, height, masks))
		build.Label(label + "_skip")
	}
	build.RET()
}

// sumLanes leaves each row's dot product spread over the lanes of a vector.
// Every height treats a row alike, so grouping does not affect rounding.
func sumLanes(label string, height int, masks operand.Mem) []reg.VecVirtual {
	a := newRowSet(param("a"), strideParam("aStride"), height)
	x, depth := param("x"), param("depth")
	var sums [2][]reg.VecVirtual // two a row hide the latency of the additions
	for range height {
		sums[0], sums[1] = append(sums[0], zeroed()), append(sums[1], zeroed())
	}
	for _, vectors := range []int{2, 1} {
		loop(fmt.Sprintf("%s_by_%d", label, vectors*lanes), depth, vectors*lanes, func() {
			for v := range vectors {
				right := build.YMM()
				build.VMOVUPS(operand.Mem{Base: x, Disp: v * vectorBytes}, right)
				for row, sum := range sums[v] {
					build.VFMADD231PS(a.at(row).Offset(v*vectorBytes), right, sum)
				}
			}
			a.advance(vectors * vectorBytes)
			build.ADDQ(operand.U8(vectors*vectorBytes), x)
		})
	}

	build.TESTQ(depth, depth)
	build.JZ(operand.LabelRef(label + "_merge"))
	mask, right := loadMask(masks, depth), build.YMM()
	build.VMASKMOVPS(operand.Mem{Base: x}, mask, right)
	for row, sum := range sums[1] {
		left := build.YMM()
		build.VMASKMOVPS(a.at(row), mask, left)
		build.VFMADD231PS(left, right, sum)
	}

	build.Label(label + "_merge")
	for row, sum := range sums[0] {
		build.VADDPS(sums[1][row], sum, sum)
	}
	return sums[0]
}

func storeDots(label string, sums []reg.VecVirtual) {
	for _, sum := range sums {
		low, high := sum.AsX(), build.XMM()
		build.VEXTRACTF128(operand.U8(1), sum, high)
		build.VADDPS(high, low, low)
		build.VMOVHLPS(low, low, high)
		build.VADDPS(high, low, low)
		build.VMOVSHDUP(low, high)
		build.VADDSS(high, low, low)
	}
	c := newRowSet(param("c"), strideParam("cStride"), len(sums))
	jumpUnlessAdding(label + "_store")
	for row, sum := range sums {
		build.VADDSS(c.at(row), sum.AsX(), sum.AsX())
	}
	build.Label(label + "_store")
	for row, sum := range sums {
		build.VMOVSS(sum.AsX(), c.at(row))
	}
	leave()
}
