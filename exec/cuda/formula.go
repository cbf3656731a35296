package cuda

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// formula is pointwise work over one shape. Its values are numbered: first the loads, then the terms.
type formula struct {
	shape tensor.Shape
	loads []load
	terms []term
	// results has the value for each output.
	results []int
}

// load is an input, seen through a view that broadcasts to the formula's shape.
type load struct {
	view  geom.View
	dtype tensor.DType
	// unread inputs are no part of the kernel.
	unread bool
}

type term struct {
	op       string
	dtype    tensor.DType
	operands []int
}

func single(c *ops.Call) *formula {
	only := term{op: c.Def.Name, dtype: c.Outputs[0].DType}
	f := &formula{shape: c.Outputs[0].Shape}
	for i, in := range c.Inputs[:arity(only.op)] {
		f.loads, only.operands = append(f.loads, load{view: geom.Dense(in.Shape), dtype: in.DType}), append(only.operands, i)
	}
	f.terms, f.results = []term{only}, []int{len(f.loads)}
	return f
}

// code takes the types of the values before the term.
func (t term) code(dtypes []tensor.DType) string {
	expression := expressions[t.op]
	if t.op == "cast" {
		expression = castCode(expression, dtypes[t.operands[0]], t.dtype)
	}
	if !t.dtype.IsFloat() && slices.Contains(roundings, t.op) {
		expression = "$0"
	}
	pairs := []string{"$T", cType(t.dtype)}
	for i, operand := range t.operands {
		pairs = append(pairs, fmt.Sprint("$", i), fmt.Sprint("v", operand))
	}
	return strings.NewReplacer(pairs...).Replace(expression)
}

// packWidth elements of float32 fill a 16-byte load.
const packWidth = 4

// access is how a kernel finds the elements of one load.
type access struct {
	// offset is C for where the thread's first element is.
	offset string
	// packed loads have an element for each that the thread makes, and others have one for all.
	packed bool
}

// pointwise computes the step's outputs from its inputs by the formula.
func (p *program) pointwise(f *formula) {
	at := formulaPlaces{make([]place, len(f.loads)), make([]place, len(f.results))}
	for i := range at.loads {
		at.loads[i] = input(i)
	}
	for i := range at.results {
		at.results[i] = output(i)
	}
	p.evaluate(f, at)
}

// formulaPlaces says where a formula's loads and results lie.
type formulaPlaces struct{ loads, results []place }

// evaluate launches a kernel that is generated for the formula.
func (p *program) evaluate(f *formula, at formulaPlaces) {
	// The speed of a small tensor is that of its launch, so one plain kernel serves them all.
	const plainRank = 4
	count := f.shape.Size()
	strides, accesses := make([][]int, len(f.loads)), make([]access, len(f.loads))
	for i, l := range f.loads {
		strides[i], accesses[i] = l.view.Stretched(f.shape).Strides, access{offset: fmt.Sprintf("where[%d]", i)}
	}
	if w := newWalk(f.shape, strides...); count <= blockSize && len(w.axes) <= plainRank && f.fits(w, plainRank) {
		p.launchFormula(f, at, accesses, w, plainRank, 1, 0, count)
		return
	}
	w, accesses, packs := f.tailored(strides)
	if !f.fits(w, len(w.axes)) && len(f.terms) > 1 {
		p.termByTerm(f, at)
		return
	}
	packed := 0
	if packs {
		packed = count / packWidth * packWidth
		p.launchFormula(f, at, accesses, w, len(w.axes), packWidth, 0, packed)
	}
	p.launchFormula(f, at, accesses, w, len(w.axes), 1, packed, count)
}

// fits reports whether a kernel can take the arguments for the formula with that walk.
func (f *formula) fits(w walk, rank int) bool {
	return len(args().ints(0, 0).walk(w, rank).words)+len(f.loads)+len(f.results) <= mostWords
}

// termByTerm is for a formula with too many axes and layouts for one kernel, such as a sum of many tables.
func (p *program) termByTerm(f *formula, at formulaPlaces) {
	values, places := slices.Clone(f.loads), slices.Clone(at.loads)
	for _, t := range f.terms {
		var out place
		if i := slices.Index(f.results, len(values)); i >= 0 {
			out = at.results[i]
		} else {
			out = p.reserveFor(f.shape.Size(), t.dtype.Size())
		}
		one := &formula{shape: f.shape, terms: []term{{t.op, t.dtype, geom.Count(len(t.operands))}}, results: []int{len(t.operands)}}
		var operands []place
		for _, v := range t.operands {
			one.loads, operands = append(one.loads, values[v]), append(operands, places[v])
		}
		p.evaluate(one, formulaPlaces{operands, []place{out}})
		values, places = append(values, load{view: geom.Dense(f.shape), dtype: t.dtype}), append(places, out)
	}
}

