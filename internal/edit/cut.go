package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Part is what lies between some values of a graph, as a graph of its own.
type Part struct {
	Document *model.Document
	// OtherInputs has the ids of the inputs that it needs beyond those asked for: the whole graph's, and a loop's state.
	OtherInputs []string
}

// Note tells the user of the other inputs, and is empty if there are none.
func (p Part) Note() string {
	if len(p.OtherInputs) == 0 {
		return ""
	}
	return "the part also needs these inputs: " + strings.Join(p.OtherInputs, ", ")
}

// Cut returns all that computes the values in to from those in from, which become its outputs and inputs.
// They may lie in one loop or branch and in the bodies around that, all of which become the part's top level.
func Cut(checked *model.Checked, from, to []model.Target) (Part, error) {
	scopes, err := scopesOf(from, to)
	if err != nil {
		return Part{}, err
	}
	c := &cutting{checked: checked, entering: map[value]string{}, kept: map[*model.Entry]string{}}
	if err := c.gather(from, to); err != nil {
		return Part{}, err
	}
	c.name(scopes)
	doc := &model.Document{Dir: checked.Document.Dir, Dims: map[string]int{}}
	doc.Folding.Weights = checked.Document.Folding.Weights
	part, names := Part{Document: doc}, probeDimensions(checked.Document, checked.Sizes)
	for i, t := range c.inputs {
		id := c.entering[valueOf(t)]
		input := t.Entry.Node
		if !isInput(input) || input.ID != id {
			if input, err = names.inputFor(t, id, doc.Dims); err != nil {
				return Part{}, err
			}
		}
		if doc.Nodes = append(doc.Nodes, input); i >= c.asked {
			part.OtherInputs = append(part.OtherInputs, id)
		}
	}
	for _, scope := range slices.Backward(scopes) {
		for _, e := range scope.Entries {
			if c.kept[e] != "" {
				doc.Nodes = append(doc.Nodes, c.node(e))
			}
		}
		doc.Folding.Fold(scope.Body.Folding.Groups...)
	}
	groups := groupSizes(doc.Nodes)
	doc.Folding.Groups = slices.DeleteFunc(doc.Folding.Groups, func(group string) bool { return groups[group] == 0 })
	for _, t := range to {
		doc.Outputs = withOutput(doc.Outputs, c.ref(valueOf(t)), valueName(t, ":"))
	}
	keepSizes(doc, checked.Sizes)
	if err := addedProblem(checked, checked.After(doc)); err != nil {
		return Part{}, err
	}
	// Positions from several bodies mean nothing together, and the new inputs have none.
	if len(scopes) > 1 || slices.ContainsFunc(c.inputs, func(t model.Target) bool { return !isInput(t.Entry.Node) }) {
		doc = Change(doc, nil, func(n *model.Node) { n.Position = nil }, placedIDs(doc.Nodes)...)
	}
	part.Document = doc
	return part, nil
}

