package layer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/model"
)

// Trainable reports whether n is a variable that training changes by its gradient.
func Trainable(n *model.Node) bool {
	mark := string(n.Attrs["trainable"])
	return n.Op == "variable" && (mark == "true" || mark == "1")
}

// setFrozen changes the caller's own copy of a node.
func setFrozen(n *model.Node, frozen bool) {
	switch {
	case frozen && Trainable(n):
		n.Frozen, n.Attrs["trainable"] = true, json.RawMessage("false")
	case !frozen && n.Frozen:
		n.Frozen, n.Attrs["trainable"] = false, json.RawMessage("true")
	}
}

func inGroup(n *model.Node, group string) bool {
	return group == "" || n.Group == group || strings.HasPrefix(n.Group, group+"/")
}

// ChangeVariables returns doc with each variable, at any depth, replaced by what change returns: itself or a Clone.
func ChangeVariables(doc *model.Document, change func(place model.Place, variable *model.Node) *model.Node) *model.Document {
	var changed func(body *model.Body, place model.Place) *model.Body
	changed = func(body *model.Body, place model.Place) *model.Body {
		body = body.Clone()
		for i, n := range body.Nodes {
			if n.Op == "variable" {
				body.Nodes[i] = change(place, n)
			} else if len(n.Bodies) > 0 {
				body.Nodes[i] = n.Clone()
				for k, inner := range n.Bodies {
					body.Nodes[i].Bodies[k] = changed(inner, append(slices.Clip(place), model.Turn{ID: n.ID, Body: k}))
				}
			}
		}
		return body
	}
	result := *doc
	result.Body = *changed(&doc.Body, nil)
	return &result
}

// Freeze returns doc with the parameters in a group, and in the groups inside it, frozen or thawed. The empty group is everything.
func Freeze(doc *model.Document, group string, frozen bool) *model.Document {
	return ChangeVariables(doc, func(_ model.Place, n *model.Node) *model.Node {
		if inGroup(n, group) {
			n = n.Clone()
			setFrozen(n, frozen)
		}
		return n
	})
}

// Frozen reports whether a group has a frozen parameter.
func Frozen(doc *model.Document, group string) (frozen bool) {
	doc.Walk(func(n *model.Node) { frozen = frozen || n.Frozen && inGroup(n, group) })
	return frozen
}

// Reinitialize returns doc with a group's parameters and statistics drawn anew, but for those that are frozen. Seed 0 brings
// back their first values. A trainable variable with no initialiser is drawn by Glorot's if it has two axes or more.
func Reinitialize(doc *model.Document, group string, seed int64) (redrawn *model.Document, err error) {
	redrawn = ChangeVariables(doc, func(_ model.Place, n *model.Node) *model.Node {
		dtype, shape := typeOf(n, doc.Dims)
		init := model.Init{Kind: "glorot", Seed: seedFor(n.ID, 0)}
		switch {
		case !inGroup(n, group) || n.Frozen || n.Init == nil && (!Trainable(n) || len(shape) < 2):
			return n
		case n.Init != nil:
			init = *n.Init
		}
		if seed != 0 {
			init.Seed = seedFor(fmt.Sprint(init.Seed), seed)
		}
		value, failure := Draw(init, dtype, shape)
		if failure != nil {
			err = fmt.Errorf("node %q: %w", n.ID, failure)
			return n
		}
		n = n.Clone()
		n.Value = model.TensorLiteral(value)
		return n
	})
	if err != nil {
		return nil, err
	}
	return redrawn, nil
}

// Parameters returns the variables of a group, at any depth, that are trainable or frozen.
func Parameters(doc *model.Document, group string) (variables []*model.Node) {
	doc.Walk(func(n *model.Node) {
		if (Trainable(n) || n.Frozen) && inGroup(n, group) {
			variables = append(variables, n)
		}
	})
	return variables
}
