package layer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
)

// Conflict is the error of a rebuild that cannot keep all of the user's edits.
type Conflict struct {
	Layer string
	// Lost words each edit that would go.
	Lost []string
	// Without is the document with the layer rebuilt, and without those edits.
	Without *model.Document
}

func (c *Conflict) Error() string {
	return fmt.Sprintf("rebuilding layer %q would lose %s", c.Layer, strings.Join(c.Lost, "; and "))
}

// merger carries the user's edits into a new build of a layer. It is a three-way merge of each part as it
// was built (base), as it stands in the document (own), and as it is built now (next). All three have the document's ids.
type merger struct {
	checked *model.Checked
	// own has the layer's members by id, and next has the counterpart of each node of base.
	own, base, next map[string]*model.Node
	// redraw says that the parameters are to take their new values.
	redraw bool
	lost   []string
}

func (m *merger) lose(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(m.lost, text) {
		m.lost = append(m.lost, text)
	}
}

// followed returns where the value of a part has gone. The layer's result, and whatever is no part, stay where they are.
func (m *merger) followed(ref model.Ref) model.Ref {
	if next := m.next[ref.Node]; next != nil && !isResult(m.base[ref.Node]) {
		ref.Node = next.ID
	}
	return ref
}

// rewired reports whether the user has put another wire in place of one that was built. A wire that was only cut is mended.
func rewired(base, own model.Ref) bool { return own.Node != "" && !own.SameValue(base) }

// merge changes next, which is the caller's own.
func (m *merger) merge(base, own, next *model.Node) {
	m.mergeSettings(base, own, next)
	for port, wire := range own.Inputs {
		switch {
		case port < len(base.Inputs):
			m.mergeWire(own, base.Inputs[port], wire, next.Inputs, port)
		case wire.Node == "":
		case base.Op == next.Op && len(next.Inputs) <= port:
			next.Inputs = append(append(next.Inputs, make([]model.Ref, port-len(next.Inputs))...), m.followed(wire))
		default:
			m.lose("the wire from %q to %q", wire.Node, own.ID)
		}
	}
	m.mergeBodies(base, own, next)
	if next.Op == "variable" && own.Op == "variable" {
		m.mergeParameter(own, next)
	}
}

func (m *merger) mergeSettings(base, own, next *model.Node) {
	built, edited, wanted := settingsOf(base), settingsOf(own), settingsOf(next)
	names := maps.Clone(built)
	maps.Copy(names, edited)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		switch {
		case edited[name] == built[name] || edited[name] == wanted[name]:
		case wanted[name] != built[name] || wanted["op"] != built["op"]:
			m.lose("the %s that you gave %q", name, own.ID)
		case name == "op":
			next.Op = own.Op
		case name == "value":
			next.Value = own.Value
		default:
			edit.SetAttr(next, name, own.Attrs[name])
		}
	}
}

// mergeWire puts the user's wire, if it is one, in the place among ports that matches the built one.
// That is port itself, unless they have shifted.
func (m *merger) mergeWire(node *model.Node, built, wire model.Ref, ports []model.Ref, port int) {
	if !rewired(built, wire) {
		return
	}
	source := m.next[built.Node]
	isSource := func(r model.Ref) bool { return source != nil && r == model.Ref{Node: source.ID, Output: built.Output} }
	if port >= len(ports) || !isSource(ports[port]) {
		port = slices.IndexFunc(ports, isSource)
	}
	if port < 0 {
		m.lose("the wire from %q to %q", wire.Node, node.ID)
		return
	}
	if source.Op == "variable" && m.own[built.Node] == nil {
		// The wire stands in for a parameter, so it must have the shape that the parameter now would.
		_, had := m.base[built.Node].Declared()
		_, wanted := source.Declared()
		entry := m.checked.Top.Resolve(wire.Node)
		if !slices.Equal(had, wanted) &&
			(entry == nil || entry.Op == nil || !entry.Output(wire.Output).Type().Shape.Equal(wanted.Resolve(nil))) {
			m.lose("the wire from %q to %q, where the shape %v is now needed", wire.Node, node.ID, wanted)
			return
		}
	}
	ports[port] = m.followed(wire)
}