// tailored leaves out of the walk the loads that are dense or are one number, and
// shares an operand of it among those that lie alike. packs says whether 16-byte loads will do.
func (f *formula) tailored(strides [][]int) (w walk, accesses []access, packs bool) {
	const oneNumber, inOrder = -2, -1
	var layouts [][]int
	operands := make([]int, len(f.loads))
	for i, along := range strides {
		alone := newWalk(f.shape, along)
		if step := alone.axis(0).strides[0]; len(alone.axes) <= 1 && (step == 0 || step == 1) {
			operands[i] = []int{oneNumber, inOrder}[step]
			continue
		}
		if operands[i] = slices.IndexFunc(layouts, func(known []int) bool { return slices.Equal(known, along) }); operands[i] < 0 {
			operands[i], layouts = len(layouts), append(layouts, along)
		}
	}
	w, packs = newWalk(f.shape, layouts...), true
	for i, operand := range operands {
		start := f.loads[i].view.Start
		switch {
		case operand == oneNumber:
			accesses = append(accesses, access{offset: "0"})
		case operand == inOrder:
			accesses, packs = append(accesses, access{"at", true}), packs && start%packWidth == 0
		case w.axis(0).strides[operand] == 0:
			accesses, packs = append(accesses, access{offset: fmt.Sprintf("where[%d]", operand)}), packs && w.axis(0).size%packWidth == 0
		default:
			accesses = append(accesses, access{fmt.Sprintf("where[%d]", operand), true})
			packs = packs && w.movesInPacks(operand, start, packWidth)
		}
	}
	return w, accesses, packs
}

// launchFormula makes the elements from first up to end, width to a thread.
func (p *program) launchFormula(f *formula, at formulaPlaces, accesses []access, w walk, rank, width, first, end int) {
	var members, before, each, after strings.Builder
	a := args().ints(first, end)
	if w.operands > 0 {
		a.walk(w, rank)
		fmt.Fprintf(&members, "\tWalk<%d, %d> walk;\n", rank, w.operands)
		before.WriteString("\tauto where = a.walk.at(at);\n")
	}
	dtypes := make([]tensor.DType, 0, len(f.loads)+len(f.terms))
	for i, l := range f.loads {
		if dtypes = append(dtypes, l.dtype); l.unread {
			continue
		}
		a.places(at.loads[i].plus(l.view.Start * l.dtype.Size()))
		fmt.Fprintf(&members, "\tconst %s *in%d;\n", cType(l.dtype), i)
		if accesses[i].packed {
			fmt.Fprintf(&before, "\tauto x%d = load<width>(a.in%[1]d + %s);\n", i, accesses[i].offset)
			fmt.Fprintf(&each, "\t\tauto v%d = x%[1]d[j];\n", i)
		} else {
			fmt.Fprintf(&before, "\tauto v%d = a.in%[1]d[%s];\n", i, accesses[i].offset)
		}
	}
	for _, t := range f.terms {
		fmt.Fprintf(&each, "\t\t%s v%d = %s;\n", cType(t.dtype), len(dtypes), t.code(dtypes))
		dtypes = append(dtypes, t.dtype)
	}
	for i, result := range f.results {
		a.places(at.results[i])
		fmt.Fprintf(&members, "\t%s *out%d;\n", cType(dtypes[result]), i)
		fmt.Fprintf(&before, "\tPack<%s, width> y%d;\n", cType(dtypes[result]), i)
		fmt.Fprintf(&each, "\t\ty%d[j] = v%d;\n", i, result)
		fmt.Fprintf(&after, "\tstore(a.out%d + at, y%[1]d);\n", i)
	}
	s := pointwiseSource.with(constant("width", width))
	s.generated = fmt.Sprintf(pointwiseKernel, &members, &before, &each, &after)
	p.launchEach(s, (end-first)/width, a)
}

const pointwiseKernel = `
struct Args {
	i64 first, end;
%s};

KERNEL(pointwise, 256) {
	i64 at = a.first + threadNumber() * width;
	if (at >= a.end) return;
%s#pragma unroll
	for (int j = 0; j < width; j++) {
%s	}
%s}
`
