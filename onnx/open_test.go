package onnx

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

func sample(t *testing.T, name string) *model.Document {
	doc, _, err := Open(t.Context(), filepath.Join("testdata", name), nil)
	testgraph.Must(t, err)
	return doc
}

// onZeros runs a document with one input and one output.
func onZeros(t *testing.T, doc *model.Document, sizes map[string]int) *tensor.Tensor {
	dtype, dims := doc.Nodes[0].Declared()
	results, err := compute(t, doc, feeds{doc.Nodes[0].ID: tensor.Zeros(dtype, dims.Resolve(sizes)...)})
	testgraph.Must(t, err)
	return results[doc.Outputs[0].Label()]
}

func TestSoftmaxHasTheMeaningOfItsOpset(t *testing.T) {
	for name, want := range map[string]float64{"softmax-opset11.onnx": 0.25, "softmax-opset13.onnx": 0.5} {
		y := onZeros(t, sample(t, name), nil)
		testgraph.Want(t, y, slices.Repeat([]float64{want}, y.Len())...)
	}
}

func TestExternalDataIsBesideTheModel(t *testing.T) {
	testgraph.Want(t, onZeros(t, sample(t, "external.onnx"), map[string]int{"N": 3}), 1, 2, 1, 2, 1, 2)
}

func TestUnknownOperatorIsOneProblem(t *testing.T) {
	doc := testgraph.Reopen(t, sample(t, "unknown-op.onnx"))
	dtype, dims := doc.Nodes[0].Declared()
	checked := check(doc, feeds{doc.Nodes[0].ID: tensor.Zeros(dtype, dims.Resolve(doc.Dims)...)})
	if len(checked.Problems) != 1 {
		t.Fatalf("the problems are %v", checked.Problems)
	}
	testgraph.WantError(t, checked.Problems[0], "Wobble")
	target, err := checked.Find("r")
	testgraph.Must(t, err)
	r, err := target.Value()
	testgraph.Must(t, err)
	testgraph.Run(t, checked.Feeds, r)
}

func externalModel(location string) wire {
	record := nested(13, words(1, "location"), words(2, location))
	return modelOf(17, nested(5, varints(1, 2), varints(2, 1), words(8, "w"), record, varints(14, 1)), graphOutputs("w"))
}

func TestFaultsAreNamed(t *testing.T) {
	for want, data := range map[string]wire{
		"empty":                      {},
		"git lfs pull":               wire("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"),
		"PyTorch checkpoint":         wire("PK\x03\x04\x00\x00archive/data.pkl"),
		"torch.onnx.export":          wire("\x80\x02\x8a\x0a"),
		"web page":                   wire("\n<!DOCTYPE html>"),
		"not an ONNX model":          wire("some text that is no model"),
		`"w.bin" is missing`:         externalModel("w.bin"),
		"outside the model's folder": externalModel("../w.bin"),
		"needs 4000000000000":        modelOf(17, nested(5, varints(1, 1e6, 1e6), varints(2, 1), words(8, "w"))),
		`computes the value "ghost"`: modelOf(17, graphNode("Relu", "ghost", "y")),
		"depends on itself":          modelOf(17, graphNode("Relu", "b", "a"), graphNode("Relu", "a", "b")),
		"calls itself": append(modelOf(17, graphNode("F", "", "y")),
			nested(25, words(1, "F"), words(5, "y"), nested(7, nodeFields("F", "", "y")))...),
	} {
		path := written(t, "model.onnx", data)
		_, _, err := Open(t.Context(), path, nil)
		testgraph.WantError(t, err, path, want)
	}
}

func TestFaultsOfExternalData(t *testing.T) {
	for want, data := range map[string]string{"cut off": "1234", "Git LFS": "version https://git-lfs.github.com/spec/v1\n"} {
		path := written(t, "model.onnx", externalModel("w.bin"))
		testgraph.Must(t, os.WriteFile(filepath.Join(filepath.Dir(path), "w.bin"), wire(data), 0o600))
		_, _, err := Open(t.Context(), path, nil)
		testgraph.WantError(t, err, "w.bin", want)
	}
	path := written(t, "model.onnx", externalModel("w.bin"))
	if os.Symlink(written(t, "elsewhere.bin", make(wire, 8)), filepath.Join(filepath.Dir(path), "w.bin")) == nil {
		_, _, err := Open(t.Context(), path, nil)
		testgraph.WantError(t, err, "outside")
	}
}

func TestALinkedModelFindsOnlyLinksIntoItsOwnFolder(t *testing.T) {
	blob, links := written(t, "1a2b", externalModel("w.bin")), t.TempDir()
	weights, path := filepath.Join(filepath.Dir(blob), "3c4d"), filepath.Join(links, "model.onnx")
	testgraph.Must(t, os.WriteFile(weights, tensor.Vector[float32](5, 6).Bytes(), 0o600))
	testgraph.Must(t, os.Symlink(blob, path))
	testgraph.Must(t, os.WriteFile(filepath.Join(links, "w.bin"), make(wire, 8), 0o600))
	_, _, err := Open(t.Context(), path, nil)
	testgraph.WantError(t, err, "missing")

	testgraph.Must(t, os.Remove(filepath.Join(links, "w.bin")))
	testgraph.Must(t, os.Symlink(weights, filepath.Join(links, "w.bin")))
	doc, _, err := Open(t.Context(), path, nil)
	testgraph.Must(t, err)
	results, err := compute(t, doc, nil)
	testgraph.Must(t, err)
	testgraph.Want(t, results["w"], 5, 6)
}

