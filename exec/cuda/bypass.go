package cuda

import (
	"slices"

	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
)

// bypass points steps at the index maps of their inputs. The compiler then drops the steps whose results nothing reads.
type bypass struct {
	d     *device
	users map[*flow.Value][]*flow.Step
	// indexMaps lists a few for each value, the furthest back first.
	indexMaps map[*flow.Value][]indexMap
	done      []*flow.Step
}

func own(v *flow.Value) indexMap { return indexMapOf(v.Shape, v) }

// choices returns where s can find its input v. The last is v itself. What is computed once stays so.
func (b *bypass) choices(s *flow.Step, v *flow.Value) (list []indexMap) {
	for _, m := range b.indexMaps[v] {
		if v.Escapes || len(b.users[v]) > 1 {
			m.spared = nil
		}
		if v.Fixed == s.Fixed() {
			list = append(list, m)
		}
	}
	return append(list, own(v))
}

// choose returns the furthest index map of v that saves work and that suits, or else v itself.
func (b *bypass) choose(s *flow.Step, v *flow.Value, suits func(indexMap) bool) indexMap {
	list := b.choices(s, v)
	if i := slices.IndexFunc(list, func(m indexMap) bool { return m.saves && suits(m) }); i >= 0 {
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

// replace returns a step that makes out as s would, from the index maps of its first inputs.
func replace(s *flow.Step, r *recipe, out []*flow.Value, indexMaps ...indexMap) *flow.Step {
	var in []*flow.Value
	replaced := []*flow.Step{s}
	for _, m := range indexMaps {
		in = append(in, m.bases...)
		for _, spared := range m.spared {
			if !slices.Contains(replaced, spared) {
				replaced = append(replaced, spared)
			}
		}
	}
	return flow.Replace(r, in, out, replaced...)
}

func (b *bypass) rearrangement(s *flow.Step) *flow.Step {
	const mostKept = 2
	var list []indexMap
	for _, from := range b.choices(s, s.In[0]) {
		if m, ok := from.through(s); ok {
			list = append(list, m)
		}
	}
	if b.indexMaps[s.Out[0]] = list[:min(len(list), mostKept)]; s.View {
		return s
	}
	// The last is a plain copy from the input, so one always suits.
	m := list[slices.IndexFunc(list, func(m indexMap) bool { return m.op == "" || m.coalesced() })]
	views, dtype := m.views(), s.Out[0].DType
	if m.op == "" {
		return replace(s, &recipe{d: b.d, label: s.Op(), build: func(p *program) { p.fill(dtype, views[0]) }}, s.Out, m)
	}
	f := &formula{shape: views[0].Shape, loads: []load{{dtype: dtype}}, results: []int{0}}
	return replace(s, b.d.chain(m.op+" + "+s.Op(), f.reading([]indexMap{m})), s.Out, m)
}

// matmul reads through what it can without making more or smaller products, or leaving cuBLAS.
func (b *bypass) matmul(s *flow.Step) *flow.Step {
	chosen, views := make([]indexMap, 2), []geom.View{geom.Dense(s.In[0].Shape), geom.Dense(s.In[1].Shape)}
	usual := productOf(s.Call, views[0], views[1])
	for i := range chosen {
		chosen[i] = b.choose(s, s.In[i], func(m indexMap) bool {
			if m.op != "" || !m.whole() {
				return false
			}
			views[i] = m.views()[0]
			p := productOf(s.Call, views[0], views[1])
			_, ok := p.forBLAS()
			return ok && p.batch.count <= usual.batch.count && p.batch.rank(1) <= usual.batch.rank(1)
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
	indexMaps, saves := make([]indexMap, len(f.loads)), false
	for i, l := range f.loads {
		indexMaps[i] = b.choose(s, s.In[i], func(m indexMap) bool { return !l.unread && m.whole() && m.coalesced() })
		saves = saves || indexMaps[i].saves
	}
	if saves {
		return replace(s, b.d.chain(label, f.reading(indexMaps)), s.Out, indexMaps...)
	}
	// Adding a bias again as its result is read costs next to nothing.
	if out := s.Out[0]; slices.Contains([]string{"add", "sub", "mul"}, s.Op()) &&
		min(s.In[0].Shape.Size(), s.In[1].Shape.Size()) < out.Shape.Size() {
		m := indexMapOf(out.Shape, s.In...)
		m.op, m.saves, m.spared = s.Op(), true, []*flow.Step{s}
		b.indexMaps[out] = append(b.indexMaps[out], m)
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
	turn := func(m indexMap) indexMap {
		m.axes = append(make([][]axis, rank-len(m.axes)), m.axes...)
		return m.permuted(order)
	}
	indexMaps, saves := make([]indexMap, len(f.loads)), false
	for i, l := range f.loads {
		if l.unread {
			return
		}
		indexMaps[i] = turn(b.choose(s, s.In[i], func(m indexMap) bool { return m.whole() && !m.coalesced() && turn(m).coalesced() }))
		if saves = saves || indexMaps[i].saves; !indexMaps[i].coalesced() {
			return
		}
	}
	if !saves {
		return
	}
	turned := f.reading(indexMaps)
	turned.shape = geom.Dense(f.shape).Permuted(order...).Shape
	made := flow.NewValue(out.DType, turned.shape...)
	b.done = append(b.done, replace(s, b.d.chain(label, turned), []*flow.Value{made}, indexMaps...))
	m := own(made).permuted(order)
	m.saves = true
	b.indexMaps[out] = []indexMap{m}
}

// reading returns the formula with each load taken from an index map. The bases become its inputs, in order.
func (f *formula) reading(indexMaps []indexMap) *formula {
	out := &formula{shape: f.shape}
	numbers := make([]int, len(f.loads), len(f.loads)+len(f.terms))
	for i, m := range indexMaps {
		numbers[i] = len(out.loads)
		for _, v := range m.views() {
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
	for i, m := range indexMaps {
		if m.op != "" {
			numbers[i] = add(term{m.op, f.loads[i].dtype, []int{numbers[i], numbers[i] + 1}})
		}
	}
	for _, t := range f.terms {
		numbers = append(numbers, add(term{t.op, t.dtype, renumbered(t.operands)}))
	}
	out.results = renumbered(f.results)
	return out
}
