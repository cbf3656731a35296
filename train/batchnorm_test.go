package train_test

import (
	"testing"

	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

// The first batch is 1, 2, 3 and 10, whose squared deviations from 4 add up to 50. The variance starts at 1, with a share of 0.9.
func TestTheRunningVariance(t *testing.T) {
	g := ops.NewGraph()
	net := train.NewNet(g)
	y := net.Layer("batchNorm", "norm", g.InputDims("x", tensor.Float32, ops.Dim{Name: "batch"}, ops.Dim{Size: 1}), nil)
	fresh := must(net.Document(y.Sum().Named("loss")))
	// This layer was saved with no word on its variance. Changing a setting rebuilds it.
	saved := must(model.Open("testdata/batchnorm-v1.json"))
	rebuilt := must(layer.Set(saved.Check(model.Options{}), "norm", ops.Attrs{"epsilon": ops.Float(1e-3)}))
	const unbiased, biased = 0.9 + 0.1*50/3, 0.9 + 0.1*50/4
	for name, c := range map[string]struct {
		doc   *model.Document
		steps int
		want  float64
	}{
		"in a new layer": {fresh, 1, unbiased}, "after a last batch of one row": {fresh, 2, unbiased},
		"in a saved layer": {saved, 1, biased}, "in that layer rebuilt": {rebuilt, 1, biased},
	} {
		trainer := start(t, c.doc, train.Options{
			Data: rows{"x": tensor.Vector[float32](1, 2, 3, 10, 7)}, Settings: ops.Attrs{"batch": ops.Int(4), "shuffle": ops.Bool(false)},
		})
		advance(t, trainer, c.steps)
		if got := stored(must(trainer.Apply(c.doc)), "norm/variance"); !(distance(got, []float64{c.want}) < 1e-6) {
			t.Errorf("%s it is %v, want %v", name, got, c.want)
		}
	}
}
