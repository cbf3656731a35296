package exec_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func appendRow(x, row ops.Value) ops.Value { return x.Op("appendRow", nil, row) }

// counted collects [i, -i] for each i below count.
func counted(g *ops.Graph, count float64) ops.Value {
	none := g.Scalar(tensor.Float64, 0).Op("broadcast", nil, atRunTime(g, 0, 0))
	signs := g.Constant(tensor.Vector(1.0, -1))
	return g.While(values{none}, nil, func(i ops.Value, rows values) (ops.Value, values) {
		return i.Lt(i.Scalar(count)), values{appendRow(rows[0], i.Cast(tensor.Float64).Mul(signs))}
	})[0]
}

func TestAppendingInALoopAllocatesSeldom(t *testing.T) {
	rows := counted(ops.NewGraph(), 1000)
	device := newWatched()
	machine := testgraph.Start(t, device, exec.Options{Keep: values{rows}})
	testgraph.Must(t, machine.Finish(t.Context()))
	var want []float64
	for i := range 1000 {
		want = append(want, float64(i), -float64(i))
	}
	testgraph.Want(t, testgraph.Read(t, machine, rows), want...)
	if device.allocations > 30 {
		t.Errorf("1000 rows took %d allocations", device.allocations)
	}
	if machine.Close(); device.held != 0 {
		t.Errorf("%d bytes were not freed", device.held)
	}
}

func TestTwoRowsAppendedToOneValueDoNotMeet(t *testing.T) {
	g := ops.NewGraph()
	rows := counted(g, 3) // with room for a fourth
	results := testgraph.Run(t, nil, appendRow(rows, g.Constant(tensor.Vector(7.0, 7))),
		appendRow(rows, g.Constant(tensor.Vector(8.0, 8))), rows)
	testgraph.Want(t, results[0], 0, 0, 1, -1, 2, -2, 7, 7)
	testgraph.Want(t, results[1], 0, 0, 1, -1, 2, -2, 8, 8)
	testgraph.Want(t, results[2], 0, 0, 1, -1, 2, -2)
}

func TestARowOfAnotherShapeIsRefused(t *testing.T) {
	g := ops.NewGraph()
	row := g.Scalar(tensor.Float64, 0).Op("broadcast", nil, atRunTime(g, 3))
	_, err := testgraph.Try(t, engine.Options{}, nil, appendRow(counted(g, 2), row).Named("longer"))
	testgraph.WantError(t, err, "longer", "[2]", "[3]")
}

// stackedGradient is that of the sum of the squares of w×i, stacked for each i below count.
func stackedGradient(t testing.TB, count float64, width int) ops.Value {
	g := ops.NewGraph()
	w := g.Variable("w", tensor.Vector(slices.Repeat([]float64{1}, width)...))
	none := g.Scalar(tensor.Float64, 0).Op("broadcast", nil, atRunTime(g, 0, 0))
	rows := g.While(values{none}, nil, func(i ops.Value, rows values) (ops.Value, values) {
		return i.Lt(i.Scalar(count)), values{appendRow(rows[0], i.Cast(tensor.Float64).Mul(w))}
	})[0]
	return testgraph.Gradients(t, rows.Mul(rows).Sum(), w)[0]
}

func TestTheGradientOfStackedRowsAllocatesSeldom(t *testing.T) {
	const count = 1000
	gradient, device := stackedGradient(t, count, 2), newWatched()
	machine := testgraph.Start(t, device, exec.Options{Keep: values{gradient}})
	testgraph.Must(t, machine.Finish(t.Context()))
	const twiceTheSumOfSquares = (count - 1) * count * (2*count - 1) / 3
	testgraph.Want(t, testgraph.Read(t, machine, gradient), twiceTheSumOfSquares, twiceTheSumOfSquares)
	if device.allocations > 100 {
		t.Errorf("%d rows took %d allocations", count, device.allocations)
	}
	if machine.Close(); device.held != 0 {
		t.Errorf("%d bytes were not freed", device.held)
	}
}

func TestARowAppendedToACutLeavesTheWholeAlone(t *testing.T) {
	g := ops.NewGraph()
	ofLength := func(n float64) ops.Value { return g.Scalar(tensor.Float64, 0).Op("broadcast", nil, atRunTime(g, n)) }
	whole := ofLength(1).AddScalar(-1).Concat(0, g.Constant(tensor.Vector(-2.0)))
	cut := whole.Op("splitLike", nil, ofLength(1), g.Constant(tensor.Vector(0.0))).Node()
	results := testgraph.Run(t, nil, appendRow(cut.Output(0), g.Scalar(tensor.Float64, 9)), cut.Output(1), whole)
	testgraph.Want(t, results[0], -1, 9)
	testgraph.Want(t, results[1], -2)
	testgraph.Want(t, results[2], -1, -2)
}

func BenchmarkTheGradientOfStackedRows(b *testing.B) {
	for _, count := range []float64{400, 1600} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			program, err := engine.Compile(engine.Options{}, stackedGradient(b, count, 512))
			testgraph.Must(b, err)
			defer program.Close()
			for b.Loop() {
				_, err := program.Run(b.Context(), nil)
				testgraph.Must(b, err)
			}
		})
	}
}
