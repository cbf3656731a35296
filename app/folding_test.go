package app

import (
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/storage"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
)

const layered = `"nodes": [
	{"id": "x", "op": "variable", "attrs": {"shape": ["batch", 2]}},
	{"id": "w", "op": "variable", "attrs": {"trainable": true}, "value": [[1], [2]]},
	{"id": "b", "op": "constant", "value": 0.5},
	{"id": "product", "op": "matmul", "inputs": ["x", "w"], "group": "net/dense"},
	{"id": "shifted", "op": "add", "inputs": ["product", "b"], "group": "net/dense"},
	{"id": "y", "op": "relu", "inputs": ["shifted"], "group": "net"},
	{"id": "loss", "op": "sum", "inputs": ["y"]}],
	"outputs": ["loss"], "view": {"folded": ["net/dense"], "foldWeights": true}`

var dense = diagram.GroupID("net/dense")

func (r *rig) wantBoxes(ids ...string) {
	r.t.Helper()
	scene := r.view.Scene()
	var shown []string
	for _, n := range scene.Nodes() {
		if shown = append(shown, n.ID); len(scene.Touching(n.Box())) > 1 {
			r.t.Errorf("%s lies on another box", n.ID)
		}
	}
	if !slices.Equal(shown, ids) {
		r.t.Fatalf("the canvas shows %q, want %q", shown, ids)
	}
}

func TestFoldingAndUnfolding(t *testing.T) {
	r := newRig(t, layered)
	r.wantBoxes("x", dense, "y", "loss")
	if box := r.view.Scene().Node(dense); len(box.Inputs) != 2 || box.Inputs[1].Name != "w 2×1" || box.Outputs[0].Type != "f32[1,1]" {
		t.Errorf("the group shows as %+v", box)
	}
	r.view.Canvas.OnOpen(dense)
	r.wantBoxes("x", "product", "shifted", "y", "loss")
	if held := r.view.Scene().Node("shifted").Inputs[1]; !held.Held || held.Name != "b = 0.5" {
		t.Errorf("the constant shows as %+v", held)
	}
	r.view.Choose("y")
	r.do("Fold the selected node's group")
	r.wantBoxes("x", diagram.GroupID("net"), "loss")
	r.do("Fold or unfold the weights and shapes")
	r.wantBoxes("x", "w", "b", diagram.GroupID("net"), "loss")

	r.do("Save")
	r.settle()
	r.pickFromMenu("Close tab")
	r.open(r.doc.Path())
	r.settle()
	r.wantBoxes("x", "w", "b", diagram.GroupID("net"), "loss")
}

func TestEditingThroughAFoldedGroup(t *testing.T) {
	r := newRig(t, layered)
	r.view.Canvas.OnConnect(render.Port{Node: dense}, render.Port{Node: "loss"})
	r.view.Canvas.OnDisconnect(render.Wire{To: render.Port{Node: dense}})
	if loss, product := r.doc.Scope().Resolve("loss").Node, r.doc.Scope().Resolve("product").Node; loss.Inputs[0].Node != "shifted" ||
		product.Inputs[0].Node != "" {
		t.Errorf("wiring the box gave %s", r.doc.Current().Encode())
	}
	if box := r.view.Scene().Node(dense); box.State != render.Problem || box.Message != "input a is not wired" || !box.Inputs[0].Wrong {
		t.Errorf("the box's open port shows as %+v", box)
	}
	if got := r.valueOf("w"); got != "f32[2,1] [1 2]" {
		t.Errorf("the folded weight shows as %s", got)
	}
	r.do("Delete")
	r.wantBoxes("x", "y", "loss")
}

func TestAFoldedGroupNamesTheMemberAtFault(t *testing.T) {
	r := newRig(t, strings.Replace(layered, `"op": "matmul"`, `"op": "matmull"`, 1))
	if box := r.view.Scene().Node(dense); box.State != render.Problem || !strings.HasPrefix(box.Message, "inside, at product: ") {
		t.Errorf("the problem inside shows as %+v", box)
	}
}

func TestAStepGoesFromBoxToBox(t *testing.T) {
	r := newRig(t, layered)
	r.doc.FillInputs()
	if r.doc.Current() != r.saved() {
		t.Error("made-up data changed the document")
	}
	for _, want := range []string{"x", dense, "y", "loss"} {
		r.run.Move(api.Over)
		r.settle()
		if !r.view.Scene().Node(want).Paused {
			t.Fatalf("want %q to be next: %s", want, r.run.Summary())
		}
	}
}

