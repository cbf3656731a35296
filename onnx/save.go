package onnx

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/export"
)

// The opsets that Save writes.
const (
	MinOpset     = export.MinOpset
	DefaultOpset = export.DefaultOpset
	MaxOpset     = export.MaxOpset
)

// SaveOptions says how a model is written. Nil gives the defaults.
type SaveOptions struct {
	// ExternalData puts the weights in a file beside the model even if they are under 2 GB.
	ExternalData bool
	// Opset is the version of the standard operators, from MinOpset to MaxOpset. With 0 it is DefaultOpset,
	// or the nearest that has the graph's element types and unknown operators.
	Opset int
	// AsIs writes a training graph with its own outputs, inputs and stored data, and not as a model that predicts.
	AsIs bool

	_ [0]func() // a struct that cannot be compared can gain a field of any type
}

// Save writes a graph's outputs as an ONNX model, replacing the file in one step. The same graph
// gives the same bytes. The notes say where the model differs from the graph. If any nodes cannot be
// expressed, the error names them all and nothing is written.
//
// A graph that is built to be trained is written as the model that gives its predictions from its inputs, unless AsIs is set.
func Save(ctx context.Context, checked *model.Checked, path string, options *SaveOptions) (notes []string, err error) {
	options = cmp.Or(options, &SaveOptions{})
	written := checked
	if !options.AsIs {
		written, notes = export.ForPrediction(checked)
	}
	translated, err := export.Translate(written, options.Opset)
	if err != nil {
		return nil, err
	}
	// What was computed from a mapped file is checked here, and what is written straight from one as it is written.
	for _, e := range checked.Entries {
		if e.Op != nil && e.Op.Stored() != nil {
			if err := e.Op.Stored().Verify(); err != nil {
				return nil, err
			}
		}
	}
	external, err := translated.Write(ctx, path, options.ExternalData)
	if err != nil {
		return nil, err
	}
	if notes = append(notes, translated.Notes...); external != "" {
		notes = append(notes, fmt.Sprintf("the weights are in %s: keep that file beside the model", external))
	}
	return notes, nil
}
