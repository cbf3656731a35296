package model

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Type is the type of an output as a file records it. A size of tensor.Unknown is known only at run time.
type Type struct {
	DType tensor.DType
	Shape ops.Dims
	Stack int
}

// WithTypes returns the document with Types set on every node whose types are known, for other tools to read.
func (c *Checked) WithTypes() *Document {
	var typed func(s *Scope) *Body
	typed = func(s *Scope) *Body {
		body := s.Body.Clone()
		for i, e := range s.Entries {
			n := e.Node.Clone()
			for k, inner := range e.Bodies {
				n.Bodies[k] = typed(inner)
			}
			if body.Nodes[i] = n; e.Op == nil || e.def == nil {
				continue
			}
			n.Types = nil
			for _, out := range e.Op.Call().Outputs {
				n.Types = append(n.Types, Type{out.DType, ops.Sizes(out.Shape...), out.Stack})
			}
		}
		return body
	}
	doc := *c.Document
	doc.Body = *typed(c.Top)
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
	return m.line()
}

// readTypes keeps the types of an unknown op. A known op's are its judge's to give,
// and "types" of any other design stay among the node's unknown fields.
func readTypes(node fields, op string) (types []Type) {
	var records []struct {
		DType string
		Shape []json.RawMessage
		Stack int
	}
	if node["types"] == nil || json.Unmarshal(node["types"], &records) != nil {
		return nil
	}
	for _, record := range records {
		dtype, err := tensor.ParseDType(record.DType)
		t := Type{dtype, make(ops.Dims, len(record.Shape)), record.Stack}
		for axis, size := range record.Shape {
			if dim := &t.Shape[axis]; isAbsent(size) {
				dim.Size = tensor.Unknown
			} else if json.Unmarshal(size, &dim.Size) != nil && json.Unmarshal(size, &dim.Name) != nil {
				return nil
			}
		}
		if types = append(types, t); err != nil {
			return nil
		}
	}
	delete(node, "types")
	if _, err := ops.Lookup(op); err == nil {
		return nil
	}
	return types
}
