package model

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// newestVersion is that of the graph file. A graph is saved as the oldest version that can hold it, so that older programs open it.
const newestVersion = 2

var typesOfVersion1 = []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int32, tensor.Int64, tensor.Bool}

func needsVersion2(dtype tensor.DType) bool { return !slices.Contains(typesOfVersion1, dtype) }

func (d *Document) version() int64 {
	version := int64(1)
	d.Walk(func(n *Node) {
		if version == 1 && n.needsVersion2() {
			version = 2
		}
	})
	return version
}

func (n *Node) needsVersion2() bool {
	for name, raw := range n.Attrs {
		text, _ := notation.Unquote(raw)
		at := slices.IndexFunc(allTypes, func(dtype tensor.DType) bool { return dtype.String() == text })
		if at >= 0 && needsVersion2(allTypes[at]) && isTypeAttr(n.Op, name) {
			return true
		}
	}
	return slices.ContainsFunc(n.Types, func(t Type) bool { return needsVersion2(t.DType) })
}

var allTypes = tensor.DTypes()

func isTypeAttr(op, name string) bool {
	def, err := ops.Lookup(op)
	if err != nil {
		return false
	}
	attr, err := def.Attr(name)
	return err == nil && attr.Kind == ops.DTypeKind
}

// losesBitsAsText reports a NaN of a narrow float that has a sign or a payload, or a text that is not Unicode.
func losesBitsAsText(t *tensor.Tensor) bool {
	dtype := t.DType()
	for i := 0; needsVersion2(dtype) && !dtype.IsInteger() && i < t.Len(); i++ {
		if dtype == tensor.String && !utf8.ValidString(t.Text(i)) ||
			dtype.IsFloat() && math.IsNaN(t.Float(i)) && t.Bits(i) != dtype.FromFloat(math.NaN()) {
			return true
		}
	}
	return false
}
