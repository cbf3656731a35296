package grad

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// sweep carries gradients backwards through one graph or recomputed body.
type sweep struct {
	*deriver
	// varied holds the values that depend differentiably on those asked for.
	varied map[ops.Value]bool
	// watched holds the inputs of this sweep for which an outer one needs to know whether they are reached.
	watched map[ops.Value]bool
	shares  map[ops.Value]share
	// totals has the inputs of this sweep that a loop around it reads in parts.
	totals map[ops.Value]*total
	// shapedAs maps a value to an earlier one that has its shape whatever is fed.
	shapedAs map[ops.Value]ops.Value
}

// sender hands an operand of a node its share.
type sender func(operand ops.Value, a share)

func (d *deriver) newSweep(wrt values) *sweep {
	return &sweep{d, setOf(wrt), map[ops.Value]bool{}, map[ops.Value]share{}, map[ops.Value]*total{}, map[ops.Value]ops.Value{}}
}

func (s *sweep) add(v ops.Value, a share) { s.shares[v] = s.shares[v].plus(a) }

// gradientOrZeros gives the finished gradient for v.
func (s *sweep) gradientOrZeros(v ops.Value) ops.Value {
	s.shares[v] = s.shares[v].as(v.Type().DType).cleared()
	return orZeros(s.shares[v].value, v)
}

// varies reports whether v is computed from something varied.
func (s *sweep) varies(v ops.Value) bool {
	return slices.ContainsFunc(s.sources(v), func(source ops.Value) bool { return s.varied[source] })
}

// goesOn reports whether the share of v passes through more nodes, and so has to say whether it is reached.
func (s *sweep) goesOn(v ops.Value) bool { return s.watched[v] || s.varies(v) }

// run takes nodes in the order that they compute.
func (s *sweep) run(nodes []*ops.Node) {
	for _, n := range nodes {
		for _, out := range n.Outputs() {
			if s.varies(out) {
				s.varied[out] = true
			}
		}
		s.noteShape(n)
	}
	for _, n := range slices.Backward(nodes) {
		dy := make([]share, len(n.Call().Outputs))
		for i, out := range n.Outputs() {
			if s.varies(out) {
				dy[i] = s.shares[out]
			}
		}
		if s.err == nil && slices.ContainsFunc(dy, share.exists) {
			s.deriving(n, func() { s.back(n, dy) })
		}
	}
}

func (s *sweep) back(n *ops.Node, dy []share) {
	// These may hand a loop's total on, which is rounded only where it is used.
	if !n.Is(ops.Loop | ops.Identity) {
		for i, out := range n.Outputs() {
			if dy[i].exists() {
				dy[i] = dy[i].as(out.Type().DType)
				s.shares[out] = dy[i]
			}
		}
	}
	if s.addPart(n, dy[0]) {
		return
	}
	// A total has to stay right when the gate is shut.
	var gate ops.Value
	if !s.lends(n) {
		gate, dy = factorGate(dy)
	}
	send := func(operand ops.Value, a share) { s.add(operand, a.onlyIf(gate)) }
	rule, known := Lookup(n.Op())
	switch {
	case n.Is(ops.Loop):
		s.backLoop(n, dy, send)
	case n.Is(ops.Branch):
		s.backCase(n, dy, send)
	case known:
		s.apply(rule, n, dy, send)
	case n.Call().Def.Expand != nil:
		s.backExpansion(n, dy, send)
	default:
		s.fail(s.original(n).Errorf("the op %s has no gradient rule", n.Op()))
	}
}

func (s *sweep) apply(rule Rule, n *ops.Node, dy []share, send sender) {
	inputs, standIn := n.Inputs(), accurate(n)
	gradients, reached := pooled(dy)
	if standIn != n {
		for i, gradient := range gradients {
			gradients[i] = gradient.As(standIn.Output(i).Type().DType)
		}
	}
	for i, gradient := range rule.Backward(standIn, gradients) {
		if i >= len(inputs) || !s.varied[inputs[i]] || !gradient.Wired() {
			continue
		}
		if rule.Pointwise && s.shapeSource(inputs[i]) != s.shapeSource(n.Output(0)) && n.Output(0).Type().Rank() > 0 {
			gradient = gradient.SumLike(inputs[i])
		}
		want := standIn.Inputs()[i].Type()
		if n.Is(ops.Identity) {
			want.DType = gradients[0].Type().DType
		}
		if s.fail(gradient.Err()); !gradient.Type().Fits(want) {
			s.fail(s.original(n).Errorf("the gradient rule of %s gives %v for an input of %v", n.Op(), gradient.Type(), want))
		}
		if standIn != n {
			gradient = gradient.As(inputs[i].Type().DType)
		}
		if s.err == nil {
			send(inputs[i], share{value: gradient}.onlyIf(reached))
		}
	}
}

// backExpansion computes the op again from its parts, and goes back through those.
func (s *sweep) backExpansion(n *ops.Node, dy []share, send sender) {
	standIn := accurate(n)
	outputs := n.Call().Def.Expand(standIn.Call(), standIn.Inputs())
	inner := s.newSweep(nil)
	for i, out := range outputs {
		s.fail(out.Err())
		inner.add(out, dy[i])
	}
	parts := ops.SortWithin(outputs, func(part *ops.Node) bool {
		return !slices.ContainsFunc(n.Inputs(), func(v ops.Value) bool { return v.Node() == part })
	})
	for _, part := range parts {
		s.copies[part] = true
	}
	for _, input := range n.Inputs() {
		inner.varied[input], inner.watched[input] = s.varied[input], s.varied[input] && s.goesOn(input)
	}
	inner.run(parts)
	for _, input := range distinct(n.Inputs()) {
		if s.varied[input] && inner.shares[input].exists() {
			send(input, inner.shares[input])
		}
	}
}

// noteShape spots a pointwise node that cannot be broadcasting, whose gradient
// then needs no sumLike. Equal sizes would prove nothing: one may be a batch of 1.
func (s *sweep) noteShape(n *ops.Node) {
	if rule, _ := Lookup(n.Op()); !rule.Pointwise {
		return
	}
	var source ops.Value
	for _, input := range n.Inputs() {
		switch {
		case input.Type().Rank() == 0:
		case !source.Wired():
			source = s.shapeSource(input)
		case source != s.shapeSource(input):
			return
		}
	}
	if source.Wired() {
		s.shapedAs[n.Output(0)] = source
	}
}

func (s *sweep) shapeSource(v ops.Value) ops.Value {
	if source, ok := s.shapedAs[v]; ok {
		return source
	}
	return v
}

func (s *sweep) onlyVaried(list values) values {
	return slices.DeleteFunc(distinct(list), func(v ops.Value) bool { return !s.varied[v] })
}

func distinct(list values) values {
	seen := make(map[ops.Value]bool, len(list))
	return slices.DeleteFunc(slices.Clone(list), func(v ops.Value) bool {
		repeated := seen[v]
		seen[v] = true
		return repeated
	})
}

func setOf(list values) map[ops.Value]bool {
	set := make(map[ops.Value]bool, len(list))
	for _, v := range list {
		set[v] = true
	}
	return set
}
