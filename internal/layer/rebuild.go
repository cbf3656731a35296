package layer

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// fresh returns the nodes of the layer on their own, with its input unwired.
func (l Layer) fresh(written map[string]json.RawMessage, input ops.Type) (*model.Body, error) {
	settings, err := l.Def.Settings.Read(written)
	if err != nil {
		return nil, err
	}
	if input, err = l.Def.fit(settings, input); err != nil {
		return nil, err
	}
	g := ops.NewGraph()
	b, x := NewBuilder(g), g.Input(l.Result.ID+"/", input.DType, input.Shape...)
	y, err := b.build(l.Def, l.Result.ID, x, written)
	if err != nil {
		return nil, err
	}
	doc, err := b.Document(y)
	if err != nil {
		return nil, err
	}
	doc.Nodes = slices.DeleteFunc(doc.Nodes, func(n *model.Node) bool { return n.ID == x.Node().Name() })
	return &doc.Body, nil
}

// rebuild returns doc with the layer made anew. A part that was there keeps its id, its place, and what else still fits.
func (l Layer) rebuild(doc *model.Document, written map[string]json.RawMessage, input ops.Type) (*model.Document, error) {
	body, err := l.fresh(written, input)
	if err != nil {
		return nil, fmt.Errorf("layer %q: %w", l.Result.ID, err)
	}
	old, gone := map[string]*model.Node{"": l.Result}, map[string]bool{}
	for _, n := range l.Members {
		old[n.Origin.Part], gone[n.ID] = n, true
	}
	frozen := slices.ContainsFunc(l.Members, func(n *model.Node) bool { return n.Frozen })
	mode := slices.IndexFunc(doc.Nodes, func(n *model.Node) bool { return n.Mode })
	free, ids := doc.FreeIDs(), map[string]string{}
	for _, n := range body.Nodes {
		switch {
		case n.Mode && mode >= 0:
			ids[n.ID] = doc.Nodes[mode].ID
		case !n.Mode && old[n.Origin.Part] != nil:
			ids[n.ID] = old[n.Origin.Part].ID
		default:
			ids[n.ID] = free(n.ID)
		}
	}
	edit.Redirect(body, func(ref model.Ref) model.Ref {
		if id, renamed := ids[ref.Node]; renamed {
			ref.Node = id
		}
		return ref
	})

	var nodes []*model.Node
	for _, n := range body.Nodes {
		if n.ID = ids[n.ID]; n.Mode {
			if mode < 0 {
				nodes = append(nodes, n)
			}
			continue
		}
		if n.Group, n.Position = l.Result.Group, l.Result.Position; frozen {
			setFrozen(n, true)
		}
		if n.Origin.Part == inputPart {
			n.Inputs = append(slices.Clone(l.Input.Inputs), model.Ref{})[:1]
		}
		if before := old[n.Origin.Part]; before != nil {
			inherit(n, before)
		}
		nodes = append(nodes, n)
		delete(gone, n.ID)
	}
	for id := range gone {
		doc = edit.Delete(doc, nil, id)
	}
	return doc.Edit(nil, func(top *model.Body) {
		isReplaced := func(n *model.Node) bool {
			return slices.ContainsFunc(nodes, func(made *model.Node) bool { return made.ID == n.ID })
		}
		at := slices.IndexFunc(top.Nodes, isReplaced)
		if at < 0 {
			at = len(top.Nodes)
		}
		top.Nodes = slices.Insert(slices.DeleteFunc(top.Nodes, isReplaced), at, nodes...)
	}), nil
}

func inherit(n, before *model.Node) {
	n.Position, n.Breakpoint, n.Watched, n.OutputNames = before.Position, before.Breakpoint, before.Watched, before.OutputNames
	if n.Op != "variable" || before.Op != "variable" || before.Value == nil {
		return
	}
	_, dims := n.Declared()
	if _, had := before.Declared(); slices.Equal(dims, had) {
		n.Value, n.Init, n.Feed = before.Value, before.Init, before.Feed
	}
}
