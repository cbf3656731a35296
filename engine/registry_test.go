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
	records := readTypeRecords(t)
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
			t.Run("types", func(t *testing.T) { checkTypes(t, def, records) })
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
