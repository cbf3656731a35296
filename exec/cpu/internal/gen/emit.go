package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 8
	floatBytes  = 4
	vectorBytes = lanes * floatBytes
)

// maskTable declares a vector of ones followed by a vector of zeros.
func maskTable() operand.Mem {
	table := build.GLOBL("masks", build.RODATA|build.NOPTR)
	for i := range lanes {
		build.DATA(i*floatBytes, operand.U32(0xffffffff))
	}
	for i := range lanes {
		build.DATA(vectorBytes+i*floatBytes, operand.U32(0))
	}
	return table
}

// loadMask selects the lanes that the last vector of count elements fills.
func loadMask(table operand.Mem, count reg.Register) reg.VecVirtual {
	unused, base, mask := build.GP64(), build.GP64(), build.YMM()
	build.MOVQ(count, unused)
	build.NEGQ(unused)
	build.ANDQ(operand.U8(lanes-1), unused)
	build.LEAQ(table, base)
	build.VMOVUPS(operand.Mem{Base: base, Index: unused, Scale: floatBytes}, mask)
	return mask
}

func function(name, signature string, doc ...string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
	build.Doc(doc...)
}

func param(name string) reg.Register {
	return build.Load(build.Param(name), build.GP64())
}

// strideParam loads a stride and converts it to bytes.
func strideParam(name string) reg.Register {
	stride := param(name)
	build.SHLQ(operand.U8(2), stride)
	return stride
}

// jumpUnlessAdding jumps to label when the parameter add is false.
func jumpUnlessAdding(label string) {
	flag := build.Load(build.Param("add"), build.GP8())
	build.TESTB(flag, flag)
	build.JZ(operand.LabelRef(label))
}

func zeroed() reg.VecVirtual {
	v := build.YMM()
	build.VXORPS(v, v, v)
	return v
}

func leave() {
	build.VZEROUPPER()
	build.RET()
}

// loop repeats body while count is at least step, taking step from it each time.
func loop(label string, count reg.Register, step int, body func()) {
	build.CMPQ(count, operand.U8(step))
	build.JL(operand.LabelRef(label + "_done"))
	build.Label(label)
	body()
	build.SUBQ(operand.U8(step), count)
	build.CMPQ(count, operand.U8(step))
	build.JGE(operand.LabelRef(label))
	build.Label(label + "_done")
}

// rowSet addresses evenly spaced rows with one register for every three.
type rowSet struct {
	bases  []reg.Register
	stride reg.Register
}

func newRowSet(first, stride reg.Register, rows int) rowSet {
	set := rowSet{[]reg.Register{first}, stride}
	for row := 3; row < rows; row += 3 {
		base := build.GP64()
		build.LEAQ(set.at(row-1), base)
		build.ADDQ(stride, base)
		set.bases = append(set.bases, base)
	}
	return set
}

func (s rowSet) at(row int) operand.Mem {
	if row%3 == 0 {
		return operand.Mem{Base: s.bases[row/3]}
	}
	return operand.Mem{Base: s.bases[row/3], Index: s.stride, Scale: uint8(row % 3)}
}

func (s rowSet) advance(bytes int) {
	for _, base := range s.bases {
		build.ADDQ(operand.U8(bytes), base)
	}
}
