package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/files/weightsfile"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// A value that lies in a mapped file is lost if that file is cut or rewritten. It is then a problem of its node, as one that
// could never be read is, unless a save has put a copy of it in a weights file.

// savedCopy is where a save put a mapped value. The file's path is absolute.
type savedCopy struct {
	ref  weightsRef
	read func() *Literal
}

// current returns l, or what stands in for it once it is lost.
func (l *Literal) current() *Literal {
	if saved := l.saved.Load(); saved != nil && (l.err != nil || l.file.Err() != nil) {
		if other := saved.read(); other.err == nil {
			return other
		}
	}
	return l
}

// fault returns why the value cannot be read, if that is known without reading it.
func (l *Literal) fault() error {
	if err := l.file.Err(); err != nil {
		return fmt.Errorf("its value cannot be read: %w", err)
	}
	return l.err
}

// unreadRef returns the "valueRef" to save for a value that cannot be read.
func (l *Literal) unreadRef() []byte {
	if l.ref != nil {
		return notation.OneLine(l.ref)
	}
	at := l.outline()
	if l.file != nil {
		at.Path = l.file.Path
	}
	return at.lostRef()
}

func (at location) lostRef() []byte {
	m := newMembers().text("file", filepath.Base(at.Path)).add("key", notation.Quote(at.Name)).add("lost", []byte("true"))
	return m.text("dtype", at.DType).add("shape", notation.FormatAttr(ops.Ints(at.Shape))).line()
}

// outline returns what is known of the name, type and shape of a value that cannot be read.
func (l *Literal) outline() (at location) {
	switch {
	case l.data != nil:
		at.DType, at.Shape = l.data.DType().String(), l.data.Shape()
		if name := l.name.Load(); name != nil {
			at.Name = *name
		}
	case l.sought != nil:
		at = l.soughtAt()
	default:
		_ = json.Unmarshal(l.ref, &at) // only the valueRef of a lost value has a dtype and a shape
	}
	return at
}

func (l *Literal) soughtAt() (at location) {
	_ = json.Unmarshal(l.sought, &at) // LiteralAt has reported a damaged record
	return at
}

// verifyValues keeps a save from leaving out a value that the document has had. It holds for all that was read before it.
func verifyValues(d *Document) (fault error) {
	d.Walk(func(n *Node) {
		if n.Value == nil || fault != nil {
			return
		}
		if l := n.Value.current(); l.data != nil {
			fault = l.data.Verify()
		} else if l.sought != nil {
			fault = l.err
		}
		if fault != nil {
			fault = fmt.Errorf("the value of node %q cannot be saved: %w", n.ID, fault)
		}
	})
	return fault
}

// location is a part of one version of a file.
type location struct {
	Path                   string
	Size, Modified, Offset int64
	DType                  string
	Shape                  tensor.Shape
	Name                   string          `json:",omitempty"`
	Ref                    json.RawMessage `json:",omitempty"`
	Saved                  weightsRef      `json:",omitzero"`
}

// MappedBytes returns the value's elements if they lie in a mapped file, and otherwise nil. They must not be written.
func (l *Literal) MappedBytes() []byte {
	if l = l.current(); l.file != nil {
		return l.data.Bytes()
	}
	return nil
}

// Location returns a short record from which LiteralAt finds the value again, in a later run too. It gives
// nil unless the value lies in a mapped file that still has its name, or was lost with one.
func (l *Literal) Location() json.RawMessage {
	if l = l.current(); l.file == nil || l.file.Err() == nil && !l.file.InPlace() {
		return l.sought
	}
	f := l.file
	at := l.outline()
	at.Path, at.Size, at.Modified, at.Offset, at.Ref = f.Path, f.Size, f.Modified, f.Offset(l.data.Bytes()), l.ref
	if saved := l.saved.Load(); saved != nil {
		at.Saved = saved.ref
	}
	return asJSON(at)
}

// LiteralAt returns the value that a Location stands for. If its file has changed since, the value's Tensor is an error
// that says so. A record may name any file, so it must not come from someone else.
func LiteralAt(record json.RawMessage) *Literal {
	var at location
	var t *tensor.Tensor
	err := json.Unmarshal(record, &at)
	if err == nil {
		t, err = at.read()
	}
	l := &Literal{ref: at.Ref}
	if l.hold(t); err != nil {
		l.err, l.sought = fmt.Errorf("its value cannot be read: %w", err), record
	}
	if err != nil && l.ref == nil {
		l.ref = at.lostRef()
	}
	if l.name.Store(&at.Name); at.Saved.File != "" {
		l.keepCopy(at.Saved)
	}
	return l
}

func (at location) read() (*tensor.Tensor, error) {
	file, crc := mapped.Open(at.Path), parseRef(at.Ref).CRC32C
	// The hash in a weights file's name shows whether a copy of it is the same.
	if file == nil || file.Size != at.Size || !weightsfile.Expect(file, crc) && file.Modified != at.Modified {
		return nil, fmt.Errorf("%s has changed or gone since the graph last used it, in %s", filepath.Base(at.Path), filepath.Dir(at.Path))
	}
	dtype, err := tensor.ParseDType(at.DType)
	size := int64(at.Shape.Size() * dtype.Size())
	if err != nil || at.Shape.Validate() != nil || size < 0 || at.Offset < 0 || at.Offset > file.Size-size {
		return nil, errors.New("the record of where it lies is damaged")
	}
	return tensor.FromBytes(dtype, file.Bytes()[at.Offset:][:size], at.Shape...)
}
