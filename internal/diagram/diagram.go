// Package diagram says which boxes and wires show a body, and where they go.
// It serves the canvas and exported pictures alike, and knows no toolkit.
//
// A box is a node, or a folded group of nodes. A folded weight has no box: it
// shows on the inputs that use it. Folding changes no result.
package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
)

const (
	// groupMark begins the id of a group's box. Files are read as UTF-8, so no node's id holds this byte.
	groupMark = "\xfe"
	// mostGroupPorts keeps a group's box short. Any more wires share the last port.
	mostGroupPorts = 6
)

// Diagram is the boxes of one body. It never changes.
type Diagram struct {
	Boxes []*Box

	byID map[string]*Box // by a box's own id, and by those of the nodes in it
	// weights holds the folded weights, and users the ids of the nodes that read each value's node.
	weights map[string]*model.Node
	users   map[string][]string
}

// Box is a node, or with Group set, a folded group.
type Box struct {
	ID, Group string
	Members   []*model.Node
	Inputs    []Input
	// Outputs has the values that leave by each port: one, except at a group's last.
	Outputs [][]model.Ref
}

// Input is a port on a box.
type Input struct {
	render.Input
	// From has what is wired to it: at most one value, except at a group's last port.
	From []model.Ref
	// To has the inputs of nodes that it stands for.
	To []render.Port
}

// GroupID returns the id of a folded group's box.
func GroupID(group string) string { return groupMark + group }

// New returns the diagram of b.
func New(b *model.Body) *Diagram {
	d := &Diagram{byID: make(map[string]*Box, len(b.Nodes)), weights: map[string]*model.Node{}, users: map[string][]string{}}
	ports := make(map[*model.Node]Ports, len(b.Nodes))
	for _, n := range b.Nodes {
		ports[n] = PortsOf(n)
		for _, ref := range ports[n].Refs {
			d.users[ref.Node] = append(d.users[ref.Node], n.ID)
		}
	}
	given := map[string]bool{b.Condition.Node: true}
	for _, ref := range b.Outputs {
		given[ref.Node] = true
	}
	folding := b.Folding()
	folded := map[string]bool{}
	for _, group := range folding.Groups {
		folded[group] = true
	}
	for _, n := range b.Nodes {
		if folding.Weights && isWeight(n) && len(d.users[n.ID]) > 0 && !given[n.ID] {
			d.weights[n.ID] = n
		} else {
			d.add(n, folded)
		}
	}
	for _, box := range d.Boxes {
		if len(box.Members) > 1 {
			d.connectGroup(box, ports, b.Outputs)
			continue
		}
		n := box.Members[0]
		box.ID, box.Group = n.ID, ""
		d.connectNode(box, ports[n])
	}
	return d
}

func isWeight(n *model.Node) bool {
	return n.Value != nil && n.Position == nil && n.Feed == nil && n.Breakpoint == nil
}

// Groups returns the paths of the groups that hold a node, outermost first.
func Groups(n *model.Node) (groups []string) {
	for end, c := range n.Group {
		if c == '/' && end > 0 {
			groups = append(groups, n.Group[:end])
		}
	}
	if n.Group != "" {
		groups = append(groups, n.Group)
	}
	return groups
}

func (d *Diagram) add(n *model.Node, folded map[string]bool) {
	id, group := n.ID, ""
	if groups := Groups(n); len(folded) > 0 {
		if i := slices.IndexFunc(groups, func(g string) bool { return folded[g] }); i >= 0 {
			id, group = GroupID(groups[i]), groups[i]
		}
	}
	if d.byID[id] == nil || group == "" {
		d.byID[id] = &Box{ID: id, Group: group}
		d.Boxes = append(d.Boxes, d.byID[id])
	}
	box := d.byID[id]
	box.Members, d.byID[n.ID] = append(box.Members, n), box
}

func (d *Diagram) connectNode(box *Box, p Ports) {
	for i, input := range p.Inputs {
		in := Input{Input: input, To: []render.Port{{Node: box.ID, Index: i}}}
		if ref := p.Refs[i]; ref.Node != "" {
			in.From, in.Held = []model.Ref{ref}, d.weights[ref.Node] != nil
		}
		box.Inputs = append(box.Inputs, in)
	}
	for i := range p.Outputs {
		box.Outputs = append(box.Outputs, []model.Ref{{Node: box.ID, Output: i}})
	}
}

