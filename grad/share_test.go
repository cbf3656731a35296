package grad_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func TestABodyThatDoesNotRunHidesAnInfiniteSlope(t *testing.T) {
	for name, use := range map[string]func(g *ops.Graph, steep ops.Value) ops.Value{
		"a branch that is not chosen": func(g *ops.Graph, steep ops.Value) ops.Value {
			return g.Case(steep.GtScalar(0), nil, func() values { return values{steep.Scalar(1)} },
				func() values { return values{steep} })[0]
		},
		"a fallback that is not taken": func(g *ops.Graph, steep ops.Value) ops.Value {
			return g.Case(steep.GtScalar(0), values{steep}, func() values { return values{steep.Scalar(1)} })[0]
		},
		"a loop of no passes": func(g *ops.Graph, steep ops.Value) ops.Value {
			return g.For(0, values{steep.Scalar(1)}, func(_ ops.Value, c values) values { return values{c[0].Mul(steep)} })[0]
		},
		"a start that the first pass replaces": func(g *ops.Graph, steep ops.Value) ops.Value {
			return g.For(1, values{steep}, func(ops.Value, values) values { return values{steep.Scalar(1)} })[0]
		},
		"a last value that is not used": func(g *ops.Graph, steep ops.Value) ops.Value {
			one := steep.Scalar(1)
			return g.For(1, values{one, one}, func(_ ops.Value, c values) values { return values{c[0].Mul(c[1]), steep} })[0]
		},
		"a stack in a branch that is not chosen": func(g *ops.Graph, steep ops.Value) ops.Value {
			stack := steep.EmptyStack().Push(steep)
			return g.Case(steep.GtScalar(1).EqScalar(0), values{steep.Scalar(1)}, func() values {
				_, top := stack.Pop()
				return values{top}
			})[0]
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := ops.NewGraph()
			x := g.Variable("x", tensor.Scalar(2.0))
			// The objective is x³, since what use gives is 1.
			objective := use(g, x.SubScalar(2).Sqrt()).Mul(x.PowScalar(3))
			first := testgraph.Gradients(t, objective, x)[0]
			got := testgraph.Run(t, nil, first, testgraph.Gradients(t, first, x)[0])
			testgraph.Want(t, got[0], 12)
			testgraph.Want(t, got[1], 12)
		})
	}
}

// steepProgram builds a random program in which some steps have infinite slopes.
// Unrolled, it makes its choices in Go and so has only the steps that run, as in PyTorch.
type steepProgram struct {
	graph    *ops.Graph
	unrolled bool
}

func (p steepProgram) grow(seed uint64, pool values, steps, nesting int) values {
	random := rand.New(rand.NewPCG(seed, 0))
	pool = slices.Clone(pool)
	pick := func() ops.Value { return pool[max(random.IntN(len(pool)), random.IntN(len(pool)))] }
	for range steps {
		a, b, count, inner := pick(), pick(), random.IntN(3), random.Uint64()
		switch choice := random.IntN(9); {
		case choice < 2 && nesting > 0:
			pool = append(pool, p.loop(inner, pool, values{a, b}, count, nesting-1)...)
		case choice < 4 && nesting > 0:
			pool = append(pool, p.choose(inner, pool, values{a, b}, count, nesting-1)...)
		case choice == 4:
			pool = append(pool, a.Sub(a.StopGradient()).Sqrt())
		case choice == 5:
			pool = append(pool, a.Cos())
		default:
			pool = append(pool, a.Mul(b).AddScalar(0.4).Sin())
		}
	}
	return pool
}

func (p steepProgram) body(seed uint64, pool values, nesting int) values {
	pool = p.grow(seed, pool, 2, nesting)
	random := rand.New(rand.NewPCG(seed, 1))
	return values{pool[len(pool)-1-random.IntN(4)], pool[len(pool)-1-random.IntN(4)]}
}

func (p steepProgram) loop(seed uint64, pool, carries values, passes, nesting int) values {
	pass := func(_ ops.Value, carries values) values { return p.body(seed, slices.Concat(pool, carries), nesting) }
	if !p.unrolled {
		return p.graph.For(passes, carries, pass)
	}
	for range passes {
		carries = pass(ops.Value{}, carries)
	}
	return carries
}

func (p steepProgram) choose(seed uint64, pool, fallbacks values, index, nesting int) values {
	branches := []func() values{
		func() values { return p.body(seed, pool, nesting) },
		func() values { return p.body(seed+1, pool, nesting) },
	}
	switch {
	case !p.unrolled:
		return p.graph.Case(p.graph.Scalar(tensor.Int64, float64(index)), fallbacks, branches...)
	case index < len(branches):
		return branches[index]()
	}
	return fallbacks
}

func (p steepProgram) gradients(t *testing.T, seed uint64, order int) []*tensor.Tensor {
	var variables values
	for i, start := range []float64{0.3, -0.8, 1.1} {
		variables = append(variables, p.graph.Variable(fmt.Sprint("v", i), tensor.Scalar(start)))
	}
	pool := p.grow(seed, variables, 6, 2)
	results := pool[len(pool)-1:]
	for range order {
		results = testgraph.Gradients(t, testgraph.Weighted(slices.Concat(results, variables)...), variables...)
	}
	return testgraph.Run(t, nil, results...)
}

func TestLoopsAndBranchesGiveTheGradientOfTheStepsThatRan(t *testing.T) {
	finite := func(x *tensor.Tensor) bool { return !math.IsNaN(x.Float(0)) && !math.IsInf(x.Float(0), 0) }
	for seed := range uint64(300) {
		order := 1
		if seed%5 == 0 {
			order = 2
		}
		want := steepProgram{ops.NewGraph(), true}.gradients(t, seed, order)
		for i, got := range (steepProgram{ops.NewGraph(), false}).gradients(t, seed, order) {
			if err := testgraph.Near(got, want[i]); err != nil && (finite(got) || finite(want[i])) {
				t.Errorf("seed %d, variable %d: %v", seed, i, err)
			}
		}
	}
}