func placedIDs(nodes []*model.Node) (ids []string) {
	for _, n := range nodes {
		if n.Position != nil {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

// value is a Target without the name that it was asked for by.
type value struct {
	entry  *model.Entry
	output int
}

func valueOf(t model.Target) value { return value{t.Entry, t.Output} }

func isInput(n *model.Node) bool { return n.Is(ops.Source) && n.Feedable() && n.Value == nil }

// valueName is what to call a value outside its body: what the user or its model called it, or else after its node.
func valueName(t model.Target, beforeOutput string) string {
	switch n := t.Entry.Node; {
	case t.Name != "" && !strings.HasPrefix(t.Name, "[") && t.Name != fmt.Sprintf("%s:%d", n.ID, t.Output):
		return t.Name
	case t.Output == 0:
		return n.ID
	case t.Output > 0 && t.Output < len(n.OutputNames) && n.OutputNames[t.Output] != "":
		return n.OutputNames[t.Output]
	}
	return fmt.Sprint(t.Entry.Node.ID, beforeOutput, t.Output)
}

// withOutput lists a value under a name, or under one like it if that is another's.
func withOutput(outputs []model.Ref, ref model.Ref, name string) []model.Ref {
	for wanted, i := name, 2; ; name, i = fmt.Sprintf("%s_%d", wanted, i), i+1 {
		at := slices.IndexFunc(outputs, func(r model.Ref) bool { return r.Label() == name })
		if at < 0 {
			break
		} else if outputs[at].SameValue(ref) {
			return outputs
		}
	}
	if name != ref.Node {
		ref.Name = name
	}
	return append(outputs, ref)
}

// scopesOf returns the innermost body that has an output, and those around it.
func scopesOf(from, to []model.Target) (scopes []*model.Scope, err error) {
	if len(to) == 0 {
		return nil, errors.New("name a value for the part to end at")
	}
	deepest := slices.MaxFunc(to, func(a, b model.Target) int { return len(a.Entry.Scope.Place) - len(b.Entry.Scope.Place) }).Entry
	for e := deepest; e != nil; e = e.Scope.Owner {
		scopes = append(scopes, e.Scope)
	}
	for _, t := range slices.Concat(from, to) {
		if !slices.Contains(scopes, t.Entry.Scope) {
			return nil, fmt.Errorf("%q is in a loop or branch that %q is outside: end the part in there, or take the whole of %q",
				t.Entry.Title(), deepest.Title(), t.Entry.Scope.Owner.Title())
		}
	}
	for _, t := range to {
		if t.Entry.Op != nil {
			err = errors.Join(err, verifyTensor(t))
		}
	}
	return scopes, err
}

type cutting struct {
	checked *model.Checked
	// inputs begins with those that were asked for.
	inputs []model.Target
	asked  int
	// entering and kept give the ids in the part.
	entering map[value]string
	kept     map[*model.Entry]string
}

func (c *cutting) enter(t model.Target) {
	if c.entering[valueOf(t)] == "" {
		c.inputs, c.entering[valueOf(t)] = append(c.inputs, t), valueName(t, "_")
	}
}

// gather walks back from the outputs until it meets an input.
func (c *cutting) gather(from, to []model.Target) error {
	for _, t := range from {
		if err := verifyTensor(t); err != nil {
			return err
		}
		c.enter(t)
	}
	c.asked = len(c.inputs)
	reached := map[value]bool{}
	for queue := slices.Clone(to); len(queue) > 0; queue = queue[1:] {
		t, e := queue[0], queue[0].Entry
		switch reached[valueOf(t)] = true; {
		case c.entering[valueOf(t)] != "" || c.kept[e] != "":
			continue
		case isInput(e.Node) || e.Node.Is(ops.LoopState):
			c.enter(model.Target{Entry: e, Output: t.Output})
			continue
		case e.Stale:
			return fmt.Errorf("%q is part of a stale gradient: derive it again first", e.Title())
		case ReadsOuterLoop(e.Node):
			return fmt.Errorf("a branch of %q reads the loop around it: extract the whole loop", e.Title())
		}
		c.kept[e] = e.Node.ID
		for _, ref := range Reads(e.Node) {
			source := e.Scope.Resolve(ref.Node)
			if source == nil {
				return fmt.Errorf("node %q: there is no node %q", e.Title(), ref.Node)
			}
			queue = append(queue, model.Target{Entry: source, Output: ref.Output})
		}
	}
	for _, t := range from {
		if !reached[valueOf(t)] {
			return fmt.Errorf("the part would not use %q: no output depends on it, or only through another input", t.Entry.Title())
		}
	}
	return nil
}

// name settles clashes of ids. The inputs choose first, and then the bodies from the inside out.
func (c *cutting) name(scopes []*model.Scope) {
	free, taken, inner := c.checked.Document.FreeIDs(), map[string]bool{}, map[string]bool{}
	for e := range c.kept {
		for _, body := range e.Node.Bodies {
			body.Walk(func(n *model.Node) { inner[n.ID] = true })
		}
	}
	claim := func(id string, e *model.Entry) string {
		if taken[id] || id != e.Node.ID && inner[id] {
			id = free(id)
		}
		for taken[id] {
			id = free(id)
		}
		taken[id] = true
		return id
	}
	for _, t := range c.inputs {
		c.entering[valueOf(t)] = claim(c.entering[valueOf(t)], t.Entry)
	}
	for _, scope := range scopes {
		for _, e := range scope.Entries {
			if c.kept[e] != "" {
				c.kept[e] = claim(e.Node.ID, e)
			}
		}
	}
}

func (c *cutting) ref(v value) model.Ref {
	if id := c.entering[v]; id != "" {
		return model.Ref{Node: id}
	}
	return model.Ref{Node: c.kept[v.entry], Output: v.output}
}

// node returns a kept node as the part has it.
func (c *cutting) node(e *model.Entry) *model.Node {
	n := e.Node
	if id := c.kept[e]; id != n.ID || e.Scope.Owner != nil {
		n = n.Renamed(id)
		keepStream(e, n)
		for i, body := range e.Bodies {
			n.Bodies[i] = body.Rewritten(keepStream)
		}
	}
	if inGradient(n) {
		n = rewritten(n, leaveGradient)
	}
	return redirected(n, func(r model.Ref) model.Ref {
		if r.Node == "" {
			return r
		}
		return c.ref(value{e.Scope.Resolve(r.Node), r.Output})
	})
}
