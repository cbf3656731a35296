package app

import (
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// sceneBuilder describes the body on the canvas, with what checking and running have found.
type sceneBuilder struct {
	*editor
	scope *model.Scope
	nodes []render.Node
	wires []render.Wire
	// used has the most outputs of each node that any wire needs.
	used     map[string]int
	captured []*model.Entry
	warnings map[*model.Entry]string
	outputs  map[string]bool
	chosen   *model.Entry
	partner  *model.Entry
}

func (e *editor) scene() *render.Scene {
	b := &sceneBuilder{editor: e, scope: e.scope(), used: map[string]int{}, warnings: map[*model.Entry]string{}, outputs: map[string]bool{}, chosen: e.selected()}
	if b.chosen != nil {
		b.partner = e.checked.Forward(b.chosen)
	}
	for _, warning := range e.checked.Warnings {
		b.warnings[warning.Entry] = warning.Message
	}
	if len(e.place) == 0 {
		for _, ref := range e.doc.Outputs {
			b.outputs[ref.Node] = true
		}
	}
	for _, entry := range b.scope.Entries {
		p := portsOf(entry.Node)
		b.nodes = append(b.nodes, b.node(entry, p))
		b.wire(entry.Node.ID, p.refs)
	}
	if b.scope.Owner != nil {
		b.addGhosts()
	}
	for i := range b.nodes {
		for n := &b.nodes[i]; len(n.Outputs) < b.used[n.ID]; {
			n.Outputs = append(n.Outputs, render.Output{Type: "?"})
		}
	}
	scene := render.NewScene(b.nodes, b.wires)
	scene.Hint = "Drag an operation from the palette, or double-click here to search"
	return scene
}

func (b *sceneBuilder) wire(id string, refs []model.Ref) {
	const mostOutputsShown = 256
	for port, ref := range refs {
		source := b.scope.Resolve(ref.Node)
		if source == nil {
			continue
		}
		from := ref.Node
		if source.Scope != b.scope {
			if from = ghostOf(from); !slices.Contains(b.captured, source) {
				b.captured = append(b.captured, source)
			}
		}
		b.used[from] = max(b.used[from], min(ref.Output+1, mostOutputsShown))
		b.wires = append(b.wires, render.Wire{From: render.Port{Node: from, Index: ref.Output}, To: render.Port{Node: id, Index: port}})
	}
}

// outline describes what a node looks like before it is checked.
func outline(n *model.Node, p ports) render.Node {
	node := render.Node{
		ID: n.ID, Title: n.ID, Op: n.Op, Inputs: p.inputs, Outputs: make([]render.Output, p.outputs),
		HasBody: len(n.Bodies) > 0, Breakpoint: n.Breakpoint, IsGradient: n.Origin != nil && len(n.Origin.Forward) > 0,
	}
	// A gradient node's id is long, and all of them begin alike.
	if origin := n.Origin; node.IsGradient && strings.HasPrefix(n.ID, "d"+origin.Gradient+"/") {
		node.Title, node.Op = n.Op, "for "+origin.Forward[len(origin.Forward)-1]
		if of := strings.TrimPrefix(n.ID, "d"+origin.Gradient+"/d"); slices.Contains(origin.GradientOf, of) {
			node.Title, node.Op = "∇ "+of, n.Op
		}
	}
	if n.Position != nil {
		node.Pos = render.Point(*n.Position)
	}
	if def, err := ops.Lookup(n.Op); err == nil {
		node.Family = def.Family
	}
	return node
}

func outputsOf(entry *model.Entry, count int) []render.Output {
	if entry.Op == nil {
		return slices.Repeat([]render.Output{{Type: "?"}}, count)
	}
	call := entry.Op.Call()
	outputs := make([]render.Output, len(call.Outputs))
	for i, out := range call.Outputs {
		if outputs[i].Type = out.String(); i < len(call.Def.Outputs) {
			outputs[i].Name = call.Def.Outputs[i]
		}
	}
	return outputs
}

func (b *sceneBuilder) node(entry *model.Entry, p ports) render.Node {
	n, key := outline(entry.Node, p), keyOf(entry)
	n.Outputs, n.Stale, n.IsOutput = outputsOf(entry, p.outputs), entry.Stale, b.outputs[n.ID]
	n.Lit = entry == b.partner || b.chosen != nil && n.IsGradient && slices.Equal(entry.Node.Origin.Forward, b.chosen.Path())
	n.Preview, n.Paused = b.run.previews[key], b.run.paused() && b.run.next == key
	if row, timed := b.run.times[key]; timed && len(p.inputs) > 0 {
		n.Time = human.Duration(row.inclusive)
	}
	cause := entry.Cause
	switch {
	case b.run.failure != nil && b.run.failure.key == key:
		n.State, n.Message = render.Problem, entry.Node.Op+": "+b.run.failure.message
	case cause != nil && cause.Entry == entry:
		n.State, n.Message = render.Problem, cause.Message
		if cause.Port >= 0 && cause.Port < len(n.Inputs) {
			n.Inputs[cause.Port].Wrong = true
		}
	case cause != nil && encloses(entry, cause.Entry):
		n.State, n.Message = render.Problem, "inside, at "+cause.ID+": "+cause.Message
	case cause != nil:
		n.State = render.Blocked
	case b.warnings[entry] != "":
		n.State, n.Message = render.Warning, b.warnings[entry]
	case feed.Unfed(b.checked, entry) && entry.Node.Feed != nil:
		n.State, n.Message = render.Warning, "reading its file…"
	case feed.Unfed(b.checked, entry):
		n.State, n.Message = render.Warning, "has no data yet"
	}
	return n
}

// encloses reports whether inner lies in one of outer's bodies, at any depth.
func encloses(outer, inner *model.Entry) bool {
	for inner != nil && inner.Scope.Owner != outer {
		inner = inner.Scope.Owner
	}
	return inner != nil
}

// keyOf identifies a node across checks of a document.
func keyOf(entry *model.Entry) string { return entry.Scope.Place.Key(entry.Node.ID) }
