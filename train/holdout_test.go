package train_test

import (
	"math/bits"
	"path/filepath"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

func TestAHoldoutOfSortedDataTrainsOnEveryClass(t *testing.T) {
	doc := must(model.Open("testdata/sorted.json"))
	for seed := range uint64(5) {
		trainer := start(t, doc, train.Options{Seed: seed})
		succeed(t, trainer.Run(t.Context(), nil))
		if got := must(trainer.Validate(t.Context())); got.Rows != 10 || got.Accuracy < 0.9 {
			t.Errorf("with seed %d, validation gives %+v", seed, got)
		}
	}
}

func TestAHoldoutFollowsTheSeedAndSharesNoRowWithTraining(t *testing.T) {
	doc := doctest.Parse(t, `x = variable {"shape": ["batch"]}; w = weight = 0; y = mul x w; loss = sum y; total = sum x`)
	// Row i holds bit i, so a sum says which rows it is of.
	x := tensor.Zeros(tensor.Float32, 20)
	for i := range x.Len() {
		tensor.Data[float32](x)[i] = float32(int(1) << i)
	}
	open := func(doc *model.Document, seed uint64, shuffle bool) *train.Trainer {
		settings := ops.Attrs{"holdout": ops.Float(0.25), "shuffle": ops.Bool(shuffle)}
		return start(t, doc, train.Options{Data: rows{"x": x}, Watch: []string{"total"}, Seed: seed, Settings: settings})
	}
	heldOut := func(trainer *train.Trainer) uint {
		held := uint(must(trainer.Validate(t.Context())).Watched[0])
		for range 3 {
			if trained := uint(advance(t, trainer, 1).Watched[0]); trained != 1<<20-1-held || bits.OnesCount(held) != 5 {
				t.Fatalf("it trains on %020b and validates on %020b", trained, held)
			}
		}
		return held
	}
	first := open(doc, 1, true)
	drawn := heldOut(first)
	if heldOut(open(doc, 1, true)) != drawn || heldOut(open(doc, 2, true)) == drawn {
		t.Error("the seed does not decide the rows")
	}
	if held := heldOut(open(doc, 1, false)); held != 0b11111<<15 {
		t.Errorf("without shuffling it validates on %020b", held)
	}
	if next := open(must(first.Apply(doc)), 1, false); !must(next.TakeOver(first)) || heldOut(next) != drawn {
		t.Error("a run that took over validates on rows that were trained on")
	}
}

// The release before holdouts were drawn wrote this checkpoint after 4 steps, and gave these figures after all 60.
func TestAnEarlierCheckpointKeepsItsHoldoutThroughLaterOnes(t *testing.T) {
	want := []float64{0.05693328380584717, 7.273693656921386, 0}
	doc, path := must(model.Open("testdata/sorted.json")), "testdata/sorted-v1.checkpoint.safetensors"
	var got []float64
	for _, steps := range []int{10, 20, 26} {
		trainer := start(t, doc, train.Options{Seed: 5})
		succeed(t, trainer.Resume(path))
		loss, validation := advance(t, trainer, steps).Loss, must(trainer.Validate(t.Context()))
		got, path = []float64{loss, validation.Loss, validation.Accuracy}, filepath.Join(t.TempDir(), "next.safetensors")
		succeed(t, trainer.Checkpoint(path))
	}
	if !(distance(got, want) < 1e-4) {
		t.Errorf("it ends with %v, not %v", got, want)
	}
}
