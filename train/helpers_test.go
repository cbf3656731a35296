package train_test

import (
	"math"
	"testing"

	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

type rows = map[string]*tensor.Tensor

// must is for calls that no test expects to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, doc *model.Document, options train.Options) *train.Trainer {
	t.Helper()
	trainer, err := train.New(doc, options)
	succeed(t, err)
	t.Cleanup(trainer.Close)
	return trainer
}

func advance(t *testing.T, trainer *train.Trainer, steps int) (last train.Metrics) {
	t.Helper()
	for range steps {
		var err error
		last, err = trainer.Step(t.Context())
		succeed(t, err)
	}
	return last
}

// recorded returns what testdata/record.py saved from PyTorch.
func recorded(t *testing.T) rows { return arraysIn(t, "testdata/pytorch.npz") }

func arraysIn(t *testing.T, path string) rows {
	arrays, _, err := tensorfile.ReadAll(path)
	succeed(t, err)
	byName := rows{}
	for _, array := range arrays {
		byName[array.Name] = array.Tensor
	}
	return byName
}

func numbers(tensors ...*tensor.Tensor) (all []float64) {
	for _, t := range tensors {
		for i := range t.Len() {
			all = append(all, t.Float(i))
		}
	}
	return all
}

// distance is the greatest difference, or NaN.
func distance(a, b []float64) (most float64) {
	if len(a) != len(b) {
		return math.NaN()
	}
	for i := range a {
		most = max(most, math.Abs(a[i]-b[i]))
	}
	return most
}

func stored(doc *model.Document, id string) []float64 {
	n := doc.Nodes[doc.Index(id)]
	dtype, _ := n.Declared()
	return numbers(must(n.Value.Tensor(dtype)))
}

// noisyNet has a mode, random draws and statistics, on 400 stored rows.
func noisyNet() *model.Document {
	g := ops.NewGraph()
	x, labels := must(dataset.Find("spirals")).Variables(g)
	net := train.NewNet(g)
	h := net.Layer("batchNorm", "norm", net.Dense("hidden", x, 8, "tanh"), nil)
	h = net.Layer("dropout", "drop", h, ops.Attrs{"rate": ops.Float(0.25)})
	logits := net.Dense("logits", h, 2, "none")
	return must(net.Document(logits.CrossEntropy(labels).Named("loss"), logits))
}

// noisyOptions makes an epoch of two full batches and a short one.
func noisyOptions() train.Options {
	return train.Options{
		Seed: 7, Settings: ops.Attrs{"optimizer": ops.Text("amsgrad"), "lr": ops.Float(0.01), "batch": ops.Int(150), "steps": ops.Int(10)},
	}
}
