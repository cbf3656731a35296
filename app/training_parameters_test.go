package app

import (
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
)

// exportedWithInputs returns the text of a graph that PyTorch exported with no marks, and that needs no data.
func exportedWithInputs(t *testing.T) string {
	doc, _, err := graphfile.Open(t.Context(), "../train/testdata/buffers-torchscript.onnx", nil)
	testgraph.Must(t, err)
	half, err := model.TextLiteral([]byte("0.5"))
	testgraph.Must(t, err)
	return string(layer.ChangeVariables(doc, func(_ model.Place, n *model.Node) *model.Node {
		if n.Value == nil {
			n = n.Clone()
			n.Value = half
		}
		return n
	}).Encode())
}

func TestAModelsTensorsAreShownBeforeTheFirstStep(t *testing.T) {
	r := newEmptyRig(t, tempFolders(t))
	r.open(writeFile(t, "model.json", exportedWithInputs(t)))
	r.settle()
	before := r.doc.Current()
	r.press(trainText)
	r.wantShown("14 of 14 tensors trained")
	if r.press("Cancel"); r.doc.Current() != before || r.training().job != nil {
		t.Fatal("training began without an answer")
	}
	r.press(trainText)
	r.press("Freeze these")
	r.press("Start training")
	r.wantShown("nothing to train")
	r.press("Train these")
	r.press("mean")
	r.press("Start training")
	same := func(id string) bool { return slices.Equal(storedIn(t, r.doc.Current(), id), storedIn(t, before, id)) }
	if !same("mean") || same("first.weight") {
		t.Fatal("the frozen buffer moved, or the weights did not")
	}
	r.press("One step")
	r.wantShown("step 101 of 200")

	r.pickFromMenu(chooseTrainedText)
	r.press("mean")
	r.press("OK")
	if r.press("One step"); same("mean") {
		t.Error("the tensor was not thawed")
	}
}

// The gradient is 4, which float16 holds only once the scale has fallen from 32,768 to 8,192.
func TestStepsSkippedByLossScalingAreCounted(t *testing.T) {
	r := newRig(t, `"nodes": [
		{"id": "w", "op": "variable", "attrs": {"trainable": true, "dtype": "float16"}, "value": 2},
		{"id": "loss", "op": "mul", "inputs": ["w", "w"]}], "training": {"lr": 0.25, "steps": 3}`)
	r.press(trainText)
	r.wantShown("step 3 of 3 · 2 overflows")
	if got := storedIn(t, r.doc.Current(), "w"); got[0] != 1 {
		t.Errorf("one update gave %v", got)
	}
}
