package model_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

const header = `{"format": "gradwire", "version": 1, `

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

// reopened returns the document after a save into a new folder.
func reopened(t *testing.T, doc *model.Document) *model.Document {
	t.Helper()
	path := filepath.Join(t.TempDir(), "graph.json")
	succeed(t, doc.Save(path))
	return must(model.Open(path))
}

func readFile(path string) string { return string(must(os.ReadFile(path))) }

func check(doc *model.Document) *model.Checked { return doc.Check(model.Options{}) }

// feedingX gives data to the variable x.
func feedingX(data *tensor.Tensor) model.Options {
	return model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) {
		if n.ID != "x" {
			return nil, nil
		}
		return data, nil
	}}
}

func derive(t *testing.T, doc *model.Document, of string, wrt ...string) *model.Document {
	t.Helper()
	derived, warnings, err := doc.Derive(model.Options{}, of, wrt...)
	if err != nil || len(warnings) > 0 {
		t.Fatalf("deriving %s: %v, %v", of, err, warnings)
	}
	return derived
}
