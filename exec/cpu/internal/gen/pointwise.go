package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A stream is an input that a kernel moves along.
type stream struct {
	at reg.Register
	// step is nil, or holds the bytes to move for each element: 4, or 0 for a repeated value.
	step reg.Register
}

func (s stream) advance(elements int) {
	if s.step == nil {
		build.ADDQ(operand.U32(elements*floatBytes), s.at)
		return
	}
	for ; elements > 0; elements -= lanes {
		build.LEAQ(operand.Mem{Base: s.at, Index: s.step, Scale: lanes}, s.at)
	}
}

func (s stream) load(width int) vec {
	return emit(width, func(i int, to reg.VecVirtual) { build.VMOVUPS(operand.Mem{Base: s.at, Disp: i * vectorBytes}, to) })
}

// repeatable loads the parameter name, and its step d<name>. A repeated value
// is spread over the stack, so that one loop serves both kinds of input.
func repeatable(name string, width int) stream {
	s := stream{param(name), strideParam("d" + name)}
	copies, value := build.AllocLocal(width*vectorBytes), build.YMM()
	build.TESTQ(s.step, s.step)
	build.JNZ(operand.LabelRef(name + "_moves"))
	build.VBROADCASTSS(operand.Mem{Base: s.at}, value)
	for i := range width {
		build.VMOVUPS(value, copies.Offset(i*vectorBytes))
	}
	build.LEAQ(copies, s.at)
	build.Label(name + "_moves")
	return s
}

func store(v vec, out reg.Register) {
	for i, part := range v {
		build.VMOVUPS(part, operand.Mem{Base: out, Disp: i * vectorBytes})
	}
	build.ADDQ(operand.U32(len(v)*vectorBytes), out)
}

// pointwise emits a kernel that applies f to n > 0 elements, width vectors at a time.
// With several inputs, each has a step of 1, or of 0 to repeat one value.
func pointwise(masks operand.Mem, name string, inputs, width int, f func(in ...vec) vec) {
	names := []string{"a", "b", "c"}[:inputs]
	steps := ""
	if inputs > 1 {
		steps = "d" + strings.Join(names, ", d") + ", "
	}
	function(name+"AVX2", fmt.Sprintf("func(out, %s *float32, %sn int)", strings.Join(names, ", "), steps))
	var streams []stream
	for _, name := range names {
		if inputs == 1 {
			streams = append(streams, stream{at: param(name)})
		} else {
			streams = append(streams, repeatable(name, width))
		}
	}
	apply := func(load func(s stream) vec) vec {
		var in []vec
		for _, s := range streams {
			in = append(in, load(s))
		}
		return f(in...)
	}
	out, n := param("out"), param("n")
	for _, vectors := range slices.Compact([]int{width, 1}) {
		loop(fmt.Sprint("by_", vectors*lanes), n, vectors*lanes, func() {
			store(apply(func(s stream) vec {
				defer s.advance(vectors * lanes)
				return s.load(vectors)
			}), out)
		})
	}

	build.CMPQ(n, operand.U8(1))
	build.JL(operand.LabelRef("done"))
	build.JE(operand.LabelRef("single"))
	mask := loadMask(masks, n)
	build.VMASKMOVPS(apply(func(s stream) vec {
		return emit(1, func(_ int, to reg.VecVirtual) { build.VMASKMOVPS(operand.Mem{Base: s.at}, mask, to) })
	})[0], mask, operand.Mem{Base: out})
	build.Label("done")
	leave()

	// A masked store is slow to make and to read back, which a loop of scalars would feel.
	build.Label("single")
	build.VMOVSS(apply(func(s stream) vec {
		return emit(1, func(_ int, to reg.VecVirtual) { build.VBROADCASTSS(operand.Mem{Base: s.at}, to) })
	})[0].(reg.VecVirtual).AsX(), operand.Mem{Base: out})
	leave()
}

var comparisons = []struct {
	name      string
	predicate uint8
}{{"lt", less}, {"lte", lessOrEqual}, {"eq", equal}, {"gte", greaterOrEqual}, {"gt", greater}, {"neq", notEqual}}

// arithmetic emits the operations whose results are exact, or correctly rounded.
func arithmetic(masks operand.Mem) {
	const width = 4
	unary := func(name string, f func(x vec) vec) {
		pointwise(masks, name, 1, width, func(in ...vec) vec { return f(in[0]) })
	}
	binary := func(name string, f func(a, b vec) vec) {
		pointwise(masks, name, 2, width, func(in ...vec) vec { return f(in[0], in[1]) })
	}
	zero, one := number(0), number(1)
	unary("neg", func(x vec) vec { return x.xor(bits(signBit)) })
	unary("abs", vec.abs)
	unary("sgn", func(x vec) vec { return x.is(greater, zero).and(one).sub(x.is(less, zero).and(one)) })
	// Adding zero makes a negative zero positive.
	unary("relu", func(x vec) vec { return x.atLeast(zero).add(zero) })
	unary("sqrt", func(x vec) vec { return x.through(build.VSQRTPS) })
	unary("cube", func(x vec) vec { return x.mul(x).mul(x) })
	for mode, name := range []string{"round", "floor", "ceil"} {
		unary(name, func(x vec) vec {
			return emit(len(x), func(i int, to reg.VecVirtual) { build.VROUNDPS(operand.U8(mode), x[i], to) })
		})
	}

	binary("add", vec.add)
	binary("sub", vec.sub)
	binary("mul", vec.mul)
	binary("div", vec.div)
	// The two orders differ only for NaN and for zeros of both signs, and their bits then decide.
	pointwise(masks, "max", 2, 2, func(in ...vec) vec {
		return in[0].atLeast(in[1]).and(in[1].atLeast(in[0])).or(in[0].is(unordered, in[1]))
	})
	pointwise(masks, "min", 2, 2, func(in ...vec) vec { return in[0].atMost(in[1]).or(in[1].atMost(in[0])) })
	for _, c := range comparisons {
		binary(c.name, func(a, b vec) vec { return a.is(c.predicate, b).and(one) })
	}
	pointwise(masks, "where", 3, 2, func(in ...vec) vec { return in[0].is(notEqual, zero).choose(in[1], in[2]) })
}

// flags emits the kernels that write or read bools. They take whole vectors only.
func flags() {
	for _, c := range comparisons {
		function(c.name+"FlagsAVX2", "func(out *uint8, a, b *float32, da, db, n int)")
		a, b, out := repeatable("a", 1), repeatable("b", 1), param("out")
		loop("vector", param("n"), lanes, func() {
			set := a.load(1).is(c.predicate, b.load(1)).shifted(build.VPSRLD, 31)[0].(reg.VecVirtual)
			high := build.XMM()
			build.VEXTRACTI128(operand.U8(1), set, high)
			build.VPACKSSDW(high, set.AsX(), high)
			build.VPACKSSWB(high, high, high)
			build.VMOVQ(high, operand.Mem{Base: out})
			build.ADDQ(operand.U8(lanes), out)
			a.advance(lanes)
			b.advance(lanes)
		})
		leave()
	}

	function("whereFlagsAVX2", "func(out *float32, flags *uint8, a, b *float32, da, db, n int)")
	a, b, out, flags := repeatable("a", 1), repeatable("b", 1), param("out"), param("flags")
	loop("vector", param("n"), lanes, func() {
		set := vec{operand.Mem{Base: flags}}.through(build.VPMOVZXBD)
		store(number(0).subInteger(set).choose(a.load(1), b.load(1)), out)
		build.ADDQ(operand.U8(lanes), flags)
		a.advance(lanes)
		b.advance(lanes)
	})
	leave()
}
