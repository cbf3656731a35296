package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var fullPanel = rowLayout{"full", panelCols, 2, reg.S256, nil}

func gemmTile() {
	function("tileAVX2",
		"func(c *float32, cStride int, a *float32, aStride int, b *float32, bStride, rows, cols, depth int, add bool)",
		"tileAVX2 stores a*b in c, or adds it, for 1 to 6 rows and 1 to 16 columns.")
	rows, cols := param("rows"), param("cols")
	for height := tileRows; height > 0; height-- {
		ifAtLeast(rows, height, fmt.Sprintf("below_%d_rows", height), func() {
			for _, layout := range []rowLayout{fullPanel, {"wide", lanes + 1, 2, reg.S256, nil}, {"narrow", 1, 1, reg.S256, nil}} {
				t := accumulators{rowLayout: layout, label: fmt.Sprintf("%s_%d", layout.name, height)}
				ifAtLeast(cols, t.minCols, t.label+"_skip", func() {
					if layout != fullPanel {
						t.mask = tailMask(cols)
					}
					t.emitAVX2(height)
				})
			}
		})
	}
	asm.RET()
}

// gemmWideTile emits the tile in which one vector holds a whole row of a panel.
func gemmWideTile() {
	function("tileAVX512",
		"func(c *float32, cStride int, a *float32, aStride int, b *float32, bStride, panelStep, rows, cols, depth int, add bool, "+
			"ahead *float32, aheadStart, aheadStep, aheadAlso int)",
		"tileAVX512 is tileAVX2 for 1 to 8 rows of 1 to 16 columns, or for 1 to 6 rows of 17 to 32, whose second 16 start",
		"panelStep after the first. Meanwhile it prefetches from ahead[aheadStart], moving on by aheadStep for every four",
		"terms, and with two panels from aheadAlso further too. That need not be valid memory.")
	last, bits, mask := param("cols"), asm.GP64(), asm.K()
	asm.DECQ(last)
	asm.ANDQ(operand.U8(panelCols-1), last)
	asm.XORQ(bits, bits)
	asm.BTSQ(last, bits)
	asm.LEAQ(at(bits).Idx(bits, 1).Offset(-1), bits)
	asm.KMOVW(bits.As32(), mask)
	rows := param("rows")
	byHeight := func(panels, maxRows int) {
		for height := maxRows; height > 0; height-- {
			t := accumulators{rowLayout: rowLayout{vectors: panels, size: reg.S512, mask: mask}}
			t.label = fmt.Sprintf("tile_%dx%d", height, panels)
			ifAtLeast(rows, height, t.label+"_skip", func() { t.emitAVX512(height) })
		}
		asm.RET()
	}
	asm.CMPQ(param("cols"), operand.U8(panelCols))
	asm.JLE(operand.LabelRef("one_panel"))
	byHeight(2, tileRows)
	asm.Label("one_panel")
	byHeight(1, singlePanelRows)
}

// accumulators are the sums of a tile of one height and layout.
type accumulators struct {
	rowLayout
	label string
	sums  [][]reg.Register
}

func (t *accumulators) emitAVX2(height int) {
	c := newRowSet(param("c"), strideParam("cStride"), height)
	t.clearAVX2(c, height)
	a := newRowSet(param("a"), strideParam("aStride"), height)
	t.addTerms(a, newRowSet(param("b"), nil, 1), strideParam("bStride"), param("depth"), func() {})
	t.finish(func() rowSet { return c })
	leave()
}

func (t *accumulators) clearAVX2(c rowSet, height int) {
	t.sums = make([][]reg.Register, height)
	for row := range t.sums {
		if t.mask == nil {
			asm.PREFETCHT0(c.at(row).Offset(panelRowBytes - floatBytes))
		}
		for range t.vectors {
			t.sums[row] = append(t.sums[row], zeroed())
		}
	}
}

