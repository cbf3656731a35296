package train_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

func openModel(t *testing.T, path string) *model.Document {
	doc, _, err := onnx.Open(t.Context(), path, nil)
	succeed(t, err)
	return doc
}

// exportedOptions trains one of the models that testdata/buffers.py wrote, on its inputs.
func exportedOptions(t *testing.T, rate float64) train.Options {
	arrays := arraysIn(t, "testdata/buffers.npz")
	fed := func(n *model.Node) (*tensor.Tensor, error) { return arrays[n.ID], nil }
	return train.Options{Inputs: model.Options{Data: fed}, Settings: ops.Attrs{"lr": ops.Float(rate), "momentum": ops.Float(0.9)}}
}

func TestAnExportedModelTrainsAsItsModuleDoes(t *testing.T) {
	dynamo, script := openModel(t, "testdata/buffers-dynamo.onnx"), openModel(t, "testdata/buffers-torchscript.onnx")
	// That exporter marks nothing, so the user leaves the buffers out.
	for _, name := range []string{"mean", "offset", "onnx::MatMul_*"} {
		script = must(train.FreezeNamed(script, name))
	}
	path := filepath.Join(t.TempDir(), "again.onnx")
	must(onnx.Save(t.Context(), dynamo.Check(model.Options{}), path, nil))
	for _, c := range []struct {
		name, recorded string
		doc            *model.Document
	}{
		{"dynamo", "dynamo", dynamo},
		{"saved as a graph", "dynamo", must(model.Decode(dynamo.Encode(), ""))},
		{"exported again", "dynamo", openModel(t, path)},
		{"TorchScript", "torchscript", script},
	} {
		trainer, want := start(t, c.doc, exportedOptions(t, 0.1)), numbers(arraysIn(t, "testdata/buffers.npz")[c.recorded])
		var got []float64
		for range want {
			got = append(got, advance(t, trainer, 1).Loss)
		}
		if !(distance(got, want) < 1e-5) {
			t.Errorf("%s: the losses are %v, not %v, from %v", c.name, got, want, trainer.Trainables())
		}
	}
	_, err := train.FreezeNamed(dynamo, "ofset")
	doctest.ExpectError(t, err, `did you mean "offset"`)
}

// The release that trained buffers, and joined equal tensors, wrote these checkpoints after 3 steps.
func TestAnEarlierCheckpointOfAnExportedModelLosesNothing(t *testing.T) {
	for _, exporter := range []string{"dynamo", "torchscript"} {
		doc, path := openModel(t, "testdata/buffers-"+exporter+".onnx"), "testdata/buffers-"+exporter+"-v1.checkpoint.safetensors"
		saved, first := arraysIn(t, path), start(t, doc, exportedOptions(t, 0.02))
		succeed(t, first.Resume(path))
		resumed := must(first.Apply(doc))
		for id, from := range map[string]string{"mean": "mean", "first.weight": "first.weight", "norm2.weight": "batch.weight"} {
			if got := stored(resumed, id); !slices.Equal(got, numbers(saved["variable/"+from])) || slices.Equal(got, stored(doc, id)) {
				t.Errorf("%s: %s is %v", exporter, id, got)
			}
		}
		advance(t, first, 2)
		later, second := filepath.Join(t.TempDir(), "later.safetensors"), start(t, doc, exportedOptions(t, 0.02))
		succeed(t, first.Checkpoint(later))
		succeed(t, second.Resume(later))
		if advance(t, second, 2).Loss != advance(t, first, 2).Loss || second.Progress().Step != 7 {
			t.Errorf("%s: a later checkpoint goes on differently", exporter)
		}
		if moved := !slices.Equal(stored(must(second.Apply(doc)), "mean"), stored(resumed, "mean")); moved != (exporter == "torchscript") {
			t.Errorf("%s: that the buffer moves is %v", exporter, moved)
		}
	}
}
