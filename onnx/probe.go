package onnx

import (
	"encoding/json"
	"maps"
	"slices"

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
// The answer may not hold for other sizes, so a caller guards it, notes it or asks twice.
func (im *importer) probe(v ops.Value) *tensor.Tensor { return im.probeScaled(v, 1) }

func (im *importer) probeScaled(v ops.Value, scale int) *tensor.Tensor {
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
			if im.graph.SetSize(name, scale*size); leading {
				im.graph.SetSize(name, scale*batch)
			}
		}
		if results, err := engine.Evaluate(im.ctx, nil, v); err == nil {
			return results[0]
		}
	}
	return nil
}

// fixedSize returns a size that decides how an operator is built, and so must not follow a named dimension.
func (im *importer) fixedSize(x ops.Value, axis int) int {
	if size := shape(x)[axis]; size != tensor.Unknown {
		return size
	}
	small, large := im.probeScaled(x.ShapeOf(), 1), im.probeScaled(x.ShapeOf(), 2)
	if small == nil || large == nil || small.Int(axis) != large.Int(axis) {
		refuse("a size that decides its form is known only when it runs")
	}
	return int(small.Int(axis))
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
			best = doc.Dims
			break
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
	if im.ctx.Err() == nil {
		suitSizes(doc)
	}
}

// suitSizes changes named dimensions to suit the nodes that refuse some sizes, where that leaves fewer problems.
func suitSizes(doc *model.Document) {
	const mostChecks = 16
	if !slices.ContainsFunc(doc.Nodes, func(n *model.Node) bool { return n.Op == "checkParts" || n.Op == "squeezeAll" }) {
		return
	}
	problems, checks := doc.Check(model.Options{}).Problems, 0
	for _, name := range slices.Sorted(maps.Keys(doc.Dims)) {
		if checks++; len(problems) == 0 || checks > mostChecks {
			return
		}
		usual := doc.Dims[name]
		doc.Dims[name] = max(partsTotal(problems[0].Entry), 2)
		if now := doc.Check(model.Options{}).Problems; len(now) < len(problems) {
			problems = now
		} else {
			doc.Dims[name] = usual
		}
	}
}

// partsTotal adds up the sizes that a checkParts node asks for. It gives 0 for any other entry.
func partsTotal(e *model.Entry) (total int) {
	if e == nil || e.Node.Op != "checkParts" {
		return 0
	}
	var sizes []int
	if json.Unmarshal(e.Node.Attrs["sizes"], &sizes) != nil {
		wire := e.Node.Inputs[1]
		sizes = known(e.Scope.Resolve(wire.Node).Output(wire.Output))
	}
	for _, size := range sizes {
		total += size
	}
	return total
}
