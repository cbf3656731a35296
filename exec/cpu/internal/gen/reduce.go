package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// wideLanes is how many float64 a vector holds.
const wideLanes = lanes / 2

// reductions emits the kernels that go over a row. They take whole vectors only.
func reductions() {
	function("sumAVX2", "func(x *float32, n int) float64")
	sumWide(func(sum, x operand.Op) { build.VADDPD(x, sum, sum) })

	function("squaresAVX2", "func(x *float32, n int, centre float64) float64")
	centre := wideParam("centre")
	sumWide(func(sum, x operand.Op) {
		build.VSUBPD(centre, x, x)
		build.VFMADD231PD(x, x, sum)
	})

	function("accumulateAVX2", "func(sums *float64, x *float32, n int)")
	sums, x := param("sums"), param("x")
	loop("vector", param("n"), lanes, func() {
		store(widened(x, 2).with(variadic(build.VADDPD), stream{at: sums}.load(2)), sums)
	})
	leave()

	function("rescaleAVX2", "func(out, x *float32, n int, centre, scale float64)")
	out, x, centre, scale := param("out"), param("x"), wideParam("centre"), wideParam("scale")
	loop("vector", param("n"), lanes, func() {
		for i, wide := range widened(x, 2).with(variadic(build.VSUBPD), vec{centre}).with(variadic(build.VMULPD), vec{scale}) {
			narrow := build.XMM()
			build.VCVTPD2PSY(wide, narrow)
			build.VMOVUPS(narrow, operand.Mem{Base: out, Disp: i * wideLanes * floatBytes})
		}
		build.ADDQ(operand.U8(vectorBytes), out)
	})
	leave()

	extreme("greatestAVX2", build.VMAXPS)
	extreme("leastAVX2", build.VMINPS)
	nonFinite("nonFiniteAVX2", "float32", lanes, build.VCMPPS, operand.U64(infinityBits<<32|infinityBits), operand.U64(0x7fffffff7fffffff))
	nonFinite("nonFiniteWideAVX2", "float64", wideLanes, build.VCMPPD, operand.U64(0x7ff<<52), operand.U64(1<<63-1))
}

func wideParam(name string) reg.VecVirtual {
	all := build.YMM()
	build.VBROADCASTSD(build.Load(build.Param(name), build.XMM()), all)
	return all
}

// widened reads vectors of float64 from the float32 at x, and moves x past them.
func widened(x reg.Register, width int) vec {
	defer build.ADDQ(operand.U8(width*wideLanes*floatBytes), x)
	return emit(width, func(i int, to reg.VecVirtual) {
		build.VCVTPS2PD(operand.Mem{Base: x, Disp: i * wideLanes * floatBytes}, to)
	})
}

// sumWide emits the body of a kernel that returns a sum over x in float64.
func sumWide(addTerm func(sum, x operand.Op)) {
	x, n := param("x"), param("n")
	sums := vec{zeroed(), zeroed(), zeroed(), zeroed()}
	for i, width := range []int{len(sums), 2} {
		loop([]string{"pair", "vector"}[i], n, width*wideLanes, func() {
			for i, term := range widened(x, width) {
				addTerm(sums[i], term)
			}
		})
	}
	add := variadic(build.VADDPD)
	sums = sums[:2].with(add, sums[2:])
	sum, other := sums[:1].with(add, sums[1:])[0].(reg.VecVirtual), build.XMM()
	build.VEXTRACTF128(operand.U8(1), sum, other)
	build.VADDPD(other, sum.AsX(), sum.AsX())
	build.VUNPCKHPD(sum.AsX(), sum.AsX(), other)
	build.VADDSD(other, sum.AsX(), other)
	build.VZEROUPPER()
	build.Store(other, build.ReturnIndex(0))
	build.RET()
}

// extreme emits a kernel for at least one vector. Any NaN gives NaN, and zeros of either sign count as equal.
func extreme(name string, better func(...operand.Op)) {
	function(name, "func(x *float32, n int) float32")
	x, n := stream{at: param("x")}, param("n")
	best, invalid := x.load(1).copied(2), zeroed()
	for i, width := range []int{len(best), 1} {
		loop([]string{"pair", "vector"}[i], n, width*lanes, func() {
			next := x.load(width)
			build.VORPS(next[:1].is(unordered, next[width-1:])[0], invalid, invalid)
			for i := range next {
				better(next[i], best[i], best[i])
			}
			x.advance(width * lanes)
		})
	}
	all, other := best[0].(reg.VecVirtual), build.XMM()
	better(best[1], all, all)
	build.VEXTRACTF128(operand.U8(1), all, other)
	better(other, all.AsX(), all.AsX())
	build.VMOVHLPS(all.AsX(), all.AsX(), other)
	better(other, all.AsX(), all.AsX())
	build.VMOVSHDUP(all.AsX(), other)
	better(other, all.AsX(), other)
	build.VTESTPS(invalid, invalid)
	build.JZ(operand.LabelRef("valid"))
	build.VPCMPEQD(other, other, other)
	build.Label("valid")
	build.VZEROUPPER()
	build.Store(other, build.ReturnIndex(0))
	build.RET()
}

// nonFinite emits a scan of pairs of vectors.
func nonFinite(name, element string, perVector int, compare func(...operand.Op), infinity, magnitude operand.U64) {
	function(name, "func(x *"+element+", n int) (nan, inf bool)")
	spread := func(pattern operand.U64) vec {
		word, all := build.GP64(), build.YMM()
		build.MOVQ(pattern, word)
		build.VMOVQ(word, all.AsX())
		build.VPBROADCASTQ(all.AsX(), all)
		return vec{all}
	}
	is := func(predicate uint8) func(right, left, to operand.Op) {
		return func(right, left, to operand.Op) { compare(operand.U8(predicate), right, left, to) }
	}
	infinite, unsigned := spread(infinity), spread(magnitude)
	x, found := stream{at: param("x")}, vec{zeroed(), zeroed()}
	loop("pair", param("n"), 2*perVector, func() {
		sizes := x.load(2).and(unsigned)
		build.VORPS(sizes[:1].with(is(unordered), sizes[1:])[0], found[0], found[0])
		hits := sizes.with(is(equal), infinite)
		build.VORPS(hits[:1].or(hits[1:])[0], found[1], found[1])
		x.advance(2 * lanes)
	})
	for i, mask := range found {
		flag := build.GP8()
		build.VTESTPS(mask, mask)
		build.SETNE(flag)
		build.Store(flag, build.ReturnIndex(i))
	}
	leave()
}
