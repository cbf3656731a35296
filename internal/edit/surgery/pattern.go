package surgery

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Pattern is some operations that end in one value, and every place in the document that is wired in the same way.
type Pattern struct {
	// Inputs are the values that enter the selected nodes, which an expression calls by Names.
	Inputs []model.Ref
	Names  []string

	checked *model.Checked
	root    *model.Entry
	// members has the operations, and the constants that a match must have equals of.
	members map[*model.Entry]bool
	matches []*match
}

type match struct {
	root *model.Entry
	// nodes pairs each of the pattern's operations with one here, and inputs each of its Inputs with a value.
	nodes  map[*model.Entry]*model.Entry
	inputs map[model.Ref]model.Ref
	// constants stand where the pattern has its own.
	constants []*model.Entry
}

// NewPattern takes the nodes with those ids. A constant that they read is part of the pattern if it is among them or has one element.
func NewPattern(checked *model.Checked, place model.Place, ids ...string) (*Pattern, error) {
	p, scope := &Pattern{checked: checked, members: map[*model.Entry]bool{}}, checked.At(place)
	var operations []*model.Node
	for _, id := range ids {
		switch e := scope.Resolve(id); {
		case e == nil || p.members[e] || e.Node.Is(ops.LoopState) || e.Node.Is(ops.Source) && !isConstant(e):
		case len(e.Bodies) > 0:
			return nil, fmt.Errorf("%q is a loop or a case, which a pattern cannot hold", id)
		case inGradient(e.Node):
			return nil, fmt.Errorf("%q is part of a gradient: replace the forward nodes, and derive it again", id)
		case e.Op == nil && e.Cause != nil && ops.Registered(e.Node.Op):
			return nil, fmt.Errorf("mend this first: %w", e.Cause)
		case isConstant(e):
			p.members[e] = true
		default:
			p.members[e], operations = true, append(operations, e.Node)
		}
	}
	read := edit.Used(&model.Body{Nodes: operations})
	ends := slices.DeleteFunc(operations, func(n *model.Node) bool { return read[n.ID] })
	switch {
	case len(ends) == 0:
		return nil, errors.New("select the operations to replace")
	case len(ends) > 1:
		return nil, fmt.Errorf("a pattern has one result, but both %q and %q end the selection", ends[0].ID, ends[1].ID)
	}
	p.root = scope.Resolve(ends[0].ID)
	p.listInputs(p.root, map[*model.Entry]bool{})
	p.findMatches()
	return p, nil
}

// Count returns the number of matches, the selected one included.
func (p *Pattern) Count() int { return len(p.matches) }

func isConstant(e *model.Entry) bool {
	return e.Node.Is(ops.Source) && !e.Node.Feedable() && e.Op != nil
}

// listInputs names the values that enter in the order in which a formula would have them.
func (p *Pattern) listInputs(e *model.Entry, seen map[*model.Entry]bool) {
	seen[e] = true
	for _, ref := range edit.Reads(e.Node) {
		switch source := e.Scope.Resolve(ref.Node); {
		case seen[source]:
		case p.members[source]:
			p.listInputs(source, seen)
		case source != nil && isConstant(source) && source.Output(0).Type().Shape.Size() == 1:
			p.members[source] = true
		case !slices.Contains(p.Inputs, ref):
			const letters = 26
			name := string(rune('a' + len(p.Inputs)%letters))
			if len(p.Inputs) >= letters {
				name += fmt.Sprint(len(p.Inputs) / letters)
			}
			p.Inputs, p.Names = append(p.Inputs, ref), append(p.Names, name)
		}
	}
}

// findMatches takes the selected nodes first, and then each match that shares no operation with an earlier one.
func (p *Pattern) findMatches() {
	claimed := map[*model.Entry]bool{}
	for _, root := range append([]*model.Entry{p.root}, p.checked.Entries...) {
		if root.Node.Op != p.root.Node.Op {
			continue
		}
		m := &match{root: root, nodes: map[*model.Entry]*model.Entry{}, inputs: map[model.Ref]model.Ref{}}
		if p.pair(m, p.root, root, claimed) {
			p.matches = append(p.matches, m)
			for _, e := range m.nodes {
				claimed[e] = true
			}
		}
	}
}

// pair reports whether e, with what it reads, is wired as a member of the pattern is.
func (p *Pattern) pair(m *match, member, e *model.Entry, claimed map[*model.Entry]bool) bool {
	if isConstant(member) {
		m.constants = append(m.constants, e)
		return member == e || isConstant(e) && slices.Equal(member.Output(0).Type().Shape, e.Output(0).Type().Shape) &&
			model.Differences(member.Node, e.Node, model.AspectValue) == 0
	}
	if paired := m.nodes[member]; paired != nil {
		return paired == e
	}
	if claimed[e] || e.Scope != m.root.Scope || inGradient(e.Node) || !sameOperation(member, e) {
		return false
	}
	for _, paired := range m.nodes {
		if paired == e {
			return false
		}
	}
	m.nodes[member] = e
	for i, ref := range member.Node.Inputs {
		ref, other := plain(ref), plain(e.Node.Inputs[i])
		source, its := member.Scope.Resolve(ref.Node), e.Scope.Resolve(other.Node)
		earlier, met := m.inputs[ref]
		switch {
		case (ref.Node == "") != (other.Node == ""):
			return false
		case p.members[source]:
			if its == nil || ref.Output != other.Output || !p.pair(m, source, its, claimed) {
				return false
			}
		case met && earlier != other:
			return false
		default:
			m.inputs[ref] = other
		}
	}
	return true
}

func plain(r model.Ref) model.Ref { return model.Ref{Node: r.Node, Output: r.Output} }

// sameOperation compares attributes by what they mean, so one that is left out equals its default.
func sameOperation(a, b *model.Entry) bool {
	switch {
	case a.Node.Op != b.Node.Op || len(a.Node.Inputs) != len(b.Node.Inputs) || len(b.Bodies) > 0:
		return false
	case a.Op == nil || b.Op == nil || !ops.Registered(a.Node.Op):
		return model.Differences(a.Node, b.Node, model.AspectAttrs) == 0
	}
	def := a.Op.Call().Def
	written := func(e *model.Entry, attr ops.AttrDef) []byte {
		value := attr.Default
		if e.Node.Attrs[attr.Name] != nil {
			value, _ = notation.ParseAttr(attr, e.Node.Attrs[attr.Name]) // it has been checked
		}
		if value == nil {
			return nil
		}
		return notation.FormatAttr(value)
	}
	return !slices.ContainsFunc(def.Attrs, func(attr ops.AttrDef) bool { return !bytes.Equal(written(a, attr), written(b, attr)) })
}
