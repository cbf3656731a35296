package grad_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const tableRows = 12

// readers each take the row of a table of [tableRows, 2] that an int64 scalar gives.
var readers = []func(table, at ops.Value) ops.Value{
	func(table, at ops.Value) ops.Value { return table.Gather(at, 0) },
	func(table, at ops.Value) ops.Value {
		return table.Identity().ExpandDims(0).Gather(at.SubScalar(tableRows), 1).Reshape(2)
	},
	func(table, at ops.Value) ops.Value { return table.GatherElements(at.Broadcast(1, 2), 0).Reshape(2) },
	func(table, at ops.Value) ops.Value {
		return table.Op("slice", nil, at.Reshape(1), at.AddScalar(1).Reshape(1)).Reshape(2)
	},
	func(table, at ops.Value) ops.Value {
		first := at.MulScalar(2).Reshape(1)
		return table.Reshape(-1).Op("slice", nil, first, first.AddScalar(2))
	},
}

// readingProgram builds random loops and branches that read rows of a table. Unrolled, it has only the steps that run.
type readingProgram struct {
	graph    *ops.Graph
	unrolled bool
}

// grow returns the next state. clock is a number that is known in Go when the program is unrolled, and at holds it.
func (p readingProgram) grow(seed uint64, table, state, at ops.Value, clock, nesting int) ops.Value {
	random := rand.New(rand.NewPCG(seed, 2))
	for range 1 + random.IntN(3) {
		inner, passes, carried, read := random.Uint64(), random.IntN(4), random.IntN(3) == 0, readers[random.IntN(len(readers))]
		switch choice := random.IntN(8); {
		case choice < 3 && nesting > 0 && p.unrolled:
			for i := range passes {
				state = p.grow(inner, table, state, at.AddScalar(float64(i)), clock+i, nesting-1)
			}
		case choice < 3 && nesting > 0:
			state = p.graph.For(passes, values{state, table}, func(i ops.Value, c values) values {
				from := map[bool]ops.Value{false: table, true: c[1]}[carried]
				return values{p.grow(inner, from, c[0], at.Add(i), 0, nesting-1), c[1].Identity()}
			})[0]
		case choice < 5 && nesting > 0 && p.unrolled:
			if clock%2 == 0 {
				state = p.grow(inner, table, state, at, clock, nesting-1)
			}
		case choice < 5 && nesting > 0:
			before := state
			state = p.graph.Case(at.Mod(at.Scalar(2)), values{before},
				func() values { return values{p.grow(inner, table, before, at, 0, nesting-1)} })[0]
		case choice == 5:
			state = state.Add(table.Mean(0)).Sin()
		case choice == 6:
			state = read(table, at).Cos() // what came before gets no gradient
		default:
			state = state.Mul(read(table, at)).AddScalar(0.4).Sin()
		}
	}
	return state
}

func (p readingProgram) gradients(t *testing.T, seed uint64, order int) []*tensor.Tensor {
	random := rand.New(rand.NewPCG(seed, 3))
	variables := values{
		p.graph.Variable("table", testgraph.Noise(random, tensor.Float64, tableRows, 2)),
		p.graph.Variable("state", testgraph.Noise(random, tensor.Float64, 2)),
	}
	table := variables[0]
	if seed%2 == 1 {
		// Its slope is infinite, which shows only if a read that runs reaches the objective.
		table = table.Add(table.Sub(table.StopGradient()).Sqrt())
	}
	results := values{p.grow(seed, table, variables[1], p.graph.Scalar(tensor.Int64, 0), 0, 3)}
	for range order {
		results = testgraph.Gradients(t, testgraph.Weighted(slices.Concat(results, variables)...), variables...)
	}
	return testgraph.Run(t, nil, results...)
}

func TestLoopsThatReadRowsHaveTheGradientOfTheSameStepsUnrolled(t *testing.T) {
	for seed := range uint64(200) {
		order := 1
		if seed%20 == 0 {
			order = 2
		}
		want := readingProgram{ops.NewGraph(), true}.gradients(t, seed, order)
		for i, got := range (readingProgram{ops.NewGraph(), false}).gradients(t, seed, order) {
			for k := range got.Len() {
				a, b := got.Float(k), want[i].Float(k)
				if finite := a-a == 0; finite != (b-b == 0) || finite && math.Abs(a-b) > 1e-9 {
					t.Fatalf("seed %d: element %d of gradient %d is %v, want %v", seed, k, i, a, b)
				}
			}
		}
	}
}

// The gradient's own loop may hold nothing as large as the table but the total and its views.
func TestAPassOfTheGradientTouchesOnlyTheRowThatItRead(t *testing.T) {
	cheap := []string{
		"carry", "pop", "identity", "reshape", "reshapeLike", "expandDims", "indexAdd", "scatterElements", "case", "while", "push",
	}
	for i, read := range readers {
		for _, carried := range []bool{false, true} {
			g := ops.NewGraph()
			table := g.Zeros("table", tensor.Float64, tableRows, 2)
			state := g.For(4, values{g.Zeros("state", tensor.Float64, 2), table}, func(outer ops.Value, c values) values {
				from := map[bool]ops.Value{false: table, true: c[1]}[carried]
				return values{g.For(3, c[:1], func(inner ops.Value, c values) values {
					return g.Case(inner, c, func() values { return values{c[0].Add(read(from, outer.Add(inner))).Sin()} })
				})[0], c[1]}
			})[0]
			var inspect func(n *ops.Node)
			inspect = func(n *ops.Node) {
				if n.Parent() != nil && n.Output(0).Type().Shape.Size() == 2*tableRows && !slices.Contains(cheap, n.Op()) {
					t.Errorf("reader %d, carried %v: each pass has a %s of the whole table", i, carried, n.Op())
				}
				for _, body := range n.Bodies() {
					for _, inner := range body.Nodes() {
						inspect(inner)
					}
				}
			}
			for _, n := range ops.Sort(testgraph.Gradients(t, state.Sum(), table)...) {
				inspect(n)
			}
		}
	}
}
