package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

const weightAndSum = `"nodes": [{"id": "w", "op": "variable", "value": 0}, {"id": "total", "op": "sum", "inputs": ["w"]}]`

// weighing returns doc with a large value in w, whose sum is total.
func weighing(doc *model.Document, total float32) *model.Document {
	value := tensor.Zeros(tensor.Float32, 5000)
	tensor.Data[float32](value)[0] = total
	return edit.Change(doc, nil, func(n *model.Node) { n.Value = model.TensorLiteral(value) }, "w")
}

func weightsBeside(t *testing.T, path string) []string {
	paths, err := filepath.Glob(filepath.Join(filepath.Dir(path), "weights-*"))
	testgraph.Must(t, err)
	return paths
}

func TestUndoAndAutosaveOutliveTheRemovalOfWeights(t *testing.T) {
	r := newRig(t, weightAndSum).sized()
	for _, total := range []float32{1, 2, 3} {
		r.doc.Apply("set", weighing(r.doc.Current(), total))
		r.pickFromMenu("Save")
	}
	r.press(cleanText)
	r.press("Remove")
	if left := weightsBeside(t, r.doc.Path()); len(left) != 1 {
		t.Fatalf("%v are left", left)
	}
	r.doc.Undo()
	r.tick()
	after := r.killed()
	after.restore()
	after.pickFromMenu("Save")
	reopened := newEmptyRig(t, tempFolders(t))
	reopened.open(r.doc.Path())
	reopened.settle()
	if reopened.runToEnd(); reopened.valueOf("total") != "f32[] [2]" {
		t.Errorf("the total is %s", reopened.valueOf("total"))
	}
}

func TestDamagedWeightsInAnAutosaveAreAProblem(t *testing.T) {
	r := newRig(t, weightAndSum)
	r.doc.Apply("set", weighing(r.doc.Current(), 1))
	r.tick()
	path := weightsBeside(t, filepath.Join(filepath.Join(r.folders.State, "autosave"), "*", "*", "values.json"))[0]
	data, err := os.ReadFile(path)
	testgraph.Must(t, err)
	data[len(data)-1] ^= 1
	testgraph.Must(t, os.WriteFile(path, data, 0o600))
	after := r.killed()
	after.restore()
	if problems := after.doc.Checked().Problems; len(problems) != 1 ||
		!strings.Contains(problems[0].Message, filepath.Base(path)+" is damaged") {
		t.Errorf("the problems are %v", problems)
	}
}

func TestCleaningFromASave(t *testing.T) {
	path := writeFile(t, "graph.json", graphText(weightAndSum))
	doc, err := model.Open(path)
	testgraph.Must(t, err)
	testgraph.Must(t, weighing(doc, 1).Save(path))
	testgraph.Must(t, weighing(doc, 2).Save(path))
	u := startUser(t, 1280, 800, path)
	u.node("w")
	u.Key("ctrl+s")
	u.press(cleanText)
	u.text("Remove")
	u.shoot("unused-weights")
	u.press("Remove")
	u.untilStatus("Removed 1 weights file")
	if left := weightsBeside(t, path); len(left) != 1 {
		t.Errorf("%v are left", left)
	}
}
