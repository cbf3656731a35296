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
	doc.Nodes[2].Origin = &model.Origin{Operator: "Constant"}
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

func TestALoneLeftoverConstantSaysThatItIsUnused(t *testing.T) {
	doc, err := model.Decode([]byte(`{"format": "gradwire", "version": 1, "nodes": [{"id": "axes", "op": "constant", "value": [0]}]}`), "")
	if err != nil {
		t.Fatal(err)
	}
	doc = Placed(Tidy(doc))
	if n := New(&doc.Body).Scene(doc.Check(model.Options{}).Top).Node("axes"); n.Op != "unused constant" {
		t.Errorf("it shows as %+v", n)
	}

	doc.Nodes = append(doc.Nodes, &model.Node{ID: "reader", Op: "neg", Inputs: []model.Ref{{Node: "axes"}}})
	doc.Folding = model.Folding{}
	if n := New(&doc.Body).Scene(doc.Check(model.Options{}).Top).Node("axes"); n.Op != "constant" {
		t.Errorf("once it is wired, it shows as %+v", n)
	}
}

func TestASharedWeightsAliasJoinsItsReader(t *testing.T) {
	doc, err := model.Decode([]byte(`{"format": "gradwire", "version": 1, "nodes": [
		{"id": "x", "op": "variable"},
		{"id": "onnx::Conv_1", "op": "variable", "value": [0]},
		{"id": "own", "op": "identity", "inputs": ["onnx::Conv_1"]},
		{"id": "shared", "op": "identity", "inputs": ["onnx::Conv_1"]},
		{"id": "data", "op": "identity", "inputs": ["x"]},
		{"id": "a", "op": "where", "inputs": ["data", "own", "shared"], "group": "first"},
		{"id": "b", "op": "add", "inputs": ["a", "shared"], "group": "second"}]}`), "")
	if err != nil {
		t.Fatal(err)
	}
	var groups []string
	for _, n := range Tidy(doc).Nodes[2:5] {
		groups = append(groups, n.Group)
	}
	if want := []string{"first", "", ""}; !slices.Equal(groups, want) || doc.Nodes[2].Group != "" {
		t.Errorf("the groups are %q, want %q, and the original unchanged", groups, want)
	}
	box := New(&Fold(Tidy(doc), nil, "first").Body).Box("a")
	if held, want := box.Inputs[len(box.Inputs)-1], PortsOf(doc.Nodes[5]).Inputs[1].Name; !held.Held || held.Name != want {
		t.Errorf("the weight shows as %+v, want the name %q", held, want)
	}
}

func TestAContainersOwnOperatorKeepsItsName(t *testing.T) {
	doc := imported(t, `{"id": "x", "op": "variable"},
		{"id": "/layer1/layer1.0/relu/Relu_output_0", "op": "relu", "inputs": ["x"]},
		{"id": "/layer1/layer1.0/Add_output_0", "op": "add", "inputs": ["x", "/layer1/layer1.0/relu/Relu_output_0"]}`)
	if got, want := titlesOf(doc), []string{"x", "layer1.0/relu", "layer1.0/Add"}; !slices.Equal(got, want) {
		t.Errorf("the boxes are %q, want %q", got, want)
	}
}
