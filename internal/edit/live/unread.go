package live

import (
	"slices"

	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/ops"
)

// unread returns the mapped weights among nodes, and the nodes that follow from weights alone, if an input lacks
// its data. Their values would show little, and just opening a model would bring its whole file into memory.
// Any of them that a node with data needs is computed for that node.
func (u *update) unread(nodes []*ops.Node) map[*ops.Node]bool {
	stored := func(n *ops.Node) bool { return n.Stored() != nil && u.checked.Feeds[n.Output(0)] == nil }
	isMapped := func(n *ops.Node) bool { return stored(n) && mapped.Of(n.Stored().Bytes()) != nil }
	if !slices.ContainsFunc(nodes, isMapped) {
		return nil
	}
	var roots []ops.Value
	for _, e := range u.checked.Top.Entries {
		if e.Cause == nil {
			roots = append(roots, e.Op.Output(0))
		}
	}
	unread, fromStored, waiting := map[*ops.Node]bool{}, map[*ops.Node]bool{}, false
	for _, n := range ops.Sort(roots...) {
		alone, reads := !n.Is(ops.Source) || stored(n), isMapped(n)
		for _, v := range n.Operands() {
			alone, reads = alone && fromStored[v.Node()], reads || unread[v.Node()]
		}
		fromStored[n], unread[n] = alone, alone && reads
		waiting = waiting || n.Is(ops.Source) && n.Stored() == nil && u.checked.Feeds[n.Output(0)] == nil
	}
	if !waiting {
		return nil
	}
	return unread
}
