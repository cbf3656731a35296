package onnx_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// What each op exports as is tested in internal/export.

func saveAndRead(t *testing.T, doc *model.Document, path string) (encoded []byte, notes []string) {
	t.Helper()
	notes, err := onnx.Save(t.Context(), doc.Check(model.Options{}), path, nil)
	testgraph.Must(t, err)
	encoded, err = os.ReadFile(path)
	testgraph.Must(t, err)
	return encoded, notes
}

func TestSaveGivesTheSameBytesOrLeavesTheFile(t *testing.T) {
	sample := testgraph.Recipe{Seed: 1, Batch: 2, Nesting: 2}.Make()
	doc, err := model.FromGraph(testgraph.Gradients(t, sample.Objective, sample.Variables...)...)
	testgraph.Must(t, err)
	path := filepath.Join(t.TempDir(), "model.onnx")
	first, _ := saveAndRead(t, doc, path)
	if second, _ := saveAndRead(t, testgraph.Reopen(t, doc), path); !bytes.Equal(first, second) {
		t.Error("two exports of one graph differ")
	}

	doc, err = model.FromGraph(sample.Objective.Predicate("finite"))
	testgraph.Must(t, err)
	_, err = onnx.Save(t.Context(), doc.Check(model.Options{}), path, nil)
	testgraph.WantError(t, err, "predicate")
	if left, _ := os.ReadFile(path); !bytes.Equal(first, left) {
		t.Error("a refused export changed the file")
	}
}

func TestSaveNotesLostPrecision(t *testing.T) {
	doc, err := model.FromGraph(ops.NewGraph().Input("x", tensor.Float64, 2).Atan().Named("angle"))
	testgraph.Must(t, err)
	_, notes := saveAndRead(t, doc, filepath.Join(t.TempDir(), "model.onnx"))
	if len(notes) != 1 || notes[0] != `node "angle": computed in float32, as ONNX Runtime has no float64 form` {
		t.Errorf("the notes are %q", notes)
	}
}

func TestSaveKeepsAnUnknownOperator(t *testing.T) {
	path := filepath.Join("testdata", "unknown-op.onnx")
	for range 2 {
		doc, _, err := onnx.Open(t.Context(), path, nil)
		testgraph.Must(t, err)
		if problems := doc.Check(model.Options{}).Problems; len(problems) != 1 || problems[0].Entry.Node.Op != "Wobble" {
			t.Fatalf("the problems of %s are %v", path, problems)
		}
		path = filepath.Join(t.TempDir(), "again.onnx")
		saveAndRead(t, doc, path)
	}
}

// Sequences are not imported. Guessing their types anew at each depth of nesting would use up the importer's budget.
func TestNestedLoopsOfUnknownOperatorsStillOpen(t *testing.T) {
	sample := testgraph.Recipe{Seed: 11, Batch: 1, Nesting: 2}.Make()
	doc, err := model.FromGraph(testgraph.Gradients(t, sample.Objective, sample.Variables...)...)
	testgraph.Must(t, err)
	path := filepath.Join(t.TempDir(), "gradient.onnx")
	saveAndRead(t, doc, path)
	opened, _, err := onnx.Open(t.Context(), path, nil)
	testgraph.Must(t, err)
	if len(opened.Outputs) != len(doc.Outputs) {
		t.Errorf("it opens with %d outputs, not %d", len(opened.Outputs), len(doc.Outputs))
	}
}