func (t *accumulators) emitAVX512(height int) {
	t.sums = make([][]reg.Register, height)
	for row := range t.sums {
		for range t.vectors {
			sum := asm.ZMM()
			asm.VPXORD(sum, sum, sum)
			t.sums[row] = append(t.sums[row], sum)
		}
	}
	// There are too few registers to hold the rows of c through the loop, so each use finds them again.
	c := func() rowSet { return newRowSet(param("c"), strideParam("cStride"), height) }
	t.each(c(), func(_ reg.Register, row operand.Mem, panel int) {
		asm.PREFETCHT0(t.within(row, panel).Offset(panelRowBytes - floatBytes))
	})
	a := newRowSet(param("a"), strideParam("aStride"), height)
	b, bStride, depth := newRowSet(param("b"), strideParam("panelStep"), t.vectors), strideParam("bStride"), param("depth")
	ahead, aheadStep := newRowSet(param("ahead"), strideParam("aheadAlso"), t.vectors), strideParam("aheadStep")
	ahead.advance(strideParam("aheadStart"))
	t.addTerms(a, b, bStride, depth, func() {
		for panel := range t.vectors {
			asm.PREFETCHT1(ahead.at(panel))
		}
		ahead.advance(aheadStep)
	})
	t.finish(c)
	leave()
}

// addTerms emits an unrolled loop, which starts each pass with prefetch, and a loop for the remaining terms. b has a row for each panel.
func (t *accumulators) addTerms(a, b rowSet, bStride, depth reg.Register, prefetch func()) {
	for _, terms := range []int{tileUnroll, 1} {
		loop(fmt.Sprintf("%s_by_%d", t.label, terms), depth, terms, func() {
			if terms == tileUnroll {
				prefetch()
			}
			for term := range terms {
				t.addTerm(a, term, b, 0)
				b.advance(bStride)
			}
			a.advance(operand.U8(terms * floatBytes))
		})
	}
}

// addTerm adds the outer product of one column of a and the row that starts offset bytes into each panel of b.
func (t *accumulators) addTerm(a rowSet, column int, b rowSet, offset int) {
	newVector, perPanel := asm.YMM, panelRowBytes/int(t.size.Size())
	if t.size == reg.S512 {
		newVector = asm.ZMM
	}
	right := make([]reg.Register, t.vectors)
	for v := range right {
		right[v] = t.load(t.within(b.at(v/perPanel).Offset(offset), v%perPanel), v, newVector())
	}
	for row, sums := range t.sums {
		left := newVector()
		asm.VBROADCASTSS(a.at(row).Offset(column*floatBytes), left)
		for v, sum := range sums {
			asm.VFMADD231PS(right[v], left, sum)
		}
	}
}

// each visits the sums with their rows of c.
func (t *accumulators) each(c rowSet, visit func(sum reg.Register, row operand.Mem, vector int)) {
	for row, sums := range t.sums {
		for vector, sum := range sums {
			visit(sum, c.at(row), vector)
		}
	}
}

// finish stores the sums in c, or adds them to it.
func (t *accumulators) finish(c func() rowSet) {
	ifAdding(t.label+"_store", func() {
		t.each(c(), func(sum reg.Register, row operand.Mem, vector int) {
			switch old := t.within(row, vector); {
			case t.size != reg.S512:
				asm.VADDPS(t.load(old, vector, asm.YMM()), sum, sum)
			case t.partial(vector):
				asm.VADDPS(old, sum, t.mask, sum)
			default:
				asm.VADDPS(old, sum, sum)
			}
		})
	})
	t.each(c(), t.store)
}

// ifAdding runs body if the parameter add is true. skip labels what follows.
func ifAdding(skip string, body func()) {
	add := asm.Load(asm.Param("add"), asm.GP8())
	asm.TESTB(add, add)
	asm.JZ(operand.LabelRef(skip))
	body()
	asm.Label(skip)
}
