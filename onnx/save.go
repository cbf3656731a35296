package onnx

import (
	"fmt"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/export"
)

// Save writes a graph's outputs as an ONNX model, replacing the file in one step. The same graph
// gives the same bytes. The notes say where the model differs from the graph. If any nodes cannot be
// expressed, the error names them all and nothing is written.
func Save(checked *model.Checked, path string) (notes []string, err error) {
	translated, err := export.Translate(checked)
	if err != nil {
		return nil, err
	}
	external, err := translated.Write(path, export.LargestFile)
	if err != nil {
		return nil, err
	}
	if notes = translated.Notes; external != "" {
		notes = append(notes, fmt.Sprintf("the weights pass 2 GB, so they are in %s: keep that file beside the model", external))
	}
	return notes, nil
}
