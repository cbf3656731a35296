package cuda

import (
	"slices"

	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
)

// bypass points steps at the origins of their inputs. The compiler then drops the steps whose results nothing reads.
type bypass struct {
	d     *device
	users map[*flow.Value][]*flow.Step
	// origins lists a few for each value, the furthest back first.
	origins map[*flow.Value][]origin
	done    []*flow.Step
}

func own(v *flow.Value) origin { return originIn(v.Shape, v) }

// choices returns where s can find its input v. The last is v itself. What is computed once stays so.
func (b *bypass) choices(s *flow.Step, v *flow.Value) (list []origin) {
	for _, o := range b.origins[v] {
		if v.Escapes || len(b.users[v]) > 1 {
			o.spared = nil
		}
		if v.Fixed == s.Fixed() {
			list = append(list, o)
		}
	}
	return append(list, own(v))
}

// choose returns the furthest origin of v that saves work and that suits, or else v itself.
func (b *bypass) choose(s *flow.Step, v *flow.Value, suits func(origin) bool) origin {
	list := b.choices(s, v)
	if i := slices.IndexFunc(list, func(o origin) bool { return o.saves && suits(o) }); i >= 0 {
		return list[i]
	}
	return own(v)
}

func (b *bypass) rewrite(s *flow.Step) *flow.Step {
	switch {
	case s.Opaque() || s.Out[0].Shape.Size() == 0:
		return s
	case rearranges(s):
		return b.rearrangement(s)
	case s.Op() == "matmul":
		return b.matmul(s)
	case s.Recipe != nil:
		return b.pointwise(s, s.Recipe.Label(), s.Recipe.(*recipe).formula)
	case fusible(s):
		return b.pointwise(s, s.Op(), single(s.Call))
	}
	return s
}

// replace returns a step that makes out as s would, from the origins of its first inputs.
func replace(s *flow.Step, r *recipe, out []*flow.Value, origins ...origin) *flow.Step {
	var in []*flow.Value
	replaced := []*flow.Step{s}
	for _, o := range origins {
		in = append(in, o.bases...)
		for _, spared := range o.spared {
			if !slices.Contains(replaced, spared) {
				replaced = append(replaced, spared)
			}
		}
	}
	return flow.Replace(r, in, out, replaced...)
}

func (b *bypass) rearrangement(s *flow.Step) *flow.Step {
	const mostKept = 2
	var list []origin
	for _, from := range b.choices(s, s.In[0]) {
		if o, ok := from.through(s); ok {
			list = append(list, o)
		}
	}
	if b.origins[s.Out[0]] = list[:min(len(list), mostKept)]; s.View {
		return s
	}
	// The last is a plain copy from the input, so one always suits.
	o := list[slices.IndexFunc(list, func(o origin) bool { return o.op == "" || o.coalesced() })]
	views, dtype := o.views(), s.Out[0].DType
	if o.op == "" {
		return replace(s, &recipe{d: b.d, label: s.Op(), build: func(p *program) { p.fill(dtype, views[0]) }}, s.Out, o)
	}
	f := &formula{shape: views[0].Shape, loads: []load{{dtype: dtype}}, results: []int{0}}
	return replace(s, b.d.chain(o.op+" + "+s.Op(), f.reading([]origin{o})), s.Out, o)
}

// matmul reads through what it can without making more or smaller products, or leaving cuBLAS.
func (b *bypass) matmul(s *flow.Step) *flow.Step {
	chosen, views := make([]origin, 2), []geom.View{geom.Dense(s.In[0].Shape), geom.Dense(s.In[1].Shape)}
	usual := productOf(s.Call, views[0], views[1])
	for i := range chosen {
		chosen[i] = b.choose(s, s.In[i], func(o origin) bool {
			if o.op != "" || !o.whole() {
				return false
			}
			views[i] = o.views()[0]
			m := productOf(s.Call, views[0], views[1])
			_, ok := m.forBLAS()
			return ok && m.batch.count <= usual.batch.count && m.batch.rank(1) <= usual.batch.rank(1)
		})
		views[i] = chosen[i].views()[0]
	}
	if !chosen[0].saves && !chosen[1].saves {
		return s
	}
	m := productOf(s.Call, views[0], views[1])
	return replace(s, &recipe{d: b.d, label: s.Op(), build: func(p *program) { p.multiply(m) }}, s.Out, chosen...)
}

