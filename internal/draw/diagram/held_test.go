package diagram

import (
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

// imported returns nodes as if they had come from a model.
func imported(t *testing.T, nodes string) *model.Document {
	t.Helper()
	doc, err := model.Decode([]byte(`{"format": "gradwire", "version": 1, "nodes": [`+nodes+`]}`), "")
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range doc.Nodes {
		if n.Op != "variable" {
			n.Origin = &model.Origin{Operator: n.Op, Elements: []string{"float32"}}
		}
	}
	return Placed(Tidy(doc))
}

func sceneOfTop(doc *model.Document) *render.Scene {
	return New(&doc.Body).Scene(doc.Check(model.Options{}).Top)
}

func titlesOf(doc *model.Document) (titles []string) {
	for _, n := range sceneOfTop(doc).Nodes() {
		titles = append(titles, n.Title)
	}
	return titles
}

// splitHeads reshapes [2,6] to [2,3,2] by a shape that it computes, and scales that by a shared weight.
const splitHeads = `{"id": "x", "op": "variable", "attrs": {"shape": [2, 6]}},
	{"id": "w", "op": "variable", "value": [1, 2]},
	{"id": "alias", "op": "identity", "inputs": ["w"]},
	{"id": "h", "op": "neg", "inputs": ["x"]},
	{"id": "size", "op": "shapeOf", "inputs": ["h"]},
	{"id": "rows", "op": "slice", "inputs": ["size"], "attrs": {"start": [0], "stop": [1]}},
	{"id": "rest", "op": "constant", "attrs": {"dtype": "int64"}, "value": [3, 2]},
	{"id": "wanted", "op": "concat", "inputs": ["rows", "rest"], "attrs": {"axis": 0}},
	{"id": "heads", "op": "reshape", "inputs": ["h", "wanted"]},
	{"id": "y", "op": "mul", "inputs": ["heads", "alias"]},
	{"id": "flat", "op": "reshape", "inputs": ["y", "size"]}`

func TestBookkeepingShowsOnTheInputsThatUseIt(t *testing.T) {
	doc := imported(t, splitHeads)
	boxes := []string{"x", "h", "heads", "y", "flat"}
	if got := titlesOf(doc); !slices.Equal(got, boxes) || Placed(doc) != doc {
		t.Fatalf("the boxes are %q, want %q, all placed", got, boxes)
	}
	scene, d := sceneOfTop(doc), New(&doc.Body)
	if shape, scale := scene.Node("heads").Inputs[1], scene.Node("y").Inputs[1]; shape.Name != "shape = 2 3 2" || scale.Name != "b 2" ||
		!shape.Held || !scale.Held {
		t.Errorf("the inputs are %+v and %+v", shape, scale)
	}
	if got := d.Showing("rows").ID; got != "heads" {
		t.Errorf("rows shows on %s", got)
	}
	for alone, want := range map[bool][]string{false: {"rest", "rows", "size", "wanted"}, true: {"rest", "rows", "wanted"}} {
		if got := slices.Sorted(slices.Values(d.Held([]string{"heads"}, alone))); !slices.Equal(got, want) {
			t.Errorf("with alone %v, heads holds %q, want %q", alone, got, want)
		}
	}
	open := FoldWeights(doc, nil, false)
	if all, again := titlesOf(open), titlesOf(FoldWeights(open, nil, true)); len(all) != len(doc.Nodes) || !slices.Equal(again, boxes) {
		t.Errorf("unfolded there are %q, and folded again %q", all, again)
	}
}

func TestAFaultInBookkeepingIsNeverHidden(t *testing.T) {
	doc := imported(t, strings.Replace(splitHeads, `"axis": 0`, `"axis": 5`, 1))
	scene := sceneOfTop(doc)
	if n := scene.Node("heads"); n.State != render.Problem || !strings.Contains(n.Message, "wanted") ||
		scene.Node("y").State != render.Blocked {
		t.Errorf("heads is %+v, and y in state %d", n, scene.Node("y").State)
	}
	// With its wire cut, the node that measures gets a box, and the rest only wait.
	scene = sceneOfTop(Placed(edit.Delete(imported(t, splitHeads), nil, "h")))
	if n := scene.Node("size"); n == nil || n.State != render.Problem || scene.Node("flat").State != render.Blocked ||
		scene.Node("rows") != nil {
		t.Errorf("the boxes are %+v", scene.Nodes())
	}
}

func TestARingOfBookkeepingHasBoxes(t *testing.T) {
	doc := imported(t, `{"id": "a", "op": "shapeOf", "inputs": ["b"]}, {"id": "b", "op": "neg", "inputs": ["a"]}`)
	if got := titlesOf(doc); len(got) != 2 || doc.Nodes[0].Position == nil {
		t.Errorf("the boxes are %q", got)
	}
}

func TestATracePassesThroughBookkeeping(t *testing.T) {
	doc := imported(t, strings.Replace(splitHeads, `"inputs": ["h", "wanted"]`, `"inputs": ["x", "wanted"]`, 1))
	d := New(&doc.Body)
	if up, down := d.Trace(false, "heads"), d.Trace(true, "h"); !up["h"] || !down["heads"] || up["size"] {
		t.Errorf("upstream of heads is %v, and downstream of h %v", up, down)
	}
}

func TestBookkeepingThatHasLostAWireGetsABox(t *testing.T) {
	doc := imported(t, strings.Replace(splitHeads, `"op": "concat"`, `"op": "add"`, 1))
	if titles := titlesOf(Placed(edit.Delete(doc, nil, "rows"))); !slices.Contains(titles, "wanted") {
		t.Errorf("the boxes are %q", titles)
	}
}
