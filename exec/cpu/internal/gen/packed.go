package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	panelRowBytes = 2 * vectorBytes
	rowPanels     = 4
)

// column emits the kernel that takes one panel of b down the rows of a.
func column() {
	function("columnAVX2", "func(c *float32, cStride int, a *float32, aStride int, b *float32, bStride, tiles, depth int, add bool, ahead *float32, aheadStep, aheadStride int)",
		"columnAVX2 is tileAVX2 for whole tiles below one another. Meanwhile it prefetches from ahead, moving on",
		"by aheadStep for every four terms, and starting aheadStride further for each tile. That need not be valid memory.")
	firstC, cStride, firstA, aStride := param("c"), strideParam("cStride"), param("a"), strideParam("aStride")
	firstAhead, aheadStep, bStride := param("ahead"), strideParam("aheadStep"), strideParam("bStride")
	loop("tile", param("tiles"), 1, func() {
		t := tileBody{tileWidth: tileWidths[0], label: "tile"}
		t.begin(newRowSet(firstC, cStride, tileRows), tileRows)
		a, b, depth := newRowSet(copyOf(firstA), aStride, tileRows), param("b"), param("depth")
		ahead := copyOf(firstAhead)
		unrolled := func(label string, addTerms func()) {
			loop(label, depth, tileUnroll, func() {
				build.PREFETCHT1(operand.Mem{Base: ahead})
				build.ADDQ(aheadStep, ahead)
				addTerms()
				a.advance(tileUnroll * floatBytes)
			})
		}
		addStrided := func(term int) {
			t.addTerm(a, term, operand.Mem{Base: b})
			build.ADDQ(bStride, b)
		}
		// A packed b needs fewer additions. It leaves too few terms for the second loop.
		build.CMPQ(bStride, operand.U8(panelRowBytes))
		build.JNE(operand.LabelRef("packed_done"))
		unrolled("packed", func() {
			for term := range tileUnroll {
				t.addTerm(a, term, operand.Mem{Base: b, Disp: term * panelRowBytes})
			}
			build.ADDQ(operand.U32(tileUnroll*panelRowBytes), b)
		})
		unrolled("strided", func() {
			for term := range tileUnroll {
				addStrided(term)
			}
		})
		loop("rest", depth, 1, func() {
			addStrided(0)
			a.advance(floatBytes)
		})
		t.finish(newRowSet(firstC, cStride, tileRows))
		build.ADDQ(strideParam("aheadStride"), firstAhead)
		for range tileRows / 2 {
			build.LEAQ(operand.Mem{Base: firstA, Index: aStride, Scale: 2}, firstA)
			build.LEAQ(operand.Mem{Base: firstC, Index: cStride, Scale: 2}, firstC)
		}
	})
	leave()
}

func copyOf(r reg.Register) reg.Register {
	same := build.GP64()
	build.MOVQ(r, same)
	return same
}

// row emits the kernel for one row of a. A single tile would have too few sums to hide the latency of adding to them.
func row() {
	function("rowAVX2", "func(c, a, b *float32, bStride, panelStep, depth int, add bool)",
		"rowAVX2 is tileAVX2 for one row and 64 columns, each 16 of which start panelStep after the last.")
	a, panels := param("a"), newRowSet(param("b"), strideParam("panelStep"), rowPanels)
	bStride := strideParam("bStride")
	var sums vec
	for range 2 * rowPanels {
		sums = append(sums, zeroed())
	}
	loop("term", param("depth"), 1, func() {
		left := build.YMM()
		build.VBROADCASTSS(operand.Mem{Base: a}, left)
		for i, sum := range sums {
			build.VFMADD231PS(panels.at(i/2).Offset(i%2*vectorBytes), left, sum)
		}
		build.ADDQ(operand.U8(floatBytes), a)
		for _, base := range panels.bases {
			build.ADDQ(bStride, base)
		}
	})
	c := param("c")
	jumpUnlessAdding("store")
	for i, sum := range sums {
		build.VADDPS(operand.Mem{Base: c, Disp: i * vectorBytes}, sum, sum)
	}
	build.Label("store")
	store(sums, c)
	leave()
}
