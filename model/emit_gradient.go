package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/ops"
)

// resultIDs returns the id of each result of a gradient that is not named as its output would be, because it
// was renamed or made in Go. Other nodes are wired to that id, so the gradient keeps it when it is made again.
func (d *Document) resultIDs(record Gradient) map[Ref]string {
	parts, holders := map[string]bool{}, map[Ref]string{}
	for _, n := range d.Nodes {
		if n.Origin == nil || n.Origin.Gradient != record.Of.Label() {
			continue
		}
		parts[n.ID] = true
		for _, id := range n.Origin.GradientOf {
			holders[Ref{Node: id}] = n.ID // a result that repeats another node comes after it
		}
	}
	ids := map[Ref]string{}
	for _, ref := range record.Wrt {
		if !parts[record.OutputName(ref)] {
			ids[ref.value()] = holders[ref.value()]
		}
	}
	return ids
}

// mergeOutputs returns top's outputs in the order that they had before a
// gradient was made again, with those that the user had made of its nodes.
func mergeOutputs(before []Ref, top *Body) (outputs []Ref) {
	now, known, exists := map[string]Ref{}, map[Ref]bool{}, map[string]bool{}
	for _, ref := range top.Outputs {
		now[ref.Label()], known[ref] = ref, true
	}
	for _, n := range top.Nodes {
		exists[n.ID] = true
	}
	listed := map[Ref]bool{}
	for _, ref := range slices.Concat(before, top.Outputs) {
		if replacement, ok := now[ref.Label()]; ok && !known[ref] {
			ref = replacement
		}
		if !listed[ref] && (known[ref] || exists[ref.Node]) {
			outputs, listed[ref] = append(outputs, ref), true
		}
	}
	return outputs
}

// emitGradient adds the derived nodes to top. The gradient for a node x is named dOF/dx, unless kept has an id for it.
func (c *Checked) emitGradient(top *Body, record Gradient, objective ops.Value, result grad.Result, kept map[Ref]string) {
	label, free := record.Of.Label(), c.Document.FreeIDs()
	e := &namer{ids: make(map[*ops.Node]string, len(c.byOp())), labels: map[ops.Value]string{objective: label}}
	for n, entry := range c.byOp() {
		e.ids[n] = entry.Node.ID
	}

	var outputs []Ref
	names := map[string]bool{}
	for i, ref := range record.Wrt {
		name := record.OutputName(ref)
		output := Ref{Node: free(cmp.Or(kept[ref.value()], name))}
		if e.ids[result.Gradients[i].Node()] = output.Node; output.Node != name {
			output.Name = name
		}
		outputs, names[name] = append(outputs, output), true
	}
	top.Outputs = append(slices.DeleteFunc(top.Outputs, func(r Ref) bool { return names[r.Label()] }), outputs...)
	gradientOf := map[*ops.Node][]string{}
	for _, entry := range c.Top.Entries {
		if entry.Op == nil {
			continue
		}
		if v := result.Along[entry.Op.Output(0)]; v.Wired() && len(v.Node().Call().Outputs) == 1 {
			gradientOf[v.Node()] = append(gradientOf[v.Node()], entry.Node.ID)
		}
	}
	for i, ref := range record.Wrt {
		if n := result.Gradients[i].Node(); ref.Output == 0 && !slices.Contains(gradientOf[n], ref.Node) {
			gradientOf[n] = append(gradientOf[n], ref.Node)
		}
	}
	e.name = func(n *ops.Node) string {
		if of := gradientOf[n]; len(of) > 0 {
			return free(record.OutputName(Ref{Node: of[len(of)-1]}))
		}
		return free(fmt.Sprintf("d%s/%s.%s", label, cmp.Or(n.Forward(), n).Name(), n.Op()))
	}
	for _, n := range ops.SortWithin(result.Gradients, func(n *ops.Node) bool { return c.byOp()[n] == nil }) {
		node := e.node(n)
		node.Group, node.Origin.GradientOf = "gradient/"+label, gradientOf[n]
		top.Nodes = append(top.Nodes, node)
	}
}
