// Package diagram says which boxes and wires show a body, and where they go.
// It serves the canvas and exported pictures alike, and knows no toolkit.
//
// A box is a node, or a folded group of nodes. A held node, such as a folded weight,
// has no box: it shows on the inputs that use it. Folding changes no result.
package diagram

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

const (
	// groupMark begins the id of a group's box. Files are read as UTF-8, so no node's id holds this byte.
	groupMark = "\xfe"
	// mostGroupPorts keeps a group's box short. Any more wires share the last port.
	mostGroupPorts = 6
)

// Diagram is the boxes of one body. They never change. Scene keeps
// its last answer, so it alone belongs to one goroutine.
type Diagram struct {
	Boxes []*Box

	body *model.Body
	// These know a node by its index in the body.
	index          map[string]int
	ports          []*Ports
	boxOf          []int       // the index of its box, or noBox if it is held
	hosts          map[int]int // the node that each held one shows on
	sources, users adjacency

	folded map[string]int // the index of a group's box, by its id
	shown  shown
}

const noBox = -1

// Box is a node, or with Group set, a folded group.
type Box struct {
	ID, Group string
	Members   []*model.Node
	Inputs    []Input
	// Outputs has the values that leave by each port: one, except at a group's last.
	Outputs [][]model.Ref

	family string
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

// GroupOf returns the group that the id of a folded box, or of a frame, stands for.
func GroupOf(id string) (group string, ok bool) { return strings.CutPrefix(id, groupMark) }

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

// boxIndex is Box for those who need its place in Boxes.
func (d *Diagram) boxIndex(id string) (int, bool) {
	if n, ok := d.index[id]; ok {
		return d.boxOf[n], d.boxOf[n] != noBox
	}
	i, ok := d.folded[id]
	return i, ok
}

// Box returns the box with that id, or the one that holds the node with that id. A held node has none.
func (d *Diagram) Box(id string) *Box {
	if i, ok := d.boxIndex(id); ok {
		return d.Boxes[i]
	}
	return nil
}

// Showing returns the box on which a node shows: its own, its group's, or the first that holds it.
func (d *Diagram) Showing(id string) *Box {
	if n, held := d.heldIndex(id); held {
		id = d.body.Nodes[d.hosts[n]].ID
	}
	return d.Box(id)
}

// Port returns the output that a value leaves by. It reports false for a held node, or a value of another body.
func (d *Diagram) Port(ref model.Ref) (render.Port, bool) {
	box := d.Box(ref.Node)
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
		if box := d.Box(id); box != nil {
			for _, n := range box.Members {
				members = append(members, n.ID)
			}
		}
	}
	return members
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
