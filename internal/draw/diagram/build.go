package diagram

import (
	"slices"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// adjacency lists some nodes for each node, all in one slice.
type adjacency struct{ starts, nodes []int }

func (a adjacency) of(n int) []int { return a.nodes[a.starts[n]:a.starts[n+1]] }

// outside stands among a node's sources for an input that is unwired, or wired from another body.
const outside = -1

func (a adjacency) reversed() adjacency {
	count := len(a.starts) - 1
	r := adjacency{make([]int, count+1), make([]int, len(a.nodes))}
	for _, other := range a.nodes {
		if other != outside {
			r.starts[other+1]++
		}
	}
	for n := range count {
		r.starts[n+1] += r.starts[n]
	}
	next := slices.Clone(r.starts)
	for n := range count {
		for _, other := range a.of(n) {
			if other != outside {
				r.nodes[next[other]] = n
				next[other]++
			}
		}
	}
	return r
}

// New returns the diagram of b.
func New(b *model.Body) *Diagram { return build(b, nil) }

// Update returns the diagram of b, and takes from d, which may be nil, all that an edit left alone.
func (d *Diagram) Update(b *model.Body) *Diagram {
	if d != nil && d.body == b {
		return d
	}
	return build(b, d)
}

func build(b *model.Body, old *Diagram) *Diagram {
	if old == nil {
		old = &Diagram{body: &model.Body{}}
	}
	d := &Diagram{body: b, folded: map[string]int{}, shown: shown{scene: old.shown.scene}}
	was := d.readNodes(old)
	members := d.assignBoxes()
	d.Boxes = make([]*Box, len(members))
	for i, nodes := range members {
		n := nodes[0]
		switch {
		case len(nodes) > 1:
			d.Boxes[i] = d.groupBox(i, nodes)
		case was[n] != outside && old.boxOf[was[n]] != noBox && d.stillFits(old.Boxes[old.boxOf[was[n]]], n):
			d.Boxes[i] = old.Boxes[old.boxOf[was[n]]]
		default:
			d.Boxes[i] = d.nodeBox(n)
		}
	}
	for id, i := range d.folded {
		if group, _ := GroupOf(id); len(members[i]) > 1 {
			d.Boxes[i].ID, d.Boxes[i].Group = id, group
		}
	}
	return d
}

// readNodes finds the ports and wires, and returns where in old each unchanged node was.
func (d *Diagram) readNodes(old *Diagram) (was []int) {
	nodes := d.body.Nodes
	sameIDs := slices.EqualFunc(nodes, old.body.Nodes, func(a, b *model.Node) bool { return a == b || a.ID == b.ID })
	if d.index = old.index; !sameIDs {
		d.index = indexOf(nodes)
	}
	was, d.ports = make([]int, len(nodes)), make([]*Ports, len(nodes))
	d.sources = adjacency{make([]int, 1, len(nodes)+1), make([]int, 0, len(old.sources.nodes)+len(nodes)/8)}
	shift := 0
	for i, n := range nodes {
		// An edit moves long runs of nodes by the same amount, which spares most of the look-ups.
		unchanged := func(j int) bool { return j >= 0 && j < len(old.body.Nodes) && old.body.Nodes[j] == n }
		if !unchanged(i + shift) {
			if j, ok := old.index[n.ID]; ok {
				shift = j - i
			}
		}
		if was[i] = outside; unchanged(i + shift) {
			was[i], d.ports[i] = i+shift, old.ports[i+shift]
		} else {
			d.ports[i] = new(PortsOf(n))
		}
		if sameIDs && was[i] != outside {
			d.sources.nodes = append(d.sources.nodes, old.sources.of(was[i])...)
		} else {
			d.addSources(d.ports[i].Refs)
		}
		d.sources.starts = append(d.sources.starts, len(d.sources.nodes))
	}
	d.users = d.sources.reversed()
	return was
}

func indexOf(nodes []*model.Node) map[string]int {
	index := make(map[string]int, len(nodes))
	for i, n := range nodes {
		index[n.ID] = i
	}
	return index
}

func (d *Diagram) addSources(refs []model.Ref) {
	for _, ref := range refs {
		source, here := d.index[ref.Node]
		if !here || ref.Node == "" {
			source = outside
		}
		d.sources.nodes = append(d.sources.nodes, source)
	}
}

// assignBoxes gives each node that is not held a box, and returns the nodes of each box.
func (d *Diagram) assignBoxes() (members [][]int) {
	b, folded := d.body, edit.SetOf(d.body.Folding.Groups)
	d.hosts = d.findHosts()
	// hiddenBy has, for a node's group, the id of the box that it is folded into, or "".
	hiddenBy := map[string]string{"": ""}
	d.boxOf, members = make([]int, len(b.Nodes)), make([][]int, 0, len(b.Nodes))
	own := make([]int, len(b.Nodes))
	for i, n := range b.Nodes {
		if _, held := d.hosts[i]; held {
			d.boxOf[i] = noBox
			continue
		}
		id, known := hiddenBy[n.Group]
		if !known && len(folded) > 0 {
			groups := Groups(n)
			if outermost := slices.IndexFunc(groups, func(g string) bool { return folded[g] }); outermost >= 0 {
				id = GroupID(groups[outermost])
			}
			hiddenBy[n.Group] = id
		}
		if box, begun := d.folded[id]; begun {
			d.boxOf[i], members[box] = box, append(members[box], i)
			continue
		}
		if id != "" {
			d.folded[id] = len(members)
		}
		own[i] = i
		d.boxOf[i], members = len(members), append(members, own[i:i+1:i+1])
	}
	return members
}

// stillFits reports whether a box that was made for an unchanged node shows it as it is now.
func (d *Diagram) stillFits(box *Box, n int) bool {
	return box.Group == "" &&
		slices.EqualFunc(box.Inputs, d.sources.of(n), func(in Input, source int) bool { return in.Held == d.isHeld(source) })
}

func familyOf(n *model.Node) string {
	if def, err := ops.Lookup(n.Op); err == nil {
		return def.Family
	}
	return ""
}

func (d *Diagram) nodeBox(index int) *Box {
	n, p := d.body.Nodes[index], d.ports[index]
	box := &Box{
		ID: n.ID, Members: []*model.Node{n}, Inputs: make([]Input, len(p.Inputs)),
		Outputs: make([][]model.Ref, p.Outputs), family: familyOf(n),
	}
	for i, source := range d.sources.of(index) {
		in := Input{Input: p.Inputs[i], To: []render.Port{{Node: n.ID, Index: i}}}
		if p.Refs[i].Node != "" {
			in.From, in.Held = p.Refs[i:i+1:i+1], d.isHeld(source)
		}
		box.Inputs[i] = in
	}
	for i := range box.Outputs {
		box.Outputs[i] = []model.Ref{{Node: n.ID, Output: i}}
	}
	return box
}
