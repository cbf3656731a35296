package model_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

const trainingFile = `{
  "format": "gradwire",
  "version": 1,
  "nodes": [
    {"id": "x", "op": "variable", "attrs": {"shape": [2, 1]}, "value": [[1], [5]]},
    {"id": "mode", "op": "variable", "attrs": {"dtype": "bool"}, "value": false, "mode": true},
    {"id": "one", "op": "variable", "value": [1], "init": {"kind": "constant", "mean": 1}, "frozen": true},
    {"id": "zero", "op": "variable", "value": [0], "init": "another design", "mode": "fast", "updates": [{"to": 1}]},
    {"id": "in", "op": "identity", "inputs": ["x"], "origin": {"layer": "batchNorm", "part": "input"}},
    {"id": "y", "op": "case", "inputs": ["mode", "in", "zero"], "updates": [{"output": 1, "input": 2}], ` +
	`"origin": {"layer": "batchNorm", "settings": {"epsilon": 0}, "fitted": "f32[?,1]"}, "branches": [
      {
        "nodes": [
          {"id": "a", "op": "batchNormInference", "inputs": ["in", "one", "zero", "zero", "one"], "attrs": {"epsilon": 0}}
        ],
        "outputs": ["a", "zero"]
      },
      {
        "nodes": [
          {"id": "b", "op": "batchNormTrain", "inputs": ["in", "one", "zero", "zero", "one"], "attrs": {"epsilon": 0}}
        ],
        "outputs": ["b", {"node": "b", "output": 1}]
      }
    ]}
  ],
  "outputs": ["y"],
  "training": {
    "data": {"gone": {"path": "old.csv"}, "x": {"path": "x.csv", "scale": 2}},
    "later": [1],
    "loss": "y"
  }
}
`

func TestWhatTrainingNeedsIsReadAndSavedAsItWas(t *testing.T) {
	dir := t.TempDir()
	doc, err := model.Decode([]byte(trainingFile), dir)
	if err != nil {
		t.Fatal(err)
	}
	if saved := string(doc.Encode()); saved != trainingFile {
		t.Errorf("it is saved as\n%s", saved)
	}
	x, mode, one, foreign, y := doc.Nodes[0], doc.Nodes[1], doc.Nodes[2], doc.Nodes[3], doc.Nodes[5]
	if x.TrainingData.Path != filepath.Join(dir, "x.csv") || !mode.Mode || !one.Frozen ||
		*one.Init != (model.Init{Kind: "constant", Mean: 1}) ||
		foreign.Init != nil || foreign.Mode || y.Origin.Fitted != "f32[?,1]" || string(doc.Training["loss"]) != `"y"` {
		t.Errorf("it is read as %+v, %+v, %+v, %+v", x, mode, one, foreign)
	}
}

func TestAModeLeavesOneNodeOfALayersCase(t *testing.T) {
	doc, err := model.Decode([]byte(trainingFile), "")
	if err != nil {
		t.Fatal(err)
	}
	for training, want := range map[bool]struct {
		op      string
		y       []float64
		updates []model.Update
	}{false: {"batchNormInference", []float64{1, 5}, nil}, true: {
		"batchNormTrain", []float64{-1, 1}, []model.Update{{Output: 1, Input: 2}},
	}} {
		checked := doc.Check(model.Options{}).InMode(training)
		doctest.Run(t, checked).Expect(t, doctest.Values{"y": want.y})
		if y := checked.Document.Nodes[5]; y.Op != want.op || y.Inputs[0].Node != "x" || !slices.Equal(y.Updates, want.updates) {
			t.Errorf("in mode %v the result is %+v", training, y)
		}
	}
}
