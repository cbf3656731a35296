package train_test

import (
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

func TestEachOptimiserFollowsPyTorchFor100Steps(t *testing.T) {
	arrays, cases := recorded(t), 0
	for settings, want := range arrays {
		if !strings.HasPrefix(settings, "{") {
			continue
		}
		cases++
		doc := doctest.Parse(t, `x = variable {"shape": ["n", 2]}; y = variable {"shape": ["n", 1]}; w = weight; v = weight
			xw = matmul x w; h = tanh xw; p = matmul h v; loss = squaredError p y`)
		doc.Training = notation.Members([]byte(settings))
		trainer := start(t, doc, train.Options{
			Settings: ops.Attrs{"batch": ops.Int(8), "shuffle": ops.Bool(false)}, Data: rows{"x": arrays["x"], "y": arrays["y"]},
			Inputs: model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return arrays[n.ID], nil }},
		})
		var got []float64
		for range 100 {
			got = append(got, advance(t, trainer, 1).Loss)
			for _, p := range must(trainer.Parameters()) {
				got = append(got, numbers(p.Value)...)
			}
		}
		if off := distance(got, numbers(want)); !(off < 1e-4) {
			t.Errorf("%s: the losses and parameters are up to %v from PyTorch's", settings, off)
		}
	}
	const rest = `", "lr": 0.01, "beta1": 0.8, "beta2": 0.9}`
	if apart := distance(numbers(arrays[`{"optimizer": "adam`+rest]), numbers(arrays[`{"optimizer": "amsgrad`+rest])); cases != 12 ||
		!(apart > 0.05) {
		t.Errorf("there are %d cases, in which Adam and AMSGrad are %v apart", cases, apart)
	}
}

func TestEachLayerGivesWhatPyTorchsDoesAndTrains(t *testing.T) {
	arrays := recorded(t)
	for name, settings := range map[string]ops.Attrs{
		"dense":     {"units": ops.Int(3), "activation": ops.Text("relu")},
		"conv2D":    {"filters": ops.Int(3), "stride": ops.Int(2), "padding": ops.Int(1)},
		"maxPool":   {"size": ops.Int(3), "stride": ops.Int(2), "padding": ops.Int(1)},
		"batchNorm": nil,
		"embedding": {"tokens": ops.Int(5), "units": ops.Int(2)},
		"attention": {"heads": ops.Int(2), "causal": ops.Bool(true)},
		"tanh":      {"units": ops.Int(2), "cell": ops.Text("tanh")},
		"gru":       {"units": ops.Int(2), "cell": ops.Text("gru"), "sequence": ops.Bool(true)},
		"lstm":      {"units": ops.Int(2), "cell": ops.Text("lstm")},
	} {
		t.Run(name, func(t *testing.T) {
			kind, data, want := name, arrays[name+"/x"], arrays[name+"/y"]
			if settings["cell"] != nil {
				kind = "recurrent"
			}
			g := ops.NewGraph()
			net := train.NewNet(g)
			y := net.Layer(kind, name,
				g.InputDims(name+"/x", data.DType(), append(ops.Dims{{Name: "batch"}}, ops.Sizes(data.Shape()[1:]...)...)...), settings)
			succeed(t, y.Err())
			feeds := engine.Feeds{}
			for _, n := range ops.Sort(y) {
				if value := arrays[n.Name()]; value != nil {
					feeds[n.Output(0)] = value
				}
			}
			got := must(engine.Evaluate(t.Context(), feeds, y))[0]
			if off := distance(numbers(got), numbers(want)); !got.Shape().Equal(want.Shape()) || !(off < 1e-5) {
				t.Fatalf("it gives %v, and PyTorch %v", got, want)
			}

			miss := y.Add(net.Parameter("shift", model.Init{Kind: "constant"}, tensor.Float32)).SubScalar(0.5)
			trainer := start(t, must(net.Document(miss.Mul(miss).Mean().Named("loss"))), train.Options{
				Data: rows{name + "/x": data}, Settings: ops.Attrs{"lr": ops.Float(0.05)},
			})
			if first, last := advance(t, trainer, 1).Loss, advance(t, trainer, 20).Loss; !(last < 0.9*first) {
				t.Errorf("the loss went from %v to %v", first, last)
			}
		})
	}
}
