package model

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// link records what a node needs. A loop needs whatever its body captures.
func (e *Entry) link() {
	need := func(within *Scope, ref Ref) {
		if ref.Node == "" {
			return
		}
		from := e
		for ; within.Owner != nil && within.own(ref.Node) == nil; within = within.Owner.Scope {
			if from.Scope == within {
				from = within.Owner
			}
		}
		if from.Scope == within {
			from.needs = append(from.needs, within.slotFor(ref.Node))
		}
	}
	e.needs = make([]slot, 0, len(e.Node.Inputs))
	for _, ref := range e.Node.Inputs {
		need(e.Scope, ref)
	}
	for _, body := range e.Bodies {
		for _, inner := range body.Entries {
			inner.link()
		}
		for _, ref := range append(slices.Clip(body.Body.Outputs), body.Body.Condition) {
			need(body, ref)
		}
	}
}

// Needs yields the nodes of e's own body that it, or anything in its bodies, refers to. One may come twice.
func (e *Entry) Needs() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, needed := range e.needs {
			if source := e.Scope.at(needed); source != nil && !yield(source) {
				return
			}
		}
	}
}

// order returns the indices of the scope's entries, each after those that it needs. One node of each cycle gets a problem.
func (s *Scope) order() []int32 {
	if s.sorted != nil {
		return s.sorted
	}
	type visit struct {
		index int32
		left  []slot
	}
	const done = -1
	s.sorted = make([]int32, 0, len(s.Entries))
	depth := make([]int32, len(s.Entries))
	var stack []visit
	enter := func(i int32) {
		stack = append(stack, visit{i, s.Entries[i].needs})
		depth[i] = int32(len(stack))
	}
	for root := range s.Entries {
		if depth[root] == 0 {
			enter(int32(root))
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			if len(top.left) == 0 {
				s.sorted, depth[top.index], stack = append(s.sorted, top.index), done, stack[:len(stack)-1]
				continue
			}
			next := s.indices[top.left[0]]
			switch top.left = top.left[1:]; {
			case next == absent || depth[next] == done:
			case depth[next] == 0:
				enter(next)
			default:
				s.cyclic = true
				cycle := stack[depth[next]-1:]
				failCycle(len(cycle), func(i int) *Entry { return s.Entries[cycle[i].index] })
			}
		}
	}
	return s.sorted
}

// failCycle gives a problem to the first member of a cycle, in which each needs the next.
func failCycle(length int, member func(int) *Entry) {
	const mostNamed = 8
	first := member(0)
	if first.Cause != nil {
		return
	}
	ids := []string{first.Node.ID}
	for i := length - 1; i > 0 && len(ids) < mostNamed; i-- {
		ids = append(ids, member(i).Node.ID)
	}
	if length > mostNamed {
		ids = append(ids, "…")
	}
	wired := member(min(1, length-1)).Node.ID
	first.fail(slices.IndexFunc(first.Node.Inputs, func(r Ref) bool { return r.Node == wired }),
		fmt.Errorf("it is in a cycle: %s → %s. To repeat work, use a while loop", strings.Join(ids, " → "), first.Node.ID))
}
