package model

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/ops"
)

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
			return nil, Gradient{},
				fmt.Errorf("node %q is inside a loop or branch, where it has no one value: choose a value that goes in or comes out",
					target.Entry.Title())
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
		if e.Op != nil && reached[outermost.Op] && e.Node.Op == "variable" && e.Op.Call().Bool("trainable") &&
			ops.Floats.Has(e.Op.Output(0).Type()) {
			targets = append(targets, Target{Name: e.Node.ID, Entry: e})
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("node %q reaches no trainable variable: mark one as trainable, or name what to differentiate by",
			objective.Entry.Title())
	}
	return targets, nil
}
