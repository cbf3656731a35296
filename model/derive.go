package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/ops"
)

// Derive returns the document with nodes and outputs named dOF/dWRT added, and
// warnings. of and wrt are IDs, as Checked.Find takes. With no wrt, it takes
// every trainable variable that the objective reaches. An earlier gradient of
// the same objective is made again, together with the new one.
func (d *Document) Derive(options Options, of string, wrt ...string) (*Document, []string, error) {
	checked, request, err := d.Check(options).Request(of, wrt...)
	if err != nil {
		return nil, nil, err
	}
	derived := *checked.Document
	if len(d.Outputs) == 0 {
		// These were outputs by default, and would stop being so.
		derived.Outputs = each(checked.outputs(), Target.Ref)
	}
	derived.Gradients = slices.Clone(d.Gradients)
	at := slices.IndexFunc(d.Gradients, func(g Gradient) bool { return g.Of.Label() == request.Of.Label() })
	if at < 0 {
		at, derived.Gradients = len(d.Gradients), append(derived.Gradients, Gradient{})
	}
	required := len(request.Wrt)
	labels, values := map[string]bool{}, map[Ref]bool{}
	for _, ref := range request.Wrt {
		labels[ref.Label()], values[Ref{Node: ref.Node, Output: ref.Output}] = true, true
	}
	for _, earlier := range derived.Gradients[at].Wrt {
		if !labels[earlier.Label()] && !values[Ref{Node: earlier.Node, Output: earlier.Output}] {
			request.Wrt = append(request.Wrt, earlier)
		}
	}
	derived.Gradients[at].Of, derived.Gradients[at].Wrt = request.Of, request.Wrt
	return derived.deriveFrom(checked.options, at, required)
}

// Request turns IDs, as Derive takes them, into references at the top level of
// the document that it returns the check of. In that, no body holds a variable.
func (c *Checked) Request(of string, wrt ...string) (*Checked, Gradient, error) {
	objective, err := c.Find(of)
	if err != nil {
		return nil, Gradient{}, err
	}
	targets, err := c.Variables(objective, wrt...)
	if err != nil {
		return nil, Gradient{}, err
	}
	for i, target := range slices.Concat([]Target{objective}, targets) {
		if target.Entry.Scope != c.Top && (i == 0 || target.Entry.Node.Op != "variable") {
			return nil, Gradient{}, fmt.Errorf("node %q is inside a loop or branch, where it has no one value: choose a value that goes in or comes out", target.Entry.Title())
		}
	}
	request := Gradient{Of: objective.Ref()}
	hoisted, moved := c.hoistVariables()
	if len(wrt) == 0 && hoisted != c {
		// Only now can it be seen which of a body's variables it uses.
		objective.Entry = hoisted.Top.own(request.Of.Node)
		targets, err = hoisted.Variables(objective)
	}
	for _, target := range targets {
		ref := target.Ref()
		if id := moved[target.Entry]; id != "" && id != ref.Node {
			ref.Node, ref.Name = id, target.Name
		}
		request.Wrt = append(request.Wrt, ref)
	}
	return hoisted, request, err
}

