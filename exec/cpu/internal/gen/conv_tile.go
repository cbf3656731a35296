package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const tile arguments = "tile"

// A tile needs every register, so they are assigned here.
var (
	regIndex, regTerms, regB = reg.RCX, reg.RSI, reg.RDI
	regBStride, regPrefetch  = reg.R14, reg.R15
	regPanelStep             = reg.RBX // a tile of two panels has too few rows to need it
	rowRegisters             = []reg.Register{reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.RBX, reg.RDX}
)

// These vector registers hold a row of b and a value of a. The sums come before them, and the mask of AVX2 after.
const vecB, vecA = 12, 14

// variant is the tile for one instruction set and width.
type variant struct {
	name string
	size reg.Spec // of a vector
	// A tile spans so many panels, and has at most so many rows, and so many vectors of sums in all.
	panels, height, sums int
	// layouts go from wide to narrow, and the first that fits is taken. One that serves two ranges is listed twice.
	layouts []rowLayout
}

var (
	// A masked store is slow in AVX2, so the common widths have layouts without one.
	avx2 = &variant{"AVX2", reg.S256, 1, tileRows, 2 * tileRows, []rowLayout{
		fullPanel, {"wide", lanes + 1, 2, reg.S256, reg.Y15},
		{"half", lanes, 1, reg.S256, nil}, {"narrow", lanes/2 + 1, 1, reg.S256, reg.Y15},
		{"quarter", lanes / 2, 1, reg.S128, nil}, {"narrow", 1, 1, reg.S256, reg.Y15},
	}}
	avx512 = &variant{"AVX512", reg.S512, 1, singlePanelRows, singlePanelRows, []rowLayout{
		{"full", panelCols, 1, reg.S512, nil}, {"part", 1, 1, reg.S512, reg.K1},
	}}
	// With two panels a tile loads less for each product, which brings it near the peak.
	avx512Pair = &variant{"PairAVX512", reg.S512, 2, tileRows, 2 * tileRows, []rowLayout{
		{"full", 2 * panelCols, 2, reg.S512, nil}, {"part", 1, 2, reg.S512, reg.K1},
	}}
)

func (v *variant) vector(number int) reg.Register {
	return reg.Vector.Lookup(reg.Index(number), v.size)
}

// setMask selects the lanes that the tile's last vector fills. It overwrites regIndex and regB.
func (v *variant) setMask() {
	asm.MOVQ(tile.field("cols"), regIndex)
	if v.size != reg.S512 {
		loadMask(regIndex, regB, reg.Y15)
		return
	}
	asm.ANDQ(operand.U8(panelCols-1), regIndex)
	asm.XORQ(regB, regB)
	asm.BTSQ(regIndex, regB)
	asm.DECQ(regB)
	asm.KMOVW(regB.As32(), reg.K1)
}

func convTiles() {
	swish := newSwish()
	for _, v := range []*variant{avx2, avx512, avx512Pair} {
		tileKernel{variant: v}.emit("multiply")
		if v.panels == 1 {
			tileKernel{variant: v, lanewise: true}.emit("lanewise")
		}
		activate(v, swish)
	}
}

// tileKernel emits a kernel that does any number of rows, a tile at a time.
type tileKernel struct {
	*variant
	lanewise bool
	// These are on the stack: the count of finished rows, and the addresses at which the two loops over the terms end.
	done, unrolledEnd, end operand.Mem
}

