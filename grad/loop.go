package grad

import (
	"maps"
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// backLoop adds two loops. The first runs the forward loop again and tapes the
// carries that enter each pass, which leaves the user's loop in constant
// memory. The second pops them, recomputes each pass, and goes back through it.
func (s *sweep) backLoop(n *ops.Node, dy []share, send sender) {
	active, captures := s.activeInLoop(n, dy)
	steady, everyPass := s.steadyInLoop(n, dy)
	tapes, passes := s.tape(n)

	// The second loop carries the shares of the active carries, then the totals of the captured values.
	var first []share
	var layout shareLayout
	// positions is wired for those of them that have a total.
	positions := make(values, len(active)+len(captures))
	for k, carry := range active {
		if s.carriedUnchanged(n, carry) {
			positions[k] = n.Inputs()[carry].ShapeOf().Iota()
		}
		first = append(first, dy[carry])
		layout = append(layout, shareSlot{like: n.Output(carry), doubtful: !steady[carry], growing: true})
	}
	for k, captured := range captures {
		if t := s.lent(n, captured); t != nil {
			first, layout, positions[len(active)+k] = append(first, t.share), append(layout, t.slot(captured)), t.positions
			continue
		}
		if s.readInParts(n)[captured] {
			positions[len(active)+k] = captured.ShapeOf().Iota()
		}
		first = append(first, share{})
		layout = append(layout, shareSlot{like: captured, doubtful: s.goesOn(captured) && !everyPass[captured], growing: true})
	}

	body := n.Bodies()[0]
	lastPass := passes.SubScalar(1)
	start := slices.Concat(tapes, s.pack(layout, first))
	ends := s.graph.While(start, n.Attrs(), func(iteration ops.Value, state values) (ops.Value, values) {
		rest, carries := make(values, len(tapes)), make(values, len(tapes))
		for i := range tapes {
			rest[i], carries[i] = state[i].Pop()
		}
		r := s.newReplay()
		nodes := r.inline(body, lastPass.Sub(iteration), carries)
		inner, shares := s.newSweep(captures), layout.unpack(state[len(tapes):])
		inputs := make(values, len(active), len(layout))
		for k, carry := range active {
			inputs[k], inner.varied[carries[carry]] = carries[carry], true
			if !positions[k].Wired() {
				inner.add(r.of(body.Outputs()[carry]), shares[k])
				shares[k] = share{}
			}
		}
		inputs = append(inputs, captures...)
		for k, input := range inputs {
			if positions[k].Wired() {
				inner.totals[input], shares[k] = &total{shares[k], positions[k]}, share{}
			}
		}
		here := layout.within(inner, inputs)
		inner.run(nodes)
		for k, input := range inputs {
			shares[k] = shares[k].plus(inner.gathered(input))
		}
		return iteration.Lt(passes), append(rest, s.pack(here, shares)...)
	})

	last := layout.unpack(ends[len(tapes):])
	for k, carry := range active {
		if input := n.Inputs()[carry]; s.varied[input] {
			send(input, last[k])
		}
	}
	ran := passes.Cast(tensor.Bool)
	for k, captured := range captures {
		whole := last[len(active)+k]
		if t := s.lent(n, captured); t != nil {
			t.share = whole
			continue
		}
		if s.goesOn(captured) && everyPass[captured] {
			whole.reached = ran
		}
		send(captured, whole)
	}
}

// activeInLoop returns the carries and captured values that lie between what was asked for and the objective.
func (s *sweep) activeInLoop(n *ops.Node, dy []share) (carries []int, captures values) {
	f := s.flowOf(n)
	for i, gradient := range dy {
		if gradient.exists() {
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

// steadyInLoop returns the carries whose shares are reached after any number of
// passes, and the captured values that every pass sends a share to.
func (s *sweep) steadyInLoop(n *ops.Node, dy []share) (steady map[int]bool, everyPass map[ops.Value]bool) {
	body := n.Bodies()[0]
	steady = map[int]bool{}
	for carry, gradient := range dy {
		if gradient.certain() {
			steady[carry] = true
		}
	}
	for {
		var roots values
		for carry := range steady {
			roots = append(roots, body.Outputs()[carry])
		}
		carries, captures := reach(body, s.certainSources, roots...)
		before := len(steady)
		maps.DeleteFunc(steady, func(carry int, _ bool) bool { return !slices.Contains(carries, carry) })
		if len(steady) == before {
			return steady, setOf(captures)
		}
	}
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
