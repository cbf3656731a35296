package grad

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// backCase adds a case on the same index, whose branches recompute their own and go back through them.
func (s *sweep) backCase(n *ops.Node, dy []share, send sender) {
	var targets values
	for i, gradient := range dy {
		if gradient.exists() {
			targets = append(targets, s.flowOf(n).sources[i]...)
		}
	}
	targets = s.onlyVaried(targets)
	var layout shareLayout
	ways := s.certainByWay(n, dy)
	for _, target := range targets {
		if t := s.lent(n, target); t != nil {
			layout = append(layout, t.slot(target))
			continue
		}
		missed := slices.ContainsFunc(ways, func(reached map[ops.Value]bool) bool { return !reached[target] })
		layout = append(layout, shareSlot{like: target, doubtful: missed && s.goesOn(target)})
	}

	through := func(nodes []*ops.Node, results values) values {
		inner := s.newSweep(targets)
		for i, result := range results {
			inner.add(result, dy[i])
		}
		for _, target := range targets {
			if t := s.lent(n, target); t != nil {
				inner.totals[target] = &total{t.share, t.positions}
			}
		}
		here := layout.within(inner, targets)
		inner.run(nodes)
		shares := make([]share, len(targets))
		for k, target := range targets {
			shares[k] = inner.gathered(target)
		}
		return s.pack(here, shares)
	}
	var fallbacks values
	if given := n.Inputs()[1:]; len(given) > 0 {
		fallbacks = through(nil, given)
	}
	spec := ops.Spec{Op: "case", Attrs: n.Attrs(), Inputs: append(values{n.Inputs()[0]}, fallbacks...)}
	for _, branch := range n.Bodies() {
		body := s.graph.OpenBranch()
		var gradients values
		if canRun(branch, n) {
			r := s.newReplay()
			nodes := r.inline(branch, ops.Value{}, nil)
			gradients = through(nodes, r.all(branch.Outputs()))
		}
		body.Close(ops.Value{}, gradients)
		spec.Bodies = append(spec.Bodies, body)
	}
	choice := s.graph.Add(spec)
	if s.fail(choice.Err()); s.err != nil {
		return
	}
	for k, gradient := range layout.unpack(choice.Outputs()) {
		if t := s.lent(n, targets[k]); t != nil {
			t.share = gradient
		} else {
			send(targets[k], gradient)
		}
	}
}

// canRun is false for a branch of a lazy case that gives other types than the case does.
func canRun(branch *ops.Body, n *ops.Node) bool {
	return slices.EqualFunc(branch.Outputs(), n.Outputs(), func(a, b ops.Value) bool { return a.Type().Fits(b.Type()) })
}

// certainByWay returns, for each way through case n, the operands that it is certain to send a share to.
func (s *sweep) certainByWay(n *ops.Node, dy []share) (ways []map[ops.Value]bool) {
	certain := func(results values) (roots values) {
		for i, result := range results {
			if dy[i].certain() {
				roots = append(roots, result)
			}
		}
		return roots
	}
	if fallbacks := n.Inputs()[1:]; len(fallbacks) > 0 {
		ways = append(ways, setOf(certain(fallbacks)))
	}
	for _, branch := range n.Bodies() {
		if canRun(branch, n) {
			_, captures := reach(branch, s.certainSources, certain(branch.Outputs())...)
			ways = append(ways, setOf(captures))
		}
	}
	return ways
}
