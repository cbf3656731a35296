package edit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// dimensionNames finds which axes follow a named dimension. Types hold only
// sizes, so it checks the document again with other sizes for the names.
type dimensionNames struct {
	sizes map[string]int
	// doc has no stored value that other sizes would not fit.
	doc    *model.Document
	checks map[string]*model.Checked // by the sizes that were changed
}

func probeDimensions(doc *model.Document, sizes map[string]int) *dimensionNames {
	var valued []string
	for _, n := range doc.Nodes {
		if _, dims := n.Declared(); n.Value != nil && slices.ContainsFunc(dims, func(d ops.Dim) bool { return d.Name != "" }) {
			valued = append(valued, n.ID)
		}
	}
	// One number fills any shape.
	filled := Change(doc, nil, func(n *model.Node) { n.Value = number(0) }, valued...)
	return &dimensionNames{sizes, filled, map[string]*model.Checked{}}
}

// sizesIn returns the size that each named dimension has in the top-level variables of a check.
func sizesIn(scope *model.Scope) map[string]int {
	for scope.Owner != nil {
		scope = scope.Owner.Scope
	}
	sizes := map[string]int{}
	for _, e := range scope.Entries {
		if _, dims := e.Node.Declared(); dims != nil && e.Op != nil && e.Node.Is(ops.Source) {
			_ = dims.Bind(e.Output(0).Type().Shape, sizes) // it has been checked
		}
	}
	return sizes
}

// shapeWith returns the shape of a value with some sizes changed, or false if the graph does not take those.
func (d *dimensionNames) shapeWith(changed map[string]int, t model.Target) (tensor.Shape, bool) {
	key := fmt.Sprint(changed)
	if d.checks[key] == nil {
		sizes := maps.Clone(d.sizes)
		maps.Copy(sizes, changed)
		d.checks[key] = d.doc.Check(model.Options{Dims: sizes})
	}
	e := d.checks[key].Entry(t.Entry.ID())
	if e == nil || e.Op == nil || e.Output(t.Output).Type().Rank() != t.Entry.Output(t.Output).Type().Rank() {
		return nil, false
	}
	return e.Output(t.Output).Type().Shape, true
}

// of returns the shape of a value, with a name for each axis that is seen to equal a named dimension.
// An axis that varies in any other way, such as a product of two, has the size tensor.Unknown.
func (d *dimensionNames) of(t model.Target) ops.Dims {
	shape := t.Entry.Output(t.Output).Type().Shape
	dims, names := ops.Sizes(shape...), slices.Sorted(maps.Keys(d.sizes))
	try := func(changed map[string]int) bool {
		other, fits := d.shapeWith(changed, t)
		for axis, size := range other {
			if size == shape[axis] {
				continue
			}
			at := slices.IndexFunc(names, func(name string) bool {
				return size > 0 && changed[name] == size && d.sizes[name] == shape[axis]
			})
			if at >= 0 && dims[axis] == (ops.Dim{Size: shape[axis]}) {
				dims[axis] = ops.Dim{Name: names[at]}
			} else if at < 0 || dims[axis].Name == "" || changed[dims[axis].Name] != size {
				dims[axis] = ops.Dim{Size: tensor.Unknown}
			}
		}
		return fits
	}
	try(nil) // with no data, which may have decided a size
	together := map[string]int{}
	for _, name := range names {
		// An unusual size tells most, but a graph may need a multiple of its stride, or have a longest sequence.
		const unusual = 1009
		size := d.sizes[name]
		others := []int{size + unusual, max(2*size, 1), size + 1, size / 2}
		if !slices.ContainsFunc(others, func(other int) bool { return other > 0 && try(map[string]int{name: other}) }) {
			together[name] = 2 * size
		}
	}
	try(together) // names that must be equal can only change together
	return dims
}

// inputFor returns a variable with no value and the type of t. An axis that
// varies and has no name gets one, whose present size is noted in sizes.
func (d *dimensionNames) inputFor(t model.Target, id string, sizes map[string]int) (*model.Node, error) {
	if err := verifyTensor(t); err != nil {
		return nil, err
	}
	of, dims := t.Entry.Output(t.Output).Type(), d.of(t)
	for axis, dim := range dims {
		if dim.Size != tensor.Unknown {
			continue
		}
		if dims[axis] = (ops.Dim{Name: fmt.Sprintf("%s_%d", id, axis)}); of.Shape[axis] != tensor.Unknown {
			sizes[dims[axis].Name] = of.Shape[axis]
		}
	}
	return &model.Node{ID: id, Op: "variable", Attrs: Attrs(ops.Attrs{"dtype": ops.DType(of.DType), "shape": dims})}, nil
}

// verifyTensor refuses a value that cannot enter or leave a graph.
func verifyTensor(t model.Target) error {
	switch e := t.Entry; {
	case e.Op == nil:
		return fmt.Errorf("the type of %q is not known: %w", e.Title(), e.Err())
	case e.Output(t.Output).Err() != nil:
		return fmt.Errorf("node %q has no output %d", e.Title(), t.Output)
	case e.Output(t.Output).Type().Stack > 0:
		return fmt.Errorf("%q gives a stack, which cannot be an input or an output", e.Title())
	}
	return nil
}

// keepSizes gives doc, which must be the caller's own, the size of each name that its shapes have.
func keepSizes(doc *model.Document, sizes map[string]int) {
	doc.Walk(func(n *model.Node) {
		_, dims := n.Declared()
		for _, dim := range dims {
			if size, known := sizes[dim.Name]; known {
				doc.Dims[dim.Name] = size
			}
		}
	})
}
