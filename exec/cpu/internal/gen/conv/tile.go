package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	tile   arguments = "tile"
	unroll           = 4
)

// A tile needs every register, so they are assigned here.
var (
	done, index, left     = reg.RBX, reg.RCX, reg.RDX
	terms, b, bStride     = reg.RSI, reg.RDI, reg.R14
	ahead                 = reg.R15
	rowRegisters          = []reg.Register{reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13}
	sumRegisters          = []reg.Register{reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7, reg.Y8, reg.Y9, reg.Y10, reg.Y11}
	right, factor, inside = []reg.Register{reg.Y12, reg.Y13}, reg.Y14, reg.Y15
)

// form is one of the ways in which a row of a tile lies in vectors.
type form struct {
	name    string
	least   int // columns
	vectors int
	masked  bool // whether the last vector is partial
}

// A masked store is slow, so the common widths have forms without one.
var (
	quarter = form{"quarter", lanes / 2, 1, false}
	forms   = []form{{"full", 2 * lanes, 2, false}, {"wide", lanes + 1, 2, true}, {"half", lanes, 1, false}, {"narrow", 1, 1, true}}
)

func tiles() {
	asm.StaticGlobal("masks")
	asm.DataAttributes(build.RODATA | build.NOPTR)
	for _, bits := range []operand.U32{0xffffffff, 0} {
		for range lanes {
			asm.AppendDatum(bits)
		}
	}
	tileKernel("multiplyAVX2", false)
	tileKernel("lanewiseAVX2", true)
}

func tileKernel(name string, lanewise bool) {
	kernel(name, tile)
	asm.MOVQ(tile.field("bStride"), bStride)
	asm.SHLQ(operand.U8(2), bStride)
	asm.MOVQ(tile.field("ahead"), ahead)
	asm.XORQ(done, done)
	asm.MOVQ(tile.field("cols"), index)
	asm.NEGQ(index)
	asm.ANDQ(operand.U8(lanes-1), index)
	asm.LEAQ(operand.NewDataAddr(operand.NewStaticSymbol("masks"), 0), left)
	asm.VMOVUPS(element(left, index), inside)
	asm.CMPQ(tile.field("cols"), operand.U8(quarter.least))
	asm.JE(operand.LabelRef(quarter.name))
	for _, f := range forms {
		asm.CMPQ(tile.field("cols"), operand.U8(f.least))
		asm.JGE(operand.LabelRef(f.name))
	}
	asm.Label("end")
	leave()
	for _, f := range append(forms, quarter) {
		f.chooseHeight()
		for height := len(rowRegisters); height > 0; height-- {
			body{f, f.label(height), rowRegisters[:height], lanewise}.emit()
		}
	}
}

func (f form) label(height int) string { return fmt.Sprintf("%s_%d", f.name, height) }

// chooseHeight shares the last rows evenly, since a low tile waits on its own sums.
func (f form) chooseHeight() {
	asm.Label(f.name)
	asm.MOVQ(tile.length("rows"), left)
	asm.SUBQ(done, left)
	for _, choice := range []struct{ left, height int }{{10, 6}, {9, 5}, {7, 4}, {6, 6}, {5, 5}, {4, 4}, {3, 3}, {2, 2}, {1, 1}} {
		asm.CMPQ(left, operand.U8(choice.left))
		asm.JGE(operand.LabelRef(f.label(choice.height)))
	}
	asm.JMP(operand.LabelRef("end"))
}

// body emits the code for one form and height.
type body struct {
	form
	prefix   string
	rows     []reg.Register
	lanewise bool
}

func (t body) eachSum(visit func(row, sum reg.Register, vector int)) {
	for i, row := range t.rows {
		for vector := range t.vectors {
			visit(row, sumRegisters[i*t.vectors+vector], vector)
		}
	}
}

func (t body) emit() {
	asm.Label(t.prefix)
	t.lookUp("to")
	asm.MOVQ(tile.field("c"), b)
	t.prefetchRows()
	t.given("residual", "early", t.prefetchRows)

	t.lookUp("rows")
	asm.MOVQ(tile.field("a"), b)
	for _, row := range t.rows {
		asm.LEAQ(element(b, row), row)
	}
	// The sums that go unused are activated too, and would shrink to slow subnormal numbers.
	for _, sum := range sumRegisters {
		asm.VXORPS(sum, sum, sum)
	}
	asm.MOVQ(tile.field("b"), b)
	asm.MOVQ(tile.field("terms"), terms)
	asm.MOVQ(tile.length("terms"), left)
	t.addTerms(unroll)
	t.addTerms(1)

	t.finish()
	asm.ADDQ(operand.U8(len(t.rows)), done)
	asm.JMP(operand.LabelRef(t.name))
}

