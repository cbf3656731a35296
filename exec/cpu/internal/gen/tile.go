package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Twelve sums, two vectors of b and one of a leave one register for a mask.
const (
	tileRows   = 6
	tileUnroll = 4
)

// A tileWidth is one of the forms that a row of a tile takes.
type tileWidth struct {
	name    string
	minCols int
	vectors int
	masked  bool // whether the last vector may be partial
}

var tileWidths = []tileWidth{
	{"full", 2 * lanes, 2, false},
	{"wide", lanes + 1, 2, true},
	{"narrow", 1, 1, true},
}

func tile(masks operand.Mem) {
	function("tileAVX2",
		"func(c *float32, cStride int, a *float32, aStride int, b *float32, bStride, rows, cols, depth int, add bool)",
		"tileAVX2 stores a*b in c, or adds it, for 1 to 6 rows and 1 to 16 columns.")
	rows, cols := param("rows"), param("cols")
	for height := tileRows; height > 0; height-- {
		shorter := fmt.Sprintf("below_%d_rows", height)
		build.CMPQ(rows, operand.U8(height))
		build.JL(operand.LabelRef(shorter))
		for _, width := range tileWidths {
			label := fmt.Sprintf("%s_%d", width.name, height)
			build.CMPQ(cols, operand.U8(width.minCols))
			build.JL(operand.LabelRef(label + "_skip"))
			body := tileBody{tileWidth: width, label: label}
			if width.masked {
				body.mask = loadMask(masks, cols)
			}
			body.emit(height)
			build.Label(label + "_skip")
		}
		build.Label(shorter)
	}
	build.RET()
}

// tileBody emits the code for one height and width.
type tileBody struct {
	tileWidth
	label string
	mask  reg.VecVirtual
	sums  [][]reg.VecVirtual
}

func (t *tileBody) emit(height int) {
	c := newRowSet(param("c"), strideParam("cStride"), height)
	t.begin(c, height)
	a := newRowSet(param("a"), strideParam("aStride"), height)
	b, bStride, depth := param("b"), strideParam("bStride"), param("depth")
	for _, terms := range []int{tileUnroll, 1} {
		loop(fmt.Sprintf("%s_by_%d", t.label, terms), depth, terms, func() {
			for term := range terms {
				t.addTerm(a, term, operand.Mem{Base: b})
				build.ADDQ(bStride, b)
			}
			a.advance(terms * floatBytes)
		})
	}
	t.finish(c)
	leave()
}

func (t *tileBody) begin(c rowSet, height int) {
	t.sums = make([][]reg.VecVirtual, height)
	for row := range t.sums {
		if !t.masked {
			build.PREFETCHT0(c.at(row).Offset(2*vectorBytes - floatBytes))
		}
		for range t.vectors {
			t.sums[row] = append(t.sums[row], zeroed())
		}
	}
}

func (t *tileBody) finish(c rowSet) {
	jumpUnlessAdding(t.label + "_store")
	for row, sums := range t.sums {
		for v, sum := range sums {
			build.VADDPS(t.load(c.at(row), v), sum, sum)
		}
	}
	build.Label(t.label + "_store")
	for row, sums := range t.sums {
		for v, sum := range sums {
			t.store(sum, c.at(row), v)
		}
	}
}

// addTerm adds the outer product of one column of a and one row of b.
func (t *tileBody) addTerm(a rowSet, column int, b operand.Mem) {
	right := make([]reg.VecVirtual, t.vectors)
	for v := range right {
		right[v] = t.load(b, v)
	}
	for row, sums := range t.sums {
		left := build.YMM()
		build.VBROADCASTSS(a.at(row).Offset(column*floatBytes), left)
		for v, sum := range sums {
			build.VFMADD231PS(right[v], left, sum)
		}
	}
}

func (t *tileBody) partial(vector int) bool { return t.masked && vector == t.vectors-1 }

func (t *tileBody) load(row operand.Mem, vector int) reg.VecVirtual {
	value, from := build.YMM(), row.Offset(vector*vectorBytes)
	if t.partial(vector) {
		build.VMASKMOVPS(from, t.mask, value)
	} else {
		build.VMOVUPS(from, value)
	}
	return value
}

func (t *tileBody) store(value reg.VecVirtual, row operand.Mem, vector int) {
	to := row.Offset(vector * vectorBytes)
	if t.partial(vector) {
		build.VMASKMOVPS(value, t.mask, to)
	} else {
		build.VMOVUPS(value, to)
	}
}
