package main

import "github.com/mmcloughlin/avo/operand"

// gemmColumn emits the kernel that takes one panel of b down the rows of a.
func gemmColumn() {
	function("columnAVX2",
		"func(c *float32, cStride int, a *float32, aStride int, b *float32, bStride, tiles, depth int, add bool, "+
			"ahead *float32, aheadStep, aheadStride int)",
		"columnAVX2 is tileAVX2 for whole tiles below one another. Meanwhile it prefetches from ahead, moving on",
		"by aheadStep for every four terms, and starting aheadStride further for each tile. That need not be valid memory.")
	firstC, cStride, firstA, aStride := param("c"), strideParam("cStride"), param("a"), strideParam("aStride")
	firstAhead, aheadStep, bStride := param("ahead"), strideParam("aheadStep"), strideParam("bStride")
	loop("tile", param("tiles"), 1, func() {
		t := accumulators{rowLayout: fullPanel, label: "tile"}
		t.clearAVX2(newRowSet(firstC, cStride, tileRows), tileRows)
		a, b, depth := newRowSet(copyOf(firstA), aStride, tileRows), newRowSet(param("b"), nil, 1), param("depth")
		ahead := copyOf(firstAhead)
		unrolled := func(label string, addTerms func()) {
			loop(label, depth, tileUnroll, func() {
				asm.PREFETCHT1(at(ahead))
				asm.ADDQ(aheadStep, ahead)
				addTerms()
				a.advance(operand.U8(tileUnroll * floatBytes))
			})
		}
		addStrided := func(terms int) {
			for term := range terms {
				t.addTerm(a, term, b, 0)
				b.advance(bStride)
			}
		}
		// A packed b needs fewer additions. It leaves too few terms for the second loop.
		asm.CMPQ(bStride, operand.U8(panelRowBytes))
		asm.JNE(operand.LabelRef("packed_done"))
		unrolled("packed", func() {
			for term := range tileUnroll {
				t.addTerm(a, term, b, term*panelRowBytes)
			}
			b.advance(operand.U32(tileUnroll * panelRowBytes))
		})
		unrolled("strided", func() { addStrided(tileUnroll) })
		loop("rest", depth, 1, func() {
			addStrided(1)
			a.advance(operand.U8(floatBytes))
		})
		c := newRowSet(firstC, cStride, tileRows)
		t.finish(func() rowSet { return c })
		asm.ADDQ(strideParam("aheadStride"), firstAhead)
		for range tileRows / 2 {
			asm.LEAQ(at(firstA).Idx(aStride, 2), firstA)
			asm.LEAQ(at(firstC).Idx(cStride, 2), firstC)
		}
	})
	leave()
}

// gemmRow emits the kernel for one row of a. A single tile would have too few sums to hide the latency of adding to them.
func gemmRow() {
	const rowPanels = 4
	function("rowAVX2", "func(c, a, b *float32, bStride, panelStep, depth int, add bool)",
		"rowAVX2 is tileAVX2 for one row and 64 columns, each 16 of which start panelStep after the last.")
	a, panels := param("a"), newRowSet(param("b"), strideParam("panelStep"), rowPanels)
	bStride, sums := strideParam("bStride"), zeros(2*rowPanels)
	loop("term", param("depth"), 1, func() {
		left := broadcast(at(a))
		for i, sum := range sums {
			asm.VFMADD231PS(panels.at(i/2).Offset(i%2*vectorBytes), left, sum)
		}
		asm.ADDQ(operand.U8(floatBytes), a)
		panels.advance(bStride)
	})
	c := param("c")
	ifAdding("store", func() {
		for i, sum := range sums {
			asm.VADDPS(at(c).Offset(i*vectorBytes), sum, sum)
		}
	})
	store(sums, c)
	leave()
}
