package train_test

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

func eachHalf(t *testing.T, check func(*testing.T, tensor.DType)) {
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.Bfloat16} {
		t.Run(dtype.String(), func(t *testing.T) { check(t, dtype) })
	}
}

// typed parses a graph in which HALF stands for the attribute dtype, and WEIGHT for a trainable variable with that.
func typed(t *testing.T, dtype tensor.DType, source string) *model.Document {
	half := fmt.Sprintf(`"dtype": "%v"`, dtype)
	return doctest.Parse(t, strings.NewReplacer("HALF", half, "WEIGHT", `variable {"trainable": true, `+half+"}").Replace(source))
}

func checkpointed(t *testing.T, trainer *train.Trainer) rows {
	path := filepath.Join(t.TempDir(), "checkpoint.safetensors")
	succeed(t, trainer.Checkpoint(path))
	return arraysIn(t, path)
}

func wantSameState(t *testing.T, got, want rows) {
	t.Helper()
	for name, value := range want {
		if got[name] == nil || !testgraph.Identical(got[name], value) {
			t.Errorf("%s is %v, want %v", name, got[name], value)
		}
	}
}

// narrowNet is noisyNet in another type, with uint8 labels.
func narrowNet(dtype tensor.DType) *model.Document {
	g := ops.NewGraph()
	x, labels := must(dataset.Find("spirals")).Variables(g)
	net := train.NewNet(g)
	h := net.Layer("batchNorm", "norm", net.Dense("hidden", x.Cast(dtype), 32, "tanh"), nil)
	h = net.Layer("dropout", "drop", net.Dense("deep", h, 32, "relu"), ops.Attrs{"rate": ops.Float(0.1)})
	logits := net.Dense("logits", h, 2, "none")
	return must(net.Document(logits.CrossEntropy(labels.Cast(tensor.Uint8)).Named("loss"), logits))
}

// Each update is about lr, and its gradient is off by a few roundings at most, so the copies may part by that share of the way they go.
func TestHalfTypesFollowPyTorchWithItsGradScaler(t *testing.T) {
	const rate = 0.002
	arrays, runs := recorded(t), arraysIn(t, "testdata/halves.npz")
	eachHalf(t, func(t *testing.T, dtype tensor.DType) {
		doc := typed(t, dtype, `x = variable {"shape": ["n", 2], HALF}; y = variable {"shape": ["n", 1], HALF}; w = WEIGHT; v = WEIGHT
			xw = matmul x w; h = tanh xw; p = matmul h v; loss = squaredError p y`)
		trainer := start(t, doc, train.Options{
			Settings: ops.Attrs{"batch": ops.Int(8), "shuffle": ops.Bool(false), "optimizer": ops.Text("adam"), "lr": ops.Float(rate)},
			Data:     rows{"x": arrays["x"], "y": runs["y"]},
			Inputs:   model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return arrays[n.ID], nil }},
		})
		run := runs[dtype.String()]
		for step := range run.Shape()[0] {
			advance(t, trainer, 1)
			want, saved := numbers(must(run.Rows(step, step+1))), checkpointed(t, trainer)
			scale, _ := trainer.LossScale()
			off := distance(numbers(saved["variable/w.float32"], saved["variable/v.float32"]), want[1:])
			if scale != want[0] || !(off <= 4*dtype.Epsilon()*rate*float64(step+1)) {
				t.Fatalf("after step %d the scale is %v and PyTorch's %v, and the copies are %v apart", step+1, scale, want[0], off)
			}
			wantSameState(t, saved, rows{"variable/w": saved["variable/w.float32"].Cast(dtype)})
		}
		if _, skipped := trainer.LossScale(); (skipped > 0) != (dtype == tensor.Float16) {
			t.Errorf("%d steps were skipped", skipped)
		}
	})
}

func TestANetworkInAHalfTypeReachesTheAccuracyOfFloat32(t *testing.T) {
	accuracy := func(t *testing.T, dtype tensor.DType) float64 {
		trainer := start(t, narrowNet(dtype), train.Options{Settings: ops.Attrs{
			"optimizer": ops.Text("adam"), "lr": ops.Float(0.01), "epochs": ops.Int(100), "batch": ops.Int(100), "holdout": ops.Float(0.25),
		}})
		succeed(t, trainer.Run(t.Context(), nil))
		return must(trainer.Validate(t.Context())).Accuracy
	}
	want := accuracy(t, tensor.Float32)
	eachHalf(t, func(t *testing.T, dtype tensor.DType) {
		if got := accuracy(t, dtype); want < 0.95 || got < want-0.02 {
			t.Errorf("the accuracy is %v, and %v in float32", got, want)
		}
	})
}

