package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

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
		leaves := slices.ContainsFunc(users, func(user int) bool { return d.boxOf[user] != self && !d.isHeld(user) })
		stays := slices.ContainsFunc(users, func(user int) bool { return d.boxOf[user] == self })
		if (stays || n.Value != nil) && !leaves && !slices.ContainsFunc(d.body.Outputs, func(r model.Ref) bool { return r.Node == n.ID }) {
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
		ports := d.ports[member]
		for port, source := range d.sources.of(member) {
			ref, list := model.Ref{Node: ports.Refs[port].Node, Output: ports.Refs[port].Output}, &wired
			switch {
			case ref.Node == "" && !ports.Inputs[port].Optional:
				wired = append(wired, Input{
					Input: render.Input{Name: ports.Inputs[port].Name}, To: []render.Port{{Node: d.body.Nodes[member].ID, Index: port}},
				})
				continue
			case ref.Node == "", source != outside && d.boxOf[source] == self, d.isHeld(source) && !d.isParameter(source):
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
