// Package mode settles whether a graph with layers trains or infers before it is
// compiled, so that no branch stands between a convolution and its batch norm.
package mode

import (
	"slices"

	"github.com/gradwire/gradwire/model"
)

// Settled returns the graph in the mode that its Mode variables hold, in which the outputs and the
// named IDs have the same values. It returns checked itself where it cannot promise that: when
// such a variable is fed or named, or a named node is gone from the result.
func Settled(checked *model.Checked, named ...string) *model.Checked {
	modes := map[bool]bool{}
	for _, e := range checked.Top.Entries {
		if !e.Node.Mode || e.Node.Op != "variable" {
			continue
		}
		if e.Op == nil || e.Op.Stored() == nil || e.Op.Stored().Len() != 1 || checked.Feeds[e.Output(0)] != nil {
			return checked
		}
		modes[e.Op.Stored().Float(0) != 0] = true
	}
	if len(modes) > 1 || len(checked.Problems) > 0 {
		return checked
	}
	settled := checked.InMode(modes[true])
	changed := func(id string) bool {
		before, err := checked.Find(id)
		after, lost := settled.Find(id)
		return err != nil || lost != nil || before.Entry.Node.Mode || before.Entry.ID() != after.Entry.ID()
	}
	sameName := func(a, b model.Target) bool { return a.Name == b.Name }
	if len(settled.Problems) > 0 || slices.ContainsFunc(named, changed) || !slices.EqualFunc(checked.Outputs(), settled.Outputs(), sameName) {
		return checked
	}
	return settled
}
