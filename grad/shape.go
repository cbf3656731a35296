package grad

import (
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
)

func init() {
	registerFlat("shapeOf", "sizeOf", "zerosLike", "stopGradient")

	for _, op := range []string{"reshape", "reshapeLike", "expandDims", "squeezeAll", "checkParts", "checkRank"} {
		registerFirst(op, func(s step) ops.Value { return s.dy.ReshapeLike(s.x) })
	}
	for _, op := range []string{"broadcast", "broadcastLike"} {
		registerFirst(op, func(s step) ops.Value { return s.dy.SumLike(s.x) })
	}
	registerFirst("identity", func(s step) ops.Value { return s.dy })
	registerFirst("sumLike", func(s step) ops.Value { return s.dy.BroadcastLike(s.x) })
	registerFirst("transpose", backTranspose)
	registerFirst("pad", backPad)

	// Each of these is linear, and the other of its pair is its transpose.
	for _, op := range []string{"slice", "repeat"} {
		undo := op + "Gradient"
		registerFirst(op, func(s step) ops.Value { return s.like(undo, append(values{s.dy}, s.in...)...) })
		registerFirst(undo, func(s step) ops.Value { return s.like(op, append(values{s.dy}, s.in[2:]...)...) })
	}
	registerFirst("gather", func(s step) ops.Value { return s.like("gatherGradient", s.dy, s.in[1], s.x) })
	registerFirst("gatherGradient", func(s step) ops.Value { return s.like("gather", s.dy, s.in[1]) })
	register("concat", func(s step) values {
		split, parts := s.like("splitLike", append(values{s.dy}, s.in...)...).Node(), make(values, len(s.in))
		for i := range parts {
			parts[i] = split.Output(i)
		}
		return parts
	})
	registerMany("splitLike", func(n *ops.Node, dy values) values {
		parts := make(values, len(dy))
		for i := range parts {
			parts[i] = orZeros(dy[i], n.Output(i))
		}
		return values{n.Graph().Op("concat", n.Attrs(), parts...)}
	})
}

func backTranspose(s step) ops.Value {
	order, _ := geom.Order(s, s.x.Type().Rank())
	inverse := make([]int, len(order))
	for axis, from := range order {
		inverse[from] = axis
	}
	return s.dy.Transpose(inverse...)
}

// backPad pads by the opposite amounts, which cuts what was added.
func backPad(s step) ops.Value {
	attrs, inputs := ops.Attrs{}, make(values, 2)
	for i, name := range []string{"before", "after"} {
		if wired := s.in[1+i]; wired.Wired() {
			inputs[i] = wired.Neg()
			continue
		}
		amounts := slices.Clone(s.Ints(name))
		for axis := range amounts {
			amounts[axis] = -amounts[axis]
		}
		attrs[name] = ops.Ints(amounts)
	}
	return s.dy.Op("pad", attrs, inputs...)
}
