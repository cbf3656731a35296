package onnx

import (
	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// trialSizes are tried in turn for the dimensions that are not a batch: a
// convolutional model fits no image of one pixel.
var trialSizes = []int{1, 32, 224}

// probe computes a value that follows from shapes and stored values, for some
// sizes of the named dimensions that are not 1. It gives nil for any other value.
// What is built from the answer must fail when it runs if the answer is then wrong.
func (im *importer) probe(v ops.Value) *tensor.Tensor {
	const batch = 2
	if checked(v).Node().Parent() != nil {
		return nil
	}
	defer func() {
		for name := range im.dims {
			im.graph.SetSize(name, tensor.Unknown)
		}
	}()
	for _, size := range trialSizes[1:] {
		for name, leading := range im.dims {
			if im.graph.SetSize(name, size); leading {
				im.graph.SetSize(name, batch)
			}
		}
		if results, err := engine.Evaluate(im.ctx, nil, v); err == nil {
			return results[0]
		}
	}
	return nil
}

// chooseSizes gives the named dimensions sizes that the document checks with until it has data.
func (im *importer) chooseSizes(doc *model.Document) {
	var best map[string]int
	fewest := -1
	for _, size := range trialSizes {
		doc.Dims = map[string]int{}
		adjustable := false
		for name, leading := range im.dims {
			if doc.Dims[name] = 1; !leading {
				doc.Dims[name], adjustable = size, true
			}
		}
		if !adjustable || im.ctx.Err() != nil {
			return
		}
		problems := len(doc.Check(model.Options{}).Problems)
		if fewest < 0 || problems < fewest {
			best, fewest = doc.Dims, problems
		}
		if problems == 0 {
			break
		}
	}
	doc.Dims = best
}
