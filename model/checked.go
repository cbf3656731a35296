package model

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
)

// Checked is what checking a document found. It never changes.
type Checked struct {
	Document *Document
	Top      *Scope
	// Entries has every node in the document's order, each before those in its bodies.
	Entries []*Entry
	// Problems stop nodes from running. Warnings do not.
	Problems, Warnings []*Problem
	// Feeds holds the data that was given, in the variables' element types.
	Feeds exec.Feeds
	// Sizes has the size that each named dimension took.
	Sizes map[string]int

	options Options
	graph   *ops.Graph
	// fingerprints has one for each gradient whose forward graph is valid.
	fingerprints []fingerprinted
	// These are made when first asked for, since most checks of an edit never need them.
	byOp    func() map[*ops.Node]*Entry
	outputs func() []Target
	// named has each of outputs under its name.
	named func() map[string]Target
}

func newChecked(d *Document, options Options) *Checked {
	c := &Checked{Document: d, Feeds: exec.Feeds{}, options: options}
	c.outputs = sync.OnceValue(c.listOutputs)
	c.named = sync.OnceValue(func() map[string]Target {
		named := map[string]Target{}
		for _, output := range c.outputs() {
			named[output.Name] = output
		}
		return named
	})
	c.byOp = sync.OnceValue(func() map[*ops.Node]*Entry {
		byOp := make(map[*ops.Node]*Entry, len(c.Entries))
		for _, e := range c.Entries {
			if e.Op != nil {
				byOp[e.Op] = e
			}
			for _, v := range e.standIns {
				byOp[v.Node()] = e
			}
		}
		return byOp
	})
	return c
}

// Scope is a checked Body.
type Scope struct {
	Body *Body
	// Owner is the loop or case that the body belongs to, or nil at the top level.
	Owner   *Entry
	Place   Place
	Entries []*Entry

	// address is the Body of each node's NodeID.
	address string
	slots   slotTable
	// indices has, for each slot, where in Entries the first node with that id is.
	indices []int32
	// sorted is what order returns, and cyclic says that it met a cycle.
	sorted []int32
	cyclic bool
}

// Entry is a checked Node.
type Entry struct {
	Node  *Node
	Scope *Scope
	// Op is the node in the checked graph, or nil if its types are not known. It is set beside
	// Cause only at and beyond an unknown op with Types, for which a variable stands in.
	Op *ops.Node
	// Cause is the node's own problem, or the one above it that blocks it.
	Cause *Problem
	// Bodies has a Scope for each of the node's.
	Bodies []*Scope
	// Stale marks a part of a gradient whose forward graph has changed since.
	Stale bool

	// kept says that the node and its data mean what they did in the previous check.
	kept bool
	// sound says that the node's attributes, value and references have no fault.
	sound bool
	// feedable is Node.Feedable, and sized that its declared shape has names.
	feedable, sized bool
	slot            slot
	*facts
}

// Problem is something wrong, and where.
type Problem struct {
	// Entry is nil for a fault in the graph's outputs.
	Entry *Entry
	// ID is the node's id, or else the output's name.
	ID string
	// Port is the input at fault, or -1.
	Port    int
	Message string
}

// Error names the node or output, and gives the message.
func (p *Problem) Error() string {
	if p.Entry == nil {
		return fmt.Sprintf("output %q: %s", p.ID, p.Message)
	}
	return fmt.Sprintf("node %q: %s", p.Entry.Title(), p.Message)
}

// Blocked reports whether the node is held up by a problem that is not its own.
func (e *Entry) Blocked() bool { return e.Cause != nil && e.Cause.Entry != e }

// Err returns the problem that keeps the node, or a loop or case around it, from running.
func (e *Entry) Err() error {
	for ; e != nil; e = e.Scope.Owner {
		if e.Cause != nil {
			return e.Cause
		}
	}
	return nil
}

// Title names the node for a reader, with the loops and cases around it.
func (e *Entry) Title() string { return e.ID().String() }

// Resolve returns the node that an id means here: in this body first, then in each enclosing one.
func (s *Scope) Resolve(id string) *Entry {
	e := s.own(id)
	for ; e == nil && s.Owner != nil; e = s.own(id) {
		s = s.Owner.Scope
	}
	return e
}

// Rewritten returns a copy of the body and of all in it. change is given the copy of each node whose types are known.
func (s *Scope) Rewritten(change func(e *Entry, copied *Node)) *Body {
	body := s.Body.Clone()
	for i, e := range s.Entries {
		body.Nodes[i] = e.Node.Clone()
		for k, inner := range e.Bodies {
			body.Nodes[i].Bodies[k] = inner.Rewritten(change)
		}
		if e.Op != nil {
			change(e, body.Nodes[i])
		}
	}
	return body
}

// EntryOf returns the entry for a node of the checked graph, or nil.
func (c *Checked) EntryOf(n *ops.Node) *Entry { return c.byOp()[n] }

// At returns the scope at a place, or nil.
func (c *Checked) At(place Place) *Scope {
	scope := c.Top
	for _, turn := range place {
		owner := scope.own(turn.ID)
		if owner == nil || turn.Body < 0 || turn.Body >= len(owner.Bodies) {
			return nil
		}
		scope = owner.Bodies[turn.Body]
	}
	return scope
}

// Target is an output of a node, under the name that it was asked for by.
type Target struct {
	Name   string
	Entry  *Entry
	Output int
}

// Value returns the target in the checked graph, or the problem that keeps it from running.
func (t Target) Value() (ops.Value, error) {
	if err := t.Entry.Err(); err != nil {
		return ops.Value{}, err
	}
	v := t.Entry.Output(t.Output)
	return v, v.Err()
}

// Ref returns the reference to the target from its own body.
func (t Target) Ref() Ref {
	ref := Ref{Node: t.Entry.Node.ID, Output: t.Output}
	if t.Name != ref.Node {
		ref.Name = t.Name
	}
	return ref
}

// Outputs returns the graph's outputs, leaving out those that name no node. A
// graph that lists none has as outputs the nodes that nothing uses.
func (c *Checked) Outputs() []Target { return slices.Clone(c.outputs()) }

func (c *Checked) listOutputs() []Target {
	var targets []Target
	taken := map[string]Ref{}
	for _, ref := range c.Document.Outputs {
		name := ref.Label()
		if earlier, ok := taken[name]; ok && ref.Name == "" && !earlier.SameValue(ref) {
			name = fmt.Sprintf("%s:%d", name, ref.Output)
		}
		if _, ok := taken[name]; !ok && c.Top.own(ref.Node) != nil {
			targets, taken[name] = append(targets, Target{name, c.Top.own(ref.Node), ref.Output}), ref
		}
	}
	if len(c.Document.Outputs) > 0 {
		return targets
	}
	used := map[*Entry]bool{}
	for _, e := range c.Top.Entries {
		for needed := range e.Needs() {
			used[needed] = true
		}
	}
	for _, e := range slices.DeleteFunc(slices.Clone(c.Top.Entries), func(e *Entry) bool { return used[e] }) {
		targets = append(targets, Target{Name: e.Node.ID, Entry: e})
	}
	return targets
}