func (k tileKernel) emit(name string) {
	kernel(name+k.name, tile)
	k.done, k.unrolledEnd, k.end = asm.AllocLocal(8), asm.AllocLocal(8), asm.AllocLocal(8)
	asm.MOVQ(operand.U32(0), k.done)
	asm.MOVQ(tile.field("terms"), regTerms)
	asm.MOVQ(tile.length("terms"), regIndex)
	asm.LEAQ(element(regTerms, regIndex), regB)
	asm.MOVQ(regB, k.end)
	asm.ANDQ(operand.I8(-tileUnroll), regIndex)
	asm.LEAQ(element(regTerms, regIndex), regB)
	asm.MOVQ(regB, k.unrolledEnd)
	asm.MOVQ(tile.field("bStride"), regBStride)
	toBytes(regBStride)
	asm.MOVQ(tile.field("prefetch"), regPrefetch)
	if k.panels > 1 {
		asm.MOVQ(tile.field("panelStep"), regPanelStep)
	}
	k.setMask()
	for _, l := range k.layouts {
		asm.CMPQ(tile.field("cols"), operand.U8(l.minCols))
		asm.JGE(operand.LabelRef(l.name))
	}
	asm.Label("end")
	leave()
	emitted := map[string]bool{}
	for _, l := range k.layouts {
		if emitted[l.name] {
			continue
		}
		emitted[l.name] = true
		k.chooseHeight(l)
		for height := k.height; height > 0; height-- {
			tileBody{k, l, l.label(height), rowRegisters[:height]}.emit()
		}
	}
}

func (l rowLayout) label(height int) string { return fmt.Sprintf("%s_%d", l.name, height) }

// chooseHeight shares the rows of the last two tiles evenly, since a low tile waits on its own sums.
func (k tileKernel) chooseHeight(l rowLayout) {
	asm.Label(l.name)
	asm.MOVQ(tile.length("rows"), regIndex)
	asm.SUBQ(k.done, regIndex)
	choose := func(left, height int) {
		asm.CMPQ(regIndex, operand.U8(left))
		asm.JGE(operand.LabelRef(l.label(height)))
	}
	for height := k.height; 2*height-1 > k.height; height-- {
		choose(2*height-1, height)
	}
	for height := k.height; height > 0; height-- {
		choose(height, height)
	}
	asm.JMP(operand.LabelRef("end"))
}

// tileBody emits the code for one layout and height.
type tileBody struct {
	tileKernel
	layout rowLayout
	prefix string
	rows   []reg.Register
}

func (t tileBody) eachSum(visit func(row, sum reg.Register, vector int)) {
	for i, row := range t.rows {
		for vector := range t.layout.vectors {
			visit(row, t.vector(i*t.layout.vectors+vector), vector)
		}
	}
}

func (t tileBody) emit() {
	asm.Label(t.prefix)
	t.lookUp("to")
	asm.MOVQ(tile.field("c"), regB)
	t.prefetchRows()
	t.ifPresent("residual", "early", t.prefetchRows)

	t.lookUp("rows")
	asm.MOVQ(tile.field("a"), regB)
	for _, row := range t.rows {
		asm.LEAQ(element(regB, row), row)
	}
	// The sums that go unused are activated too, and would shrink to slow subnormal numbers.
	for i := range t.sums {
		sum := avx2.vector(i) // this clears the whole of a wider register too
		asm.VXORPS(sum, sum, sum)
	}
	asm.MOVQ(tile.field("b"), regB)
	asm.MOVQ(tile.field("terms"), regTerms)
	t.addTerms(tileUnroll, t.unrolledEnd)
	t.addTerms(1, t.end)

	t.finish()
	asm.ADDQ(operand.U8(len(t.rows)), t.done)
	asm.JMP(operand.LabelRef(t.layout.name))
}

func (t tileBody) lookUp(table string) {
	asm.MOVQ(tile.field(table), regIndex)
	asm.MOVQ(t.done, regTerms)
	for i, row := range t.rows {
		asm.MOVLQSX(element(regIndex, regTerms).Offset(4*i), row)
	}
}

func (t tileBody) prefetchRows() {
	for _, row := range t.rows {
		for panel := range t.panels {
			asm.PREFETCHT0(element(regB, row).Offset(panel * panelRowBytes))
			asm.PREFETCHT1(element(regB, row).Offset((t.panels + panel) * panelRowBytes)) // for the next call
		}
	}
}

