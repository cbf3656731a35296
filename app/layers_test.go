package app

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
)

func (r *rig) addLayerAfter(id, kind string) {
	r.t.Helper()
	r.view.Choose(id)
	r.pickFromMenu(addLayerText)
	test.Type(r.window.Canvas().Focused(), kind)
	r.pressEnter()
}

// addLoss adds a crossEntropy, which training finds for itself.
func (r *rig) addLoss(logits, labels string) {
	r.addNode("crossEntropy", r.view.Canvas.Centre(), model.Ref{Node: logits})
	r.doc.Apply("connect", edit.Connect(r.doc.Current(), nil, model.Ref{Node: labels}, "crossEntropy", 1))
}

func (r *rig) wantLossToFall(share float64) {
	r.t.Helper()
	if r.training().trouble != nil {
		r.t.Fatal(r.training().trouble)
	}
	loss := r.training().report.Measures[0].Training.Points
	if first, last := loss[0].Mean, loss[len(loss)-1].Mean; !(last < share*first) {
		r.t.Errorf("the loss went from %v to %v", first, last)
	}
}

func newSampleRig(t *testing.T, sample string) *rig {
	r := newRig(t, `"nodes": []`)
	r.palette().OnPicked(ui.Item{Name: sample, Family: "Sample data"})
	r.settle()
	return r
}

func TestLayersFollowTheirInputsAndFreeze(t *testing.T) {
	r := newSampleRig(t, "blobs")
	r.addLayerAfter("x", "dense")
	r.wantShown("f32[2,32]")
	r.addLayerAfter("dense", "linear")
	second := layer.All(r.doc.Current())[1].Result.ID
	r.typeBeside("units", "3")
	r.view.Choose("dense")
	r.typeBeside("units", "0")
	r.wantShown("units must be at least 1")
	r.typeBeside("units", "5")
	r.wantShown("15 parameters")
	r.press("Frozen")
	r.view.Choose(second)
	r.wantShown("f32[5,3]")

	drawn := storedIn(t, r.doc.Current(), second+"/weights")
	r.press(reinitializeText)
	frozen, redrawn := storedIn(t, r.doc.Current(), "dense/weights"), storedIn(t, r.doc.Current(), second+"/weights")
	r.addLoss(second, "labels")
	r.press(trainText)
	r.wantLossToFall(0.5)
	if slices.Equal(drawn, redrawn) || !slices.Equal(frozen, storedIn(t, r.doc.Current(), "dense/weights")) {
		t.Error("the second layer was not drawn anew, or the frozen one has changed")
	}
}

