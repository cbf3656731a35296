package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	panelCols = 2 * lanes
	// Eight sums keep two units busy, and eight rows fit an eight-way cache even when they share a set.
	lonePanelRows = 8
)

// wideTile emits the tile in which one vector holds a whole row of a panel.
func wideTile() {
	function("tileAVX512",
		"func(c *float32, cStride int, a *float32, aStride int, b *float32, bStride, panelStep, rows, cols, depth int, add bool, ahead *float32, aheadStart, aheadStep, aheadAlso int)",
		"tileAVX512 is tileAVX2 for 1 to 8 rows of 1 to 16 columns, or for 1 to 6 rows of 17 to 32, whose second 16 start",
		"panelStep after the first. Meanwhile it prefetches from ahead[aheadStart], moving on by aheadStep for every four",
		"terms, and with two panels from aheadAlso further too. That need not be valid memory.")
	last, bits, inside := param("cols"), build.GP64(), build.K()
	build.DECQ(last)
	build.ANDQ(operand.U8(panelCols-1), last)
	build.XORQ(bits, bits)
	build.BTSQ(last, bits)
	build.LEAQ(operand.Mem{Base: bits, Index: bits, Scale: 1, Disp: -1}, bits)
	build.KMOVW(bits.As32(), inside)
	rows := param("rows")
	byHeight := func(panels, most int) {
		for height := most; height > 0; height-- {
			label := fmt.Sprintf("tile_%dx%d", height, panels)
			build.CMPQ(rows, operand.U8(height))
			build.JL(operand.LabelRef(label + "_skip"))
			(&wideBody{label: label, panels: panels, inside: inside}).emit(height)
			build.Label(label + "_skip")
		}
		build.RET()
	}
	build.CMPQ(param("cols"), operand.U8(panelCols))
	build.JLE(operand.LabelRef("one_panel"))
	byHeight(2, tileRows)
	build.Label("one_panel")
	byHeight(1, lonePanelRows)
}

// wideBody emits the code for one height and number of panels.
type wideBody struct {
	label  string
	panels int
	inside reg.Register // the last panel's columns
	sums   [][]reg.VecVirtual
}

func (t *wideBody) emit(height int) {
	t.sums = make([][]reg.VecVirtual, height)
	for row := range t.sums {
		for range t.panels {
			sum := build.ZMM()
			build.VPXORD(sum, sum, sum)
			t.sums[row] = append(t.sums[row], sum)
		}
	}
	t.eachSum(func(_ reg.VecVirtual, c operand.Mem, _ bool) { build.PREFETCHT0(c.Offset(panelRowBytes - floatBytes)) })
	a := newRowSet(param("a"), strideParam("aStride"), height)
	b, bStride, depth := newRowSet(param("b"), strideParam("panelStep"), t.panels), strideParam("bStride"), param("depth")
	ahead, aheadStep := newRowSet(param("ahead"), strideParam("aheadAlso"), t.panels), strideParam("aheadStep")
	build.ADDQ(strideParam("aheadStart"), ahead.bases[0])
	for _, terms := range []int{tileUnroll, 1} {
		loop(fmt.Sprintf("%s_by_%d", t.label, terms), depth, terms, func() {
			if terms == tileUnroll {
				for panel := range t.panels {
					build.PREFETCHT1(ahead.at(panel))
				}
				build.ADDQ(aheadStep, ahead.bases[0])
			}
			for term := range terms {
				t.addTerm(a, term, b)
				build.ADDQ(bStride, b.bases[0])
			}
			a.advance(terms * floatBytes)
		})
	}
	t.finish()
}

func (t *wideBody) addTerm(a rowSet, column int, b rowSet) {
	right := []reg.VecVirtual{build.ZMM(), build.ZMM()}[:t.panels]
	for panel := range t.panels - 1 {
		build.VMOVUPS(b.at(panel), right[panel])
	}
	build.VMOVUPS_Z(b.at(t.panels-1), t.inside, right[t.panels-1])
	for row, sums := range t.sums {
		left := build.ZMM()
		build.VBROADCASTSS(a.at(row).Offset(column*floatBytes), left)
		for panel, sum := range sums {
			build.VFMADD231PS(right[panel], left, sum)
		}
	}
}

// eachSum visits the sums with their places in c, and says whether each may be partial.
func (t *wideBody) eachSum(visit func(sum reg.VecVirtual, c operand.Mem, partial bool)) {
	c := newRowSet(param("c"), strideParam("cStride"), len(t.sums))
	for row, sums := range t.sums {
		for panel, sum := range sums {
			visit(sum, c.at(row).Offset(panel*panelRowBytes), panel == t.panels-1)
		}
	}
}

func (t *wideBody) finish() {
	jumpUnlessAdding(t.label + "_store")
	t.eachSum(func(sum reg.VecVirtual, c operand.Mem, partial bool) {
		if partial {
			build.VADDPS(c, sum, t.inside, sum)
		} else {
			build.VADDPS(c, sum, sum)
		}
	})
	build.Label(t.label + "_store")
	t.eachSum(func(sum reg.VecVirtual, c operand.Mem, partial bool) {
		if partial {
			build.VMOVUPS(sum, t.inside, c)
		} else {
			build.VMOVUPS(sum, c)
		}
	})
	leave()
}
