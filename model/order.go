package model

import (
	"fmt"
	"slices"
	"strings"
)

// link records what each node needs. A loop needs whatever its body captures.
func (c *checker) link(s *Scope) {
	need := func(from *Entry, within *Scope, ref Ref) {
		target := within.Resolve(ref.Node)
		for target != nil && from != nil && from.Scope != target.Scope {
			from = from.Scope.Owner
		}
		if target != nil && from != nil {
			from.needs = append(from.needs, target)
		}
	}
	for _, e := range s.Entries {
		for _, ref := range e.Node.Inputs {
			need(e, s, ref)
		}
		for _, body := range e.Bodies {
			c.link(body)
			for _, ref := range append(slices.Clip(body.Body.Outputs), body.Body.Condition) {
				need(e, body, ref)
			}
		}
	}
}

// order returns the scope's entries, each after those that it needs. One node of each cycle gets a problem.
func (s *Scope) order() []*Entry {
	type visit struct {
		entry *Entry
		left  []*Entry
	}
	const done = -1
	order := make([]*Entry, 0, len(s.Entries))
	depth := make(map[*Entry]int, len(s.Entries))
	for stack := []visit{{left: s.Entries}}; len(stack) > 1 || len(stack[0].left) > 0; {
		top := &stack[len(stack)-1]
		if len(top.left) == 0 {
			order, depth[top.entry], stack = append(order, top.entry), done, stack[:len(stack)-1]
			continue
		}
		next := top.left[0]
		top.left = top.left[1:]
		switch at := depth[next]; {
		case at == 0:
			depth[next], stack = len(stack), append(stack, visit{next, next.needs})
		case at != done && next.Cause == nil:
			const mostNamed = 8
			ids := []string{next.Node.ID}
			for i := len(stack) - 1; i > at && len(ids) < mostNamed; i-- {
				ids = append(ids, stack[i].entry.Node.ID)
			}
			if len(stack)-at > mostNamed {
				ids = append(ids, "…")
			}
			wired := stack[min(at+1, len(stack)-1)].entry.Node.ID
			next.fail(slices.IndexFunc(next.Node.Inputs, func(r Ref) bool { return r.Node == wired }),
				fmt.Errorf("it is in a cycle: %s → %s. To repeat work, use a while loop", strings.Join(ids, " → "), next.Node.ID))
		}
	}
	return order
}
