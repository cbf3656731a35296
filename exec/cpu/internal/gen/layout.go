package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tile is the part of a product's result that a kernel keeps in registers. It reads b in panels of panelCols columns.
const (
	panelCols     = 2 * lanes
	panelRowBytes = panelCols * floatBytes
	tileUnroll    = 4
	// In AVX2, twelve sums, two vectors of b and one of a leave one register for a mask.
	tileRows = 6
	// In AVX-512, eight sums keep two units busy, and eight rows fit an eight-way cache even when they share a set.
	singlePanelRows = 8
)

// rowLayout is one of the ways in which a row of a tile lies in vectors.
type rowLayout struct {
	name    string
	minCols int
	vectors int
	size    reg.Spec     // of the part of a vector that is loaded and stored
	mask    reg.Register // the lanes that the last vector fills, or nil if that is whole
}

func (l rowLayout) partial(vector int) bool { return l.mask != nil && vector == l.vectors-1 }

// used returns the part of a register that is loaded and stored.
func (l rowLayout) used(vector reg.Register) reg.Register {
	if l.size == reg.S128 {
		return vector.(reg.Vec).AsX()
	}
	return vector
}

// within locates one vector of a row.
func (l rowLayout) within(row operand.Mem, vector int) operand.Mem {
	return row.Offset(vector * int(l.size.Size()))
}

func (l rowLayout) load(from operand.Mem, vector int, to reg.Register) reg.Register {
	switch {
	case !l.partial(vector):
		asm.VMOVUPS(from, l.used(to))
	case l.size == reg.S512:
		asm.VMOVUPS_Z(from, l.mask, to)
	default:
		asm.VMASKMOVPS(from, l.mask, to)
	}
	return to
}

func (l rowLayout) store(sum reg.Register, row operand.Mem, vector int) {
	switch to := l.within(row, vector); {
	case !l.partial(vector):
		asm.VMOVUPS(l.used(sum), to)
	case l.size == reg.S512:
		asm.VMOVUPS(sum, l.mask, to)
	default:
		asm.VMASKMOVPS(sum, l.mask, to)
	}
}

// source returns an operand for one vector of a row, which is loaded into temp first if it is not whole.
func (l rowLayout) source(row operand.Mem, vector int, temp reg.Register) operand.Op {
	if !l.partial(vector) && l.size != reg.S128 {
		return l.within(row, vector)
	}
	return l.load(l.within(row, vector), vector, temp)
}
