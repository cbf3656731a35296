package model

import (
	"encoding/json"
	"slices"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

// attachDebugging moves breakpoints and watches onto the nodes that they name. Entries of any other design stay.
func (left *unknownFields) attachDebugging(byID map[string]*Node) {
	list := func(name string) []json.RawMessage {
		entries, listed := notation.Entries(left.view[name])
		if listed {
			delete(left.view, name)
		}
		return entries
	}
	left.breakpoints = slices.DeleteFunc(list("breakpoints"), func(raw json.RawMessage) bool {
		id, breakpoint := readBreakpoint(raw)
		if n := byID[id]; n != nil && n.Breakpoint == nil {
			n.Breakpoint = breakpoint
			return true
		}
		return false
	})
	left.watches = slices.DeleteFunc(list("watches"), func(raw json.RawMessage) bool {
		id, _ := notation.Unquote(raw)
		if byID[id] != nil {
			byID[id].Watched = true
		}
		return byID[id] != nil
	})
}

func readBreakpoint(raw json.RawMessage) (id string, b *Breakpoint) {
	if id, plain := notation.Unquote(raw); plain {
		return id, &Breakpoint{}
	}
	quiet := &reader{}
	b = &Breakpoint{unknown: quiet.object(raw, "")}
	id, b.Condition = quiet.textOf(b.unknown, "node"), quiet.textOf(b.unknown, "if")
	if b.Skip = quiet.wholeOf(b.unknown, "skip"); quiet.err != nil {
		return "", nil
	}
	return id, b
}

func (b *Body) writeDebugging(view *members) {
	var breakpoints, watches []json.RawMessage
	for _, n := range b.Nodes {
		if n.Breakpoint != nil {
			breakpoints = append(breakpoints, n.Breakpoint.write(n.ID))
		}
		if n.Watched {
			watches = append(watches, notation.Quote(n.ID))
		}
	}
	oneLine := func(raw json.RawMessage) []byte { return notation.OneLine(raw) }
	view.add("breakpoints", listOf(append(breakpoints, b.unknown.breakpoints...), oneLine)).
		add("watches", listOf(append(watches, b.unknown.watches...), oneLine))
}

func (b *Breakpoint) write(id string) []byte {
	if b.Condition == "" && b.Skip == 0 && len(b.unknown) == 0 {
		return notation.Quote(id)
	}
	m := newMembers().text("node", id).text("if", b.Condition)
	if b.Skip != 0 {
		m.add("skip", notation.FormatAttr(ops.Int(b.Skip)))
	}
	return m.rest(b.unknown).line()
}