// Variables returns what the IDs in wrt mean or, with none, the trainable variables that objective reaches.
func (c *Checked) Variables(objective Target, wrt ...string) (targets []Target, err error) {
	value, err := objective.Value()
	if err != nil {
		return nil, err
	}
	seen := map[Target]bool{}
	for _, id := range wrt {
		target, err := c.Find(id)
		if err != nil {
			return nil, err
		}
		if !seen[target] {
			targets, seen[target] = append(targets, target), true
		}
	}
	if len(wrt) > 0 {
		return targets, nil
	}
	reached := map[*ops.Node]bool{}
	for _, n := range ops.Sort(value) {
		reached[n] = true
	}
	for _, e := range c.Entries {
		outermost := e
		for outermost.Scope.Owner != nil {
			outermost = outermost.Scope.Owner
		}
		if e.Op != nil && reached[outermost.Op] && e.Node.Op == "variable" && e.Op.Call().Bool("trainable") && e.Op.Output(0).Type().DType.IsFloat() {
			targets = append(targets, Target{Name: e.Node.ID, Entry: e})
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("node %q reaches no trainable variable: mark one as trainable, or name what to differentiate by", objective.Entry.Title())
	}
	return targets, nil
}

// DeriveAgain returns the document with all its gradients made from the graph as it is now, and warnings.
func (d *Document) DeriveAgain(options Options) (*Document, []string, error) {
	if len(d.Gradients) == 0 {
		return d, nil, nil
	}
	checked, _ := d.Check(options).hoistVariables()
	return checked.Document.deriveFrom(checked.options, 0, 0)
}

// deriveFrom makes gradient number first, and those after it, since they may
// be gradients of it. One of those that cannot be made is left stale.
func (d *Document) deriveFrom(options Options, first, required int) (*Document, []string, error) {
	doc, warnings, err := d.derive(options, first, required)
	for i := first + 1; i < len(d.Gradients) && err == nil; i++ {
		if next, more, err := doc.derive(options, i, 0); err != nil {
			warnings = append(warnings, fmt.Sprintf("the gradient of %q could not be made again: %v", d.Gradients[i].Of.Label(), err))
		} else {
			doc, warnings = next, append(warnings, more...)
		}
	}
	return doc, warnings, err
}

// derive replaces the nodes of one gradient. Of its variables, any after the
// required number is dropped if it has gone.
func (d *Document) derive(options Options, index, required int) (*Document, []string, error) {
	record := d.Gradients[index]
	label := record.Of.Label()
	doc := d.WithoutGradient(label)
	checked := doc.Check(options)
	objective, err := checked.topValue(record.Of)
	if err != nil {
		return nil, nil, err
	}
	wired := map[*ops.Node]bool{}
	for _, n := range ops.Sort(objective) {
		wired[n] = true
	}
	var warnings []string
	var wrt []ops.Value
	asked := record.Wrt
	record.Wrt = nil
	for i, ref := range asked {
		v, err := checked.topValue(ref)
		switch {
		case (err != nil || !wired[v.Node()]) && i >= required:
			warnings = append(warnings, fmt.Sprintf("%q is no longer wired to %q, so its gradient is gone", ref.Label(), label))
		case err != nil:
			return nil, nil, err
		default:
			record.Wrt, wrt = append(record.Wrt, ref), append(wrt, v)
		}
	}
	if err := checked.verifyNoStandInBetween(wired, record.Wrt); err != nil {
		return nil, nil, err
	}
	result, err := grad.Derive(objective, wrt...)
	if err != nil {
		return nil, nil, err
	}
	for _, v := range result.Flat {
		warnings = append(warnings, fmt.Sprintf("%q reaches %q only through steps with no gradient, so its gradient is zeros", v.Node().Name(), label))
	}
	record.fingerprint = fingerprint(objective, wrt)
	doc = doc.Edit(nil, func(top *Body) {
		checked.emitGradient(top, record, result)
		top.Outputs = mergeOutputs(d.Outputs, top)
	})
	doc.Gradients = slices.Clone(d.Gradients)
	doc.Gradients[index] = record
	return doc, warnings, nil
}

func (c *Checked) topValue(ref Ref) (ops.Value, error) {
	v, cause, err := c.Top.value(ref)
	switch {
	case cause != nil:
		return v, cause
	case err == nil:
		err = v.Err()
	}
	return v, err
}

// WithoutGradient returns the document without the nodes, outputs and record of the gradient of that objective.
func (d *Document) WithoutGradient(objective string) *Document {
	doc := d.Edit(nil, func(top *Body) {
		gone := map[string]bool{}
		top.Nodes = slices.DeleteFunc(top.Nodes, func(n *Node) bool {
			gone[n.ID] = n.Origin != nil && n.Origin.Gradient == objective
			return gone[n.ID]
		})
		top.Outputs = slices.DeleteFunc(top.Outputs, func(r Ref) bool { return gone[r.Node] })
	})
	doc.Gradients = slices.DeleteFunc(slices.Clone(d.Gradients), func(g Gradient) bool { return g.Of.Label() == objective })
	return doc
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

// emitGradient adds the derived nodes to top. The gradient for a node x is named dOF/dx.
func (c *Checked) emitGradient(top *Body, record Gradient, result grad.Result) {
	label, free := record.Of.Label(), c.Document.FreeIDs()
	e := &emitter{ids: make(map[*ops.Node]string, len(c.byOp())), gradient: label}
	for n, entry := range c.byOp() {
		e.ids[n] = entry.Node.ID
	}

	var outputs []Ref
	names := map[string]bool{}
	for i, ref := range record.Wrt {
		// Each has a node of its own, so that the node and the output have one name.
		if v := result.Gradients[i]; e.ids[v.Node()] != "" || len(v.Node().Call().Outputs) > 1 {
			v.Node().Graph().Deriving(c.Top.own(ref.Node).Op, func() { result.Gradients[i] = v.Identity() })
		}
		name := record.OutputName(ref)
		output := Ref{Node: free(name)}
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
