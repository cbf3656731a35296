package testgraph

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Width is the size of the last axis of a Sample's values.
const Width = 3

// Sample is a random graph in float64. Its values are bounded, and smooth almost everywhere.
type Sample struct {
	Objective ops.Value
	// Variables have stored values. The first has the shape [batch,Width].
	Variables []ops.Value
}

// Recipe says what a Sample is made of. It gives the same graph at any Batch.
type Recipe struct {
	Seed  uint64
	Batch int
	// Nesting is how deep loops and branches go, and Draws adds random ops.
	Nesting int
	Draws   bool
}

type maker struct {
	*rand.Rand
	Recipe
	graph *ops.Graph
	// rows is [batch,Width] and matrix is [Width,Width].
	rows, matrix ops.Value
}

// Make builds the graph.
func (r Recipe) Make() Sample {
	m := &maker{Rand: rand.New(rand.NewPCG(r.Seed, 0)), Recipe: r, graph: ops.NewGraph()}
	m.graph.SetSize("batch", r.Batch)
	data := rand.New(rand.NewPCG(r.Seed, 1))
	m.rows = m.graph.Add(ops.Spec{
		Op: "variable", Name: "rows", Value: Noise(data, tensor.Float64, r.Batch, Width),
		Attrs: ops.Attrs{"dtype": ops.DType(tensor.Float64), "shape": ops.Dims{{Name: "batch"}, {Size: Width}}},
	}).Output(0)
	pool := []ops.Value{m.rows}
	data = rand.New(rand.NewPCG(r.Seed, 2))
	for i, shape := range [][]int{{1, Width}, {Width}, {}} {
		pool = append(pool, m.graph.Variable(fmt.Sprint("v", i), Noise(data, tensor.Float64, shape...)))
	}
	m.matrix = m.graph.Variable("matrix", Noise(data, tensor.Float64, Width, Width))
	variables := append(slices.Clone(pool), m.matrix)

	pool = m.grow(pool, 8, r.Nesting)
	if r.Nesting > 0 {
		pool = append(pool, m.loop(pool, r.Nesting-1)...)
	}
	return Sample{Weighted(append(pool[len(pool)-3:], variables...)...).Named("objective"), variables}
}

// grow returns pool with more values, each of which broadcasts to [batch,Width].
func (m *maker) grow(pool []ops.Value, count, nesting int) []ops.Value {
	pool = slices.Clone(pool)
	for range count {
		switch choice := m.IntN(8); {
		case choice == 0 && nesting > 0:
			pool = append(pool, m.loop(pool, nesting-1)...)
		case choice == 1 && nesting > 0:
			pool = append(pool, m.branches(pool, nesting-1)...)
		case choice == 2 && m.Draws:
			pool = append(pool, m.pick(pool).Dropout(0.3).Mul(m.graph.Normal(tensor.Float64, Width)).Sin())
		default:
			pool = append(pool, m.combine(m.pick(pool), m.pick(pool)))
		}
	}
	return pool
}

// pick favours the latest values, so that graphs grow deep.
func (m *maker) pick(pool []ops.Value) ops.Value {
	return pool[max(m.IntN(len(pool)), m.IntN(len(pool)))]
}

func (m *maker) combine(a, b ops.Value) ops.Value {
	full := func() ops.Value { return a.Add(m.rows) }
	recipes := []func() ops.Value{
		func() ops.Value { return a.Add(b).Tanh() },
		func() ops.Value { return a.Mul(b) },
		func() ops.Value { return a.Sub(b).Sigmoid() },
		func() ops.Value { return a.Div(b.Mul(b).AddScalar(1)) },
		func() ops.Value { return a.Max(b.Cos().SubScalar(0.31)) },
		func() ops.Value { return a.GtScalar(0.123).Where(b.Sin(), a) },
		func() ops.Value { return a.Sigmoid().Pow(b).Atan() },
		func() ops.Value { return a.Mean().Mul(b) },
		func() ops.Value { return full().Mean(0) },
		func() ops.Value { return full().LogSumExp(-1).ExpandDims(1).Sin() },
		func() ops.Value { return full().MatMul(m.matrix).Tanh() },
		func() ops.Value { return full().Transpose().MatMul(m.rows).Prod(0).Sin() },
		func() ops.Value { return full().Softmax(m.IntN(2)) },
		func() ops.Value { return full().Reshape(-1).Cumsum(0).Reshape(-1, Width).Cos() },
		func() ops.Value { return full().Concat(0, m.matrix, m.rows).Sin().Mean(0) },
		func() ops.Value { return full().Repeat(1, 2).Slice(nil, nil, []int{-1, -2}).Erf() },
		func() ops.Value { return full().Gather(m.graph.Constant(tensor.Vector[int32](2, 0, 2)), 1).Sin() },
		func() ops.Value { return full().SquaredError(m.rows.Mul(b)).Sin() },
	}
	return recipes[m.IntN(len(recipes))]()
}

// shapedLike returns a value of like's type at any batch: at times like itself, untouched.
// The sum is damped, since loops of steep steps are too chaotic for finite differences.
func (m *maker) shapedLike(pool []ops.Value, like ops.Value) ops.Value {
	if m.IntN(4) == 0 {
		return like
	}
	return m.pick(pool).Add(m.rows).Sin().SumLike(like).DivScalar(8).Add(like).Sin()
}

// count is a whole number from 0 to most that depends on the data.
func (m *maker) count(pool []ops.Value, most int) ops.Value {
	return m.pick(pool).Sum().MulScalar(7).AddScalar(0.3).Sin().Abs().MulScalar(float64(most) + 0.99).Floor()
}

// loop has carries that swap places, and a length that is fixed, computed outside, or tested on the carries.
func (m *maker) loop(pool []ops.Value, nesting int) []ops.Value {
	first := m.pick(pool)
	start := []ops.Value{first, m.shapedLike(pool, first), m.pick(pool)}
	passes := m.count(pool, 3)
	return m.graph.While(start, nil, func(iteration ops.Value, carries []ops.Value) (ops.Value, []ops.Value) {
		pass := iteration.Cast(tensor.Float64)
		inner := m.grow(slices.Concat(pool, []ops.Value{pass.Cos()}, carries), 3, nesting)
		conditions := []ops.Value{pass.LtScalar(2), pass.Lt(passes), pass.Lte(m.count(inner, 2))}
		return conditions[m.IntN(3)], []ops.Value{
			m.shapedLike(inner, carries[1]), m.shapedLike(inner, carries[0]), m.shapedLike(inner, carries[2]),
		}
	})
}

func (m *maker) branches(pool []ops.Value, nesting int) []ops.Value {
	fallbacks := []ops.Value{m.pick(pool), m.pick(pool)}
	branch := func() []ops.Value {
		inner := m.grow(pool, 2, nesting)
		return []ops.Value{m.shapedLike(inner, fallbacks[0]), m.shapedLike(inner, fallbacks[1])}
	}
	return m.graph.Case(m.count(pool, 2), fallbacks, branch, branch)
}