func TestEachLayerTrainsInAHalfType(t *testing.T) {
	arrays := recorded(t)
	eachHalf(t, func(t *testing.T, dtype tensor.DType) {
		for _, name := range []string{"dense", "conv2D", "maxPool", "batchNorm", "embedding", "attention", "gru", "lstm"} {
			kind, data, settings := name, arrays[name+"/x"].Cast(dtype), ops.Attrs{}
			if name == "gru" || name == "lstm" {
				kind, settings = "recurrent", ops.Attrs{"cell": ops.Text(name), "sequence": ops.Bool(name == "gru")}
			}
			g := ops.NewGraph()
			net := train.NewNet(g)
			x := g.InputDims("x", dtype, append(ops.Dims{{Name: "batch"}}, ops.Sizes(data.Shape()[1:]...)...)...)
			miss := net.Layer(kind, name, x, settings).Add(net.Parameter("shift", model.Init{Kind: "constant"}, dtype)).SubScalar(0.5)
			trainer := start(t, must(net.Document(miss.Mul(miss).Mean().Named("loss"))), train.Options{
				Data: rows{"x": data}, Settings: ops.Attrs{"lr": ops.Float(0.05)},
			})
			if first, last := advance(t, trainer, 1).Loss, advance(t, trainer, 20).Loss; !(last < 0.9*first) {
				t.Errorf("with %s, the loss went from %v to %v", name, first, last)
			}
		}
	})
}

func TestAHalfTypeResumesTakesOverAndResetsWithTheSameBits(t *testing.T) {
	eachHalf(t, func(t *testing.T, dtype tensor.DType) {
		doc, options := narrowNet(dtype), noisyOptions()
		whole, first := start(t, doc, options), start(t, doc, options)
		advance(t, whole, 10)
		want := checkpointed(t, whole)
		if want["variable/norm/variance.float32"] == nil || want["variable/logits/weights.float32.square"].DType() != tensor.Float32 {
			t.Fatal("the checkpoint lacks float32 state")
		}
		advance(t, first, 4)
		path := filepath.Join(t.TempDir(), "first.safetensors")
		succeed(t, first.Checkpoint(path))
		first.Close()

		resumed, next := start(t, doc, options), start(t, must(first.Apply(doc)), options)
		if succeed(t, resumed.Resume(path)); !must(next.TakeOver(first)) {
			t.Fatal("the run was not taken over")
		}
		whole.Reset()
		for _, trainer := range []*train.Trainer{resumed, next, whole} {
			succeed(t, trainer.Run(t.Context(), nil))
			wantSameState(t, checkpointed(t, trainer), want)
		}
	})
}

func TestUpdatesTooSmallForTheTypeAddUpAcrossPauses(t *testing.T) {
	eachHalf(t, func(t *testing.T, dtype tensor.DType) {
		doc := typed(t, dtype, "w = WEIGHT = [1]; loss = sum w")
		var earlier *train.Trainer
		for pause := range 16 {
			// With another optimiser each time, no run takes over the state of the one before.
			trainer := start(t, doc, train.Options{Settings: ops.Attrs{
				"lr": ops.Float(dtype.Epsilon() / 8), "optimizer": ops.Text([]string{"sgd", "adam"}[pause%2]),
			}})
			if earlier != nil && must(trainer.TakeOver(earlier)) {
				t.Fatal("the state of another optimiser was taken over")
			}
			advance(t, trainer, 1)
			doc, earlier = must(trainer.Apply(doc)), trainer
		}
		if got := stored(doc, "w")[0]; got != 1-2*dtype.Epsilon() {
			t.Errorf("w is %v", got)
		}
		edited := start(t, typed(t, dtype, "w = WEIGHT = [3]; loss = sum w"), train.Options{})
		if must(edited.TakeOver(earlier)) || checkpointed(t, edited)["variable/w.float32"].Float(0) != 3 {
			t.Error("an edited value did not replace its copy")
		}
	})
}

func TestRunningStatisticsDoNotStallInAHalfType(t *testing.T) {
	eachHalf(t, func(t *testing.T, dtype tensor.DType) {
		g := ops.NewGraph()
		net := train.NewNet(g)
		x := g.Constant(must(tensor.New([]float32{2, 4}, 2, 1)).Cast(dtype))
		y := net.Layer("batchNorm", "norm", x, ops.Attrs{"momentum": ops.Float(0.99)})
		doc := must(net.Document(y.Mean().Named("loss")))
		trainer := start(t, doc, train.Options{})
		advance(t, trainer, 1000)
		if doc = must(trainer.Apply(doc)); stored(doc, "norm/mean")[0] != 3 || stored(doc, "norm/variance")[0] != 2 {
			t.Errorf("the mean is %v and the variance %v", stored(doc, "norm/mean"), stored(doc, "norm/variance"))
		}
	})
}

