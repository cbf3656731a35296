package exec_test

import (
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/testgraph"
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
	results := testgraph.Run(t, nil, appendRow(rows, g.Constant(tensor.Vector(7.0, 7))), appendRow(rows, g.Constant(tensor.Vector(8.0, 8))), rows)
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
