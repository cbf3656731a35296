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

func isParameter(n *model.Node) bool { return Trainable(n) || n.Frozen }

// Choice picks the variables, at any depth, that an action is for.
type Choice func(variable *model.Node) bool

// Group chooses the variables in a group, and in the groups inside it. The empty group is everything.
func Group(path string) Choice {
	return func(n *model.Node) bool { return path == "" || n.Group == path || strings.HasPrefix(n.Group, path+"/") }
}

// Among chooses some nodes of one document, and those inside them.
func Among(nodes []*model.Node) Choice {
	chosen := map[*model.Node]bool{}
	(&model.Body{Nodes: nodes}).Walk(func(n *model.Node) { chosen[n] = true })
	return func(n *model.Node) bool { return chosen[n] }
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

// Freeze returns doc with the chosen parameters frozen or thawed.
func (chosen Choice) Freeze(doc *model.Document, frozen bool) *model.Document {
	return ChangeVariables(doc, func(_ model.Place, n *model.Node) *model.Node {
		if chosen(n) {
			n = n.Clone()
			setFrozen(n, frozen)
		}
		return n
	})
}

// Frozen reports whether any chosen parameter is frozen.
func (chosen Choice) Frozen(doc *model.Document) bool {
	return slices.ContainsFunc(chosen.Parameters(doc), func(n *model.Node) bool { return n.Frozen })
}

// Reinitialize returns doc with the chosen parameters and statistics drawn anew, but for those that are frozen. Seed 0 brings
// back their first values. A trainable variable with no initialiser is drawn by Glorot's if it has two axes or more.
func (chosen Choice) Reinitialize(doc *model.Document, seed int64) (redrawn *model.Document, err error) {
	redrawn = ChangeVariables(doc, func(_ model.Place, n *model.Node) *model.Node {
		dtype, shape := typeOf(n, doc.Dims)
		init := model.Init{Kind: "glorot", Seed: seedFor(n.ID, 0)}
		switch {
		case !chosen(n) || n.Frozen || n.Init == nil && (!Trainable(n) || len(shape) < 2):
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

// Parameters returns the chosen variables that are trainable or frozen.
func (chosen Choice) Parameters(doc *model.Document) (variables []*model.Node) {
	doc.Walk(func(n *model.Node) {
		if isParameter(n) && chosen(n) {
			variables = append(variables, n)
		}
	})
	return variables
}
