package graphfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func filled(x float32, shape ...int) *tensor.Tensor {
	return tensor.Must(tensor.New(slices.Repeat([]float32{x}, tensor.Shape(shape).Size()), shape...))
}

// cutModel returns a document whose weights a and b, of 2s and 3s, have swapped names and were then lost, and a whole copy of its model.
func cutModel(t *testing.T) (doc *model.Document, whole string) {
	mapped.Enable()
	doc = doctest.Parse(t, "a = weight = 0; b = weight = 0; y = matmul a b; out y")
	doc.Nodes[0].Value, doc.Nodes[1].Value = model.TensorLiteral(filled(2, 512, 512)), model.TensorLiteral(filled(3, 512, 512))
	path, whole := filepath.Join(t.TempDir(), "cut.onnx"), filepath.Join(t.TempDir(), "whole.onnx")
	for _, name := range []string{path, whole} {
		_, err := Write(doc.Check(model.Options{}), name, Options{})
		testgraph.Must(t, err)
	}
	doc, _, err := Open(t.Context(), path, nil)
	testgraph.Must(t, err)
	doc.Check(model.Options{})
	doc = doc.Edit(nil, func(body *model.Body) {
		a, b := body.Index("a"), body.Index("b")
		body.Nodes[a], body.Nodes[b] = body.Nodes[a].Renamed("b"), body.Nodes[b].Renamed("a")
	})
	testgraph.Must(t, os.Truncate(path, 100))
	doc.Check(model.Options{})
	return doc, whole
}

func TestLostWeightsAreNeverSavedUnasked(t *testing.T) {
	doc, _ := cutModel(t)
	if text := DescribeMissing(doc.MissingValues()); text != "From cut.onnx: b, a" {
		t.Errorf("the loss is worded as %q", text)
	}
	recovered := doc.Edit(nil, func(b *model.Body) {
		for i, n := range b.Nodes {
			if b.Nodes[i] = n.Clone(); n.Value != nil {
				b.Nodes[i].Value = model.LiteralAt(n.Value.Location())
			}
		}
	})
	path := filepath.Join(t.TempDir(), "graph.json")
	for _, write := range []func(string) error{doc.Save, doc.Export, recovered.Save, recovered.Export} {
		if err := write(path); err == nil || !strings.Contains(err.Error(), "cut.onnx") {
			t.Errorf("the save gave %v", err)
		}
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("a file was written")
	}
}

func TestWeightsComeBackByTheNamesThatTheyHad(t *testing.T) {
	open, whole := cutModel(t)
	path, arrays := filepath.Join(t.TempDir(), "graph.json"), filepath.Join(t.TempDir(), "w.safetensors")
	testgraph.Must(t, open.WithoutLostValues().Save(path))
	saved, err := model.Open(path)
	testgraph.Must(t, err)
	testgraph.Must(t, tensorfile.Write(arrays,
		tensorfile.Named{Name: "a", Tensor: filled(2, 512, 512)}, tensorfile.Named{Name: "b", Tensor: filled(3, 512, 512)}))
	for _, doc := range []*model.Document{open, saved} {
		for _, source := range []string{whole, arrays} {
			restored, notes, err := RestoreWeights(t.Context(), doc, source)
			if err != nil || len(notes) > 0 {
				t.Fatal(notes, err)
			}
			for id, want := range map[string]float64{"a": 3, "b": 2} {
				if got := tensor.Must(restored.Nodes[restored.Index(id)].Value.Tensor(tensor.Float32)); got.Float(512*512-1) != want {
					t.Errorf("from %s, %s ends in %v", source, id, got.Float(512*512-1))
				}
			}
			testgraph.Must(t, restored.Save(filepath.Join(t.TempDir(), "restored.json")))
		}
	}
}

func TestOnlyAWeightOfTheSameTypeAndShapeIsRestored(t *testing.T) {
	doc, _ := cutModel(t)
	path := filepath.Join(t.TempDir(), "w.npz")
	for _, wrong := range []*tensor.Tensor{filled(3, 256, 1024), filled(3, 512*512), tensor.Zeros(tensor.Float16, 512, 512)} {
		b := tensorfile.Named{Name: "b", Tensor: wrong}
		testgraph.Must(t, tensorfile.Write(path, tensorfile.Named{Name: "a", Tensor: filled(2, 512, 512)}, b))
		restored, notes, err := RestoreWeights(t.Context(), doc, path)
		if err != nil || len(restored.MissingValues()) != 1 || len(notes) != 1 ||
			!strings.Contains(notes[0], "a: it is float32 [512,512]") {
			t.Errorf("%v gave %q, %v", wrong.Shape(), notes, err)
		}
		testgraph.Must(t, tensorfile.Write(path, b))
		if _, _, err := RestoreWeights(t.Context(), doc, path); err == nil || !strings.Contains(err.Error(), `no weight named "a"`) {
			t.Errorf("the error is %v", err)
		}
	}
}