func TestDroppingFiles(t *testing.T) {
	r := newRig(t, layered)
	drop := func(at fyne.Position, path string) {
		r.shell.DropFiles(at, []fyne.URI{storage.NewFileURI(path)})
		r.settle()
	}
	drop(observe(r.tab).Nodes["x"].Header, writeFile(t, "x.csv", "1.0,2.0\n"))
	r.pressEnter()
	r.runToEnd()
	if got := r.valueOf("loss"); got != "f32[] [5.5]" {
		t.Errorf("with the table on x, the loss is %s", got)
	}

	file, err := os.Create(filepath.Join(t.TempDir(), "black.png"))
	if err != nil || png.Encode(file, image.NewGray(image.Rect(0, 0, 3, 1))) != nil || file.Close() != nil {
		t.Fatal("the picture was not written")
	}
	drop(r.view.Canvas.WindowAt(r.view.Canvas.Viewport().Origin).AddXY(20, 20), file.Name())
	r.wantShown("NCHW")
	r.pressEnter()
	if got := r.valueOf("variable"); got != "f32[1,1,1,3] [0 0 0]" {
		t.Errorf("the picture on empty space became %s", got)
	}

	r.doc.MarkSaved(r.doc.Current())
	drop(fyne.Position{}, absolute(t, "../onnx/testdata/softmax-opset13.onnx"))
	r.doc.FillInputs()
	r.runToEnd()
	r.do("Save")
	r.wantShown("softmax-opset13.json")
	if !r.run.Active() || r.run.Failure() != nil || len(r.doc.Checked().Problems) > 0 {
		t.Errorf("the model did not run: %s", statusOf(r.tab).Message())
	}
}

func TestCancellingAnOpenKeepsTheDocument(t *testing.T) {
	r := newRig(t, layered)
	before := r.doc.Current()
	r.open(absolute(t, "../onnx/testdata/external.onnx"))
	r.wantShown("Opening external.onnx")
	r.pressEnter()
	if r.doc.Current() != before || r.window.Canvas().Overlays().Top() != nil {
		t.Error("the model was opened all the same")
	}
}

func TestEveryExportWritesItsFile(t *testing.T) {
	r := newRig(t, layered)
	for extension, start := range map[string]string{".onnx": "\x08", ".svg": "<svg", ".png": "\x89PNG", ".dot": "digraph", ".json": "{"} {
		path := filepath.Join(t.TempDir(), "out"+extension)
		r.export(path)
		r.settle()
		if written, err := os.ReadFile(path); !strings.HasPrefix(string(written), start) {
			t.Errorf("%s: %v, %.20q", extension, err, written)
		}
		if _, err := model.Open(path); extension == ".json" && err != nil {
			t.Error(err)
		}
	}
}

func TestTheExportDialogChoosesTheOpsetAndWhatIsKept(t *testing.T) {
	for asIs, outputs := range map[bool]int{false: 1, true: 2} {
		r, path := newExampleRig(t, "spirals"), filepath.Join(t.TempDir(), "model.onnx")
		r.do("Export ONNX…")
		dialog := r.window.Canvas().Overlays().Top()
		ui.FocusedEntry(r.window.Canvas()).SetText(path)
		only[*ui.Select](dialog).OnChanged("17")
		if asIs {
			only[*ui.Check](dialog).Tapped(&fyne.PointEvent{})
		}
		r.press("Save")
		r.settle()
		doc, _, err := graphfile.Open(t.Context(), path, nil)
		if err != nil {
			t.Fatal(err)
		}
		// The file ends with the version of its only opset.
		if written, _ := os.ReadFile(path); len(doc.Outputs) != outputs || written[len(written)-1] != 17 {
			t.Errorf("as it is: %v, gives the outputs %v in opset %d", asIs, doc.Outputs, written[len(written)-1])
		}
	}
}

func TestEditsDuringASaveStayUnsaved(t *testing.T) {
	r := newRig(t, layered)
	r.moveNodes([]string{"x"}, render.Point{X: 1})
	written := r.doc.Current()
	r.do("Save")
	r.moveNodes([]string{"x"}, render.Point{X: 1})
	r.do("Close tab")
	r.settle()
	if r.saved() != written || len(r.doc.Current().Nodes) == 0 {
		t.Error("the later edit counts as saved")
	}
	r.wantShown("Save your changes?")
}

func TestRenamingAFoldedGroupRenamesItsResult(t *testing.T) {
	r := newRig(t, layered)
	r.view.Choose(dense)
	r.do("Rename")
	r.typeInto(0, "out")
	if r.doc.Scope().Resolve("out") == nil || r.doc.Status.IsError {
		t.Error(statusOf(r.tab).Message())
	}
}

func TestARenamedInputKeepsItsRandomData(t *testing.T) {
	r := newRig(t, layered)
	r.doc.FillInputs()
	r.view.Choose("x")
	r.typeInto(0, "points")
	if unfed := r.doc.Unfed(); len(unfed) > 0 {
		t.Errorf("%s has no data", unfed[0].Node.ID)
	}
}
