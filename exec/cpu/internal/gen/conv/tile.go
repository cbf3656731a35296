package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const tile arguments = "tile"

const unroll, panelBytes = 4, 2 * vectorBytes

// A tile needs every register, so they are assigned here.
var (
	index, terms, b = reg.RCX, reg.RSI, reg.RDI
	bStride, ahead  = reg.R14, reg.R15
	panelStep       = reg.RBX // a pair has too few rows to need it
	rowRegisters    = []reg.Register{reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.RBX, reg.RDX}
)

func tiles() {
	maskTable()
	swish := newSwish()
	for _, set := range []*instructions{avx2, avx512} {
		tiler{instructions: set}.emit("multiply")
		tiler{instructions: set, lanewise: true}.emit("lanewise")
		activate(set, swish)
	}
	tiler{instructions: pairs}.emit("multiply")
	activate(pairs, swish)
}

// tiler emits a kernel that does any number of rows, a tile at a time.
type tiler struct {
	*instructions
	lanewise bool
	// These are on the stack: the count of finished rows, and the addresses at which the two loops over the terms end.
	done, unrolledEnd, end operand.Mem
}

func (k tiler) emit(name string) {
	kernel(name+k.name, tile)
	k.done, k.unrolledEnd, k.end = asm.AllocLocal(8), asm.AllocLocal(8), asm.AllocLocal(8)
	asm.MOVQ(operand.U32(0), k.done)
	asm.MOVQ(tile.field("terms"), terms)
	asm.MOVQ(tile.length("terms"), index)
	asm.LEAQ(element(terms, index), b)
	asm.MOVQ(b, k.end)
	asm.ANDQ(operand.I8(-unroll), index)
	asm.LEAQ(element(terms, index), b)
	asm.MOVQ(b, k.unrolledEnd)
	asm.MOVQ(tile.field("bStride"), bStride)
	asm.SHLQ(operand.U8(2), bStride)
	asm.MOVQ(tile.field("ahead"), ahead)
	if k.panels > 1 {
		asm.MOVQ(tile.field("panelStep"), panelStep)
	}
	k.setMask()
	for _, f := range k.forms {
		asm.CMPQ(tile.field("cols"), operand.U8(f.least))
		asm.JGE(operand.LabelRef(f.name))
	}
	asm.Label("end")
	leave()
	emitted := map[string]bool{}
	for _, f := range k.forms {
		if emitted[f.name] {
			continue
		}
		emitted[f.name] = true
		k.chooseHeight(f)
		for height := k.height; height > 0; height-- {
			body{k, f, f.label(height), rowRegisters[:height]}.emit()
		}
	}
}

func (f form) label(height int) string { return fmt.Sprintf("%s_%d", f.name, height) }

// chooseHeight shares the rows of the last two tiles evenly, since a low tile waits on its own sums.
func (k tiler) chooseHeight(f form) {
	asm.Label(f.name)
	asm.MOVQ(tile.length("rows"), index)
	asm.SUBQ(k.done, index)
	choose := func(left, height int) {
		asm.CMPQ(index, operand.U8(left))
		asm.JGE(operand.LabelRef(f.label(height)))
	}
	for height := k.height; 2*height-1 > k.height; height-- {
		choose(2*height-1, height)
	}
	for height := k.height; height > 0; height-- {
		choose(height, height)
	}
	asm.JMP(operand.LabelRef("end"))
}

// body emits the code for one form and height.
type body struct {
	tiler
	form   form
	prefix string
	rows   []reg.Register
}