func (t body) lookUp(table string) {
	asm.MOVQ(tile.field(table), index)
	for i, row := range t.rows {
		asm.MOVLQSX(element(index, done).Offset(4*i), row)
	}
}

func (t body) prefetchRows() {
	for _, row := range t.rows {
		asm.PREFETCHT0(element(b, row))
		asm.PREFETCHT1(element(b, row).Offset(2 * vectorBytes)) // for the next panel
	}
}

// given emits code that runs, with the named slice's address in b, unless that is nil.
func (t body) given(slice, stage string, emit func()) {
	skip := fmt.Sprintf("%s_%s_no_%s", t.prefix, stage, slice)
	asm.MOVQ(tile.field(slice), b)
	asm.TESTQ(b, b)
	asm.JZ(operand.LabelRef(skip))
	emit()
	asm.Label(skip)
}

func (t body) addTerms(count int) {
	again := fmt.Sprintf("%s_by_%d", t.prefix, count)
	asm.CMPQ(left, operand.U8(count))
	asm.JL(operand.LabelRef(again + "_done"))
	asm.Label(again)
	for term := range count {
		asm.MOVLQSX(at(terms).Offset(4*term), index)
		for vector := range t.vectors {
			t.load(at(b), vector, right[vector])
		}
		asm.ADDQ(bStride, b)
		t.eachSum(t.addTerm)
		if term%2 == 1 && !t.lanewise {
			asm.PREFETCHT1(at(ahead))
			asm.ADDQ(tile.field("aheadBytes"), ahead)
		}
	}
	asm.ADDQ(operand.U8(4*count), terms)
	asm.SUBQ(operand.U8(count), left)
	asm.CMPQ(left, operand.U8(count))
	asm.JGE(operand.LabelRef(again))
	asm.Label(again + "_done")
}

func (t body) addTerm(row, sum reg.Register, vector int) {
	var a operand.Op = factor
	if t.lanewise {
		a = t.source(element(row, index), vector)
	} else if vector == 0 {
		asm.VBROADCASTSS(element(row, index), factor)
	}
	asm.VFMADD231PS(a, right[vector], sum)
}

func (t body) finish() {
	t.lookUp("to")
	addRows := func() {
		t.eachSum(func(row, sum reg.Register, vector int) { asm.VADDPS(t.source(element(b, row), vector), sum, sum) })
	}
	byColumn := func(apply func(...operand.Op)) func() {
		return func() {
			for vector := range t.vectors {
				t.load(at(b), vector, right[vector])
			}
			t.eachSum(func(_, sum reg.Register, vector int) { apply(right[vector], sum, sum) })
		}
	}
	t.given("earlier", "late", addRows)
	t.given("bias", "late", byColumn(asm.VADDPS))
	t.given("scale", "late", byColumn(asm.VMULPS))
	t.given("shift", "late", byColumn(asm.VADDPS))
	t.given("residual", "late", addRows)
	asm.CMPQ(tile.field("activation"), operand.U8(0))
	asm.JE(operand.LabelRef(t.prefix + "_store"))
	asm.CALL(operand.LabelRef("·activateAVX2(SB)"))
	asm.Label(t.prefix + "_store")
	asm.MOVQ(tile.field("c"), b)
	t.eachSum(func(row, sum reg.Register, vector int) {
		if to := element(b, row).Offset(vector * vectorBytes); t.partial(vector) {
			asm.VMASKMOVPS(sum, inside, to)
		} else {
			asm.VMOVUPS(t.used(sum), to)
		}
	})
}

func (f form) partial(vector int) bool { return f.masked && vector == f.vectors-1 }

// used returns the part of a register that is loaded and stored.
func (f form) used(vector reg.Register) reg.Register {
	if f == quarter {
		return vector.(reg.Vec).AsX()
	}
	return vector
}

func (f form) load(row operand.Mem, vector int, to reg.Register) {
	if from := row.Offset(vector * vectorBytes); f.partial(vector) {
		asm.VMASKMOVPS(from, inside, to)
	} else {
		asm.VMOVUPS(from, f.used(to))
	}
}

// source returns an operand for one vector of a row, which is loaded first if it is partial.
func (f form) source(row operand.Mem, vector int) operand.Op {
	if !f.partial(vector) && f != quarter {
		return row.Offset(vector * vectorBytes)
	}
	f.load(row, vector, factor)
	return factor
}
