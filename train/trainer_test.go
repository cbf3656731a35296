package train_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

func TestResumingResettingAndLookingChangeNoBit(t *testing.T) {
	doc, path := noisyNet(), filepath.Join(t.TempDir(), "checkpoint.safetensors")
	before := doc.Encode()
	options := noisyOptions()
	options.Settings["holdout"] = ops.Float(0.1)
	finish := func(trainer *train.Trainer) []byte {
		succeed(t, trainer.Run(t.Context(), nil))
		return must(trainer.Apply(doc)).Encode()
	}
	whole := start(t, doc, options)
	want := finish(whole)
	if whole.Reset(); !bytes.Equal(finish(whole), want) {
		t.Error("a reset run differs")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for stop := range 8 {
		stopped, resumed := start(t, doc, options), start(t, doc, options)
		advance(t, stopped, stop)
		if _, err := stopped.Step(cancelled); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		succeed(t, stopped.Checkpoint(path))
		must(stopped.Validate(t.Context()))
		must(stopped.Parameters())
		must(stopped.NextUpdate())
		advance(t, resumed, 2)
		succeed(t, resumed.Resume(path))
		if !bytes.Equal(finish(resumed), want) || !bytes.Equal(finish(stopped), want) {
			t.Errorf("a run that stopped after step %d differs", stop)
		}
	}
	if !bytes.Equal(doc.Encode(), before) || bytes.Equal(want, before) {
		t.Error("training changed its document, or nothing")
	}

	options.Seed++
	doctest.ExpectError(t, start(t, doc, options).Resume(path), "has the seed 7, but this run has 8")
	options.Seed, options.Settings["optimizer"] = 7, ops.Text("adam")
	doctest.ExpectError(t, start(t, doc, options).Resume(path), "another graph or optimiser")
	doctest.ExpectError(t, whole.Resume("testdata/pytorch.npz"), "not a checkpoint")
}

func replayed(t *testing.T, replay train.Replay, id string) []float64 {
	t.Helper()
	doc := must(model.Decode(replay.Document.Encode(), ""))
	v := must(must(doc.Check(model.Options{}).Find(id)).Value())
	program := must(engine.Compile(engine.Options{Seed: replay.Seed, Plain: true}, v))
	defer program.Close()
	return numbers(must(program.Run(t.Context(), nil))[0])
}

func TestTheNextStepAndItsUpdateRepeatAsDocuments(t *testing.T) {
	doc := noisyNet()
	trainer := start(t, doc, noisyOptions())
	for step := range 4 {
		next, update := must(trainer.Next()), must(trainer.NextUpdate())
		loss := []float64{advance(t, trainer, 1).Loss}
		after, gradient := must(trainer.Apply(doc)), must(trainer.Parameters())[0]
		// The user's own gradient passes through the layers' cases, and draws the mask again.
		derived, _, err := next.Document.Derive(model.Options{}, "loss")
		succeed(t, err)
		for what, off := range map[string]float64{
			"loss":          distance(replayed(t, next, "loss"), loss),
			"update's loss": distance(replayed(t, update, "loss"), loss),
			"weights":       distance(replayed(t, update, "hidden/weights.next"), stored(after, "hidden/weights")),
			"mean":          distance(replayed(t, next, "norm:1"), stored(after, "norm/mean")),
			"gradient": distance(replayed(t, train.Replay{Document: derived, Seed: next.Seed}, "dloss/d"+gradient.ID),
				numbers(gradient.Gradient)),
		} {
			if !(off < 1e-5) {
				t.Errorf("at step %d the %s is off by %v", step, what, off)
			}
		}
	}
}

func TestAStepThatIsNotFiniteChangesNothing(t *testing.T) {
	for op, want := range map[string]string{
		"log": `at step 3 the loss "loss" is not finite`, "sqrt": `at step 3 the gradient of "w" is not finite`,
	} {
		doc := doctest.Parse(t, `x = variable {"shape": ["batch"]} = [1, 2, 0, 3]; w = weight = 2; y = mul x w; z = `+op+` y; loss = sum z`)
		trainer := start(t, doc, train.Options{Settings: ops.Attrs{"batch": ops.Int(1), "shuffle": ops.Bool(false)}})
		advance(t, trainer, 2)
		before := stored(must(trainer.Apply(doc)), "w")
		err := trainer.Run(t.Context(), nil)
		doctest.ExpectError(t, err, want)
		replay := must(trainer.Next())
		if !errors.Is(err, train.ErrNotFinite) || !slices.Equal(numbers(replay.Feeds["w"], replay.Feeds["x"]), append(before, 0)) ||
			before[0] == 2 {
			t.Errorf("%v leaves %v, after %v", err, replay.Feeds, before)
		}
	}
}

func TestEachEpochTakesEveryRowOnceInANewOrder(t *testing.T) {
	doc := doctest.Parse(t, `x = variable {"shape": [3]}; w = weight = 0; y = mul x w; loss = sum y; total = sum x`)
	trainer := start(t, doc, train.Options{
		Data: rows{"x": tensor.Vector[int64](1, 2, 4, 8, 16, 32, 64)}, Watch: []string{"total"}, Settings: ops.Attrs{"epochs": ops.Int(2)},
	})
	var totals []float64
	succeed(t, trainer.Run(t.Context(), func(m train.Metrics) error { totals = append(totals, m.Watched[0]); return nil }))
	if len(totals) != 6 || totals[0]+totals[1]+totals[2] != 127 || totals[3]+totals[4]+totals[5] != 127 ||
		slices.Equal(totals[:3], totals[3:]) {
		t.Errorf("the batches add up to %v", totals)
	}
}

func TestValidationWeighsAShortBatchByItsRows(t *testing.T) {
	doc := doctest.Parse(t, `x = variable {"shape": ["batch", 2]}; labels = variable {"dtype": "int32", "shape": ["batch"]}
		w = weight = 1; logits = mul x w; loss = crossEntropy logits labels`)
	data := rows{"x": tensor.Must(tensor.New([]float32{1, 0, 1, 0, 1, 0}, 3, 2)), "labels": tensor.Vector[int32](0, 0, 1)}
	got := must(start(t, doc, train.Options{Data: data, Validation: data, Settings: ops.Attrs{"batch": ops.Int(2)}}).Validate(t.Context()))
	if want := []float64{math.Log(1+math.E) - 2.0/3, 2.0 /
		3, 3}; !(distance([]float64{got.Loss, got.Accuracy, float64(got.Rows)}, want) < 1e-6) {
		t.Errorf("it gives %+v, not %v", got, want)
	}
}

func TestFaultsAreRefusedByNameBeforeTraining(t *testing.T) {
	doc := doctest.Parse(t, `x = variable {"shape": ["batch", 2]}; labels = variable {"dtype": "int32", "shape": ["batch"]}
		w = weight {"shape": [2, 3]} = 0; logits = matmul x w; loss = crossEntropy logits labels`)
	with := func(labels ...float32) rows {
		return rows{"x": tensor.Zeros(tensor.Float32, 3, 2), "labels": tensor.Vector(labels...)}
	}
	good := with(0, 1, 2)
	for want, options := range map[string]train.Options{
		`the data of "labels" has 2 rows, but that of "x" has 3`:           {Data: with(0, 1)},
		`the data of "labels" has the label 3 in row 2, which is out of`:   {Data: with(0, 1, 3), Settings: ops.Attrs{"batch": ops.Int(1)}},
		`the validation data of "labels" has the label -1 in row 1`:        {Data: good, Validation: with(0, -1, 2)},
		`the data of "labels": the value 0.5 at [0] does not fit int32`:    {Data: with(0.5, 1, 2)},
		`the data of "labels" has no rows`:                                 {Data: with()},
		`the loss "logits" must be a scalar float, but it is f32[3,3]`:     {Data: good, Settings: ops.Attrs{"loss": ops.Text("logits")}},
		`no node or output "los"`:                                          {Data: good, Settings: ops.Attrs{"loss": ops.Text("los")}},
		`the data of "x": it has shape [3,5], but the variable's shape is`: {Data: rows{"x": tensor.Zeros(tensor.Float32, 3, 5)}},
		`node "labels" (variable): has no value, and was not fed`:          {Data: rows{"x": good["x"]}},
		`there is data for "logits", which is no variable`:                 {Data: rows{"logits": good["x"]}},
		`there is validation data for ["x"], but`:                          {Data: good, Validation: rows{"x": good["x"]}},
		`"logits" cannot be watched`:                                       {Data: good, Watch: []string{"logits"}},
		`lr must be at least 0, not -1`:                                    {Data: good, Settings: ops.Attrs{"lr": ops.Int(-1)}},
		`nesterov needs a momentum`:                                        {Data: good, Settings: ops.Attrs{"nesterov": ops.Bool(true)}},
		`there is no setting "epoch"; did you mean "epochs"?`:              {Data: good, Settings: ops.Attrs{"epoch": ops.Int(1)}},
	} {
		_, err := train.New(doc, options)
		doctest.ExpectError(t, err, want)
	}
}

func TestAFrozenGroupStaysAndAProjectionHolds(t *testing.T) {
	doc, options := noisyNet(), noisyOptions()
	options.Project = func(id string, updated ops.Value) ops.Value { return updated.MinScalar(0.125) }
	trainer := start(t, train.Freeze(doc, "hidden", true), options)
	advance(t, trainer, 3)
	after := must(trainer.Apply(doc))
	if !slices.Equal(stored(after, "hidden/weights"), stored(doc, "hidden/weights")) ||
		slices.Max(stored(after, "logits/weights")) != 0.125 {
		t.Errorf("the weights are %v and %v", stored(after, "hidden/weights"), stored(after, "logits/weights"))
	}
}

func TestAVariableInALoopTrainsWhereItIsWithNoData(t *testing.T) {
	doc := doctest.Parse(t, `w = constant = 1; loop = while w
		do; v = carry; i = iteration; n = int = 2; go = lt i n; if go; w = weight = 3; next = mul v w; out next; end
		loss = identity loop`)
	trainer := start(t, doc, train.Options{Settings: ops.Attrs{"lr": ops.Float(0.25)}})
	succeed(t, trainer.Run(t.Context(), nil))
	doctest.Run(t, must(trainer.Apply(doc)).Check(model.Options{}), "loss").Expect(t, doctest.Values{"loss": {1.5 * 1.5}})
}

func TestLayersExportToPlainONNXThatTrainsToo(t *testing.T) {
	doc, path := noisyNet(), filepath.Join(t.TempDir(), "net.onnx")
	trainer := start(t, doc, noisyOptions())
	advance(t, trainer, 5)
	checked := must(trainer.Apply(doc)).Check(model.Options{})
	must(onnx.Save(t.Context(), checked, path, &onnx.SaveOptions{AsIs: true}))
	for _, unwanted := range []string{"then_branch", "RandomUniform", "/input", "training"} {
		if bytes.Contains(must(os.ReadFile(path)), []byte(unwanted)) {
			t.Errorf("the model holds %q", unwanted)
		}
	}
	imported, _, err := onnx.Open(t.Context(), path, nil)
	succeed(t, err)
	if off := distance(doctest.Run(t, imported.Check(model.Options{}), "logits")["logits"],
		doctest.Run(t, checked, "logits")["logits"]); !(off < 1e-5) {
		t.Errorf("its logits are off by %v", off)
	}
	data := must(trainer.Next()).Feeds
	trainer = start(t, imported, train.Options{
		Data: rows{"x": data["x"], "labels": data["labels"]}, Settings: ops.Attrs{"lr": ops.Float(0.1), "batch": ops.Int(150)},
	})
	if first, last := advance(t, trainer, 1).Loss, advance(t, trainer, 10).Loss; !(last < first) {
		t.Errorf("the model's loss went from %v to %v", first, last)
	}
}

func TestTakingOverChangesNoBitUnlessTheRunsDiffer(t *testing.T) {
	doc := noisyNet()
	whole, first := start(t, doc, noisyOptions()), start(t, doc, noisyOptions())
	want := advance(t, whole, 8).Loss
	advance(t, first, 4)
	second := start(t, must(first.Apply(doc)), noisyOptions())
	if !must(second.TakeOver(first)) || advance(t, second, 4).Loss != want {
		t.Error("a run that took over differs from one that never stopped")
	}
	plain := noisyOptions()
	plain.Settings["optimizer"] = ops.Text("sgd")
	if must(start(t, doc, noisyOptions()).TakeOver(first)) || must(start(t, must(first.Apply(doc)), plain).TakeOver(first)) {
		t.Error("a run with other weights or another optimiser took over")
	}
}

func TestASequenceOfStatesKeepsItsShapeAndExports(t *testing.T) {
	g, path := ops.NewGraph(), filepath.Join(t.TempDir(), "net.onnx")
	x, _ := must(dataset.Find("waves")).Variables(g)
	net := train.NewNet(g)
	states := net.Layer("recurrent", "states", x, ops.Attrs{"units": ops.Int(3), "sequence": ops.Bool(true)})
	checked := must(net.Document(net.Dense("logits", states, 3, "none"))).Check(model.Options{})
	must(onnx.Save(t.Context(), checked, path, nil))
	imported, _, err := onnx.Open(t.Context(), path, nil)
	succeed(t, err)
	if off := distance(doctest.Run(t, imported.Check(model.Options{}), "logits")["logits"],
		doctest.Run(t, checked, "logits")["logits"]); !(off < 1e-5) {
		t.Errorf("its logits are off by %v", off)
	}
}

func TestWhatWasLearntOutlivesClose(t *testing.T) {
	doc := noisyNet()
	open, closed := start(t, doc, noisyOptions()), start(t, doc, noisyOptions())
	advance(t, open, 2)
	advance(t, closed, 2)
	closed.Close()
	if !bytes.Equal(must(closed.Apply(doc)).Encode(), must(open.Apply(doc)).Encode()) {
		t.Error("closing lost the parameters")
	}
}

func TestAColumnOfIndicesDoesNotBindTheOtherColumns(t *testing.T) {
	doc := doctest.Parse(t, `x = variable {"dtype": "int64", "shape": ["batch", 2]}; users = weight = [1, 2, 3, 4]; items = weight = [5, 6]
		u = slice x {"start": [0, 0], "stop": [9, 1]}; i = slice x {"start": [0, 1], "stop": [9, 2]}
		a = gather users u; b = gather items i; product = mul a b; loss = sum product`)
	trainer := start(t, doc, train.Options{Data: rows{"x": must(tensor.New([]int64{3, 0, 2, 1}, 2, 2))}})
	if loss := advance(t, trainer, 1).Loss; loss != 4*5+3*6 {
		t.Errorf("the loss is %v", loss)
	}
}
