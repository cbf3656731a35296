package app

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

// importedBlock is a Conv with a bias, and a flatten by a computed shape, as they come from a model.
const importedBlock = `"nodes": [
	{"id": "x", "op": "variable", "attrs": {"shape": [2, 1, 4, 4]}, "value": 1},
	{"id": "onnx::Conv_7", "op": "variable", "attrs": {"shape": [3, 1, 2, 2]}, "value": 1},
	{"id": "onnx::Conv_8", "op": "variable", "value": [1, 2, 3]},
	{"id": "y/convolution", "op": "convolution", "inputs": ["x", "onnx::Conv_7"], "group": "Conv", "origin": {"operator": "Conv"}},
	{"id": "y", "op": "addBias", "inputs": ["y/convolution", "onnx::Conv_8"], "group": "Conv",
		"origin": {"operator": "Conv", "elements": ["float32"]}},
	{"id": "size", "op": "shapeOf", "inputs": ["y"], "origin": {"operator": "Shape"}},
	{"id": "rows", "op": "slice", "inputs": ["size"], "attrs": {"start": [0], "stop": [1]}, "origin": {"operator": "Slice"}},
	{"id": "rest", "op": "constant", "attrs": {"dtype": "int64"}, "value": [-1]},
	{"id": "wanted", "op": "concat", "inputs": ["rows", "rest"], "attrs": {"axis": 0}, "origin": {"operator": "Concat"}},
	{"id": "flat", "op": "reshape", "inputs": ["y", "wanted"], "origin": {"operator": "Reshape"}}],
	"view": {"foldWeights": true, "folded": ["Conv"]}`

func (r *rig) wantType(id, want string) {
	r.t.Helper()
	if got := diagram.Outputs(r.doc.Scope().Resolve(id))[0].Type; got != want || len(r.doc.Checked().Problems) > 0 {
		r.t.Errorf("%s is %s, want %s; the problems are %v", id, got, want, r.doc.Checked().Problems)
	}
}

func TestAnImportedConvIsEditedAsAConvolution(t *testing.T) {
	r := newRig(t, importedBlock).sized()
	r.view.Choose(diagram.GroupID("Conv"))
	r.oneStep(func() { r.typeBeside("stride", "2, 2") })
	r.wantType("flat", "f32[2,12]")
	if r.press("filters"); r.view.Selected().Node.ID != "onnx::Conv_7" {
		t.Errorf("the link led to %s", r.view.Selected().Node.ID)
	}
}

func TestBookkeepingGoesWhereItsUserGoes(t *testing.T) {
	r := newRig(t, importedBlock).sized()
	r.view.Choose("flat")
	r.oneStepFromMenu("Duplicate")
	r.wantType("flat_2", "f32[2,27]")
	r.view.Choose("flat")
	r.oneStepFromMenu("Delete")
	if r.wantType("flat_2", "f32[2,27]"); len(r.doc.Current().Nodes) != 10 || r.doc.Scope().Resolve("size") != nil {
		t.Errorf("there are %d nodes after a copy and a delete", len(r.doc.Current().Nodes))
	}
	r.view.Choose("flat_2")
	r.pickFromMenu(extractText)
	var inputs []string
	for _, entry := range r.doc.Unfed() {
		inputs = append(inputs, entry.Node.ID)
	}
	if r.wantType("flat_2", "f32[2,27]"); !slices.Equal(inputs, []string{"y"}) {
		t.Errorf("the extract's inputs are %q", inputs)
	}
}

func TestTheOutputFollowsAChangeOfHead(t *testing.T) {
	r := newRig(t, strings.Replace(importedBlock, `"nodes": [`,
		`"outputs": ["flat"], "nodes": [{"id": "axes", "op": "constant", "value": [0]},`, 1)).sized()
	wantOutput := func(id string) {
		t.Helper()
		if got := r.doc.Checked().Outputs(); len(got) != 1 || got[0].Name != id {
			t.Fatalf("the outputs are %v, want %s", got, id)
		}
	}
	r.pickFromMenu("Go to the next output")
	r.oneStepFromMenu("Delete")
	wantOutput("y")
	r.addLayerAfter("y", "dense")
	wantOutput("dense")

	r.addNode("softmax", r.view.Canvas.Centre(), model.Ref{Node: "dense"})
	r.export(filepath.Join(t.TempDir(), "model.onnx"))
	r.settle()
	r.wantShown(`"softmax" was left out`)
}

func TestTheOutputPassesToALayerThatIsWiredByHand(t *testing.T) {
	r := newRig(t, `"outputs": [{"node": "top", "output": 1}, "top"], "nodes": [
		{"id": "x", "op": "variable", "attrs": {"shape": [2, 4]}, "value": 1},
		{"id": "top", "op": "topK", "inputs": ["x"], "attrs": {"k": 2}}]`).sized()
	r.addLayer(ui.Item{Name: "dense"}, r.view.Canvas.Centre(), model.Ref{})
	r.oneStep(func() { r.view.Canvas.OnConnect(render.Port{Node: "top"}, render.Port{Node: diagram.GroupID("dense")}) })
	if want := []model.Ref{{Node: "top", Output: 1}, {Node: "dense"}}; !slices.Equal(r.doc.Current().Outputs, want) {
		t.Errorf("the outputs are %v, want %v", r.doc.Current().Outputs, want)
	}
}

