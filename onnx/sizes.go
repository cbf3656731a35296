package onnx

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Sizes are vectors of int64. They are constants where the model fixes them, and
// are otherwise computed by ops that checking can follow once the data is known.

func (c *call) vector(entries ...int) ops.Value {
	wide := make([]int64, len(entries))
	for i, entry := range entries {
		wide[i] = int64(entry)
	}
	return c.graph.Constant(tensor.Vector(wide...))
}

// folded returns a constant in place of a vector that is the same in every run.
func (c *call) folded(v ops.Value) ops.Value {
	if entries := known(v); entries != nil && rank(v) == 1 && c.labels[v.Node()] == nil {
		return c.vector(entries...)
	}
	return v
}

// sizes returns the sizes of x's axes from first up to end.
func (c *call) sizes(x ops.Value, first, end int) ops.Value {
	switch part := shape(x)[first:end]; {
	case part.Known():
		return c.vector(part...)
	case len(part) == rank(x):
		return x.ShapeOf()
	}
	return entries(x.ShapeOf(), first, end)
}

func (c *call) size(x ops.Value, axis int) ops.Value { return c.sizes(x, axis, axis+1) }

// sizesFrom returns the sizes of x's axes from first on.
func (c *call) sizesFrom(x ops.Value, first int) ops.Value { return c.sizes(x, first, rank(x)) }

// extent returns the number of elements along x's axes from first up to end.
func (c *call) extent(x ops.Value, first, end int) ops.Value {
	var product ops.Value
	factor := 1
	for _, axis := range span(first, end) {
		switch size := shape(x)[axis]; {
		case size != tensor.Unknown:
			factor *= size
		case product.Wired():
			product = product.Mul(c.size(x, axis))
		default:
			product = c.size(x, axis)
		}
	}
	switch {
	case !product.Wired():
		return c.vector(factor)
	case factor == 1:
		return product
	}
	return product.Mul(c.vector(factor))
}

func entries(vector ops.Value, first, end int) ops.Value {
	return vector.Slice([]int{first}, []int{end}, nil)
}

func entry(vector ops.Value, i int) ops.Value { return entries(vector, i, i+1) }

// longestList is the most entries that an input can supply to an attribute.
const longestList = 64

// length returns the number of entries in a vector that decides a rank, which cannot vary.
func length(vector ops.Value) int {
	count := shape(vector).Size()
	if count < 0 || count > longestList {
		refuse("a list of its sizes or axes has no fixed, short length")
	}
	return count
}

func (c *call) join(parts ...ops.Value) ops.Value {
	var wired values
	for _, part := range parts {
		if shape(part).Size() != 0 {
			wired = append(wired, c.folded(part))
		}
	}
	switch len(wired) {
	case 0:
		return c.vector()
	case 1:
		return wired[0]
	}
	return c.folded(wired[0].Concat(0, wired[1:]...))
}

// reshape gives x the shape that the parts make up.
func (c *call) reshape(x ops.Value, parts ...ops.Value) ops.Value {
	return c.sized("reshape", x, parts)
}

// broadcast stretches x to the shape that the parts make up.
func (c *call) broadcast(x ops.Value, parts ...ops.Value) ops.Value {
	return c.sized("broadcast", x, parts)
}

func (c *call) sized(op string, x ops.Value, parts values) ops.Value {
	sizes := c.join(parts...)
	if entries := known(sizes); entries != nil {
		return x.Op(op, ops.Attrs{"shape": ops.Sizes(entries...)})
	}
	return x.Op(op, nil, sizes)
}

// along numbers the positions of x on one axis, shaped to broadcast against x.
func (c *call) along(x ops.Value, axis int) ops.Value {
	return alongAxis(c.size(x, axis).Iota(), axis, rank(x))
}

// alongAxis shapes a vector to broadcast along one of rank axes.
func alongAxis(vector ops.Value, axis, rank int) ops.Value {
	return vector.ExpandDims(span(1, rank-axis)...)
}

// without drops axes of size 1 from x.
func (c *call) without(x ops.Value, axes ...int) ops.Value {
	var parts values
	first := 0
	for axis := range rank(x) + 1 {
		if axis == rank(x) || slices.Contains(axes, axis) {
			parts, first = append(parts, c.sizes(x, first, axis)), axis+1
		}
	}
	return c.reshape(x, parts...)
}

// moved returns x with one axis in another place.
func moved(x ops.Value, from, to int) ops.Value {
	if from == to {
		return x
	}
	return x.Transpose(slices.Insert(slices.Delete(span(0, rank(x)), from, from+1), to, from)...)
}

// cut returns x[start:stop:step] along one axis.
func cut(x ops.Value, axis, start, stop, step int) ops.Value {
	attrs := ops.Attrs{"axes": ops.Ints{axis}, "start": ops.Ints{start}, "stop": ops.Ints{stop}}
	if step != 1 {
		attrs["step"] = ops.Ints{step}
	}
	return x.Op("slice", attrs)
}

// between returns x[start:stop] along one axis, for bounds that may be computed.
func (c *call) between(x ops.Value, axis int, start, stop ops.Value) ops.Value {
	if known(start) != nil && known(stop) != nil {
		return cut(x, axis, known(start)[0], known(stop)[0], 1)
	}
	return x.Op("slice", ops.Attrs{"axes": ops.Ints{axis}}, c.folded(start), c.folded(stop))
}

func flipped(x ops.Value, axis int) ops.Value { return cut(x, axis, ops.Open, ops.Open, -1) }

// spread returns defaults, which has an entry for each axis, with those of the listed axes replaced.
func (c *call) spread(defaults, axes, listed ops.Value) ops.Value {
	if !axes.Wired() {
		return listed
	}
	if known(axes) == nil {
		return defaults.ScatterElements(axes, listed, 0, "none")
	}
	count := length(defaults)
	order := span(0, count)
	for i, axis := range known(axes) {
		order[axisIn(axis, count)] = count + i
	}
	return c.folded(defaults.Concat(0, listed).Gather(c.vector(order...), 0))
}

// filled returns a vector of count equal entries.
func (c *call) filled(count, entry int) ops.Value {
	return c.vector(slices.Repeat([]int{entry}, count)...)
}

// marks returns a vector with 1 for each of rank axes that is listed, and 0 for the others.
func (c *call) marks(axes ops.Value, rank int) ops.Value {
	return c.spread(c.filled(rank, 0), axes, c.filled(length(axes), 1))
}

// test compares a and b, and gives a bool.
func test(op string, a, b ops.Value) ops.Value {
	return a.Op(op, ops.Attrs{"dtype": ops.DType(tensor.Bool)}, b)
}

func not(x ops.Value) ops.Value { return test("eq", x, x.Scalar(0)) }

// varying returns x under a type whose sizes are all unknown until it runs.
func varying(x ops.Value) ops.Value {
	if rank(x) == 0 {
		return x
	}
	return x.Op("reshape", nil, x.ShapeOf().Conceal())
}
