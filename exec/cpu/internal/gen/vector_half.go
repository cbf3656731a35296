package main

import (
	"github.com/mmcloughlin/avo/operand"
)

const halfBytes = 2

// halfFormat says how to widen vectors of 8 halves in memory.
type halfFormat struct {
	name  string
	widen func(x vec) vec
}

var halfFormats = []halfFormat{
	{"Float16", func(x vec) vec { return x.unary(asm.VCVTPH2PS) }},
	{"Bfloat16", func(x vec) vec { return x.unary(asm.VPMOVZXWD).shifted(asm.VPSLLD, 16) }},
}

// halves emits the conversions of float16 and bfloat16. Memory bounds them, so wider vectors would gain nothing.
func halves() {
	for _, format := range halfFormats {
		widen(format.name, format.widen)
	}
	narrow("Float16", func(x vec, out operand.Mem) {
		const toNearestEven = 0
		for i, part := range x {
			asm.VCVTPS2PH(operand.U8(toNearestEven), part, out.Offset(i*lanes*halfBytes))
		}
	})
	narrow("Bfloat16", func(x vec, out operand.Mem) {
		const quiet, inOrder = 0x00400000, 0b11_01_10_00
		odd := x.shifted(asm.VPSRLD, 16).and(bits(1))
		rounded := x.binary(asm.VPADDD, bits(0x7fff)).binary(asm.VPADDD, odd)
		high := x.is(unordered, x).blend(x.or(bits(quiet)), rounded).shifted(asm.VPSRLD, 16)
		// Packing works within each half of a vector, which leaves the middle quarters swapped.
		asm.VMOVUPS(compute(asm.VPERMQ, operand.U8(inOrder), compute(asm.VPACKUSDW, high[1], high[0])), out)
	})
}

func widen(format string, convert func(x vec) vec) {
	name := "widen" + format + "Asm"
	function(name, "func(out *float32, stride int, x *uint16, runs, ahead int)",
		name+" converts consecutive runs of 16 elements to places stride apart.",
		"It prefetches what lies ahead elements beyond each run.")
	out, stride, x, ahead := param("out"), strideParam("stride"), param("x"), param("ahead")
	loop("run", param("runs"), 1, func() {
		asm.PREFETCHT0(at(x).Idx(ahead, halfBytes))
		for i, part := range convert(vec{at(x), at(x).Offset(lanes * halfBytes)}) {
			asm.VMOVUPS(part, at(out).Offset(i*vectorBytes))
		}
		asm.ADDQ(operand.U8(2*lanes*halfBytes), x)
		asm.ADDQ(stride, out)
	})
	leave()
}

func narrow(format string, convert func(x vec, out operand.Mem)) {
	name := "narrow" + format + "Asm"
	function(name, "func(out *uint16, x *float32, runs int)", name+" rounds consecutive runs of 16 elements.")
	out := param("out")
	x := stream{at: param("x")}
	loop("run", param("runs"), 1, func() {
		convert(x.load(2), at(out))
		x.advance(2 * lanes)
		asm.ADDQ(operand.U8(2*lanes*halfBytes), out)
	})
	leave()
}
