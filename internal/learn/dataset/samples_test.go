package dataset_test

import (
	"testing"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/train"
)

func TestASampleAndALayerOnAnEmptyCanvasTrain(t *testing.T) {
	for _, name := range []string{"blobs", "bars"} {
		succeed := func(err error) {
			if t.Helper(); err != nil {
				t.Fatal(name, err)
			}
		}
		sample, err := dataset.Find(name)
		succeed(err)
		doc, x, labels := sample.Add(&model.Document{}, model.Position{})
		for _, settings := range []ops.Attrs{{"activation": ops.Text("relu")}, {"units": ops.Int(sample.Classes)}} {
			added, id, err := layer.Add(doc, "dense", settings, model.Position{})
			succeed(err)
			doc, x = edit.Connect(added, nil, model.Ref{Node: x}, id+"/input", 0), id
		}
		doc, loss := edit.Add(doc, nil, "crossEntropy", model.Position{})
		doc = edit.Connect(edit.Connect(doc, nil, model.Ref{Node: x}, loss, 0), nil, model.Ref{Node: labels}, loss, 1)
		doc, err = setting.SetTraining(layer.Refit(doc.Check(model.Options{}), model.Options{}).Document, setting.Starter())
		succeed(err)
		trainer, err := train.New(doc, train.Options{Settings: ops.Attrs{"epochs": ops.Int(20), "holdout": ops.Float(0.25)}})
		succeed(err)
		succeed(trainer.Run(t.Context(), nil))
		held, err := trainer.Validate(t.Context())
		if trainer.Close(); err != nil || !(held.Accuracy > 0.9) {
			t.Errorf("%s ends at %+v: %v", name, held, err)
		}
	}
}
