package model_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const (
	product = `x = variable = 5; w = weight = 2; b = weight = 3; spare = weight = 1
		wx = mul w x; loss = mul wx b; out loss;`
	// powerLoop is x times w cubed.
	powerLoop = "x = weight = 5; w = weight = 2; loss = while x;" + threePasses + "next = mul v w; out next; end; out loss;"
	branching = "x = weight = 3; k = int = 0; loss = case k x; do; y = mul x x; out y; end; do; y = sin x; out y; end"
	// shadowedWeights is the top level's w times the body's w cubed.
	shadowedWeights = "w = weight = 5; loss = while w;" + threePasses +
		"w = weight = 2; idle = weight = 0; next = mul v w; out next; end; out loss"
)

func TestDerive(t *testing.T) {
	const pair = `a = weight = 2; b = weight = 3; pair = while a b;` + threePasses +
		`u = carry {"index": 1}; next = mul u v; out v next; end;`
	for _, c := range []struct {
		name, source, of string
		wrt              []string
		want             doctest.Values
	}{
		{"trainable and reached", product, "loss", nil, doctest.Values{"loss": {30}, "dloss/dw": {15}, "dloss/db": {10}}},
		{"any float", product, "loss", []string{"x", "wx", "loss", "x"}, doctest.Values{
			"loss": {30}, "dloss/dx": {6}, "dloss/dwx": {3}, "dloss/dloss": {1},
		}},
		{
			"one gradient for two", "a = weight = 1; b = weight = 2; s = add a b",
			"s", nil, doctest.Values{"s": {3}, "ds/da": {1}, "ds/db": {1}},
		},
		{"output names", product + "out L=loss W=w", "L", []string{"W", "w"}, doctest.Values{
			"loss": {30}, "L": {30}, "W": {2}, "dL/dW": {15}, "dL/dw": {15},
		}},
		{"odd ids", `é/"[0] = weight = 3; a.b = mul é/"[0] é/"[0]`, "a.b", nil, doctest.Values{"a.b": {9}, `da.b/dé/"[0]`: {6}}},
		{
			"id taken", product + "dloss/dw = constant = 7; out mine=dloss/dw",
			"loss", []string{"w"}, doctest.Values{"loss": {30}, "mine": {7}, "dloss/dw": {15}},
		},
		{"of a second output", pair + "out y=pair:1", "y", nil, doctest.Values{"y": {24}, "dy/da": {36}, "dy/db": {8}}},
		{"by a second output", pair + "y = mul pair pair:1", "y", []string{"pair:1"}, doctest.Values{"y": {48}, "dy/dpair:1": {2}}},
		{"loop", powerLoop, "loss", nil, doctest.Values{"loss": {40}, "dloss/dx": {8}, "dloss/dw": {60}}},
		{"branch", branching, "loss", nil, doctest.Values{"loss": {9}, "dloss/dx": {6}}},
		{"nested bodies that reuse ids", nested, "total", []string{"far", "x"}, doctest.Values{
			"total": {999}, "dtotal/dfar": {9}, "dtotal/dx": {1},
		}},
		{"variables in a body", shadowedWeights, "loss", nil, doctest.Values{"loss": {40}, "dloss/dw": {8}, "dloss/dw_2": {60}}},
		{
			"a variable by its path", shadowedWeights, "loss", []string{`["loss","w"]`},
			doctest.Values{"loss": {40}, `dloss/d["loss","w"]`: {60}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			doc := doctest.Parse(t, c.source)
			before := doc.Encode()
			derived := reopened(t, derive(t, doc, c.of, c.wrt...))
			doctest.Expect(t, derived, c.want)
			if !bytes.Equal(doc.Encode(), before) {
				t.Error("deriving changed the document that it started from")
			}
			again, warnings, err := derived.DeriveAgain(model.Options{})
			if err != nil || warnings != nil || !bytes.Equal(again.Encode(), derived.Encode()) {
				t.Errorf("deriving again gave %v, %v, or another document", err, warnings)
			}
		})
	}
}

func TestDeriveRefuses(t *testing.T) {
	if _, err := ops.Lookup("ruleless"); err != nil {
		succeed(t, ops.Register(ops.Def{Name: "ruleless", Inputs: []ops.Port{{Name: "x"}},
			Judge: func(c *ops.Call) ([]ops.Type, error) { return []ops.Type{c.Inputs[0].Type}, nil }}))
	}
	doc := doctest.Parse(t, powerLoop+"spare = weight = [1, 2]; k = int = 1; c = cast k; broken = add x; opaque = ruleless x")
	for request, want := range map[string]string{
		"loss spare": `"spare" (variable): is not wired to the objective`,
		"spare":      "an objective must be one float",
		"c k":        "only floats have gradients",
		"c":          "reaches no trainable variable",
		"los":        `did you mean "loss"?`,
		"loss lost":  `no node or output "lost"`,
		"loss next":  "inside a loop or branch",
		"next x":     "inside a loop or branch",
		"broken":     "input b is not wired",
		"opaque":     "ruleless has no gradient rule",
	} {
		ids := strings.Fields(request)
		_, _, err := doc.Derive(model.Options{}, ids[0], ids[1:]...)
		doctest.ExpectError(t, err, want)
	}
}

func TestAFlatPathGivesZerosAndAWarning(t *testing.T) {
	derived, warnings, err := doctest.Parse(t, "x = weight = [1, 5]; k = constant = 2; low = lt x k; n = sum low").
		Derive(model.Options{}, "n")
	if err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], `"x"`) {
		t.Fatalf("got %v and the warnings %v", err, warnings)
	}
	doctest.Expect(t, derived, doctest.Values{"n": {1}, "dn/dx": {0, 0}})
}

