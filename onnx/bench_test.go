package onnx

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
)

// chainOfLayers writes a model of that many layers, each with a weight of that size.
func chainOfLayers(b *testing.B, layers, size int) string {
	parts, weights := []wire{floatInput("v0", fmt.Sprint(size))}, counting(size)
	for i := range layers {
		parts = append(parts,
			initializer(fmt.Sprint("w", i), weights), declared(13, fmt.Sprint("m", i), proto.Float32, fmt.Sprint(size)),
			graphNode("Mul", fmt.Sprintf("v%d w%d", i, i), fmt.Sprint("m", i), words(3, fmt.Sprintf("/layers.%d/Mul", i))),
			graphNode("Softmax", fmt.Sprint("m", i), fmt.Sprint("v", i+1),
				intAttr("axis", 0), words(3, fmt.Sprintf("/layers.%d/Softmax", i))))
	}
	path := filepath.Join(b.TempDir(), "model.onnx")
	testgraph.Must(b, os.WriteFile(path, modelOf(17, slices.Concat(parts...), graphOutputs(fmt.Sprint("v", layers))), 0o600))
	return path
}

func BenchmarkFiles(b *testing.B) {
	for _, c := range []struct {
		name         string
		layers, size int
	}{{"weights", 100, 1 << 18}, {"nodes", 10_000, 4}} {
		path := chainOfLayers(b, c.layers, c.size)
		b.Run("open/"+c.name, func(b *testing.B) {
			for b.ReportAllocs(); b.Loop(); {
				_, _, err := Open(b.Context(), path, nil)
				testgraph.Must(b, err)
			}
		})
		b.Run("save/"+c.name, func(b *testing.B) {
			doc, _, err := Open(b.Context(), path, nil)
			testgraph.Must(b, err)
			checked := doc.Check(model.Options{})
			for b.ReportAllocs(); b.Loop(); {
				_, err := Save(b.Context(), checked, path+".out", nil)
				testgraph.Must(b, err)
			}
		})
	}
}
