package grad

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	registerFlat("carry", "iteration", "predicate", "emptyStack")
	register("push", func(s step) values {
		rest := s.dy.Op("pop", nil, s.in[1])
		return values{rest, rest.Node().Output(1)}
	})
	registerMany("pop", func(n *ops.Node, dy values) values {
		return values{orZeros(dy[0], n.Output(0)).Push(orZeros(dy[1], n.Output(1)))}
	})
	register("addStacks", func(s step) values { return values{s.dy, s.dy} })
}

// backLoop adds two loops. The first runs the forward loop again and tapes the
// carries that enter each pass, which leaves the user's loop in constant
// memory. The second pops them, recomputes each pass, and goes back through it.
func (s *sweep) backLoop(n *ops.Node, dy values) {
	active, captures := s.activeInLoop(n, dy)
	tapes, passes := s.tape(n)
	start := slices.Clone(tapes)
	for _, carry := range active {
		start = append(start, orZeros(dy[carry], n.Output(carry)))
	}
	for _, captured := range captures {
		start = append(start, captured.ZerosLike())
	}

	body := n.Bodies()[0]
	lastPass := passes.SubScalar(1)
	ends := s.graph.While(start, n.Attrs(), func(iteration ops.Value, state values) (ops.Value, values) {
		incoming, totals := state[len(tapes):], state[len(tapes)+len(active):]
		next, carries := make(values, len(tapes)), make(values, len(tapes))
		for i := range tapes {
			next[i], carries[i] = state[i].Pop()
		}
		r := s.newReplay()
		nodes := r.inline(body, lastPass.Sub(iteration), carries)
		inner := s.newSweep(captures)
		for k, carry := range active {
			inner.varied[carries[carry]] = true
			inner.add(r.of(body.Outputs()[carry]), incoming[k])
		}
		inner.run(nodes)
		for _, carry := range active {
			next = append(next, inner.gradientOrZeros(carries[carry]))
		}
		for k, captured := range captures {
			next = append(next, plus(totals[k], inner.gradients[captured]))
		}
		return iteration.Lt(passes), next
	})[len(tapes):]

	for k, carry := range active {
		if first := n.Inputs()[carry]; s.varied[first] {
			s.add(first, ends[k])
		}
	}
	for k, captured := range captures {
		s.add(captured, ends[len(active)+k])
	}
}

// activeInLoop returns the carries and captured values that lie between what was asked for and the objective.
func (s *sweep) activeInLoop(n *ops.Node, dy values) (carries []int, captures values) {
	f := s.flowOf(n)
	for i, gradient := range dy {
		if gradient.Wired() {
			carries = append(carries, f.carries[i]...)
		}
	}
	slices.Sort(carries)
	carries = slices.DeleteFunc(slices.Compact(carries), func(i int) bool { return !s.varies(n.Output(i)) })
	for _, carry := range carries {
		captures = append(captures, f.captures[carry]...)
	}
	return carries, s.onlyVaried(captures)
}

func (s *sweep) onlyVaried(list values) values {
	return slices.DeleteFunc(distinct(list), func(v ops.Value) bool { return !s.varied[v] })
}

// tape returns a stack for each carry of loop n, and the number of passes.
func (s *sweep) tape(n *ops.Node) (tapes values, passes ops.Value) {
	body, count := n.Bodies()[0], len(n.Inputs())
	start := slices.Clone(n.Inputs())
	for _, first := range n.Inputs() {
		start = append(start, first.EmptyStack())
	}
	start = append(start, s.graph.Scalar(tensor.Int64, 0))
	ends := s.graph.While(start, n.Attrs(), func(iteration ops.Value, state values) (ops.Value, values) {
		r := s.newReplay()
		r.inline(body, iteration, state[:count])
		next := r.all(body.Outputs())
		for i, carry := range state[:count] {
			next = append(next, state[count+i].Push(carry))
		}
		return r.of(body.Condition()), append(next, iteration.AddScalar(1))
	})
	return ends[count : 2*count], ends[2*count]
}

// backCase adds a case on the same index, whose branches recompute their own and go back through them.
func (s *sweep) backCase(n *ops.Node, dy values) {
	var targets values
	for i, gradient := range dy {
		if gradient.Wired() {
			targets = append(targets, s.flowOf(n).sources[i]...)
		}
	}
	targets = s.onlyVaried(targets)

	through := func(nodes []*ops.Node, results values) (gradients values) {
		inner := s.newSweep(targets)
		for i, result := range results {
			if dy[i].Wired() {
				inner.add(result, dy[i])
			}
		}
		inner.run(nodes)
		for _, target := range targets {
			gradients = append(gradients, inner.gradientOrZeros(target))
		}
		return gradients
	}
	var fallbacks values
	if given := n.Inputs()[1:]; len(given) > 0 {
		fallbacks = through(nil, given)
	}
	spec := ops.Spec{Op: "case", Attrs: n.Attrs(), Inputs: append(values{n.Inputs()[0]}, fallbacks...)}
	for _, branch := range n.Bodies() {
		body := s.graph.OpenBranch()
		var gradients values
		// A branch of a lazy case that cannot run has no gradient that could.
		if slices.EqualFunc(branch.Outputs(), n.Outputs(), func(a, b ops.Value) bool { return a.Type().Fits(b.Type()) }) {
			r := s.newReplay()
			nodes := r.inline(branch, ops.Value{}, nil)
			gradients = through(nodes, r.all(branch.Outputs()))
		}
		body.Close(ops.Value{}, gradients)
		spec.Bodies = append(spec.Bodies, body)
	}
	choice := s.graph.Add(spec)
	for k, target := range targets {
		s.add(target, choice.Output(k))
	}
}