func (b *bypass) pointwise(s *flow.Step, label string, f *formula) *flow.Step {
	b.turnForProduct(s, label, f)
	origins, saves := make([]origin, len(f.loads)), false
	for i, l := range f.loads {
		origins[i] = b.choose(s, s.In[i], func(o origin) bool { return !l.unread && o.whole() && o.coalesced() })
		saves = saves || origins[i].saves
	}
	if saves {
		return replace(s, b.d.chain(label, f.reading(origins)), s.Out, origins...)
	}
	// Adding a bias again as its result is read costs next to nothing.
	if out := s.Out[0]; slices.Contains([]string{"add", "sub", "mul"}, s.Op()) && min(s.In[0].Shape.Size(), s.In[1].Shape.Size()) < out.Shape.Size() {
		o := originIn(out.Shape, s.In...)
		o.op, o.saves, o.spared = s.Op(), true, []*flow.Step{s}
		b.origins[out] = append(b.origins[out], o)
	}
	return s
}

// turnForProduct is for pointwise work between a transpose and a product, as on the keys in attention.
// It offers the product a result that is made with its last two axes swapped, which undoes the transpose.
func (b *bypass) turnForProduct(s *flow.Step, label string, f *formula) {
	out, rank := s.Out[0], len(f.shape)
	if len(s.Out) > 1 || rank < 2 || out.Escapes || !out.DType.IsFloat() || len(b.users[out]) != 1 || b.users[out][0].Op() != "matmul" {
		return
	}
	order := append(geom.Count(rank-2), rank-1, rank-2)
	turn := func(o origin) origin {
		o.axes = append(make([][]axis, rank-len(o.axes)), o.axes...)
		return o.permuted(order)
	}
	origins, saves := make([]origin, len(f.loads)), false
	for i, l := range f.loads {
		if l.unread {
			return
		}
		origins[i] = turn(b.choose(s, s.In[i], func(o origin) bool { return o.whole() && !o.coalesced() && turn(o).coalesced() }))
		if saves = saves || origins[i].saves; !origins[i].coalesced() {
			return
		}
	}
	if !saves {
		return
	}
	turned := f.reading(origins)
	turned.shape = geom.Dense(f.shape).Permuted(order...).Shape
	made := flow.NewValue(out.DType, turned.shape...)
	b.done = append(b.done, replace(s, b.d.chain(label, turned), []*flow.Value{made}, origins...))
	o := own(made).permuted(order)
	o.saves = true
	b.origins[out] = []origin{o}
}

// reading returns the formula with each load taken from an origin. The bases become its inputs, in order.
func (f *formula) reading(origins []origin) *formula {
	out := &formula{shape: f.shape}
	numbers := make([]int, len(f.loads), len(f.loads)+len(f.terms))
	for i, o := range origins {
		numbers[i] = len(out.loads)
		for _, v := range o.views() {
			l := f.loads[i]
			if !l.unread {
				l.view = v
			}
			out.loads = append(out.loads, l)
		}
	}
	add := func(t term) int {
		out.terms = append(out.terms, t)
		return len(out.loads) + len(out.terms) - 1
	}
	renumbered := func(values []int) (list []int) {
		for _, v := range values {
			list = append(list, numbers[v])
		}
		return list
	}
	for i, o := range origins {
		if o.op != "" {
			numbers[i] = add(term{o.op, f.loads[i].dtype, []int{numbers[i], numbers[i] + 1}})
		}
	}
	for _, t := range f.terms {
		numbers = append(numbers, add(term{t.op, t.dtype, renumbered(t.operands)}))
	}
	out.results = renumbered(f.results)
	return out
}
