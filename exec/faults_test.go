package exec_test

import (
	"errors"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// forever is a loop that only its pass limit ends.
func forever(g *ops.Graph, attrs ops.Attrs, start ops.Value, next func(ops.Value) ops.Value) ops.Value {
	return g.While(values{start}, attrs, func(_ ops.Value, carries values) (ops.Value, values) {
		return g.Scalar(tensor.Bool, 1), values{next(carries[0])}
	})[0]
}

// Each graph's node "culprit" fails with the given words.
var faults = map[string]struct {
	words string
	build func(g *ops.Graph) ops.Value
}{
	"integer division": {"division by zero at [1]", func(g *ops.Graph) ops.Value {
		return g.Scalar(tensor.Int32, 4).Div(g.Constant(tensor.Vector[int32](2, 0))).Named("culprit")
	}},
	"index": {"the index -4 at [1] is out of range", func(g *ops.Graph) ops.Value {
		return g.Zeros("", tensor.Float32, 3).Gather(g.Constant(tensor.Vector[int64](0, -4)), 0).Named("culprit")
	}},
	"index into empty rows": {"the index 3", func(g *ops.Graph) ops.Value {
		return g.Zeros("", tensor.Float32, 3, 0).Gather(g.Scalar(tensor.Int32, 3), 0).Named("culprit")
	}},
	"label": {"the label 3 in row 1", func(g *ops.Graph) ops.Value {
		return g.Zeros("", tensor.Float32, 2, 3).CrossEntropy(g.Constant(tensor.Vector[int32](0, 3))).Named("culprit")
	}},
	"branch": {"the index 1 is out of range", func(g *ops.Graph) ops.Value {
		one := g.Scalar(tensor.Int32, 1)
		return g.Case(one, nil, func() values { return values{one} })[0].Named("culprit")
	}},
	"endless loop": {"has not ended after 1000 passes", func(g *ops.Graph) ops.Value {
		return forever(g, ops.Attrs{"maxIterations": ops.Int(1000)}, g.Scalar(tensor.Float32, 0), ops.Value.Cos).Named("culprit")
	}},
	"empty stack": {"the stack is empty", func(g *ops.Graph) ops.Value {
		_, top := g.Scalar(tensor.Float32, 0).EmptyStack().Pop()
		return top.Named("culprit")
	}},
	"carry that changes size": {"must stay f32[2]", func(g *ops.Graph) ops.Value {
		return forever(g, nil, g.Zeros("", tensor.Float32, 2), func(x ops.Value) ops.Value {
			return x.Op("repeat", nil, atRunTime(g, 2))
		}).Named("culprit")
	}},
	"shape found at run time": {"do not fill", func(g *ops.Graph) ops.Value {
		return g.Zeros("", tensor.Float32, 6).Op("reshape", nil, atRunTime(g, 4, 2)).Named("culprit")
	}},
	"huge constant": {"is available", func(g *ops.Graph) ops.Value {
		attrs := ops.Attrs{"shape": ops.Sizes(1<<20, 1<<20)}
		return g.Add(ops.Spec{Op: "constant", Name: "culprit", Attrs: attrs, Value: tensor.Scalar[float32](1)}).Output(0).Sum()
	}},
	"huge broadcast": {"is available", func(g *ops.Graph) ops.Value {
		return g.Zeros("", tensor.Float32, 1<<20, 1).Add(g.Zeros("", tensor.Float32, 1<<20)).Named("culprit").Sum()
	}},
	"huge in a body": {"out of memory", func(g *ops.Graph) ops.Value {
		return forever(g, nil, g.Scalar(tensor.Float32, 0), func(x ops.Value) ops.Value {
			return x.Broadcast(1 << 40).Named("culprit").Sum()
		})
	}},
	"huge at run time": {"out of memory", func(g *ops.Graph) ops.Value {
		return g.Scalar(tensor.Float32, 0).Op("broadcast", nil, atRunTime(g, 1<<40)).Named("culprit").Sum()
	}},
	"huge working space": {"its working space needs", func(g *ops.Graph) ops.Value {
		return forever(g, nil, g.Scalar(tensor.Float32, 0), func(x ops.Value) ops.Value {
			pixel, filters := x.Reshape(1, 1, 1, 1), g.Zeros("", tensor.Float32, 1, 1, 1<<21+1, 1<<21+1)
			return pixel.Op("filterGradient", ops.Attrs{"padding": ops.Int(1 << 20)}, pixel, filters).Named("culprit").Sum()
		})
	}},
	"panic": {"its kernel panicked: no tangents today", func(g *ops.Graph) ops.Value {
		return g.Scalar(tensor.Float32, 0).Tan().Named("culprit")
	}},
	"unfed input": {"was not fed", func(g *ops.Graph) ops.Value { return g.Input("culprit", tensor.Float32, 2).Sum() }},
}

func TestFaultsNameTheNodeAndItsLine(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			for _, plain := range []bool{false, true} {
				device := newWatched()
				device.before = func(op string) {
					if op == "tan" {
						panic("no tangents today")
					}
				}
				_, err := testgraph.Try(t, engine.Options{Device: device, Plain: plain}, nil, fault.build(ops.NewGraph()))
				testgraph.WantError(t, err, `culprit"`, "faults_test.go:", fault.words)
				if located, ok := errors.AsType[*ops.Error](err); !ok || located.Node.Name() != "culprit" {
					t.Errorf("%v is not located at the node", err)
				}
				if device.held != 0 {
					t.Errorf("%d bytes were never freed", device.held)
				}
			}
		})
	}
}

func TestTheHostRefusesWhatItCannotHold(t *testing.T) {
	for _, name := range []string{"huge constant", "huge in a body", "huge at run time"} {
		_, err := testgraph.Try(t, engine.Options{}, nil, faults[name].build(ops.NewGraph()))
		testgraph.WantError(t, err, "culprit", faults[name].words)
	}
}

func TestAFaultInABranchNotTakenCostsNothing(t *testing.T) {
	g := ops.NewGraph()
	chosen := g.Case(g.Scalar(tensor.Int32, 0), nil,
		func() values { return values{g.Scalar(tensor.Float32, 7)} },
		func() values { return values{faults["huge constant"].build(g)} },
		func() values { return values{faults["integer division"].build(g).Cast(tensor.Float32).Sum()} },
	)
	testgraph.Want(t, testgraph.Run(t, nil, chosen...)[0], 7)
}

func TestAProgramRunsAgainAfterAFault(t *testing.T) {
	g := ops.NewGraph()
	divisor := g.Input("divisor", tensor.Int32)
	y := g.For(2, values{g.Scalar(tensor.Int32, 100)}, func(_ ops.Value, x values) values { return values{x[0].Div(divisor)} })
	program, err := engine.Compile(engine.Options{}, y...)
	testgraph.Must(t, err)
	defer program.Close()
	if _, err = program.Run(t.Context(), nil); !errors.Is(err, exec.ErrUnfed) {
		t.Errorf("with no feeds: %v", err)
	}
	_, err = program.Run(t.Context(), engine.Feeds{divisor: tensor.Scalar[int32](0)})
	testgraph.WantError(t, err, "while_1 › div_1", "division by zero")
	results, err := program.Run(t.Context(), engine.Feeds{divisor: tensor.Scalar[int32](5)})
	testgraph.Must(t, err)
	testgraph.Want(t, results[0], 4)
}
