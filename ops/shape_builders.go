package ops

// Reshape gives v's elements under another shape, in which one size may be -1.
func (v Value) Reshape(shape ...int) Value { return v.Op("reshape", Attrs{"shape": Sizes(shape...)}) }

// Transpose reorders the axes, or reverses them if order is empty.
func (v Value) Transpose(order ...int) Value { return v.Op("transpose", Attrs{"order": Ints(order)}) }

// Slice gives v[start:stop:step] on the leading axes. A list may be nil, and a bound may be Open.
func (v Value) Slice(start, stop, step []int) Value {
	return v.Op("slice", Attrs{"start": Ints(start), "stop": Ints(stop), "step": Ints(step)})
}

// Pad puts zeros before and after v along each axis.
func (v Value) Pad(before, after []int) Value {
	return v.Op("pad", Attrs{"before": Ints(before), "after": Ints(after)})
}

// Repeat tiles v along each axis.
func (v Value) Repeat(repetitions ...int) Value {
	return v.Op("repeat", Attrs{"repetitions": Ints(repetitions)})
}

// Broadcast stretches v to shape.
func (v Value) Broadcast(shape ...int) Value {
	return v.Op("broadcast", Attrs{"shape": Sizes(shape...)})
}

// Concat joins v and others along axis.
func (v Value) Concat(axis int, others ...Value) Value {
	return v.Op("concat", Attrs{"axis": Int(axis)}, others...)
}

// Gather gives the entries of v along axis at indices.
func (v Value) Gather(indices Value, axis int) Value {
	return v.Op("gather", Attrs{"axis": Int(axis)}, indices)
}

// ExpandDims inserts axes of size 1, at the given places in the result. With none it returns v.
func (v Value) ExpandDims(axes ...int) Value {
	if len(axes) == 0 {
		return v
	}
	return v.Op("expandDims", Attrs{"axes": Ints(axes)})
}

// ShapeOf gives v's shape as a vector of int64.
func (v Value) ShapeOf() Value { return v.Op("shapeOf", nil) }

// Identity gives v through a node of its own.
func (v Value) Identity() Value { return v.Op("identity", nil) }

// StopGradient gives v, and lets no gradient back to it.
func (v Value) StopGradient() Value { return v.Op("stopGradient", nil) }

// ZerosLike gives zeros of v's type, or an empty stack if v is a stack.
func (v Value) ZerosLike() Value { return v.Op("zerosLike", nil) }

// SumLike undoes broadcasting: it adds up v to the shape of like.
func (v Value) SumLike(like Value) Value { return v.Op("sumLike", nil, like) }

// BroadcastLike stretches v to the shape of like.
func (v Value) BroadcastLike(like Value) Value { return v.Op("broadcastLike", nil, like) }

// ReshapeLike gives v's elements under the shape of like.
func (v Value) ReshapeLike(like Value) Value { return v.Op("reshapeLike", nil, like) }

// SizeOf gives the number of elements along axes, or of all, as a scalar of v's element type.
func (v Value) SizeOf(axes ...int) Value { return v.reduce("sizeOf", axes) }
