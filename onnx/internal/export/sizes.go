package export

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Rules compute sizes as vectors of int64. What is fixed folds to a literal, and
// what is not becomes operators, so that one rule serves both.

// folds has what an operator gives for one element of each input.
var folds = map[string]func(n []int) int{
	"Add":  func(n []int) int { return n[0] + n[1] },
	"Sub":  func(n []int) int { return n[0] - n[1] },
	"Mul":  func(n []int) int { return n[0] * n[1] },
	"Min":  slices.Min[[]int],
	"Max":  slices.Max[[]int],
	"Less": func(n []int) int { return oneIf(n[0] < n[1]) },
	"Where": func(n []int) int {
		if n[0] != 0 {
			return n[1]
		}
		return n[2]
	},
}

// fold returns the result of an operator on literal vectors of whole numbers, or nil.
func fold(operator string, inputs []*value) *value {
	length := 0
	for _, v := range inputs {
		if folds[operator] == nil || v.literal == nil || v.DType != tensor.Int64 && v.DType != tensor.Bool || v.Rank() != 1 ||
			v.literal.Len() == 0 {
			return nil
		}
		length = max(length, v.literal.Len())
	}
	results := make([]int, length)
	for i := range results {
		results[i] = folds[operator](each(inputs, func(v *value) int { return int(v.literal.Int(i % v.literal.Len())) }))
	}
	if operator == "Less" {
		return literal(tensor.Vector(each(results, func(n int) bool { return n != 0 })...))
	}
	return ints(results...)
}

func ints(list ...int) *value {
	v := literal(tensor.Vector(each(list, func(n int) int64 { return int64(n) })...))
	v.Known = append([]int{}, list...)
	return v
}

// join makes one vector of several.
func (x *exporter) join(vectors ...*value) *value {
	var parts []*value
	for _, v := range vectors {
		switch last := len(parts) - 1; {
		case v.literal != nil && len(v.Known) == 0:
		case v.literal != nil && last >= 0 && parts[last].literal != nil:
			parts[last] = ints(slices.Concat(parts[last].Known, v.Known)...)
		default:
			parts = append(parts, v)
		}
	}
	switch len(parts) {
	case 0:
		return ints()
	case 1:
		return parts[0]
	}
	return x.op("Concat", parts...).with(intAttr("axis", 0))
}

// sizes returns the sizes of v's axes from start up to stop.
func (x *exporter) sizes(v *value, start, stop int) *value {
	switch {
	case start == stop:
		return ints()
	case v.shaped && v.Shape[start:stop].Known():
		return ints(v.Shape[start:stop]...)
	case x.opset < 15:
		return x.op("Slice", x.op("Shape", v), ints(start), ints(stop))
	}
	return x.op("Shape", v).with(intAttr("start", start), intAttr("end", stop))
}

func (x *exporter) size(v *value, axis int) *value { return x.sizes(v, axis, axis+1) }

func (x *exporter) shape(v *value) *value {
	if !v.shaped {
		return x.op("Shape", v)
	}
	return x.sizes(v, 0, v.Rank())
}

// count returns how many elements lie along some of v's axes, as a vector of one.
func (x *exporter) count(v *value, axes []int) *value {
	total := ints(1)
	for i, axis := range axes {
		if size := x.size(v, axis); i == 0 {
			total = size
		} else {
			total = x.op("Mul", total, size)
		}
	}
	return total
}

// entryOf returns one entry of a vector, as a vector of one.
func (x *exporter) entryOf(vector *value, i int) *value {
	if vector.literal != nil {
		return ints(vector.Known[i])
	}
	return x.op("Gather", vector, ints(i))
}

// reshape takes a size of 0 as it stands, where Reshape would copy the input's.
func (x *exporter) reshape(v, shape *value) *value {
	out := x.op("Reshape", v, shape)
	if shape.literal == nil || slices.Contains(shape.Known, 0) {
		out.with(intAttr("allowzero", 1))
	}
	return out
}

// lone returns the one element of v as a scalar.
func (x *exporter) lone(v *value) *value {
	switch {
	case v.literal != nil:
		return literal(tensor.Must(v.literal.Reshape()))
	case v.shaped && v.Rank() == 0:
		return v
	}
	return x.reshape(v, ints())
}

func (x *exporter) unsqueeze(v *value, axes ...int) *value {
	if len(axes) == 0 {
		return v
	}
	return x.op("Unsqueeze", v, ints(axes...))
}

func (x *exporter) transpose(v *value, order ...int) *value {
	if slices.IsSorted(order) {
		return v
	}
	// ONNX Runtime 1.24 fuses a Transpose with a MatMul even in float64, and then finds no kernel.
	if letters := "abcdefghijklmnopqrstuvwxyz"; v.DType == tensor.Float64 && len(order) <= len(letters) {
		reordered := string(each(order, func(axis int) byte { return letters[axis] }))
		return x.op("Einsum", v).with(textAttr("equation", letters[:len(order)]+"->"+reordered))
	}
	return x.op("Transpose", v).with(intsAttr("perm", order))
}

// fill returns a tensor of one number.
func (x *exporter) fill(dtype tensor.DType, number float64, shape *value) *value {
	return x.op("Expand", scalar(dtype, number), shape)
}

// wired returns the input that supplies an attribute, as a vector of int64, or nil.
func (c *call) wired(name string) *value {
	i := slices.IndexFunc(c.Def.Inputs, func(p ops.Port) bool { return p.Name == name })
	switch {
	case i < 0 || c.in[i] == nil:
		return nil
	case c.in[i].Known != nil:
		return ints(c.in[i].Known...)
	case c.Inputs[i].Shape.Size() == 0:
		return ints()
	case c.in[i].Rank() == 0:
		return c.unsqueeze(c.cast(c.in[i], tensor.Int64), 0)
	}
	return c.cast(c.in[i], tensor.Int64)
}

// list returns an attribute that an input may supply.
func (c *call) list(name string) *value {
	if v := c.wired(name); v != nil {
		return v
	}
	return ints(c.Ints(name)...)
}

// shapeAttr returns the attribute "shape", with the size that each name has when the model runs.
func (c *call) shapeAttr() *value {
	if v := c.wired("shape"); v != nil {
		return v
	}
	return c.join(each(c.Dims("shape"), c.dimension)...)
}

func (x *exporter) dimension(dim ops.Dim) *value {
	if dim.Name == "" {
		return ints(dim.Size)
	}
	if source, fed := x.dimensions[dim.Name]; fed {
		return x.size(source.input, source.axis)
	}
	x.noteHere("a named dimension that no input has is fixed at its present size")
	return ints(x.checked.Sizes[dim.Name])
}
