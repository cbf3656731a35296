package diagram

import (
	"slices"
	"testing"

	"github.com/gradwire/gradwire/model"
)

func TestAnExportedModelShowsFewAndDistinctBoxes(t *testing.T) {
	doc, err := model.Decode([]byte(`{"format": "gradwire", "version": 1, "nodes": [
		{"id": "x", "op": "variable"},
		{"id": "axes", "op": "constant", "value": [0]},
		{"id": "shape", "op": "constant", "value": [1]},
		{"id": "/attn/Neg_output_0", "op": "neg", "inputs": ["x"]},
		{"id": "/attn/Neg_1_output_0", "op": "neg", "inputs": ["/attn/Neg_output_0"]},
		{"id": "/act/Relu_output_0", "op": "relu", "inputs": ["/attn/Neg_1_output_0"]}]}`), "")
	if err != nil {
		t.Fatal(err)
	}
	doc = Tidy(doc)
	nodes := New(&doc.Body).Scene(doc.Check(model.Options{}).Top).Nodes()
	var titles []string
	for _, n := range nodes {
		titles = append(titles, n.Title)
	}
	if want := []string{"x", "unused", "attn/Neg", "attn/Neg_1", "act"}; !slices.Equal(titles, want) {
		t.Errorf("the boxes are %q, want %q", titles, want)
	}
}
