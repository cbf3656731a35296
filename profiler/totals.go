package profiler

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/ops"
)

func (b *builder) addOps() {
	var names []string
	members := map[string][]*ops.Node{}
	for _, row := range b.Nodes {
		if row.Calls == 0 {
			continue
		}
		if members[row.Op] == nil {
			names = append(names, row.Op)
		}
		members[row.Op] = append(members[row.Op], row.Nodes[0])
	}
	for _, name := range names {
		row := b.total(members[name])
		row.Name = name
		b.Ops = append(b.Ops, row)
	}
}

// group is a group of the document, or a loop or case, with all that is inside it.
type group struct {
	name, op string
	// prefix begins the names of the groups inside.
	prefix   string
	parent   *group
	children []*group
	byName   map[string]*group
	nodes    []*ops.Node
	// depth counts the groups around it. It is -1 for the whole graph.
	depth int
}

func (g *group) add(name, op, separator string) *group {
	child := &group{
		name: g.prefix + name, op: op, prefix: g.prefix + name + separator, parent: g, depth: g.depth + 1, byName: map[string]*group{},
	}
	g.children = append(g.children, child)
	return child
}

// within returns the group at a path below g.
func (g *group) within(path string) *group {
	for name := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' }) {
		if g.byName[name] == nil {
			g.byName[name] = g.add(name, "", "/")
		}
		g = g.byName[name]
	}
	return g
}

func (b *builder) addGroups() {
	top := &group{byName: map[string]*group{}, depth: -1}
	// homes has each node's innermost group. That of a loop or case is its own, and comes before the nodes inside.
	homes := map[*ops.Node]*group{}
	for i, row := range b.Nodes {
		n, home := row.Nodes[0], top
		if row.Calls == 0 {
			continue
		}
		if n.Parent() != nil && homes[n.Parent().Owner()] != nil {
			home = homes[n.Parent().Owner()]
		}
		if b.checked != nil && b.checked.EntryOf(n) != nil {
			home = home.within(b.checked.EntryOf(n).Node.Group)
		}
		if len(n.Bodies()) > 0 {
			home = home.add(n.Name(), n.Op(), " › ")
		}
		for homes[n], b.Nodes[i].home = home, home; home != top; home = home.parent {
			home.nodes = append(home.nodes, n)
		}
	}
	for work := []*group{top}; len(work) > 0; {
		g := work[len(work)-1]
		slices.Reverse(g.children)
		if work = append(work[:len(work)-1], g.children...); g == top {
			continue
		}
		row := b.total(g.nodes)
		row.Name, row.Op, row.Depth = g.name, g.op, g.depth
		b.Groups = append(b.Groups, row)
	}
}