func (t body) eachSum(visit func(row, sum reg.Register, vector int)) {
	for i, row := range t.rows {
		for vector := range t.form.vectors {
			visit(row, t.vector(i*t.form.vectors+vector), vector)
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
	for i := range t.sums {
		sum := avx2.vector(i) // this clears the whole of a wider register too
		asm.VXORPS(sum, sum, sum)
	}
	asm.MOVQ(tile.field("b"), b)
	asm.MOVQ(tile.field("terms"), terms)
	t.addTerms(unroll, t.unrolledEnd)
	t.addTerms(1, t.end)

	t.finish()
	asm.ADDQ(operand.U8(len(t.rows)), t.done)
	asm.JMP(operand.LabelRef(t.form.name))
}

func (t body) lookUp(table string) {
	asm.MOVQ(tile.field(table), index)
	asm.MOVQ(t.done, terms)
	for i, row := range t.rows {
		asm.MOVLQSX(element(index, terms).Offset(4*i), row)
	}
}

func (t body) prefetchRows() {
	for _, row := range t.rows {
		for panel := range t.panels {
			asm.PREFETCHT0(element(b, row).Offset(panel * panelBytes))
			asm.PREFETCHT1(element(b, row).Offset((t.panels + panel) * panelBytes)) // for the next call
		}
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

func (t body) addTerms(count int, end operand.Mem) {
	again := fmt.Sprintf("%s_by_%d", t.prefix, count)
	asm.CMPQ(terms, end)
	asm.JEQ(operand.LabelRef(again + "_done"))
	asm.Label(again)
	for term := range count {
		asm.MOVLQSX(at(terms).Offset(4*term), index)
		for vector := range t.form.vectors {
			t.form.load(t.inPanels(b, vector), vector, t.vector(right+vector))
		}
		asm.ADDQ(bStride, b)
		t.eachSum(t.addTerm)
		if term%2 == 1 && !t.lanewise {
			for panel := range t.panels {
				asm.PREFETCHT1(t.inPanels(ahead, panel))
			}
			asm.ADDQ(tile.field("aheadBytes"), ahead)
		}
	}
	asm.ADDQ(operand.U8(4*count), terms)
	asm.CMPQ(terms, end)
	asm.JNE(operand.LabelRef(again))
	asm.Label(again + "_done")
}

// inPanels locates one vector of a row of b.
func (t body) inPanels(row reg.Register, vector int) operand.Mem {
	if t.panels > 1 && vector == 1 {
		return element(row, panelStep)
	}
	return t.form.within(at(row), vector)
}

func (t body) addTerm(row, sum reg.Register, vector int) {
	a, spare := element(row, index), t.vector(factor)
	switch {
	case t.lanewise:
		asm.VFMADD231PS(t.form.source(a, vector, spare), t.vector(right+vector), sum)
	case t.instructions == avx512:
		asm.VFMADD231PS_BCST(a, t.vector(right), sum)
	default:
		if vector == 0 {
			asm.VBROADCASTSS(a, spare)
		}
		asm.VFMADD231PS(spare, t.vector(right+vector), sum)
	}
}

func (t body) finish() {
	t.lookUp("to")
	addRows := func() {
		t.eachSum(func(row, sum reg.Register, vector int) {
			asm.VADDPS(t.form.source(element(b, row), vector, t.vector(factor)), sum, sum)
		})
	}
	byColumn := func(apply func(...operand.Op)) func() {
		return func() {
			for vector := range t.form.vectors {
				t.form.load(t.form.within(at(b), vector), vector, t.vector(right+vector))
			}
			t.eachSum(func(_, sum reg.Register, vector int) { apply(t.vector(right+vector), sum, sum) })
		}
	}
	t.given("earlier", "late", addRows)
	t.given("bias", "late", byColumn(asm.VADDPS))
	t.given("centre", "late", byColumn(asm.VADDPS))
	t.given("scale", "late", byColumn(asm.VMULPS))
	t.given("shift", "late", byColumn(asm.VADDPS))
	t.given("residual", "late", addRows)
	asm.CMPQ(tile.field("activation"), operand.U8(0))
	asm.JE(operand.LabelRef(t.prefix + "_store"))
	asm.CALL(operand.LabelRef("·activate" + t.name + "(SB)"))
	asm.Label(t.prefix + "_store")
	asm.MOVQ(tile.field("c"), b)
	t.eachSum(func(row, sum reg.Register, vector int) { t.form.store(sum, element(b, row), vector) })
}
