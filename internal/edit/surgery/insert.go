package surgery

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/expression"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// onWire is what an expression calls the value of the wire that it goes on.
const onWire = "_"

// Readers lists the inputs in a body that a value is wired to.
func Readers(b *model.Body, from model.Ref) (inputs []edit.Input) {
	for _, n := range b.Nodes {
		for port, ref := range n.Inputs {
			if ref.SameValue(from) {
				inputs = append(inputs, edit.Input{Node: n.ID, Port: port})
			}
		}
		if slices.ContainsFunc(edit.Captures(n.Bodies...), from.SameValue) {
			inputs = append(inputs, edit.Input{Node: n.ID, Captured: from})
		}
	}
	for port := edit.ConditionPort; port < len(b.Outputs); port++ {
		if input := (edit.Input{Port: port}); input.Source(b).SameValue(from) {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// Insert puts an expression between a value, which it calls _, and some of its Readers. An op's name alone is applied to the value.
func Insert(scope *model.Scope, checked *model.Checked, from model.Ref, to []edit.Input, text string, at model.Position) (
	expression.Result, error,
) {
	names := expression.Names{Bound: map[string]model.Ref{onWire: from}, Free: checked.Document.FreeIDs()}
	result, nodes, err := build(checked, scope.Place, asExpression(text, onWire), at, names)
	if err != nil {
		return result, err
	}
	if !slices.ContainsFunc(edit.Captures(&model.Body{Nodes: nodes}), from.SameValue) {
		return result, errors.New("the expression does not use the wire's value: write _ for it, as in relu(_) * 2")
	}
	ends := []string{from.Node}
	for _, input := range to {
		ends = append(ends, input.Node)
	}
	group := edit.GroupOf(scope.Body, ends...)
	for _, n := range nodes {
		n.Group = group
	}
	doc := checked.Document.Edit(scope.Place, func(b *model.Body) { b.Nodes = append(b.Nodes, nodes...) })
	for _, input := range to {
		doc = edit.Wire(doc, scope.Place, result.Value, input)
	}
	result.Document, err = edit.Judged(checked, doc)
	return result, err
}

// asExpression makes a call of an op's name, and a node of an argument's name. It leaves any other text.
func asExpression(text string, arguments ...string) string {
	switch name := strings.TrimSpace(text); {
	case slices.Contains(arguments, name):
		return "identity(" + name + ")"
	case ops.Registered(name):
		return name + "(" + strings.Join(arguments, ", ") + ")"
	}
	return text
}

// build returns the nodes of an expression whose value is one of those nodes'.
func build(checked *model.Checked, place model.Place, text string, at model.Position, names expression.Names) (
	expression.Result, []*model.Node, error,
) {
	result, nodes, err := expression.Build(checked, place, text, at, names)
	if err == nil && !slices.Contains(result.Nodes, result.Value.Node) {
		err = fmt.Errorf("the expression ends with %q, which is a node already", result.Value.Node)
	}
	return result, nodes, err
}
