package main

import (
	"fmt"
	"slices"
	"strings"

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
		asm.ADDQ(operand.U32(elements*floatBytes), s.at)
		return
	}
	for ; elements > 0; elements -= lanes {
		asm.LEAQ(at(s.at).Idx(s.step, lanes), s.at)
	}
}

func (s stream) load(width int) vec {
	return newVec(width, func(i int) reg.VecVirtual { return loaded(at(s.at).Offset(i * vectorBytes)) })
}

// repeatable loads the parameter name, and its step d<name>. A repeated value
// is spread over the stack, so that one loop serves both kinds of input.
func repeatable(name string, width int) stream {
	s := stream{param(name), strideParam("d" + name)}
	copies := asm.AllocLocal(width * vectorBytes)
	asm.TESTQ(s.step, s.step)
	asm.JNZ(operand.LabelRef(name + "_moves"))
	value := broadcast(at(s.at))
	for i := range width {
		asm.VMOVUPS(value, copies.Offset(i*vectorBytes))
	}
	asm.LEAQ(copies, s.at)
	asm.Label(name + "_moves")
	return s
}

func store(v vec, out reg.Register) {
	for i, part := range v {
		asm.VMOVUPS(part, at(out).Offset(i*vectorBytes))
	}
	asm.ADDQ(operand.U32(len(v)*vectorBytes), out)
}

// pointwise emits a kernel that applies f to n > 0 elements, width vectors at a time.
// With several inputs, each has a step of 1, or of 0 to repeat one value.
func pointwise(name string, inputs, width int, f func(in ...vec) vec) {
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

	asm.CMPQ(n, operand.U8(1))
	asm.JL(operand.LabelRef("done"))
	asm.JE(operand.LabelRef("single"))
	mask := tailMask(n)
	asm.VMASKMOVPS(apply(func(s stream) vec { return vec{maskedLoad(at(s.at), mask)} })[0], mask, at(out))
	asm.Label("done")
	leave()

	// A masked store is slow to make and to read back, which a loop of scalars would feel.
	asm.Label("single")
	asm.VMOVSS(apply(func(s stream) vec { return vec{broadcast(at(s.at))} })[0].(reg.VecVirtual).AsX(), at(out))
	leave()
}

var comparisons = []struct {
	name      string
	predicate uint8
}{{"lt", less}, {"lte", lessOrEqual}, {"eq", equal}, {"gte", greaterOrEqual}, {"gt", greater}, {"neq", notEqual}}

// arithmetic emits the operations whose results are exact, or correctly rounded.
func arithmetic() {
	const width = 4
	unary := func(name string, f func(x vec) vec) {
		pointwise(name, 1, width, func(in ...vec) vec { return f(in[0]) })
	}
	binary := func(name string, f func(a, b vec) vec) {
		pointwise(name, 2, width, func(in ...vec) vec { return f(in[0], in[1]) })
	}
	zero, one := number(0), number(1)
	unary("neg", func(x vec) vec { return x.xor(bits(signBit)) })
	unary("abs", vec.abs)
	unary("sgn", func(x vec) vec { return x.is(greater, zero).and(one).sub(x.is(less, zero).and(one)) })
	// Adding zero makes a negative zero positive.
	unary("relu", func(x vec) vec { return x.atLeast(zero).add(zero) })
	unary("sqrt", func(x vec) vec { return x.unary(asm.VSQRTPS) })
	unary("cube", func(x vec) vec { return x.mul(x).mul(x) })
	for mode, name := range []string{"round", "floor", "ceil"} {
		round := func(operands ...operand.Op) { asm.VROUNDPS(operand.U8(mode), operands[0], operands[1]) }
		unary(name, func(x vec) vec { return x.unary(round) })
	}

	binary("add", vec.add)
	binary("sub", vec.sub)
	binary("mul", vec.mul)
	binary("div", vec.div)
	// The two orders differ only for NaN and for zeros of both signs, and their bits then decide.
	pointwise("max", 2, 2, func(in ...vec) vec {
		return in[0].atLeast(in[1]).and(in[1].atLeast(in[0])).or(in[0].is(unordered, in[1]))
	})
	pointwise("min", 2, 2, func(in ...vec) vec { return in[0].atMost(in[1]).or(in[1].atMost(in[0])) })
	for _, c := range comparisons {
		binary(c.name, func(a, b vec) vec { return a.is(c.predicate, b).and(one) })
	}
	pointwise("where", 3, 2, func(in ...vec) vec { return in[0].is(notEqual, zero).blend(in[1], in[2]) })
}

// boolKernels emits the kernels that write or read bools. They take whole vectors only.
func boolKernels() {
	for _, c := range comparisons {
		function(c.name+"FlagsAVX2", "func(out *uint8, a, b *float32, da, db, n int)")
		a, b, out := repeatable("a", 1), repeatable("b", 1), param("out")
		loop("vector", param("n"), lanes, func() {
			set := a.load(1).is(c.predicate, b.load(1)).shifted(asm.VPSRLD, 31)[0].(reg.VecVirtual)
			high := asm.XMM()
			asm.VEXTRACTI128(operand.U8(1), set, high)
			asm.VPACKSSDW(high, set.AsX(), high)
			asm.VPACKSSWB(high, high, high)
			asm.VMOVQ(high, at(out))
			asm.ADDQ(operand.U8(lanes), out)
			a.advance(lanes)
			b.advance(lanes)
		})
		leave()
	}

	function("whereFlagsAVX2", "func(out *float32, flags *uint8, a, b *float32, da, db, n int)")
	a, b, out, flags := repeatable("a", 1), repeatable("b", 1), param("out"), param("flags")
	loop("vector", param("n"), lanes, func() {
		set := vec{at(flags)}.unary(asm.VPMOVZXBD)
		store(number(0).subInteger(set).blend(a.load(1), b.load(1)), out)
		asm.ADDQ(operand.U8(lanes), flags)
		a.advance(lanes)
		b.advance(lanes)
	})
	leave()
}
