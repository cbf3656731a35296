package model

import (
	"slices"
	"strconv"
	"strings"
)

// NodeID is a node's address in a document. It tells apart nodes of one id in different bodies, the branches of a case included,
// and stays the same in every check of the document. It is plain data, and can be a map's key. The zero NodeID means no node.
type NodeID struct {
	// Body stands for the node's Place, and is empty at the top level. It has each turn's quoted id and then its number.
	Body string
	// Name is the node's own id.
	Name string
}

// NodeID returns the address of the node that has an id in this place.
func (p Place) NodeID(id string) NodeID {
	var body []byte
	for _, turn := range p {
		body = strconv.AppendInt(strconv.AppendQuote(body, turn.ID), int64(turn.Body), 10)
	}
	return NodeID{string(body), id}
}

// ID returns the node's address. That of a nil entry is the zero NodeID.
func (e *Entry) ID() NodeID {
	if e == nil {
		return NodeID{}
	}
	return NodeID{e.Scope.address, e.Node.ID}
}

// Entry returns the node at an address, or nil.
func (c *Checked) Entry(id NodeID) *Entry {
	if scope := c.At(id.Place()); scope != nil && !id.IsZero() {
		return scope.own(id.Name)
	}
	return nil
}

// IsZero reports whether the address is that of no node.
func (id NodeID) IsZero() bool { return id == NodeID{} }

// Place returns the way to the node's body.
func (id NodeID) Place() (place Place) {
	for rest := id.Body; rest != ""; {
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil {
			return append(place, Turn{rest, -1}) // no document has such a body
		}
		number, _, _ := strings.Cut(rest[len(quoted):], `"`)
		owner, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		body, _ := strconv.Atoi(number)
		place, rest = append(place, Turn{owner, body}), rest[len(quoted)+len(number):]
	}
	return place
}

// Owner returns the address of the loop or case that holds the node, which is zero at the top level.
func (id NodeID) Owner() NodeID {
	place := id.Place()
	if last := len(place) - 1; last >= 0 {
		return place[:last].NodeID(place[last].ID)
	}
	return NodeID{}
}

// names returns the ids of the enclosing loops and cases, and then the node's own.
func (id NodeID) names() (names []string) {
	for _, turn := range id.Place() {
		names = append(names, turn.ID)
	}
	return append(names, id.Name)
}

// String names the node for a reader, as "loop › next". It leaves out the branch.
func (id NodeID) String() string { return strings.Join(id.names(), " › ") }

// IsFor reports whether Forward names a node. It has no branches, so it may name several. o may be nil.
func (o *Origin) IsFor(forward NodeID) bool {
	return o != nil && len(o.Forward) > 0 && o.Forward[len(o.Forward)-1] == forward.Name && slices.Equal(o.Forward, forward.names())
}
