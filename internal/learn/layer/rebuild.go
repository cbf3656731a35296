package layer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	for _, n := range doc.Nodes {
		if n.Origin != nil && n.Origin.Part == inputPart {
			n.Inputs = []model.Ref{{}}
		}
	}
	return &doc.Body, nil
}

// rebuild returns the checked document with the layer made anew, or a Conflict. A part that was there keeps its id,
// its place, the user's edits, and unless redraw is set any value that still fits.
func (l Layer) rebuild(checked *model.Checked, written map[string]json.RawMessage, input ops.Type, redraw bool) (*model.Document, error) {
	next, err := l.fresh(written, input)
	if err != nil {
		return nil, fmt.Errorf("layer %q: %w", l.Result.ID, err)
	}
	base, err := l.fresh(l.Result.Origin.Settings, l.assumedInput())
	if err != nil {
		base, _ = l.fresh(written, input) // faulty settings tell nothing of how it was built
	}
	doc, pairs := checked.Document, counterparts(base, next)
	m := &merger{
		checked: checked, redraw: redraw, own: map[string]*model.Node{}, base: map[string]*model.Node{}, next: map[string]*model.Node{},
	}
	for _, n := range l.Members {
		m.own[n.ID] = n
	}
	l.giveIDs(doc, base, next, pairs)
	for _, n := range base.Nodes {
		m.base[n.ID] = n
	}
	bases := map[*model.Node]*model.Node{}
	for _, n := range next.Nodes {
		if earlier := pairs[n.ID]; earlier != nil {
			m.next[earlier.ID], bases[n] = n, earlier
		}
	}

	parameters := slices.DeleteFunc(slices.Clone(l.Members), func(n *model.Node) bool { return !isParameter(n) })
	frozen := len(parameters) > 0 && !slices.ContainsFunc(parameters, Trainable)
	// From the result back, so that a part is made only if another still reads it.
	var nodes []*model.Node
	needed := map[string]bool{}
	for _, n := range slices.Backward(next.Nodes) {
		if n.Mode && doc.Index(n.ID) >= 0 || !needed[n.ID] && m.own[n.ID] == nil {
			continue
		}
		setFrozen(n, frozen)
		if earlier := bases[n]; n.Origin != nil && n.Origin.Part == inputPart {
			n.Inputs = append(slices.Clone(l.Input.Inputs), model.Ref{})[:1]
		} else if earlier != nil && m.own[earlier.ID] != nil {
			m.merge(earlier, m.own[earlier.ID], n)
		}
		for _, ref := range sources(n) {
			needed[ref.Node] = true
		}
		nodes = append(nodes, l.placed(n, m.own[n.ID]))
	}
	slices.Reverse(nodes)

	var gone []string
	for _, n := range base.Nodes {
		if own := m.own[n.ID]; own != nil && m.next[n.ID] == nil {
			m.drop(n, own)
		}
		if m.own[n.ID] != nil && next.Index(n.ID) < 0 {
			gone = append(gone, n.ID)
		}
	}
	doc = withNodes(doc.Edit(nil, func(top *model.Body) { edit.Redirect(top, m.followed) }), nodes)
	if m.cutOff(doc, gone); len(gone) > 0 {
		doc = edit.Delete(doc, nil, gone...)
	}
	if len(m.lost) > 0 {
		return nil, &Conflict{Layer: l.Result.ID, Lost: m.lost, Without: doc}
	}
	return doc, nil
}

// giveIDs renames the nodes of two builds to what they are called in doc, or will be. pairs follows.
func (l Layer) giveIDs(doc *model.Document, base, next *model.Body, pairs map[string]*model.Node) {
	members, free := map[string]string{}, doc.FreeIDs()
	for _, n := range l.Members {
		members[n.Origin.Part] = n.ID
	}
	rename(base, func(n *model.Node) string {
		if n.Mode {
			return cmp.Or(modeID(doc), absent+n.ID)
		}
		return cmp.Or(members[n.Origin.Part], absent+n.ID)
	})
	earlier := maps.Clone(pairs)
	clear(pairs)
	rename(next, func(n *model.Node) (id string) {
		switch before := earlier[n.ID]; {
		case isResult(n):
			id = l.Result.ID
		case n.Mode && modeID(doc) != "":
			id = modeID(doc)
		case before != nil && !isResult(before) && !strings.HasPrefix(before.ID, absent):
			id = before.ID
		default:
			id = free(n.ID)
		}
		pairs[id] = earlier[n.ID]
		return id
	})
}

// absent starts the id of a part that was built, and that the user has since deleted or unwired.
const absent = "\x00"

func modeID(doc *model.Document) string {
	if i := slices.IndexFunc(doc.Nodes, func(n *model.Node) bool { return n.Mode }); i >= 0 {
		return doc.Nodes[i].ID
	}
	return ""
}

// rename changes the nodes of a fresh build in place.
func rename(body *model.Body, idOf func(*model.Node) string) {
	ids := map[string]string{}
	for _, n := range body.Nodes {
		ids[n.ID] = idOf(n)
	}
	renamed := body.Clone()
	edit.Redirect(renamed, func(ref model.Ref) model.Ref {
		ref.Node = cmp.Or(ids[ref.Node], ref.Node)
		return ref
	})
	for i, n := range body.Nodes {
		*n = *renamed.Nodes[i].Clone()
		n.ID = ids[n.ID]
	}
}

// placed gives a new part its place on the canvas: that of the node whose id it takes, if that is not nil.
func (l Layer) placed(n, old *model.Node) *model.Node {
	if n.Mode {
		return n
	}
	if n.Group, n.Position = l.Result.Group, l.Result.Position; old != nil {
		n.Group, n.Position, n.Breakpoint, n.Watched, n.OutputNames = old.Group, old.Position, old.Breakpoint, old.Watched, old.OutputNames
	}
	return n
}

// withNodes puts nodes in place of those with the same ids, or else at the end.
func withNodes(doc *model.Document, nodes []*model.Node) *model.Document {
	return doc.Edit(nil, func(top *model.Body) {
		isReplaced := func(n *model.Node) bool {
			return slices.ContainsFunc(nodes, func(made *model.Node) bool { return made.ID == n.ID })
		}
		at := slices.IndexFunc(top.Nodes, isReplaced)
		if at < 0 {
			at = len(top.Nodes)
		}
		top.Nodes = slices.Insert(slices.DeleteFunc(top.Nodes, isReplaced), at, nodes...)
	})
}

// added returns doc with a new layer, whose Result gives only its id and its place.
func (l Layer) added(doc *model.Document, written map[string]json.RawMessage) (*model.Document, error) {
	body, err := l.fresh(written, l.assumedInput())
	if err != nil {
		return nil, fmt.Errorf("layer %q: %w", l.Result.ID, err)
	}
	l.giveIDs(doc, &model.Body{}, body, map[string]*model.Node{})
	var nodes []*model.Node
	for _, n := range body.Nodes {
		if !n.Mode || modeID(doc) == "" {
			nodes = append(nodes, l.placed(n, nil))
		}
	}
	return withNodes(doc, nodes), nil
}