// ifPresent emits code that runs, with the named slice's address in regB, unless that is nil.
func (t tileBody) ifPresent(slice, stage string, emit func()) {
	skip := fmt.Sprintf("%s_%s_no_%s", t.prefix, stage, slice)
	asm.MOVQ(tile.field(slice), regB)
	asm.TESTQ(regB, regB)
	asm.JZ(operand.LabelRef(skip))
	emit()
	asm.Label(skip)
}

func (t tileBody) addTerms(count int, end operand.Mem) {
	again := fmt.Sprintf("%s_by_%d", t.prefix, count)
	asm.CMPQ(regTerms, end)
	asm.JEQ(operand.LabelRef(again + "_done"))
	asm.Label(again)
	for term := range count {
		asm.MOVLQSX(at(regTerms).Offset(4*term), regIndex)
		for vector := range t.layout.vectors {
			t.layout.load(t.inPanels(regB, vector), vector, t.vector(vecB+vector))
		}
		asm.ADDQ(regBStride, regB)
		t.eachSum(t.addTerm)
		if term%2 == 1 && !t.lanewise {
			for panel := range t.panels {
				asm.PREFETCHT1(t.inPanels(regPrefetch, panel))
			}
			asm.ADDQ(tile.field("prefetchBytes"), regPrefetch)
		}
	}
	asm.ADDQ(operand.U8(4*count), regTerms)
	asm.CMPQ(regTerms, end)
	asm.JNE(operand.LabelRef(again))
	asm.Label(again + "_done")
}

// inPanels locates one vector of a row of b.
func (t tileBody) inPanels(row reg.Register, vector int) operand.Mem {
	if t.panels > 1 && vector == 1 {
		return element(row, regPanelStep)
	}
	return t.layout.within(at(row), vector)
}

func (t tileBody) addTerm(row, sum reg.Register, vector int) {
	a, temp := element(row, regIndex), t.vector(vecA)
	switch {
	case t.lanewise:
		asm.VFMADD231PS(t.layout.source(a, vector, temp), t.vector(vecB+vector), sum)
	case t.variant == avx512:
		asm.VFMADD231PS_BCST(a, t.vector(vecB), sum)
	default:
		if vector == 0 {
			asm.VBROADCASTSS(a, temp)
		}
		asm.VFMADD231PS(temp, t.vector(vecB+vector), sum)
	}
}

func (t tileBody) finish() {
	t.lookUp("to")
	addRows := func() {
		t.eachSum(func(row, sum reg.Register, vector int) {
			asm.VADDPS(t.layout.source(element(regB, row), vector, t.vector(vecA)), sum, sum)
		})
	}
	byColumn := func(apply instruction) func() {
		return func() {
			for vector := range t.layout.vectors {
				t.layout.load(t.layout.within(at(regB), vector), vector, t.vector(vecB+vector))
			}
			t.eachSum(func(_, sum reg.Register, vector int) { apply(t.vector(vecB+vector), sum, sum) })
		}
	}
	t.ifPresent("partial", "late", addRows)
	t.ifPresent("bias", "late", byColumn(asm.VADDPS))
	t.ifPresent("centre", "late", byColumn(asm.VADDPS))
	t.ifPresent("scale", "late", byColumn(asm.VMULPS))
	t.ifPresent("shift", "late", byColumn(asm.VADDPS))
	t.ifPresent("residual", "late", addRows)
	asm.CMPQ(tile.field("activation"), operand.U8(0))
	asm.JE(operand.LabelRef(t.prefix + "_store"))
	asm.CALL(operand.LabelRef("·activate" + t.name + "(SB)"))
	asm.Label(t.prefix + "_store")
	asm.MOVQ(tile.field("c"), regB)
	t.eachSum(func(row, sum reg.Register, vector int) { t.layout.store(sum, element(regB, row), vector) })
}
