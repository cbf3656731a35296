package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// wideLanes is how many float64 a vector holds.
const wideLanes = lanes / 2

// reductions emits the kernels that go over a row. They take whole vectors only.
// Portable code calls them, so their names suit any processor.
func reductions() {
	function("sumAsm", "func(x *float32, n int) float64")
	sumWide(func(sum, x operand.Op) { asm.VADDPD(x, sum, sum) })

	function("sumSquaresAsm", "func(x *float32, n int, centre float64) float64")
	centre := wideParam("centre")
	sumWide(func(sum, x operand.Op) {
		asm.VSUBPD(centre, x, x)
		asm.VFMADD231PD(x, x, sum)
	})

	function("accumulateAsm", "func(sums *float64, x *float32, n int)")
	sums, x := param("sums"), param("x")
	loop("vector", param("n"), lanes, func() {
		store(widened(x, 2).binary(asm.VADDPD, stream{at: sums}.load(2)), sums)
	})
	leave()

	function("rescaleAsm", "func(out, x *float32, n int, centre, scale float64)")
	out, x, centre, scale := param("out"), param("x"), wideParam("centre"), wideParam("scale")
	loop("vector", param("n"), lanes, func() {
		for i, wide := range widened(x, 2).binary(asm.VSUBPD, vec{centre}).binary(asm.VMULPD, vec{scale}) {
			narrow := asm.XMM()
			asm.VCVTPD2PSY(wide, narrow)
			asm.VMOVUPS(narrow, at(out).Offset(i*wideLanes*floatBytes))
		}
		asm.ADDQ(operand.U8(vectorBytes), out)
	})
	leave()

	extreme("maxAsm", asm.VMAXPS)
	extreme("minAsm", asm.VMINPS)
	nonFinite("nonFinite32Asm", "float32", lanes, asm.VCMPPS, operand.U64(infinityBits<<32|infinityBits), operand.U64(0x7fffffff7fffffff))
	nonFinite("nonFinite64Asm", "float64", wideLanes, asm.VCMPPD, operand.U64(0x7ff<<52), operand.U64(1<<63-1))
}

func wideParam(name string) reg.VecVirtual {
	return compute(asm.VBROADCASTSD, asm.Load(asm.Param(name), asm.XMM()))
}

// widened reads vectors of float64 from the float32 at x, and moves x past them.
func widened(x reg.Register, width int) vec {
	defer asm.ADDQ(operand.U8(width*wideLanes*floatBytes), x)
	return newVec(width, func(i int) reg.VecVirtual { return compute(asm.VCVTPS2PD, at(x).Offset(i*wideLanes*floatBytes)) })
}

// sumWide emits the body of a kernel that returns a sum over x in float64.
func sumWide(addTerm func(sum, x operand.Op)) {
	x, n := param("x"), param("n")
	sums := zeros(4)
	for i, width := range []int{len(sums), 2} {
		loop([]string{"pair", "vector"}[i], n, width*wideLanes, func() {
			for i, term := range widened(x, width) {
				addTerm(sums[i], term)
			}
		})
	}
	sums = sums[:2].binary(asm.VADDPD, sums[2:])
	sum, other := sums[:1].binary(asm.VADDPD, sums[1:])[0].(reg.VecVirtual), asm.XMM()
	asm.VEXTRACTF128(operand.U8(1), sum, other)
	asm.VADDPD(other, sum.AsX(), sum.AsX())
	asm.VUNPCKHPD(sum.AsX(), sum.AsX(), other)
	asm.VADDSD(other, sum.AsX(), other)
	leaveWith(other)
}

// leaveWith returns a float from the kernel.
func leaveWith(result reg.Register) {
	asm.VZEROUPPER()
	asm.Store(result, asm.ReturnIndex(0))
	asm.RET()
}

// extreme emits a kernel for at least one vector. Any NaN gives NaN, and zeros of either sign count as equal.
func extreme(name string, better instruction) {
	function(name, "func(x *float32, n int) float32")
	x, n := stream{at: param("x")}, param("n")
	best, invalid := x.load(1).copied(2), zeroed()
	for i, width := range []int{len(best), 1} {
		loop([]string{"pair", "vector"}[i], n, width*lanes, func() {
			next := x.load(width)
			asm.VORPS(next[:1].is(unordered, next[width-1:])[0], invalid, invalid)
			for i := range next {
				better(next[i], best[i], best[i])
			}
			x.advance(width * lanes)
		})
	}
	better(best[1], best[0], best[0])
	low, other := reduceToPair(better, best[0].(reg.VecVirtual))
	better(other, low, other)
	asm.VTESTPS(invalid, invalid)
	asm.JZ(operand.LabelRef("valid"))
	asm.VPCMPEQD(other, other, other)
	asm.Label("valid")
	leaveWith(other)
}

// nonFinite emits a scan of pairs of vectors.
func nonFinite(name, element string, perVector int, compare instruction, infinity, magnitude operand.U64) {
	function(name, "func(x *"+element+", n int) (nan, inf bool)")
	spread := func(pattern operand.U64) vec {
		word, all := asm.GP64(), asm.YMM()
		asm.MOVQ(pattern, word)
		asm.VMOVQ(word, all.AsX())
		asm.VPBROADCASTQ(all.AsX(), all)
		return vec{all}
	}
	infinite, unsigned := spread(infinity), spread(magnitude)
	x, found := stream{at: param("x")}, zeros(2)
	loop("pair", param("n"), 2*perVector, func() {
		sizes := x.load(2).and(unsigned)
		asm.VORPS(sizes[:1].binary(compare, sizes[1:], operand.U8(unordered))[0], found[0], found[0])
		hits := sizes.binary(compare, infinite, operand.U8(equal))
		asm.VORPS(hits[:1].or(hits[1:])[0], found[1], found[1])
		x.advance(2 * lanes)
	})
	for i, mask := range found {
		flag := asm.GP8()
		asm.VTESTPS(mask, mask)
		asm.SETNE(flag)
		asm.Store(flag, asm.ReturnIndex(i))
	}
	leave()
}