func TestLossScalingKeepsAGradientThatFloat16WouldLose(t *testing.T) {
	doc := typed(t, tensor.Float16, `w = weight = [1]; h = cast w {HALF}; k = constant {HALF} = 0.00006103515625
		a = mul h k; b = mul a k; f = cast b; loss = sum f`)
	for scaling, want := range map[bool]float64{true: 0x1p-28, false: 0} {
		trainer := start(t, doc, train.Options{Settings: ops.Attrs{"lossScaling": ops.Bool(scaling)}})
		if advance(t, trainer, 2); must(trainer.Parameters())[0].Gradient.Float(0) != want {
			t.Errorf("with lossScaling %v, the gradient is %v", scaling, must(trainer.Parameters())[0].Gradient)
		}
	}
}

func TestTheLossScaleFallsBelowOneAndGrowsAgain(t *testing.T) {
	doc := typed(t, tensor.Float16, `w = WEIGHT = [0]; k = constant {HALF} = 512; a = mul w k; b = mul a k; loss = sum b`)
	trainer := start(t, doc, train.Options{Settings: ops.Attrs{"lr": ops.Float(0)}})
	// The gradient is 2^18, which fits at a scale of 2^-3.
	for _, c := range []struct {
		steps, skipped int
		scale          float64
	}{{18, 18, 0x1p-3}, {1999, 18, 0x1p-3}, {1, 18, 0x1p-2}, {1, 19, 0x1p-3}} {
		advance(t, trainer, c.steps)
		if scale, skipped := trainer.LossScale(); scale != c.scale || skipped != c.skipped {
			t.Fatalf("after step %d the scale is %v, with %d skipped", trainer.Progress().Step, scale, skipped)
		}
	}
}

func TestLossScalingHidesNoRealFault(t *testing.T) {
	doc := typed(t, tensor.Float16, `big = WEIGHT = [1]; w = WEIGHT = [0]; k = constant {HALF} = 100
		r = sqrt w; a = add big r; b = mul a k; loss = sum b`)
	trainer := start(t, doc, train.Options{})
	before := checkpointed(t, trainer)
	_, err := trainer.Step(t.Context())
	if !errors.Is(err, train.ErrNotFinite) || !strings.Contains(err.Error(), `at step 1 the gradient of "w"`) {
		t.Fatalf("got %v", err)
	}
	wantSameState(t, checkpointed(t, trainer), before)
	// In the replay, only the fault itself is not finite.
	checked := must(trainer.NextUpdate()).Document.Check(model.Options{})
	next := numbers(must(engine.Evaluate(t.Context(), nil, testgraph.Find(t, checked, "big.next", "w.next")...))...)
	if math.IsInf(next[0], 0) || !math.IsInf(next[1], 0) {
		t.Errorf("the replay gives %v", next)
	}
}

func TestAStatisticThatOutgrowsFloat16StopsTraining(t *testing.T) {
	g := ops.NewGraph()
	net := train.NewNet(g)
	y := net.Layer("batchNorm", "norm", g.Constant(must(tensor.New([]float32{-900, 900}, 2, 1)).Cast(tensor.Float16)), nil)
	_, err := start(t, must(net.Document(y.Mean().Named("loss"))), train.Options{}).Step(t.Context())
	testgraph.WantError(t, err, `the next value of "norm/variance" is not finite: float16 ends at 65504`)
}

func TestLabelsOfAnyWidthGiveTheSameMetrics(t *testing.T) {
	const classes = 300
	step := func(dtype tensor.DType) (train.Metrics, error) {
		g := ops.NewGraph()
		logits := g.InputDims("x", tensor.Float16, ops.Dim{Name: "batch"}, ops.Dim{Size: classes}).
			Add(g.Zeros("w", tensor.Float16, classes))
		doc := must(model.FromGraph(logits.CrossEntropy(g.InputDims("labels", dtype, ops.Dim{Name: "batch"})).Named("loss")))
		// The second row's best class is 257, which a uint8 would take for its label.
		x := tensor.Zeros(tensor.Uint8, 2, classes)
		x.SetBits(100, 3)
		x.SetBits(classes+257, 3)
		trainer, err := train.New(doc, train.Options{Data: rows{"x": x, "labels": tensor.Vector[uint8](100, 1)}})
		if err != nil {
			return train.Metrics{}, err
		}
		defer trainer.Close()
		return trainer.Step(t.Context())
	}
	want := tensor.Scalar(math.Log(classes-1+math.Exp(3)) - 1.5).Cast(tensor.Float16).Float(0)
	for _, dtype := range slices.DeleteFunc(tensor.DTypes(), func(d tensor.DType) bool { return !ops.Integers.Has(ops.Type{DType: d}) }) {
		if got, err := step(dtype); err != nil || got.Accuracy != 0.5 || got.Loss != want {
			t.Errorf("with %v labels, got %+v, %v", dtype, got, err)
		}
	}
	_, err := step(tensor.Bfloat16)
	testgraph.WantError(t, err, `"labels" is bfloat16, which cannot hold each label up to 299`)
}
