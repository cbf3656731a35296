package model

import (
	"encoding/json"
	"slices"

	"github.com/gradwire/gradwire/ops"
)

// Prepare returns the graph that an optimised run compiles. Whatever runs, times or steps such a plan starts from it, so that
// all of them have the same plan. It is InMode for the mode that the Mode variables hold, so that no branch stands between a
// convolution and its batch norm. The outputs, and the IDs that are named, keep their addresses and values.
// It returns c itself where it cannot promise that: when such a variable is fed or named, or a named node would be gone.
func (c *Checked) Prepare(named ...string) *Checked {
	modes := map[bool]bool{}
	for _, e := range c.Top.Entries {
		if !e.Node.Mode || e.Node.Op != "variable" {
			continue
		}
		if e.Op == nil || e.Op.Stored() == nil || e.Op.Stored().Len() != 1 || c.Feeds[e.Output(0)] != nil {
			return c
		}
		modes[e.Op.Stored().Float(0) != 0] = true
	}
	if len(modes) > 1 || len(c.Problems) > 0 {
		return c
	}
	settled := c.InMode(modes[true])
	changed := func(id string) bool {
		before, err := c.Find(id)
		after, lost := settled.Find(id)
		return err != nil || lost != nil || before.Entry.Node.Mode || before.Entry.ID() != after.Entry.ID()
	}
	sameName := func(a, b Target) bool { return a.Name == b.Name }
	if len(settled.Problems) > 0 || slices.ContainsFunc(named, changed) || !slices.EqualFunc(c.Outputs(), settled.Outputs(), sameName) {
		return c
	}
	return settled
}

// InMode returns the check of a graph that computes what this one does in training or in inference, with no choice left
// to make. A Mode variable becomes a constant, a layer's case on it becomes the node that it would run, and wires go round
// the layers' identities. Values keep their ids. A graph with neither a mode nor layers is returned as it is.
func (c *Checked) InMode(training bool) *Checked {
	if !slices.ContainsFunc(c.Document.Nodes, func(n *Node) bool { return n.Mode || n.inLayer() }) {
		return c
	}
	branch := 0
	if training {
		branch = 1
	}
	readLater := laterOutputsRead(&c.Document.Body)
	doc := c.Document.Edit(nil, func(top *Body) {
		if len(top.Outputs) == 0 {
			top.Outputs = each(c.Outputs(), Target.Ref) // what is bypassed must not become an output
		}
		modes := map[Ref]bool{}
		for i, n := range top.Nodes {
			if n.Mode && n.Op == "variable" {
				modes[Ref{Node: n.ID}] = true
				top.Nodes[i] = &Node{
					ID: n.ID, Op: "constant", Attrs: fields{"dtype": json.RawMessage(`"bool"`)}, Value: &Literal{text: asJSON(training)},
				}
			}
		}
		for i, n := range top.Nodes {
			if n.Is(ops.Branch) && len(n.Bodies) == 2 && len(n.Inputs) > 0 && modes[n.Inputs[0]] && !readLater[n.ID] {
				top.Nodes[i] = n.asBranch(n.Bodies[branch])
			}
		}
		bypassLayerIdentities(top)
	})
	return doc.Check(c.options)
}

func (n *Node) inLayer() bool { return n.Origin != nil && n.Origin.Layer != "" }

// laterOutputsRead returns the ids of the nodes of which an output after the first is used.
func laterOutputsRead(top *Body) map[string]bool {
	read := map[string]bool{}
	note := func(refs ...Ref) {
		for _, ref := range refs {
			read[ref.Node] = read[ref.Node] || ref.Output > 0
		}
	}
	note(top.Outputs...)
	top.Walk(func(n *Node) {
		note(n.Inputs...)
		for _, body := range n.Bodies {
			note(body.Outputs...)
			note(body.Condition)
		}
	})
	return read
}

// asBranch returns one node that gives the first output of a case's branch, or else the case itself.
func (n *Node) asBranch(branch *Body) *Node {
	if len(branch.Outputs) == 0 || len(branch.Nodes) > 1 {
		return n
	}
	only := &Node{Op: "identity", Inputs: branch.Outputs[:1]}
	if len(branch.Nodes) == 1 {
		only = branch.Nodes[0].Clone()
		// A random node with no stream of its own draws by its path, which would change.
		def, err := ops.Lookup(only.Op)
		drawsByPath := err == nil && def.Random && only.Attrs["stream"] == nil
		if !branch.Outputs[0].SameValue(Ref{Node: only.ID}) || len(only.Bodies) > 0 || only.Op == "variable" || drawsByPath {
			return n
		}
	}
	for _, u := range n.Updates {
		if u.Input < 0 || u.Input >= len(n.Inputs) || u.Output < 0 || u.Output >= len(branch.Outputs) {
			return n
		}
		variable, next := n.Inputs[u.Input], branch.Outputs[u.Output]
		switch input := slices.Index(only.Inputs, variable); {
		case next.Node == only.ID && input >= 0:
			only.Updates = append(slices.Clip(only.Updates), Update{next.Output, input})
		case next != variable:
			return n
		}
	}
	only.ID, only.Group, only.Origin, only.OutputNames = n.ID, n.Group, n.Origin, n.OutputNames[:min(len(n.OutputNames), 1)]
	only.Position, only.Breakpoint, only.Watched = n.Position, n.Breakpoint, n.Watched
	return only
}

// bypassLayerIdentities wires the top level's nodes to what those identities pass on.
func bypassLayerIdentities(top *Body) {
	passes := map[Ref]Ref{}
	for _, n := range top.Nodes {
		if n.Op == "identity" && n.inLayer() && len(n.Inputs) == 1 && n.Inputs[0].Node != "" {
			passes[Ref{Node: n.ID}] = n.Inputs[0]
		}
	}
	source := func(ref Ref) Ref {
		for range len(passes) { // a cycle must end too
			next, passed := passes[ref]
			if !passed {
				break
			}
			ref = next
		}
		return ref
	}
	for i, n := range top.Nodes {
		if inputs := each(n.Inputs, source); !slices.Equal(inputs, n.Inputs) {
			top.Nodes[i] = n.Clone()
			top.Nodes[i].Inputs = inputs
		}
	}
}