func TestAPlainParameterGetsAnInitialiser(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "w", "op": "variable", "attrs": {"trainable": true, "shape": [20, 4]}}]`)
	r.view.Choose("w")
	r.typeBeside("initScale", "0.1")
	// Glorot's bound is 0.1 × √(6 / 24).
	if values := storedIn(t, r.doc.Current(), "w"); len(values) != 80 || slices.Max(values) > 0.05 || slices.Max(values) < 0.04 ||
		slices.Min(values) < -0.05 {
		t.Errorf("w = %v", values)
	}
}

func TestTheModeShowsAndSwitches(t *testing.T) {
	r := newSampleRig(t, "blobs")
	if observeWindow(r.shell).shows(inferenceText) {
		t.Error("a graph with one mode shows a switch")
	}
	r.addLayerAfter("x", "dropout layer")
	r.runToEnd()
	x := r.valueOf("x")
	if got := r.valueOf("dropout"); got != x {
		t.Errorf("in inference, dropout gives %s for %s", got, x)
	}
	r.press(inferenceText)
	r.wantShown(trainingModeText)
	if r.runToEnd(); r.valueOf("dropout") == x {
		t.Error("in training, dropout changes nothing")
	}
}

func TestInputsAreBoundToFiles(t *testing.T) {
	r := newRig(t, `"nodes": [
		{"id": "x", "op": "variable"}, {"id": "y", "op": "variable"},
		{"id": "w", "op": "variable", "attrs": {"trainable": true}, "value": 0},
		{"id": "guess", "op": "mul", "inputs": ["x", "w"]}, {"id": "loss", "op": "squaredError", "inputs": ["guess", "y"]}]`)
	bind := func(role, rows string) {
		r.pickFromMenu("Choose the training data…")
		r.press("Choose a " + role + " file…")
		r.answerChooser(writeFile(t, "rows.csv", rows))
		r.press("Bind")
	}
	bind("training", "1.5\n2.5\n-1.5\n")
	bind("training", "0.75\n1.25\n")
	r.press(trainText)
	r.wantShown(`the data of "x" has 3 rows`)
	r.doc.Undo()
	bind("training", "0.75\n1.25\n-0.75\n")
	bind("validation", "0.5\n")
	bind("validation", "0.25\n")
	r.press(trainText)
	r.wantLossToFall(0.01)
	r.wantShown("valid ")
	if r.runToEnd(); r.problemCount() > 0 || !strings.Contains(r.valueOf("x"), "2.5") {
		t.Errorf("a plain run has x = %s, and %d problems", r.valueOf("x"), r.problemCount())
	}
}

func TestAnMNISTExampleAsksForItsFolder(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"train-images-idx3-ubyte": "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x1c\x00\x00\x00\x1c" + strings.Repeat("\x00", 784) +
			strings.Repeat("\xff", 784),
		"train-labels-idx1-ubyte": "\x00\x00\x08\x01\x00\x00\x00\x02\x03\x07",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r := newExampleRig(t, "mnist-logistic")
	r.press(trainText)
	r.capture("training-folder")
	r.answerChooser(t.TempDir())
	r.wantShown("MNIST's format")
	r.answerChooser(folder)
	r.wantLossToFall(0.9)
}

func TestAModelWithANewHeadTrains(t *testing.T) {
	r, path := newExampleRig(t, "spirals"), filepath.Join(t.TempDir(), "model.onnx")
	r.doc.ApplyToView("outputs", edit.SetOutput(r.doc.Current(), "loss", false))
	r.export(path)
	r.settle()
	r.closeDialogs()
	r.open(path)
	r.settle()
	r.closeDialogs()
	head := slices.DeleteFunc(slices.Clone(r.doc.Current().Nodes), func(n *model.Node) bool { return !strings.HasPrefix(n.ID, "logits") })
	for _, n := range head {
		r.doc.Apply("delete", edit.Delete(r.doc.Current(), nil, n.ID))
	}
	r.addLayerAfter("hidden2", "dense")
	r.typeBeside("units", "2")
	r.palette().OnPicked(ui.Item{Name: "spirals", Family: "Sample data"})
	r.addLoss("dense", "labels")
	// The model has an input called x, so the sample gives x_2.
	first := slices.IndexFunc(r.doc.Current().Nodes, func(n *model.Node) bool { return len(n.Inputs) > 0 && n.Inputs[0].Node == "x" })
	r.doc.Apply("connect", edit.Connect(r.doc.Current(), nil, model.Ref{Node: "x_2"}, r.doc.Current().Nodes[first].ID, 0))
	r.press(trainText)
	r.press("Start training")
	r.wantLossToFall(0.2)
}

func TestSearchesAndWiresTakeLayers(t *testing.T) {
	r := newRig(t, `"nodes": []`).sized()
	r.view.Canvas.OnSearch(render.Point{}, r.view.Canvas.WindowAt(render.Point{}))
	r.typeLine("blobs")
	r.sized().dragAlong(r.view.Scene().Node("x").OutputPos(0), render.Point{X: 700, Y: 0})
	r.typeLine("dense")
	r.wantShown("f32[2,32]")
	if _, shown := observeWindow(r.shell).find("group"); shown {
		t.Error("a folded layer shows the fields of its last node")
	}

	from, to := r.sized().view.Scene().Node("x").OutputPos(0), r.view.Scene().Node(diagram.GroupID("dense")).InputPos(0)
	r.oneStep(func() {
		r.palette().OnDrop(ui.Item{Name: "dropout layer", Family: layersFamily}, r.view.Canvas.WindowAt(from.Add(to).Mul(0.5)))
	})
	for id, source := range map[string]string{"dense": "dropout", "dropout": "x"} {
		l, _ := layer.Holding(r.doc.Current(), id)
		if got := l.Input.Inputs[0].Node; got != source {
			t.Errorf("%s takes %s, not %s", id, got, source)
		}
	}
}

func TestTrainingEndsAPausedRun(t *testing.T) {
	r := newExampleRig(t, "linear-regression")
	r.run.End()
	r.run.Move(api.Over)
	r.settle()
	if r.press("↘ Train"); r.run.Resuming() || r.run.Paused() {
		t.Errorf("after training: %s", r.run.Summary())
	}
}

func TestADroppedWireOffersOnlyTheLayersThatFit(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "rows", "op": "variable", "attrs": {"shape": [4, 30]}},
		{"id": "images", "op": "variable", "attrs": {"shape": [1, 64, 112, 112]}},
		{"id": "tokens", "op": "variable", "attrs": {"dtype": "int64", "shape": [4, 30]}},
		{"id": "sequences", "op": "variable", "attrs": {"shape": [4, 30, 64]}}]`)
	for id, fits := range map[string]map[string]bool{
		"rows":      {"dense": true, "conv": false, "attention": false},
		"images":    {"dense": true, "conv": true, "attention": false},
		"tokens":    {"embedding": true, "conv": false},
		"sequences": {"attention": true, "conv": false},
	} {
		source, value := r.tab.PaletteSources()[0], r.doc.Scope().Resolve(id).Output(0).Type()
		offered := slices.DeleteFunc(slices.Clone(source.Items), func(item ui.Item) bool { return !source.Takes(item, value) })
		for kind, want := range fits {
			if got := slices.ContainsFunc(offered, func(item ui.Item) bool {
				return strings.Contains(strings.ToLower(item.Name), kind)
			}); got != want {
				t.Errorf("%s is offered for %s: %v", kind, id, got)
			}
		}
	}
}