func TestCuttingAHeadFromItsRootLeavesTheStumpAsTheOnlyOutput(t *testing.T) {
	const head = `"outputs": ["end"], "nodes": [{"id": "axes", "op": "constant", "value": [0]},
		{"id": "end", "op": "neg", "inputs": ["flat"]},`
	r := newRig(t, strings.Replace(importedBlock, `"nodes": [`, head, 1)).sized()
	for _, id := range []string{"flat", "end"} {
		r.view.Choose(id)
		r.oneStepFromMenu("Delete")
	}
	if got := r.doc.Checked().Outputs(); len(got) != 1 || got[0].Name != "y" {
		t.Errorf("the outputs are %v, want y", got)
	}
}

func TestGroupingInsideAModuleStaysInsideItWhereverTheWeightsAre(t *testing.T) {
	r := newRig(t, strings.NewReplacer(`"group": "Conv"`, `"group": "block/Conv"`,
		`"inputs": ["y", "wanted"]`, `"inputs": ["y", "wanted"], "group": "block"`).
		Replace(importedBlock)).sized()
	r.view.Choose("y/convolution")
	r.oneStep(r.action("Group"))
	if got := r.doc.Scope().Resolve("y/convolution").Node.Group; got != "block/Conv/group" {
		t.Errorf("it is now in %q", got)
	}
}

func TestAFoldedModuleIsDescribedAsAWhole(t *testing.T) {
	r := newRig(t, strings.ReplaceAll(importedBlock, `"group": "Conv"`, `"group": "block/stem/Conv"`)).sized()
	r.fold("block")
	r.wantShown("A group of 2 nodes.")
	r.wantShown("stem filters")
	r.press("Attributes of its last addBias")
	r.wantShown("Adds a vector")
}

// importedStage is a folded group of three convolutions. The last two are one node each, in one module.
const importedStage = `"nodes": [
	{"id": "x", "op": "variable", "attrs": {"shape": [1, 1, 4, 4]}, "value": 1},
	{"id": "w1", "op": "variable", "attrs": {"shape": [2, 1, 2, 2], "trainable": true}, "value": 1, "group": "stage/first"},
	{"id": "b1", "op": "variable", "attrs": {"shape": [2], "trainable": true}, "value": 1, "group": "stage/first"},
	{"id": "w2", "op": "variable", "attrs": {"shape": [3, 2, 1, 1], "trainable": true}, "value": 1, "group": "stage/rest"},
	{"id": "w3", "op": "variable", "attrs": {"shape": [4, 3, 1, 1], "trainable": true}, "value": 1, "group": "stage/rest"},
	{"id": "a/convolution", "op": "convolution", "inputs": ["x", "w1"], "group": "stage/first/Conv", "origin": {"operator": "Conv"}},
	{"id": "a", "op": "addBias", "inputs": ["a/convolution", "b1"], "group": "stage/first/Conv",
		"origin": {"operator": "Conv", "elements": ["float32"]}},
	{"id": "b", "op": "convolution", "inputs": ["a", "w2"], "group": "stage/rest",
		"origin": {"operator": "Conv", "elements": ["float32"]}},
	{"id": "c", "op": "convolution", "inputs": ["b", "w3"], "group": "stage/rest",
		"origin": {"operator": "Conv", "elements": ["float32"]}}],
	"view": {"foldWeights": true, "folded": ["stage", "stage/first/Conv"]}`

// wantChanged does an action, and requires that it changes just those nodes.
func (r *rig) wantChanged(do func(), want ...string) {
	r.t.Helper()
	before := r.doc.Current()
	do()
	var changed []string
	for i, n := range r.doc.Current().Nodes {
		if old := before.Nodes[i]; n.Value != old.Value || n.Frozen != old.Frozen || n.Breakpoint != old.Breakpoint {
			changed = append(changed, n.ID)
		}
	}
	if !slices.Equal(changed, want) {
		r.t.Errorf("%q have changed, not %q", changed, want)
	}
}

func TestThePanelOfANodeInAFoldedGroupActsOnThatNode(t *testing.T) {
	r := newRig(t, importedStage).sized()
	pressing := func(text string) func() { return func() { r.press(text) } }
	r.view.Choose("b")
	r.wantShown("6 parameters in b")
	r.wantChanged(pressing(reinitializeText), "w2")
	r.wantChanged(pressing("Frozen"), "w2")
	r.wantChanged(func() { r.pickFromMenu("Toggle breakpoint") }, "b")
	if observeWindow(r.shell).shows("w3") {
		t.Error("the panel lists another node's weights")
	}

	r.view.Choose("a/convolution")
	r.wantShown("10 parameters in a/convolution")
	r.wantChanged(pressing("Frozen"), "w1", "b1")
	r.wantChanged(pressing(reinitializeText))
	r.wantShown("nothing in a/convolution was drawn anew")

	r.view.Choose(diagram.GroupID("stage"))
	r.wantShown("28 parameters in stage")
	r.wantChanged(pressing("Frozen"), "w1", "b1", "w2")
	r.wantChanged(pressing(reinitializeText), "w1", "w2", "w3")
}
