package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/render"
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
		d.index = make(map[string]int, len(nodes))
		for i, n := range nodes {
			d.index[n.ID] = i
		}
	}
	was, d.ports = make([]int, len(nodes)), make([]Ports, len(nodes))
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
			d.ports[i] = PortsOf(n)
		}
		if sameIDs && was[i] != outside {
			d.sources.nodes = append(d.sources.nodes, old.sources.of(was[i])...)
		} else {
			for _, ref := range d.ports[i].Refs {
				source, here := d.index[ref.Node]
				if !here || ref.Node == "" {
					source = outside
				}
				d.sources.nodes = append(d.sources.nodes, source)
			}
		}
		d.sources.starts = append(d.sources.starts, len(d.sources.nodes))
	}
	d.users = d.sources.reversed()
	return was
}

// assignBoxes gives each node but the folded weights a box, and returns the nodes of each box.
func (d *Diagram) assignBoxes() (members [][]int) {
	b, folding := d.body, d.body.Folding()
	given, folded := map[string]bool{b.Condition.Node: true}, map[string]bool{}
	for _, ref := range b.Outputs {
		given[ref.Node] = true
	}
	for _, group := range folding.Groups {
		folded[group] = true
	}
	// hiddenBy has, for a node's group, the id of the box that it is folded into, or "".
	hiddenBy := map[string]string{"": ""}
	d.boxOf, members = make([]int, len(b.Nodes)), make([][]int, 0, len(b.Nodes))
	own := make([]int, len(b.Nodes))
	for i, n := range b.Nodes {
		if folding.Weights && isWeight(n) && len(d.users.of(i)) > 0 && !given[n.ID] {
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

func (d *Diagram) isHeld(source int) bool { return source != outside && d.boxOf[source] == noBox }

// stillFits reports whether a box that was made for an unchanged node shows it as it is now.
func (d *Diagram) stillFits(box *Box, n int) bool {
	return box.Group == "" && slices.EqualFunc(box.Inputs, d.sources.of(n), func(in Input, source int) bool { return in.Held == d.isHeld(source) })
}

func familyOf(n *model.Node) string {
	if def, err := ops.Lookup(n.Op); err == nil {
		return def.Family
	}
	return ""
}

func (d *Diagram) nodeBox(index int) *Box {
	n, p := d.body.Nodes[index], &d.ports[index]
	box := &Box{ID: n.ID, Members: []*model.Node{n}, Inputs: make([]Input, len(p.Inputs)), Outputs: make([][]model.Ref, p.Outputs), family: familyOf(n)}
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

// groupBox makes the box with that index, all but its name.
func (d *Diagram) groupBox(self int, members []int) *Box {
	box := &Box{Inputs: d.groupInputs(self, members)}
	for _, index := range members {
		n, users := d.body.Nodes[index], d.users.of(index)
		box.Members = append(box.Members, n)
		// A group takes the colour of its network op, if it has one.
		if family := familyOf(n); family != "" && box.family != "Network" {
			box.family = family
		}
		leaves := slices.ContainsFunc(users, func(user int) bool { return d.boxOf[user] != self })
		if (len(users) > 0 || n.Value != nil) && !leaves && !slices.ContainsFunc(d.body.Outputs, func(r model.Ref) bool { return r.Node == n.ID }) {
			continue
		}
		for output := range d.ports[index].Outputs {
			if len(box.Outputs) < mostGroupPorts {
				box.Outputs = append(box.Outputs, nil)
			}
			last := &box.Outputs[len(box.Outputs)-1]
			*last = append(*last, model.Ref{Node: n.ID, Output: output})
		}
	}
	return box
}

func (d *Diagram) groupInputs(self int, members []int) []Input {
	var wired, held []Input
	index := map[model.Ref]int{}
	for _, member := range members {
		ports := &d.ports[member]
		for port, source := range d.sources.of(member) {
			ref, list := model.Ref{Node: ports.Refs[port].Node, Output: ports.Refs[port].Output}, &wired
			switch {
			case ref.Node == "" && !ports.Inputs[port].Optional:
				wired = append(wired, Input{Input: render.Input{Name: ports.Inputs[port].Name}, To: []render.Port{{Node: d.body.Nodes[member].ID, Index: port}}})
				continue
			case ref.Node == "", source != outside && d.boxOf[source] == self, d.isHeld(source) && d.body.Nodes[source].Op != "variable":
				continue
			case d.isHeld(source):
				list = &held
			}
			if _, seen := index[ref]; !seen {
				name := ShortName(ref.Node)
				if o := d.body.Nodes[member].Origin; strings.HasPrefix(ref.Node, madeUp) || o != nil && o.Operator != "" && list == &wired {
					name = d.portName(member, port)
				}
				index[ref] = len(*list)
				*list = append(*list, Input{Input: render.Input{Name: name, Held: d.isHeld(source)}, From: []model.Ref{ref}})
			}
			in := &(*list)[index[ref]]
			in.To = append(in.To, render.Port{Node: d.body.Nodes[member].ID, Index: port})
		}
	}
	const mostWeights = 4
	return append(shortened(wired, mostGroupPorts, "inputs"), shortened(held, mostWeights, "weights")...)
}

// portName looks past an identity to the port that it feeds, which says more.
func (d *Diagram) portName(member, port int) string {
	if users := d.users.of(member); d.body.Nodes[member].Op == "identity" && len(users) > 0 && d.boxOf[users[0]] == d.boxOf[member] {
		member, port = users[0], slices.Index(d.sources.of(users[0]), member)
	}
	return d.ports[member].Inputs[port].Name
}

// shortened gathers the inputs past the limit into one, which stands for no input of a node.
func shortened(inputs []Input, limit int, noun string) []Input {
	if len(inputs) <= limit {
		return inputs
	}
	keep := limit - 1
	if inputs[0].Held {
		keep = 0
	}
	rest := Input{Input: render.Input{Name: fmt.Sprintf("%d %s", len(inputs)-keep, noun), Held: inputs[0].Held}}
	for _, in := range inputs[keep:] {
		rest.From = append(rest.From, in.From...)
	}
	return append(inputs[:keep], rest)
}