func TestANewLayerAsksForItsWireAndKeepsItsInsidesToItself(t *testing.T) {
	r := newRig(t, `"nodes": []`).sized()
	r.addLayer(ui.Item{Name: "dropout layer"}, r.view.Canvas.Centre(), model.Ref{})
	const want = "input x is not wired"
	if n := r.view.Scene().Node(r.view.SelectedBox().ID); n.Message != want || !n.Inputs[0].Wrong || r.form().Problem.Text() != want {
		t.Errorf("the box is %+v, and the panel says %q", n, r.form().Problem.Text())
	}
	if observeWindow(r.shell).shows("branch") {
		t.Error("the panel offers to edit the layer's branches")
	}
}

func TestSharedWeightsStayOrTheUserIsAsked(t *testing.T) {
	r := newSampleRig(t, "blobs").sized()
	r.addLayerAfter("x", "dense")
	r.typeBeside("units", "2")
	r.addLayerAfter("dense", "dense")
	r.typeBeside("units", "2")
	r.doc.Apply("share", edit.Connect(r.doc.Current(), nil, model.Ref{Node: "dense/weights"}, "dense_2/matmul", 1))
	r.press("none")
	r.press("relu")
	r.wantWired("dense_2", "dense_2/add")
	r.wantWired("dense_2/matmul", "dense_2/input", "dense/weights")

	r.typeBeside("units", "5")
	r.wantShown(`the wire from "dense/weights" to "dense_2/matmul", where the shape [2,5] is now needed`)
	r.press("Cancel")
	r.wantType("dense_2", "f32[300,2]")

	r.view.Choose("dense")
	r.typeBeside("units", "3")
	r.view.Choose("dense_2")
	r.wantShown("It has not been fitted to its new input")
	r.press("Fit it…")
	r.press(rebuildText)
	r.wantType("dense_2", "f32[300,2]")
}
