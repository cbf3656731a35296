package engine_test

import (
	"slices"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// builtIn is taken before any example registers an op of its own.
var builtIn = ops.Defs()

func TestEveryOp(t *testing.T) {
	for _, def := range builtIn {
		t.Run(def.Name, func(t *testing.T) {
			_, hasRule := grad.Lookup(def.Name)
			switch {
			case def.Help == "":
				t.Fatal("it has no help text")
			case def.Example == nil:
				t.Fatal("it has no example")
			case !exec.Supports(engine.Default(), def):
				t.Fatal("it has no kernel")
			case !hasRule && def.Expand == nil && def.Name != "while" && def.Name != "case":
				t.Fatal("it has no gradient decision")
			}
			example := def.Example(ops.NewGraph(), def.Name)
			testgraph.Must(t, example.Err())
			t.Run("saves", func(t *testing.T) { checkSaves(t, def, example) })
			t.Run("types", func(t *testing.T) { checkTypes(t, def, example) })
			t.Run("derivatives", func(t *testing.T) { checkDerivatives(t, def, example) })
		})
	}
}

func checkSaves(t *testing.T, def *ops.Def, example ops.Value) {
	doc, err := model.FromGraph(example)
	testgraph.Must(t, err)
	used := false
	doc.Walk(func(n *model.Node) { used = used || n.Op == def.Name })
	if !used {
		t.Fatal("the example does not use the op")
	}
	reopened := testgraph.Find(t, testgraph.Reopen(t, doc).Check(model.Options{}), doc.Outputs[0].Label())
	testgraph.Must(t, testgraph.Near(testgraph.Run(t, nil, reopened...)[0], testgraph.Run(t, nil, example)[0]))
}

// checkTypes runs the example's last node on small whole numbers, which every
// type holds, and expects each type to give what float64 does.
func checkTypes(t *testing.T, def *ops.Def, example ops.Value) {
	n := example.Node()
	if n.Op() != def.Name || len(n.Bodies()) > 0 || len(n.Operands()) == 0 || n.Inputs()[0].Type().Stack > 0 {
		// Sources, loops and stacks have no tensor port to vary, so the whole example changes its floats.
		narrow, wide := testgraph.Run(t, nil, example)[0], testgraph.Run(t, nil, widened(t, example))[0]
		if narrow.DType() != tensor.Float32 || wide.DType() != tensor.Float64 || !def.Random && testgraph.Near(narrow, wide) != nil {
			t.Errorf("float32 gives %v and float64 gives %v", narrow, wide)
		}
		return
	}
	for _, dtype := range tensor.DTypes() {
		accepted := !slices.ContainsFunc(floatPorts(n), func(p ops.Port) bool { return !p.Accepts.Has(ops.Type{DType: dtype}) })
		typed := onWholeNumbers(n, dtype, dtype)
		if err := typed[0].Err(); (err == nil) != accepted {
			t.Errorf("its ports accept %v: %v, but building gives the error %v", dtype, accepted, err)
		}
		if !accepted {
			continue
		}
		reference := onWholeNumbers(n, dtype, tensor.Float64)
		for i, got := range testgraph.Run(t, nil, typed...) {
			want := testgraph.Run(t, nil, reference[i].Cast(got.DType()))[0]
			if err := testgraph.Near(got, want); err != nil && !def.Random {
				t.Errorf("in %v: %v", dtype, err)
			}
		}
	}
}

func floatPorts(n *ops.Node) (ports []ops.Port) {
	for i, input := range n.Inputs() {
		if port, _ := n.Call().Def.Port(i); input.Wired() && input.Type().DType.IsFloat() {
			ports = append(ports, port)
		}
	}
	return ports
}

// onWholeNumbers repeats n in dtype, with floats replaced by numbers that limit can hold.
func onWholeNumbers(n *ops.Node, limit, dtype tensor.DType) []ops.Value {
	spec := n.Spec()
	if spec.Op == "clip" {
		spec.Attrs = ops.Attrs{"min": ops.Float(2), "max": ops.Float(3)}
	}
	for i, input := range spec.Inputs {
		if input.Wired() && input.Type().DType.IsFloat() {
			whole := input.Abs().MulScalar(4).Ceil()
			if limit == tensor.Bool {
				whole = input.GtScalar(0.5)
			}
			spec.Inputs[i] = whole.Cast(dtype)
		}
	}
	made := n.Graph().Add(spec)
	if made.Err() != nil {
		return []ops.Value{made.Output(0)}
	}
	return made.Outputs()
}

// widened returns v in a copy of its graph whose float32 sources are float64.
func widened(t *testing.T, v ops.Value) ops.Value {
	doc, err := model.FromGraph(v)
	testgraph.Must(t, err)
	doc = testgraph.Reopen(t, doc)
	doc.Walk(func(n *model.Node) {
		def, _ := ops.Lookup(n.Op)
		if dtype, _ := n.Declared(); def.Family == "Sources" && dtype == tensor.Float32 {
			n.Attrs["dtype"] = []byte(`"float64"`)
		}
	})
	return testgraph.Find(t, doc.Check(model.Options{}), v.Node().Name())[0].Node().Output(v.Index())
}

func checkDerivatives(t *testing.T, def *ops.Def, example ops.Value) {
	n := widened(t, example).Node()
	results := slices.DeleteFunc(n.Outputs(), func(v ops.Value) bool { return v.Type().Stack > 0 })
	// This one keeps the objective wired to a variable even where the example has none.
	gain := n.Graph().Variable("gain", tensor.Scalar(0.5))
	objective := testgraph.Weighted(results...).Mul(gain)
	var variables []ops.Value
	for _, node := range ops.Sort(objective) {
		if node.Op() == "variable" {
			variables = append(variables, node.Output(0))
		}
	}
	err := testgraph.Differences(t, 2, objective, variables...)
	if def.Name == "stopGradient" {
		// Its rule is wrong by design, which also shows that the check can fail.
		testgraph.WantError(t, err, "derivative 1", "is 0, want")
		return
	}
	testgraph.Must(t, err)
}

func TestDifferencesFindAWrongSecondDerivative(t *testing.T) {
	x := ops.NewGraph().Variable("x", tensor.Vector(0.3, 0.8))
	// Near x this is the tangent of x², whose slope is right and whose curvature is lost.
	fixed := x.StopGradient()
	tangent := fixed.Mul(fixed).Add(fixed.MulScalar(2).Mul(x.Sub(fixed)))
	testgraph.WantError(t, testgraph.Differences(t, 2, tangent.Sum(), x), "derivative 2")
}
