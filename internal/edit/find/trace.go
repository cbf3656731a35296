package find

import (
	"slices"

	"github.com/gradwire/gradwire/model"
)

// Upstream returns the ids of some nodes of a body, and of all in it that they depend on, in
// the body's order. A loop or case depends on what it captures. Problems stop no trace.
func Upstream(scope *model.Scope, ids ...string) []string {
	return trace(scope, ids, func(e *model.Entry) []*model.Entry { return slices.Collect(e.Needs()) })
}

// Downstream is Upstream for the nodes that depend on them.
func Downstream(scope *model.Scope, ids ...string) []string {
	users := make(map[*model.Entry][]*model.Entry, len(scope.Entries))
	for _, e := range scope.Entries {
		for needed := range e.Needs() {
			users[needed] = append(users[needed], e)
		}
	}
	return trace(scope, ids, func(e *model.Entry) []*model.Entry { return users[e] })
}

func trace(scope *model.Scope, ids []string, next func(*model.Entry) []*model.Entry) (reached []string) {
	var work []*model.Entry
	for _, id := range ids {
		if e := scope.Resolve(id); e != nil && e.Scope == scope {
			work = append(work, e)
		}
	}
	seen := map[*model.Entry]bool{}
	for len(work) > 0 {
		e := work[len(work)-1]
		if work = work[:len(work)-1]; !seen[e] {
			seen[e], work = true, append(work, next(e)...)
		}
	}
	for _, e := range scope.Entries {
		if seen[e] {
			reached = append(reached, e.Node.ID)
		}
	}
	return reached
}
