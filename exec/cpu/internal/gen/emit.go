package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 8
	floatBytes  = 4
	vectorBytes = lanes * floatBytes
)

// The predicates of VCMPPS. Only notEqual and unordered hold for NaN.
const (
	equal                = 0x00
	lessOrEqualSignaling = 0x02
	unordered            = 0x03
	notEqual             = 0x04
	greaterSignaling     = 0x0e
	less                 = 0x11
	lessOrEqual          = 0x12
	greaterOrEqual       = 0x1d
	greater              = 0x1e
)

// An instruction takes its operands in the order of Go's assembler, with the destination last.
type instruction = func(...operand.Op)

func readOnlyTable(name string) operand.Mem {
	table := asm.StaticGlobal(name)
	asm.DataAttributes(attr.RODATA | attr.NOPTR)
	return table
}

// appendRepeated adds to the latest table some vectors that have the same bits in every lane.
func appendRepeated(bits uint32, vectors int) {
	for range vectors * lanes / 2 {
		asm.AppendDatum(operand.U64(bits)<<32 | operand.U64(bits))
	}
}

// masks is a vector of ones followed by a vector of zeros.
var masks operand.Mem

func declareMasks() {
	masks = readOnlyTable("masks")
	for _, bits := range []operand.U32{0xffffffff, 0} {
		for range lanes {
			asm.AppendDatum(bits)
		}
	}
}

// loadMask selects in mask the lanes that the last vector of count elements fills. It overwrites count and temp.
func loadMask(count, temp, mask reg.Register) reg.Register {
	asm.NEGQ(count)
	asm.ANDQ(operand.U8(lanes-1), count)
	asm.LEAQ(masks, temp)
	asm.VMOVUPS(element(temp, count), mask)
	return mask
}

// tailMask is loadMask into new registers.
func tailMask(count reg.Register) reg.Register { return loadMask(copyOf(count), asm.GP64(), asm.YMM()) }

func function(name, signature string, doc ...string) {
	asm.Function(name)
	asm.Attributes(attr.NOSPLIT)
	asm.SignatureExpr(signature)
	asm.Pragma("noescape")
	asm.Doc(doc...)
}

func leave() {
	asm.VZEROUPPER()
	asm.RET()
}

func param(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

// strideParam loads a stride and converts it to bytes.
func strideParam(name string) reg.Register { return toBytes(param(name)) }

func toBytes(elements reg.Register) reg.Register {
	asm.SHLQ(operand.U8(2), elements)
	return elements
}

func copyOf(from operand.Op) reg.Register {
	to := asm.GP64()
	asm.MOVQ(from, to)
	return to
}

func at(base reg.Register) operand.Mem { return operand.Mem{Base: base} }

func element(base, index reg.Register) operand.Mem { return at(base).Idx(index, floatBytes) }

// compute emits an instruction whose destination is a new vector register.
func compute(op instruction, sources ...operand.Op) reg.VecVirtual {
	to := asm.YMM()
	op(append(sources, to)...)
	return to
}

func loaded(from operand.Op) reg.VecVirtual    { return compute(asm.VMOVUPS, from) }
func broadcast(from operand.Op) reg.VecVirtual { return compute(asm.VBROADCASTSS, from) }

func maskedLoad(from operand.Mem, mask reg.Register) reg.VecVirtual {
	to := asm.YMM()
	asm.VMASKMOVPS(from, mask, to)
	return to
}

// compare returns a mask of the lanes in which the predicate holds.
func compare(x operand.Op, predicate uint8, y operand.Op) reg.VecVirtual {
	return compute(asm.VCMPPS, operand.U8(predicate), y, x)
}

func zeroed() reg.VecVirtual {
	v := asm.YMM()
	asm.VXORPS(v, v, v)
	return v
}

// reduceToPair combines the lanes of v by op until two are left, which are the first lanes of the results.
func reduceToPair(op instruction, v reg.VecVirtual) (low, high reg.Register) {
	low, high = v.AsX(), asm.XMM()
	asm.VEXTRACTF128(operand.U8(1), v, high)
	op(high, low, low)
	asm.VMOVHLPS(low, low, high)
	op(high, low, low)
	asm.VMOVSHDUP(low, high)
	return low, high
}

// ifAtLeast runs body if count is at least bound. skip labels what follows.
func ifAtLeast(count reg.Register, bound int, skip string, body func()) {
	asm.CMPQ(count, operand.U8(bound))
	asm.JL(operand.LabelRef(skip))
	body()
	asm.Label(skip)
}

// loop repeats body while count is at least step, taking step from it each time.
func loop(label string, count reg.Register, step int, body func()) {
	ifAtLeast(count, step, label+"_done", func() {
		asm.Label(label)
		body()
		asm.SUBQ(operand.U8(step), count)
		asm.CMPQ(count, operand.U8(step))
		asm.JGE(operand.LabelRef(label))
	})
}

// upTo runs body for each index from 0 to below end, and at least once.
func upTo(label string, end operand.Op, step int, body func(index reg.Register)) {
	index := copyOf(operand.U32(0))
	asm.Label(label)
	body(index)
	asm.ADDQ(operand.U8(step), index)
	asm.CMPQ(index, end)
	asm.JL(operand.LabelRef(label))
}

// rowSet addresses evenly spaced rows with one register for every three.
type rowSet struct {
	bases  []reg.Register
	stride reg.Register
}

func newRowSet(first, stride reg.Register, rows int) rowSet {
	set := rowSet{[]reg.Register{first}, stride}
	for row := 3; row < rows; row += 3 {
		base := asm.GP64()
		asm.LEAQ(set.at(row-1), base)
		asm.ADDQ(stride, base)
		set.bases = append(set.bases, base)
	}
	return set
}

func (s rowSet) at(row int) operand.Mem {
	if row%3 == 0 {
		return at(s.bases[row/3])
	}
	return at(s.bases[row/3]).Idx(s.stride, uint8(row%3))
}

// advance moves every row on by some bytes.
func (s rowSet) advance(bytes operand.Op) {
	for _, base := range s.bases {
		asm.ADDQ(bytes, base)
	}
}
