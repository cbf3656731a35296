package main

import (
	"io/fs"
	"testing"

	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/train"
)

func TestTheBuiltInExamplesFitTheirLayersAndLearn(t *testing.T) {
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			succeed := func(err error) {
				if t.Helper(); err != nil {
					t.Fatal(err)
				}
			}
			made, err := e.document()
			succeed(err)
			text, _ := fs.ReadFile(assets.Examples(), e.name+".json") // Decode reports nothing read
			doc, err := model.Decode(text, "")
			succeed(err)
			if checked := doc.Check(model.Options{}); layer.Refit(checked, model.Options{}) != checked ||
				len(made.Nodes) != len(doc.Nodes) {
				t.Error("it is out of date: go run ./internal/cmd/examples assets/examples")
			}
			if e.sample == mnist {
				if !dataset.WantsFolder(doc) {
					t.Error("it does not ask for its folder")
				}
				return
			}
			trainer, err := train.New(doc, train.Options{})
			succeed(err)
			defer trainer.Close()
			succeed(trainer.Run(t.Context(), nil))
			held, err := trainer.Validate(t.Context())
			succeed(err)
			if t.Logf("%+v", held); held.Rows == 0 || !(held.Loss < 0.15) || held.Accuracy < 0.95 {
				t.Errorf("on the rows held out it ends at %+v", held)
			}
		})
	}
}