func TestDerivingTwiceAddsToTheFirst(t *testing.T) {
	doc := derive(t, doctest.Parse(t, product), "loss", "w")
	if again := derive(t, doc, "loss", "w"); !bytes.Equal(again.Encode(), doc.Encode()) {
		t.Errorf("the same request gave\n%s", again.Encode())
	}
	doc.Outputs = append(doc.Outputs, model.Ref{Name: "mine", Node: "dloss/dw"})
	doc = derive(t, doc, "loss", "b")
	doctest.Expect(t, doc, doctest.Values{"loss": {30}, "dloss/dw": {15}, "mine": {15}, "dloss/db": {10}})
	if got, want := doc.WithoutGradient("loss").Encode(), doctest.Parse(t, product).Encode(); !bytes.Equal(got, want) {
		t.Errorf("without its gradient the graph is\n%s", got)
	}
}

func TestSecondOrderThroughALoop(t *testing.T) {
	first := reopened(t, derive(t, doctest.Parse(t, powerLoop), "loss", "w"))
	second := reopened(t, derive(t, first, "dloss/dw"))
	want := doctest.Values{"loss": {40}, "dloss/dw": {60}, "ddloss/dw/dw": {60}, "ddloss/dw/dx": {12}}
	doctest.Expect(t, second, want)
	want["dloss/dx"] = []float64{8}
	doctest.Expect(t, derive(t, second, "loss", "x"), want)
}

func TestAGradientIsRightAtAnotherBatch(t *testing.T) {
	doc := doctest.Parse(t, `x = variable {"shape": ["batch"]}; w = weight = [2]; y = mul x w; loss = mean y`)
	checked := reopened(t, derive(t, doc, "loss")).Check(feedingX(tensor.Vector[float32](1, 2, 6)))
	doctest.Run(t, checked).Expect(t, doctest.Values{"loss": {6}, "dloss/dw": {3}})
}

func TestASavedGradientDrawsWhatItsForwardGraphDraws(t *testing.T) {
	const x = `x = weight {"shape": [64]} = 1; loss = sum y; out y;`
	for _, source := range []string{x + "y = dropout x", x + "y = while x;" + threePasses + "d = dropout v; out d; end"} {
		got := doctest.Run(t, check(reopened(t, derive(t, doctest.Parse(t, source), "loss"))))
		if got.Expect(t, doctest.Values{"y": got["y"], "dloss/dx": got["y"]}); slices.Min(got["y"]) == slices.Max(got["y"]) {
			t.Errorf("nothing or everything was dropped: %v", got["y"])
		}
	}
}

func TestAVariableInABodyKeepsItsData(t *testing.T) {
	doc := doctest.Parse(t,
		"x = weight = [1, 1]; loop = while x;"+threePasses+`x = variable; next = mul v x; out next; end; loss = sum loop`)
	inner := doc.Nodes[1].Bodies[0].Nodes[4]
	options := model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
		if n == inner || n.ID == "x_2" {
			return tensor.Vector[float32](2, 3), nil
		}
		return nil, nil
	}}
	derived, _, err := doc.Derive(options, "loss")
	succeed(t, err)
	doctest.Run(t, derived.Check(options)).Expect(t, doctest.Values{"loss": {35}, "dloss/dx": {8, 27}})
}

func TestEachGradientNodeKnowsItsForwardNode(t *testing.T) {
	doc := doctest.Parse(t, powerLoop)
	checked := check(reopened(t, derive(t, doc, "loss")))
	var forward []string
	for _, e := range checked.Entries[len(check(doc).Entries):] {
		if checked.Forward(e) == nil {
			t.Fatalf("%s has the origin %v", e.Title(), e.Node.Origin)
		}
		forward = append(forward, checked.Forward(e).Title())
	}
	if !slices.Contains(forward, "loss › next") {
		t.Errorf("the forward nodes are %v", forward)
	}
}

func TestFromGraph(t *testing.T) {
	g := ops.NewGraph()
	start := g.Variable("w", tensor.Vector[float32](2))
	ends := g.For(2, []ops.Value{start, start}, func(pass ops.Value, carries []ops.Value) []ops.Value {
		squared := g.Case(pass, carries[:1], func() []ops.Value { return []ops.Value{carries[0].Mul(carries[0]).Named("loss")} })
		return []ops.Value{squared[0], carries[1].AddScalar(1).Named("x")}
	})
	ends[0].Named("loop")
	x := g.Input("x", tensor.Float32, tensor.Unknown)
	loss := ends[0].Mul(x).Sum().Named("loss")
	options := feedingX(tensor.Vector[float32](1, 2))

	slope := must(grad.Of(loss, start))[0].Identity().Named("slope")
	doc := reopened(t, must(model.FromGraph(loss, ends[1], slope)))
	doctest.Run(t, doc.Check(options)).Expect(t, doctest.Values{"loss": {12}, "loop:1": {4}, "slope": {12}})

	derived := reopened(t, derive(t, must(model.FromGraph(loss)), "loss"))
	doctest.Run(t, derived.Check(options)).Expect(t, doctest.Values{"loss": {12}, "dloss/dw": {12}})

	_, err := model.FromGraph(loss, ops.NewGraph().Scalar(tensor.Float32, 1))
	doctest.ExpectError(t, err, "another graph")
	_, err = model.FromGraph(x.Add(g.Scalar(tensor.Int32, 1)))
	doctest.ExpectError(t, err, "cast")
}
