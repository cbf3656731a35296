package grad

import (
	"maps"
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// A pass of a loop often reads one row of a large tensor. By the usual rules its gradient would be a whole tensor of
// zeros around that row, to be added to the total, and so the loop's would be quadratic. Instead the total goes into
// the body, and on into the loops and branches inside it, and each read adds its own part at its place.

// total is the gradient so far for a value that a loop reads in parts.
type total struct {
	share
	// positions numbers the value's elements. It is made outside the loop.
	positions ops.Value
}

// slot gives the total's place among a body's values.
func (t *total) slot(like ops.Value) shareSlot {
	return shareSlot{like: like, doubtful: t.reached.Wired(), growing: true}
}

// viewed lists v, and then the values that it is a view of.
func viewed(v ops.Value) values {
	list := values{v}
	for v.Node().Is(ops.Identity | ops.Reshape) {
		v = v.Node().Inputs()[0]
		list = append(list, v)
	}
	return list
}

// readsPart reports whether n picks elements of its first input at places that may change from pass to pass.
func readsPart(n *ops.Node) bool {
	if n.Op() == "slice" {
		return slices.ContainsFunc(n.Call().Inputs[1:], func(bound ops.Operand) bool { return bound.Wired && bound.Known == nil })
	}
	return n.Is(ops.Gather)
}

// readInParts returns the values that the bodies of n read parts of, at any depth.
func (d *deriver) readInParts(n *ops.Node) map[ops.Value]bool {
	if len(n.Bodies()) == 0 || d.parted[n] != nil {
		return d.parted[n]
	}
	read := map[ops.Value]bool{}
	for _, body := range n.Bodies() {
		for _, inner := range body.Nodes() {
			maps.Copy(read, d.readInParts(inner))
			if readsPart(inner) {
				maps.Copy(read, setOf(viewed(inner.Inputs()[0])))
			}
		}
	}
	d.parted[n] = read
	return read
}

// carriedUnchanged reports whether loop n only hands that carry on, and reads parts of it.
func (d *deriver) carriedUnchanged(n *ops.Node, carry int) bool {
	body := n.Bodies()[0]
	next := body.Outputs()[carry]
	for next.Node().Is(ops.Identity) {
		next = next.Node().Inputs()[0]
	}
	from := next.Node()
	return from.Op() == "carry" && from.Parent() == body && from.Call().Int("index") == carry && d.readInParts(n)[next]
}

// lent returns the total for v if loop or case n is to add to it, or else nil.
func (s *sweep) lent(n *ops.Node, v ops.Value) *total {
	if s.readInParts(n)[v] {
		return s.totals[v]
	}
	return nil
}

// lends reports whether n is a loop or case that adds to any total.
func (s *sweep) lends(n *ops.Node) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.totals)), func(v ops.Value) bool { return s.lent(n, v) != nil })
}

// addPart goes back through n if it reads part of a value that has a total, and reports whether it does.
func (s *sweep) addPart(n *ops.Node, dy share) bool {
	if !readsPart(n) {
		return false
	}
	x := n.Inputs()[0]
	wholes := viewed(x)
	depth := slices.IndexFunc(wholes, func(v ops.Value) bool { return s.totals[v] != nil })
	if depth < 0 {
		return false
	}
	t, part := s.totals[wholes[depth]], dy.as(sumType(x)).cleared().value
	asRead := func(v ops.Value) ops.Value {
		if depth > 0 {
			return v.ReshapeLike(x)
		}
		return v
	}
	var next ops.Value
	switch n.Op() {
	case "gather":
		next = asRead(t.value).IndexAdd(n.Inputs()[1], part, n.Call().Int("axis"))
	case "gatherElements":
		next = asRead(t.value).ScatterElements(n.Inputs()[1], part, n.Call().Int("axis"), "add")
	default:
		places := asRead(t.positions).Op(n.Op(), n.Attrs(), n.Inputs()[1:]...)
		next = t.value.Reshape(-1).ScatterElements(places.Reshape(-1), part.Reshape(-1), 0, "add")
	}
	if depth > 0 || n.Op() == "slice" {
		next = next.ReshapeLike(t.value)
	}
	s.fail(next.Err())
	t.share = share{value: next, reached: either(t.reached, dy.reached)}
	return true
}

// gathered returns all that a finished sweep has for one of its inputs.
func (s *sweep) gathered(input ops.Value) share {
	if t := s.totals[input]; t != nil {
		return t.plus(s.shares[input])
	}
	return s.shares[input]
}
