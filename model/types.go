package model

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Type is the type of an output as a file records it. A size of tensor.Unknown is known only at run time.
type Type struct {
	DType tensor.DType
	Shape ops.Dims
	// Stack is as in ops.Type.
	Stack int

	unknown string // a JSON object's other members
}

// WithTypes returns the document with Types set on every node whose types are known, for other tools to read.
func (c *Checked) WithTypes() *Document {
	doc := *c.Document
	doc.Body = *c.Top.Rewritten(func(e *Entry, n *Node) {
		if e.def == nil {
			return
		}
		n.Types = nil
		for _, out := range e.Op.Call().Outputs {
			n.Types = append(n.Types, Type{DType: out.DType, Shape: ops.Sizes(out.Shape...), Stack: out.Stack})
		}
	})
	return &doc
}

func writeType(t Type) []byte {
	shape := listOf(t.Shape, func(dim ops.Dim) []byte {
		if dim == (ops.Dim{Size: tensor.Unknown}) {
			return []byte("null")
		}
		return bytes.Trim(notation.FormatAttr(ops.Dims{dim}), "[]")
	})
	m := newMembers().text("dtype", t.DType.String()).add("shape", orElse(shape, "[]"))
	if t.Stack > 0 {
		m.add("stack", fmt.Append(nil, t.Stack))
	}
	return m.verbatim(t.unknown).line()
}

// readTypes keeps the types of an unknown op. A known op's are its judge's to give,
// and "types" of any other design stay among the node's unknown fields.
func readTypes(node fields, op string) (types []Type) {
	entries, _ := notation.Entries(node["types"])
	for _, raw := range entries {
		t, ours := readType(raw)
		if !ours || t.unknown != "" && ops.Registered(op) {
			return nil
		}
		types = append(types, t)
	}
	if len(types) > 0 {
		delete(node, "types")
	}
	if ops.Registered(op) {
		return nil
	}
	return types
}

func readType(raw json.RawMessage) (t Type, ours bool) {
	quiet, object := &reader{}, notation.Members(raw)
	dtype, err := tensor.ParseDType(quiet.textOf(object, "dtype"))
	t = Type{DType: dtype, Shape: ops.Dims{}, Stack: quiet.wholeOf(object, "stack")}
	for _, entry := range quiet.list(object, "shape") {
		size, whole := notation.Whole(entry)
		name, named := notation.Unquote(entry)
		if isAbsent(entry) {
			size = tensor.Unknown
		} else if !whole && !named {
			return t, false
		}
		t.Shape = append(t.Shape, ops.Dim{Size: size, Name: name})
	}
	t.unknown = string(newMembers().rest(object).joined())
	return t, err == nil && quiet.err == nil
}
