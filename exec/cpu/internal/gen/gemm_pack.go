package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func gemmScatter() {
	function("scatterAVX2", "func(dst *float32, dstStride int, src *float32, runs, ahead int)",
		"scatterAVX2 copies consecutive runs of 16 elements to places dstStride apart.",
		"It prefetches what lies ahead elements beyond each run.")
	dst, dstStride, src := param("dst"), strideParam("dstStride"), param("src")
	ahead := param("ahead")
	loop("run", param("runs"), 1, func() {
		asm.PREFETCHT0(element(src, ahead))
		for v := range 2 {
			asm.VMOVUPS(loaded(at(src).Offset(v*vectorBytes)), at(dst).Offset(v*vectorBytes))
		}
		asm.ADDQ(operand.U8(2*vectorBytes), src)
		asm.ADDQ(dstStride, dst)
	})
	leave()
}

func gemmTranspose() {
	function("transposeAVX2", "func(dst *float32, dstStride int, src *float32, srcStride, squares int)",
		"transposeAVX2 turns 8 rows of 8*squares elements into 8*squares rows of 8.")
	const half = lanes / 2
	dst, dstStride := param("dst"), strideParam("dstStride")
	src := newRowSet(param("src"), strideParam("srcStride"), lanes)
	loop("square", param("squares"), 1, func() {
		for _, offset := range []int{0, half * floatBytes} {
			// Pairing rows as they load spares shuffles between the halves of a vector.
			var paired [half]reg.VecVirtual
			for row := range paired {
				paired[row] = asm.YMM()
				asm.VMOVUPS(src.at(row).Offset(offset), paired[row].AsX())
				asm.VINSERTF128(operand.U8(1), src.at(row+half).Offset(offset), paired[row], paired[row])
			}
			for _, column := range transposeHalves(paired) {
				asm.VMOVUPS(column, at(dst))
				asm.ADDQ(dstStride, dst)
			}
		}
		src.advance(operand.U8(vectorBytes))
	})
	leave()
}

// transposeHalves transposes the 4 by 4 square in each half of four vectors.
func transposeHalves(rows [4]reg.VecVirtual) [4]reg.VecVirtual {
	// Interleaving rows two apart, twice over, is a transposition.
	for range 2 {
		var mixed [4]reg.VecVirtual
		for i := range 2 {
			mixed[2*i], mixed[2*i+1] = compute(asm.VUNPCKLPS, rows[i+2], rows[i]), compute(asm.VUNPCKHPS, rows[i+2], rows[i])
		}
		rows = mixed
	}
	return rows
}
