package surgery

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/expression"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// ReplaceOp gives every node of one op another, in bodies too, and counts them. Each keeps
// its id, its wires and the attributes that the new op has. A gradient's nodes are left to be derived again.
func ReplaceOp(checked *model.Checked, old, op string) (*model.Document, int, error) {
	def, err := ops.Lookup(op)
	if err != nil {
		return nil, 0, err
	} else if op == old {
		return nil, 0, fmt.Errorf("choose another op than %s", op)
	}
	doc, count := checked.Document, 0
	var present []string
	for _, scope := range scopesInsideOut(checked.Top) {
		var ids []string
		for _, n := range scope.Body.Nodes {
			if present = append(present, n.Op); n.Op == old && !inGradient(n) {
				ids = append(ids, n.ID)
			}
		}
		if count += len(ids); len(ids) == 0 {
			continue
		}
		doc = edit.Change(doc, scope.Place, func(n *model.Node) {
			n.Op, n.Types, n.Updates, n.Origin = op, nil, nil, layerOrigin(n)
			maps.DeleteFunc(n.Attrs, func(name string, _ json.RawMessage) bool {
				return !slices.ContainsFunc(def.Attrs, func(attr ops.AttrDef) bool { return attr.Name == name })
			})
		}, ids...)
	}
	if count == 0 {
		return nil, 0, fmt.Errorf("no node has the op %q%s", old, humanize.Suggest(old, present))
	}
	doc, err = edit.Judged(checked, doc)
	return doc, count, err
}

// layerOrigin is the origin of what replaces n. That is still a part of n's layer, but is no longer the operator that was imported.
func layerOrigin(n *model.Node) *model.Origin {
	if n.Origin != nil && n.Origin.Layer != "" {
		return n.Origin
	}
	return nil
}

// Replace puts an expression of the pattern's Names, or an op applied to them all, in place of every match.
// Its result takes the id of the match's. The match's other nodes go, unless something else reads them.
func (p *Pattern) Replace(text string) (*model.Document, error) {
	doc, free := edit.WithOutputsListed(p.checked), p.checked.Document.FreeIDs()
	replacements, spent := map[*model.Entry][]*model.Node{}, map[model.NodeID]bool{}
	for _, m := range p.matches {
		nodes, err := p.replacement(m, asExpression(text, p.Names...), free)
		if err != nil {
			return nil, fmt.Errorf("at %q: %w", m.root.Title(), err)
		}
		replacements[m.root] = nodes
		for _, e := range slices.AppendSeq(slices.Clone(m.constants), maps.Values(m.nodes)) {
			spent[e.ID()] = e != m.root
		}
	}
	for _, scope := range scopesInsideOut(p.checked.Top) {
		doc = doc.Edit(scope.Place, func(b *model.Body) {
			var nodes []*model.Node
			for i, n := range b.Nodes {
				if replacement := replacements[scope.Entries[i]]; replacement != nil {
					nodes = append(nodes, replacement...)
				} else {
					nodes = append(nodes, n)
				}
			}
			b.Nodes = nodes
		})
		doc = sweep(doc, scope.Place, func(n *model.Node) bool { return spent[scope.Place.NodeID(n.ID)] })
	}
	return edit.Judged(p.checked, doc)
}

func (p *Pattern) replacement(m *match, text string, free func(string) string) ([]*model.Node, error) {
	names := expression.Names{Bound: map[string]model.Ref{}, Free: free}
	for i, input := range p.Inputs {
		names.Bound[p.Names[i]] = m.inputs[input]
	}
	result, nodes, err := build(p.checked, m.root.Scope.Place, text, model.Position{}, names)
	if err != nil {
		return nil, err
	} else if len(result.Variables) > 0 {
		return nil, fmt.Errorf("%q is no op, no node and no input of the pattern", result.Variables[0])
	}
	old, body := m.root.Node, &model.Body{Nodes: nodes}
	for _, n := range nodes {
		if n.Group, n.Position = old.Group, nil; n.ID == result.Value.Node {
			n.ID, n.Position, n.Origin, n.OutputNames = old.ID, old.Position, layerOrigin(old), old.OutputNames
			n.Breakpoint, n.Watched = old.Breakpoint, old.Watched
		}
	}
	edit.Redirect(body, edit.Renaming(result.Value.Node, old.ID))
	return body.Nodes, nil
}
