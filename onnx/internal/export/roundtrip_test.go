package export_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var keep = flag.String("keep", "", "a folder in which to keep each model with its inputs and right outputs, for bench/peers")

var opset = flag.Int("opset", 0, "write the models that are compared in this opset, and pass over those that it refuses")

// data has the tensors to feed, by the variables' ids.
type data map[string]*tensor.Tensor

func (d data) options() model.Options {
	return model.Options{Data: func(variable *model.Node) (*tensor.Tensor, error) { return d[variable.ID], nil }}
}

func document(t *testing.T, outputs ...ops.Value) *model.Document {
	t.Helper()
	doc, err := model.FromGraph(outputs...)
	testgraph.Must(t, err)
	return doc
}

func run(t *testing.T, checked *model.Checked) []tensorfile.Named {
	t.Helper()
	var values []ops.Value
	var results []tensorfile.Named
	for _, output := range checked.Outputs() {
		v, err := output.Value()
		testgraph.Must(t, err)
		values, results = append(values, v), append(results, tensorfile.Named{Name: output.Name})
	}
	for i, result := range testgraph.Run(t, checked.Feeds, values...) {
		results[i].Tensor = result
	}
	return results
}

var unfitForFiles = regexp.MustCompile(`[^\w-]+`)

// roundTrip exports doc as it checks with no data, and expects the model to give what doc gives when fed.
func roundTrip(t *testing.T, doc *model.Document, fed data) {
	t.Helper()
	roundTripIn(t, *opset, doc, fed, run(t, doc.Check(fed.options())))
}

// roundTripIn also accepts that an opset which was chosen is refused as too old, and reports whether the model was written.
func roundTripIn(t *testing.T, opset int, doc *model.Document, fed data, want []tensorfile.Named) bool {
	t.Helper()
	folder := *keep
	if folder == "" {
		folder = t.TempDir()
	}
	stem := filepath.Join(folder, unfitForFiles.ReplaceAllString(t.Name(), "_"))
	_, err := onnx.Save(t.Context(), doc.Check(model.Options{}), stem+".onnx", &onnx.SaveOptions{Opset: opset, AsIs: true})
	if opset != 0 && err != nil && strings.Contains(err.Error(), "needs opset") {
		return false
	}
	testgraph.Must(t, err)
	if *keep != "" {
		var inputs []tensorfile.Named
		for name, input := range fed {
			inputs = append(inputs, tensorfile.Named{Name: name, Tensor: input})
		}
		testgraph.Must(t, tensorfile.Write(stem+".inputs.npz", inputs...))
		testgraph.Must(t, tensorfile.Write(stem+".outputs.npz", want...))
	}
	if onlyPeersRun(t, stem+".onnx") {
		return true
	}
	for i, got := range run(t, open(t, stem+".onnx").Check(fed.options())) {
		if got.Name != want[i].Name || got.Tensor.DType() != want[i].Tensor.DType() {
			t.Errorf("output %d is %s %v, not %s %v", i, got.Name, got.Tensor, want[i].Name, want[i].Tensor)
		} else if err := testgraph.Near(got.Tensor, want[i].Tensor); err != nil {
			t.Errorf("%s: %v", got.Name, err)
		}
	}
	return true
}

func open(t *testing.T, path string) *model.Document {
	t.Helper()
	doc, _, err := onnx.Open(t.Context(), path, nil)
	testgraph.Must(t, err)
	return doc
}

var notImported = regexp.MustCompile(`SequenceEmpty|Random(Uniform|Normal)Like`)

// onlyPeersRun reports whether a model has sequences, random numbers or filters of no fixed size.
// Importing cannot give their values back, so what such a model computes is checked in ONNX Runtime alone.
func onlyPeersRun(t *testing.T, path string) bool {
	encoded, err := os.ReadFile(path)
	testgraph.Must(t, err)
	m, err := proto.ReadModel(t.Context(), encoded)
	testgraph.Must(t, err)
	return notImported.Match(encoded) || slices.ContainsFunc(m.Graph.Nodes, func(n *proto.Node) bool {
		sized := slices.ContainsFunc(n.Attributes, func(a *proto.Attribute) bool { return a.Name == "kernel_shape" })
		return strings.HasPrefix(n.Type, "Conv") && !sized
	})
}