func TestATensorFileReadsOnlyFromWhereItReallyIs(t *testing.T) {
	outer := filepath.Dir(written(t, "w.bin", make(wire, 8)))
	inner := filepath.Join(outer, "graph")
	testgraph.Must(t, os.MkdirAll(filepath.Join(inner, "a", "b"), 0o700))
	testgraph.Must(t, os.Symlink(filepath.Join("a", "b"), filepath.Join(inner, "link")))
	message := slices.Concat(varints(1, 2), varints(2, 1), nested(13, words(1, "location"), words(2, "w.bin")), varints(14, 1))
	testgraph.Must(t, os.WriteFile(filepath.Join(inner, "x.pb"), message, 0o600))
	_, err := ReadTensor(inner + "/link/../../x.pb")
	testgraph.WantError(t, err, "missing")
}

func TestOperatorsMayComeInAnyOrder(t *testing.T) {
	nodes := []wire{
		graphNode("If", "yes", "y",
			graphAttr("then_branch", graphNode("Neg", "sum", "a"), graphNode("Add", "square x", "sum"), graphOutputs("a")),
			graphAttr("else_branch", graphOutputs("other"))),
		graphNode("Mul", "x x", "square"), graphNode("Relu", "x", "other"), graphNode("Not", "no", "yes"),
	}
	for range nodes {
		nodes = append(nodes[1:], nodes[0])
		doc, _ := imported(t,
			modelOf(17, floatInput("x", "2"), initializer("no", tensor.Scalar(false)), slices.Concat(nodes...), graphOutputs("y")))
		wantY(t, doc, feeds{"x": counting(2)}, tensor.Shape{2}, -2, -6)
	}
}

func TestEveryPrefixIsCutOff(t *testing.T) {
	whole := modelOf(17, floatInput("x", "2"), graphNode("Relu", "x", "y"), graphOutputs("y"))
	for size := 1; size < len(whole); size++ {
		_, _, err := decode(t.Context(), whole[:size], proto.Home{}, func(float64) {})
		testgraph.WantError(t, err, "cut off")
	}
}

func TestProgressRisesAndCanCancel(t *testing.T) {
	var seen []float64
	_, _, err := Open(t.Context(), "testdata/external.onnx",
		&OpenOptions{Progress: func(fraction float64) { seen = append(seen, fraction) }})
	if err != nil || !slices.IsSorted(seen) || len(seen) < 4 || seen[len(seen)-1] != 1 {
		t.Errorf("progress was %v, and the error %v", seen, err)
	}
	for _, at := range seen[:len(seen)-1] {
		ctx, cancel := context.WithCancel(t.Context())
		_, _, err := Open(ctx, "testdata/external.onnx", &OpenOptions{Progress: func(fraction float64) {
			if fraction == at {
				cancel()
			}
		}})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelling at %v gives %v", at, err)
		}
	}
}

func TestWeightsShareTheFileAtAnyAlignment(t *testing.T) {
	weights := counting(1 << 20)
	for length := range 4 {
		name := strings.Repeat("w", 1+length)
		path := written(t, "model.onnx", modelOf(17, initializer(name, weights), graphOutputs(name)))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		doc, _, err := Open(t.Context(), path, nil)
		runtime.ReadMemStats(&after)
		testgraph.Must(t, err)
		if taken := int(after.TotalAlloc - before.TotalAlloc); taken > len(weights.Bytes())*5/4 {
			t.Errorf("%d bytes of weights took %d", len(weights.Bytes()), taken)
		}
		got, err := doc.Nodes[0].Value.Tensor(tensor.Float32)
		if err != nil || !slices.Equal(got.Bytes(), weights.Bytes()) {
			t.Errorf("the weights changed: %v, %v", got, err)
		}
	}
}

// FuzzDecode expects any bytes to give an error, or a document that checks, saves and reopens.
func FuzzDecode(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.onnx")
	for _, name := range []string{
		"if", "loop11", "scan9_sum", "lstm_with_peepholes", "einsum_batch_diagonal", "resize_tf_crop_and_resize", "reflect_pad",
		"convtranspose_output_shape", "maxpool_2d_dilations", "gathernd_example_int32_batch_dim1", "split_variable_parts_2d", "constant",
	} {
		paths = append(paths, filepath.Join(standardData, "node", "test_"+name, "model.onnx"))
	}
	for _, path := range paths {
		if data, err := os.ReadFile(path); err == nil {
			f.Add(data)
		}
	}
	f.Add(functionModel())
	f.Fuzz(func(t *testing.T, data []byte) {
		if doc, _, err := decode(t.Context(), slices.Clone(data), proto.Home{}, func(float64) {}); err == nil {
			testgraph.Reopen(t, doc).Check(model.Options{})
		}
	})
}
