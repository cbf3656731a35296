package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Literal is a node's stored value. One that came as text is saved as that
// text, so it keeps its digits whatever dtype the node is given meanwhile.
type Literal struct {
	text json.RawMessage
	data *tensor.Tensor
	// ref is the "valueRef" that data came from, and err why it could not be read.
	ref json.RawMessage
	err error

	// file is the mapped file that data lies in, or nil. name is the id of the node that it was first checked in,
	// by which it can be found in that file again after the node has been renamed.
	file  *mapped.File
	name  atomic.Pointer[string]
	saved atomic.Pointer[savedCopy]
	// sought is the Location at which the value was not found.
	sought json.RawMessage

	mutex sync.Mutex
	read  *tensor.Tensor // in the dtype last asked for
}

// TextLiteral returns the value written in JSON as a number or nested lists.
func TextLiteral(text []byte) (*Literal, error) {
	if text = bytes.Clone(notation.QuoteNonFinite(text)); !json.Valid(text) {
		return nil, errors.New("the value is not valid JSON")
	}
	return &Literal{text: text}, nil
}

// TensorLiteral returns the value t, which must not change afterwards.
func TensorLiteral(t *tensor.Tensor) *Literal { return (&Literal{}).hold(t) }

// hold gives a new literal its tensor, which may be nil.
func (l *Literal) hold(t *tensor.Tensor) *Literal {
	if t != nil {
		l.data, l.file = t, mapped.Of(t.Bytes())
	}
	return l
}

// Tensor returns the value in an element type, shaped as it is nested. The caller must not change it.
func (l *Literal) Tensor(dtype tensor.DType) (t *tensor.Tensor, err error) {
	l = l.current()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch fault := l.fault(); {
	case fault != nil:
		return nil, fault
	case l.read != nil && l.read.DType() == dtype:
		return l.read, nil
	}
	if l.data == nil || l.data.DType() != dtype {
		if err := memory.Spend(int64(l.count()) * int64(dtype.Size())); err != nil {
			return nil, fmt.Errorf("its value %w", err)
		}
	}
	if l.data != nil {
		t, err = l.data.Convert(dtype)
	} else {
		t, err = notation.ParseTensor(l.text, dtype)
	}
	if err != nil {
		return nil, fmt.Errorf("its value is wrong: %w", err)
	}
	l.read = t
	return t, nil
}

// count returns the number of elements, or for text the most that there can be.
func (l *Literal) count() int {
	if l.data != nil {
		return l.data.Len()
	}
	return bytes.Count(l.text, []byte(",")) + 1
}

// isVastAndEmpty reports whether t has no elements, but would take a great many empty lists to write.
func isVastAndEmpty(t *tensor.Tensor) bool {
	axis := slices.Index(t.Shape(), 0)
	return axis >= 0 && t.Shape()[:axis].Size() > mostInline
}

// JSON returns the value as one line of JSON, or nil if that would take more than about limit bytes or it cannot be read.
func (l *Literal) JSON(limit int) []byte {
	switch l = l.current(); {
	case l.fault() != nil:
	case l.data != nil && isVastAndEmpty(l.data):
		return []byte("[]")
	case l.data != nil && l.data.Len() <= limit/8:
		if text := notation.AppendTensor(nil, l.data, l.data.Shape()); l.data.Verify() == nil {
			return text
		}
	case l.text != nil && len(l.text) <= limit:
		return notation.OneLine(l.text)
	}
	return nil
}

// Declared returns the element type and shape that a variable's or constant's
// attributes give. The shape is nil if it is left out or cannot be read.
func (n *Node) Declared() (tensor.DType, ops.Dims) {
	if len(n.Types) > 0 && !ops.Registered(n.Op) {
		return n.Types[0].DType, n.standInDims(0)
	}
	read := func(name string, kind ops.Kind) ops.Attr {
		if n.Attrs[name] == nil {
			return nil
		}
		value, _ := notation.ParseAttr(ops.AttrDef{Kind: kind}, n.Attrs[name]) // checking reports it
		return value
	}
	dtype, _ := read("dtype", ops.DTypeKind).(ops.DType)
	dims, _ := read("shape", ops.DimsKind).(ops.Dims)
	return tensor.DType(dtype), dims
}

// stored returns the node's value, with a flat or empty list brought to the declared shape.
func (n *Node) stored(sizes map[string]int) (*tensor.Tensor, error) {
	if n.Value.file != nil && n.Value.name.Load() == nil {
		n.Value.name.CompareAndSwap(nil, new(n.ID))
	}
	dtype, dims := n.Declared()
	t, err := n.Value.Tensor(dtype)
	if err != nil || dims == nil {
		return t, err
	}
	if rank := len(t.Shape()); rank == 0 || rank == len(dims) || rank > 1 && t.Len() > 0 {
		return t, nil
	}
	shaped, err := t.Reshape(dims.Resolve(sizes)...)
	if err != nil {
		return nil, fmt.Errorf("its value has %s, which cannot have the shape %s", humanize.Count(t.Len(), "element"),
			shapeWithSizes(dims, sizes))
	}
	return shaped, nil
}

// shapeWithSizes words a shape as "[batch,2], where batch is 3".
func shapeWithSizes(dims ops.Dims, sizes map[string]int) string {
	var named []string
	for _, dim := range dims {
		if size, known := sizes[dim.Name]; known && dim.Name != "" {
			named = append(named, fmt.Sprintf("%s is %d", dim.Name, size))
		}
	}
	if len(named) == 0 {
		return dims.String()
	}
	return fmt.Sprintf("%v, where %s", dims, strings.Join(named, " and "))
}
