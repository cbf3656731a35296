package export_test

import (
	"flag"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gradwire/gradwire/internal/tensorfile"
	"github.com/gradwire/gradwire/internal/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var keep = flag.String("keep", "", "a folder in which to keep each model with its inputs and right outputs, for bench/peers")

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
	var names []string
	for _, output := range checked.Outputs() {
		names = append(names, output.Name)
	}
	var results []tensorfile.Named
	for i, result := range testgraph.Run(t, checked.Feeds, testgraph.Find(t, checked, names...)...) {
		results = append(results, tensorfile.Named{Name: names[i], Tensor: result})
	}
	return results
}

var unfitForFiles = regexp.MustCompile(`[^\w-]+`)

// roundTrip exports doc as it checks with no data, and expects the model to give what doc gives when fed.
func roundTrip(t *testing.T, doc *model.Document, fed data) {
	t.Helper()
	folder := *keep
	if folder == "" {
		folder = t.TempDir()
	}
	stem := filepath.Join(folder, unfitForFiles.ReplaceAllString(t.Name(), "_"))
	_, err := onnx.Save(doc.Check(model.Options{}), stem+".onnx")
	testgraph.Must(t, err)
	want := run(t, doc.Check(fed.options()))
	if *keep != "" {
		var inputs []tensorfile.Named
		for name, input := range fed {
			inputs = append(inputs, tensorfile.Named{Name: name, Tensor: input})
		}
		testgraph.Must(t, tensorfile.Write(stem+".inputs.npz", inputs...))
		testgraph.Must(t, tensorfile.Write(stem+".outputs.npz", want...))
	}
	//READBACK
}
