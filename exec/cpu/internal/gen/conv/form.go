package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// instructions is a set of them for which the tiles are written.
type instructions struct {
	name string
	size reg.Spec // of a vector
	// A tile spans so many panels, and has at most so many rows, and so many vectors of sums in all.
	panels, height, sums int
	// forms go from wide to narrow, and the first that fits is taken. One that serves two ranges is listed twice.
	forms []form
}

// form is one of the ways in which a row of a tile lies in vectors.
type form struct {
	name    string
	least   int // columns
	vectors int
	size    reg.Spec // of the part of a vector that is loaded and stored
	masked  bool     // whether the last vector is partial
}

var (
	// A masked store is slow in AVX2, so the common widths have forms without one.
	avx2 = &instructions{"AVX2", reg.S256, 1, 6, 12, []form{
		{"full", 2 * lanes, 2, reg.S256, false}, {"wide", lanes + 1, 2, reg.S256, true}, {"half", lanes, 1, reg.S256, false},
		{"narrow", lanes/2 + 1, 1, reg.S256, true}, {"quarter", lanes / 2, 1, reg.S128, false}, {"narrow", 1, 1, reg.S256, true},
	}}
	// Eight sums keep two units busy, and eight rows fit an eight-way cache even when they share a set.
	avx512 = &instructions{"AVX512", reg.S512, 1, 8, 8, []form{{"full", 2 * lanes, 1, reg.S512, false}, {"part", 1, 1, reg.S512, true}}}
	// With two panels a tile loads less for each product, which brings it near the peak.
	pairs = &instructions{"PairAVX512", reg.S512, 2, 6, 12, []form{{"full", 4 * lanes, 2, reg.S512, false}, {"part", 1, 2, reg.S512, true}}}
)

// The vector registers that do not hold sums.
const right, factor, inside = 12, 14, 15

func (s *instructions) vector(number int) reg.Register {
	return reg.Vector.Lookup(reg.Index(number), s.size)
}

func maskTable() {
	asm.StaticGlobal("masks")
	asm.DataAttributes(build.RODATA | build.NOPTR)
	for _, bits := range []operand.U32{0xffffffff, 0} {
		for range lanes {
			asm.AppendDatum(bits)
		}
	}
}

// setMask selects the lanes that the tile's last vector fills. It spoils index and b.
func (s *instructions) setMask() {
	asm.MOVQ(tile.field("cols"), index)
	if s.size == reg.S512 {
		asm.ANDQ(operand.U8(2*lanes-1), index)
		asm.XORQ(b, b)
		asm.BTSQ(index, b)
		asm.DECQ(b)
		asm.KMOVW(b.As32(), reg.K1)
		return
	}
	asm.NEGQ(index)
	asm.ANDQ(operand.U8(lanes-1), index)
	asm.LEAQ(operand.NewDataAddr(operand.NewStaticSymbol("masks"), 0), b)
	asm.VMOVUPS(element(b, index), s.vector(inside))
}

func (f form) partial(vector int) bool { return f.masked && vector == f.vectors-1 }

func (f form) used(vector reg.Register) reg.Register {
	return reg.Vector.Lookup(vector.ID().Index(), f.size)
}

// within locates one vector of a row.
func (f form) within(row operand.Mem, vector int) operand.Mem {
	return row.Offset(vector * int(f.size.Size()))
}

func (f form) load(from operand.Mem, vector int, to reg.Register) {
	switch {
	case !f.partial(vector):
		asm.VMOVUPS(from, f.used(to))
	case f.size == reg.S512:
		asm.VMOVUPS_Z(from, reg.K1, to)
	default:
		asm.VMASKMOVPS(from, avx2.vector(inside), to)
	}
}

func (f form) store(sum reg.Register, row operand.Mem, vector int) {
	switch to := f.within(row, vector); {
	case !f.partial(vector):
		asm.VMOVUPS(f.used(sum), to)
	case f.size == reg.S512:
		asm.VMOVUPS(sum, reg.K1, to)
	default:
		asm.VMASKMOVPS(sum, avx2.vector(inside), to)
	}
}

// source returns an operand for one vector of a row, which is loaded into spare first if it is not whole.
func (f form) source(row operand.Mem, vector int, spare reg.Register) operand.Op {
	if !f.partial(vector) && f.size != reg.S128 {
		return f.within(row, vector)
	}
	f.load(f.within(row, vector), vector, spare)
	return spare
}