func (d *Diagram) connectGroup(box *Box, ports map[*model.Node]Ports, results []model.Ref) {
	var wired, held []Input
	index := map[model.Ref]int{}
	for _, n := range box.Members {
		for port, ref := range ports[n].Refs {
			weight := d.weights[ref.Node]
			if ref = (model.Ref{Node: ref.Node, Output: ref.Output}); ref.Node == "" || d.byID[ref.Node] == box || weight != nil && weight.Op != "variable" {
				continue
			}
			list := &wired
			if weight != nil {
				list = &held
			}
			if _, seen := index[ref]; !seen {
				name := ShortName(ref.Node)
				if strings.HasPrefix(ref.Node, madeUp) {
					name = ports[n].Inputs[port].Name
				}
				index[ref] = len(*list)
				*list = append(*list, Input{Input: render.Input{Name: name, Held: weight != nil}, From: []model.Ref{ref}})
			}
			in := &(*list)[index[ref]]
			in.To = append(in.To, render.Port{Node: n.ID, Index: port})
		}
	}
	const mostWeights = 4
	box.Inputs = append(shortened(wired, mostGroupPorts, "inputs"), shortened(held, mostWeights, "weights")...)

	for _, n := range box.Members {
		leaves := func(user string) bool { return d.byID[user] != box }
		users := d.users[n.ID]
		if (len(users) > 0 || n.Value != nil) && !slices.ContainsFunc(users, leaves) && !slices.ContainsFunc(results, func(r model.Ref) bool { return r.Node == n.ID }) {
			continue
		}
		for output := range ports[n].Outputs {
			if len(box.Outputs) < mostGroupPorts {
				box.Outputs = append(box.Outputs, nil)
			}
			last := &box.Outputs[len(box.Outputs)-1]
			*last = append(*last, model.Ref{Node: n.ID, Output: output})
		}
	}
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

// Box returns the box with that id, or the one that holds the node with that id. A folded weight has none.
func (d *Diagram) Box(id string) *Box { return d.byID[id] }

// Showing returns the box on which a node shows: its own, its group's, or that of a weight's first user.
func (d *Diagram) Showing(id string) *Box {
	if d.weights[id] != nil {
		id = d.users[id][0]
	}
	return d.byID[id]
}

// Port returns the output that a value leaves by. It reports false for a folded weight, or a value of another body.
func (d *Diagram) Port(ref model.Ref) (render.Port, bool) {
	box := d.byID[ref.Node]
	if box == nil {
		return render.Port{}, false
	}
	port := render.Port{Node: box.ID, Index: ref.Output}
	if box.Group != "" {
		port.Index = max(slices.IndexFunc(box.Outputs, func(refs []model.Ref) bool { return slices.ContainsFunc(refs, ref.SameValue) }), 0)
	}
	return port, true
}

// Members returns the ids of the nodes in the boxes with those ids.
func (d *Diagram) Members(ids ...string) (members []string) {
	for _, id := range ids {
		if box := d.byID[id]; box != nil {
			for _, n := range box.Members {
				members = append(members, n.ID)
			}
		}
	}
	return members
}

// Weights returns the ids of the folded weights that nodes use. With alone, it leaves out those that other nodes use too.
func (d *Diagram) Weights(nodes []*model.Node, alone bool) (ids []string) {
	among, listed := map[string]bool{}, map[string]bool{}
	for _, n := range nodes {
		among[n.ID] = true
	}
	for _, n := range nodes {
		for _, ref := range PortsOf(n).Refs {
			shared := slices.ContainsFunc(d.users[ref.Node], func(user string) bool { return !among[user] })
			if d.weights[ref.Node] != nil && !listed[ref.Node] && (!alone || !shared) {
				ids, listed[ref.Node] = append(ids, ref.Node), true
			}
		}
	}
	return ids
}

// Result returns the value that best stands for the box: a node's first, or a group's last to leave it.
func (b *Box) Result() model.Ref {
	if b.Group == "" || len(b.Outputs) == 0 {
		return model.Ref{Node: b.Members[len(b.Members)-1].ID}
	}
	return model.Ref{Node: b.Outputs[len(b.Outputs)-1][0].Node}
}

// Size returns the box's width and height.
func (b *Box) Size() render.Point { return render.NodeSize(len(b.Inputs), len(b.Outputs)) }