// mergeBodies takes what bodies capture for more inputs. Other edits within them stay only if the bodies are built as before.
func (m *merger) mergeBodies(base, own, next *model.Node) {
	captured := func(n *model.Node) []model.Ref { return edit.Captures(n.Bodies...) }
	from, holder := captured(next), next.Clone()
	to := slices.Clone(from)
	switch {
	case sameBodies(base, own):
		for i, wire := range captured(own) {
			m.mergeWire(own, captured(base)[i], wire, to, i)
		}
		copyMarks(holder, own)
	case sameBodies(base, next):
		holder.Bodies, from, to = own.Bodies, captured(own), nil
		nameStreams(holder, next.ID)
		for _, ref := range from {
			if source := m.next[ref.Node]; source != nil {
				ref.Node = source.ID
			}
			to = append(to, ref)
		}
	default:
		m.lose("your edits inside %q", own.ID)
	}
	holder.Inputs = nil
	outside := &model.Body{Nodes: []*model.Node{holder}}
	edit.Redirect(outside, func(r model.Ref) model.Ref {
		if i := slices.IndexFunc(from, r.SameValue); i >= 0 {
			return to[i]
		}
		return r
	})
	next.Bodies = outside.Nodes[0].Bodies
}

// copyMarks gives the nodes inside n the positions, breakpoints and watches that those inside from have, as far as their ops agree.
func copyMarks(n, from *model.Node) {
	for k, body := range n.Bodies[:min(len(n.Bodies), len(from.Bodies))] {
		for i, inner := range body.Nodes[:min(len(body.Nodes), len(from.Bodies[k].Nodes))] {
			old := from.Bodies[k].Nodes[i]
			if old.Op != inner.Op {
				break
			}
			inner.Position, inner.Breakpoint, inner.Watched = old.Position, old.Breakpoint, old.Watched
			copyMarks(inner, old)
		}
	}
}

// nameStreams makes the random nodes inside n, which is the caller's own copy, draw by the layer's name. See drawsItsOwn.
func nameStreams(n *model.Node, name string) {
	n.Bodies = slices.Clone(n.Bodies)
	for k, body := range n.Bodies {
		n.Bodies[k] = body.Clone()
		for i, inner := range body.Nodes {
			if inner = inner.Clone(); inner.Attrs["stream"] != nil {
				inner.Attrs["stream"] = notation.Quote(name)
			}
			n.Bodies[k].Nodes[i] = inner
			nameStreams(inner, name)
		}
	}
}

func (m *merger) mergeParameter(own, next *model.Node) {
	edit.SetAttr(next, "trainable", own.Attrs["trainable"])
	next.Frozen = own.Frozen
	_, dims := next.Declared()
	switch _, had := own.Declared(); {
	case !slices.Equal(dims, had) && own.Feed != nil:
		m.lose("the file that feeds %q, where the shape %v is now needed", own.ID, dims)
	case !slices.Equal(dims, had):
	case m.redraw:
		next.Feed = own.Feed
	default:
		next.Value, next.Init, next.Feed = own.Value, own.Init, own.Feed
	}
}

// drop notes the edits to a part that the new build lacks.
func (m *merger) drop(base, own *model.Node) {
	if !sameSettings(base, own) || !sameBodies(base, own) || own.Feed != nil {
		m.lose("your edits to %q, which is no longer needed", own.ID)
	}
	for port, wire := range own.Inputs {
		if wire.Node != "" && (port >= len(base.Inputs) || rewired(base.Inputs[port], wire)) {
			m.lose("the wire from %q to %q", wire.Node, own.ID)
		}
	}
}

// cutOff notes the wires that lead from parts which are gone to the rest of the graph. A gradient is derived again in any case.
func (m *merger) cutOff(doc *model.Document, gone []string) {
	for _, n := range doc.Nodes {
		for _, ref := range sources(n) {
			if slices.Contains(gone, ref.Node) && !slices.Contains(gone, n.ID) && (n.Origin == nil || n.Origin.Gradient == "") {
				m.lose("the wire from %q, which is no longer needed, to %q", ref.Node, n.ID)
			}
		}
	}
	for _, ref := range doc.Outputs {
		if slices.Contains(gone, ref.Node) {
			m.lose("the output %q", ref.Label())
		}
	}
}
