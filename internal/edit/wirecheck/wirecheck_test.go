package wirecheck

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

const graph = `x = variable {"shape": [4, 10]}; w = weight {"shape": [10, 3]}; n = int {"shape": [4]} = 1; s = constant = 1
	image = variable {"shape": [1, 3, 8, 8]}; y = matmul x w; z = neg y; m = matmul _ w; e = exp; conv = convolution; lone = addBias
	loop = while s; do; v = carry; go = lt v s; if go; out v; end`

func TestPortsRefuseWithAReason(t *testing.T) {
	checked := doctest.Parse(t, graph).Check(model.Options{})
	for _, c := range []struct {
		from string
		to   edit.Input
		want string
	}{
		{"x", edit.Input{Node: "y"}, "<nil>"},
		{"x", edit.Input{Node: "y", Port: 1}, "do not multiply"},
		{"z", edit.Input{Node: "y"}, "cycle"},
		{"n", edit.Input{Node: "e"}, "must be a tensor of floats, not i64[4]"},
		{"image", edit.Input{Node: "conv"}, "<nil>"},
		{"image", edit.Input{Node: "conv", Port: 1}, "<nil>"},
		{"s", edit.Input{Node: "conv"}, "an image has shape"},
		{"m", edit.Input{Node: "e"}, "<nil>"},
		{"x", edit.Input{Node: "loop"}, "the condition must have one element"},
		{"n", edit.Input{Node: "loop", Captured: model.Ref{Node: "s"}}, "cast one of them"},
	} {
		from := model.Ref{Node: c.from}
		for _, err := range []error{FromOutput(checked, nil, from)(c.to), FromInput(checked, nil, c.to)(from)} {
			if !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("%s to %v: got %v, want %s", c.from, c.to, err, c.want)
			}
		}
	}
}

// Each op's own example shows values that fit it, so none may be refused while the other ports are still empty.
func TestNoExampleIsRefused(t *testing.T) {
	for _, def := range ops.Defs() {
		if def.Example == nil {
			continue
		}
		doc, err := model.FromGraph(def.Example(ops.NewGraph(), def.Name))
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range doc.Nodes {
			if n.Op != def.Name || len(n.Bodies) > 0 {
				continue
			}
			bare := edit.Change(doc, nil, func(n *model.Node) { n.Inputs = nil }, n.ID).Check(model.Options{})
			for port, from := range n.Inputs {
				if err := FromOutput(bare, nil, from)(edit.Input{Node: n.ID, Port: port}); err != nil {
					t.Errorf("%s, input %d: %v", def.Name, port, err)
				}
			}
		}
	}
}

func TestOpsAndPortsThatFit(t *testing.T) {
	checked := doctest.Parse(t, graph).Check(model.Options{})
	fits := func(id string) []Fit { return OpsFor(checked, nil, model.Ref{Node: id}) }
	if fits("image")[0] != (Fit{"convolution", 0}) || fits("x")[0].Op != "matmul" || !slices.Contains(fits("n"), Fit{"gather", 1}) ||
		slices.Contains(fits("n"), Fit{"exp", 0}) || slices.Contains(fits("s"), Fit{"matmul", 0}) {
		t.Error(fits("image"), fits("x"), fits("n"), fits("s"))
	}
	for id, want := range map[string]string{
		"e": "0 0 <nil>", "m": "0 0 <nil>", "conv": "an image has shape", "z": "cycle", "s": "no free input",
	} {
		if port, output, err := OnWire(checked, nil, id, edit.Input{Node: "y"}); !strings.Contains(fmt.Sprint(port, output, err), want) {
			t.Errorf("%s: got %d, %d, %v, want %s", id, port, output, err, want)
		}
	}
}

// BenchmarkDrag starts a drag among 10,000 nodes, and asks about the ports of 60.
func BenchmarkDrag(b *testing.B) {
	doc, err := model.Decode(doctest.Large(10_000), "")
	if err != nil {
		b.Fatal(err)
	}
	for checked := doc.Check(model.Options{}); b.Loop(); {
		refusal := FromOutput(checked, nil, model.Ref{Node: "c50/99"})
		for i := range 120 {
			_ = refusal(edit.Input{Node: fmt.Sprint("c51/", i/2), Port: i % 2})
		}
	}
}
