package edit

import (
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// dimensionNames finds which axes follow a named dimension. Types hold only
// sizes, so it checks the document again with an unusual size for each name.
type dimensionNames struct {
	scope *model.Scope
	names map[int]string // by that unusual size
}

func probeDimensions(doc *model.Document, place model.Place) dimensionNames {
	const firstSize = 1009
	sizes, names := map[string]int{}, map[int]string{}
	var valued []string
	for _, n := range doc.Nodes {
		_, dims := n.Declared()
		for _, dim := range dims {
			if dim.Name == "" {
				continue
			}
			if sizes[dim.Name] == 0 {
				size := firstSize + len(sizes)
				sizes[dim.Name], names[size] = size, dim.Name
			}
			if n.Value != nil {
				valued = append(valued, n.ID)
			}
		}
	}
	// Stored values would not fit those sizes, and one number fills any shape.
	filled := Change(doc, nil, func(n *model.Node) { n.Value = number(0) }, valued...)
	return dimensionNames{filled.Check(model.Options{Dims: sizes}).At(place), names}
}

// of returns the shape that r has, with a name for each axis that is seen to follow one.
func (d dimensionNames) of(r model.Ref, shape tensor.Shape) ops.Dims {
	dims := ops.Sizes(shape...)
	n := d.scope.Resolve(r.Node)
	if n.Op == nil || n.Output(r.Output).Type().Rank() != len(shape) {
		return dims
	}
	for axis, size := range n.Output(r.Output).Type().Shape {
		if name := d.names[size]; name != "" && size != shape[axis] {
			dims[axis] = ops.Dim{Name: name}
		}
	}
	return dims
}
