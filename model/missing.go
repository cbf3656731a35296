package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/tensor"
)

// MissingValue is a node's value that cannot be read.
type MissingValue struct {
	Node NodeID
	// File is the path of the file that held it, or empty.
	File string
	// Lost says that the document had the value until that file changed. Save and Export then refuse: see WithoutLostValues.
	Lost bool
}

// MissingValues lists the values that are known to be unreadable. It reads none.
func (d *Document) MissingValues() (missing []MissingValue) {
	d.walkMissing(nil, func(place Place, n *Node, l *Literal) {
		value := MissingValue{Node: place.NodeID(n.ID), Lost: l.file != nil || l.sought != nil}
		if l.file != nil {
			value.File = l.file.Path
		} else if l.sought != nil {
			value.File = l.soughtAt().Path
		} else if name := l.source().File; name != "" {
			value.File = resolvePath(d.Dir, name)
		}
		missing = append(missing, value)
	})
	return missing
}

func (b *Body) walkMissing(place Place, visit func(Place, *Node, *Literal)) {
	for _, n := range b.Nodes {
		if n.Value != nil {
			if l := n.Value.current(); l.fault() != nil {
				visit(place, n, l)
			}
		}
		for i, inner := range n.Bodies {
			inner.walkMissing(append(slices.Clip(place), Turn{n.ID, i}), visit)
		}
	}
}

// replaceMissing returns d with the values that replace gives for its missing ones. nil leaves one as it is.
func (d *Document) replaceMissing(replace func(NodeID, *Node, *Literal) *Literal) *Document {
	edited := d
	d.walkMissing(nil, func(place Place, n *Node, l *Literal) {
		if value := replace(place.NodeID(n.ID), n, l); value != nil {
			changed := n.Clone()
			changed.Value = value
			edited = edited.Edit(place, func(b *Body) { b.Nodes[b.Index(n.ID)] = changed })
		}
	})
	return edited
}

// WithoutLostValues returns a document that can be saved. It keeps of each lost value only what RestoreValues needs.
func (d *Document) WithoutLostValues() *Document {
	return d.replaceMissing(func(_ NodeID, _ *Node, l *Literal) *Literal {
		if l.file == nil && l.sought == nil {
			return nil
		}
		return &Literal{ref: l.unreadRef(), err: l.fault()}
	})
}

// RestoreValues returns d with its missing values taken from source, and the reason for each that is still missing.
// A value is found by the name that it had in its file, or else by its node's id, and must have the same type and shape.
func (d *Document) RestoreValues(source *Document) (restored *Document, left []error) {
	byID, byName := map[NodeID]*Node{}, map[string][]*Node{}
	var index func(*Body, Place)
	index = func(b *Body, place Place) {
		for _, n := range b.Nodes {
			if n.Value != nil {
				byID[place.NodeID(n.ID)], byName[n.ID] = n, append(byName[n.ID], n)
			}
			for i, inner := range n.Bodies {
				index(inner, append(slices.Clip(place), Turn{n.ID, i}))
			}
		}
	}
	index(&source.Body, nil)
	find := func(body, name string) *Node {
		if len(byName[name]) == 1 {
			return byName[name][0]
		}
		return byID[NodeID{body, name}]
	}
	taken := map[string]bool{}
	d.walkMissing(nil, func(_ Place, n *Node, l *Literal) { taken[l.nameInFile(n)] = true })
	restored = d.replaceMissing(func(id NodeID, n *Node, l *Literal) *Literal {
		from := find(id.Body, l.nameInFile(n))
		if from == nil && !taken[n.ID] { // a node may have been given the name of another weight
			from = find(id.Body, n.ID)
		}
		t, err := replacement(n, l, from, source.Dims)
		if err != nil {
			left = append(left, fmt.Errorf("%s: %w", id, err))
			return nil
		}
		return TensorLiteral(t)
	})
	return restored, left
}

// nameInFile returns the name that n's missing value had.
func (l *Literal) nameInFile(n *Node) string { return cmp.Or(parseRef(l.unreadRef()).Key, n.ID) }

// replacement returns the value of from, which may be nil, if it can stand for n's missing value l.
func replacement(n *Node, l *Literal, from *Node, sizes map[string]int) (*tensor.Tensor, error) {
	if from == nil {
		return nil, fmt.Errorf("the file has no weight named %q", l.nameInFile(n))
	}
	t, err := from.stored(sizes)
	if err != nil {
		return nil, err
	}
	dtype, dims := n.Declared()
	wanted, fits := fmt.Sprint(dtype, " ", dims), t.DType() == dtype && (dims == nil || dims.Bind(t.Shape(), map[string]int{}) == nil)
	if was := l.outline(); was.DType != "" {
		// A value may be flat or a single number, and a node need not declare its shape.
		wanted = fmt.Sprint(was.DType, " ", was.Shape)
		fits = fits && dims != nil || t.DType().String() == was.DType && slices.Equal(t.Shape(), was.Shape)
	}
	if !fits {
		return nil, fmt.Errorf("it is %s, but the file has %v %v", wanted, t.DType(), t.Shape())
	}
	return t, t.Verify()
}
