package onnx

import (
	"errors"
	"slices"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// A sequence whose items are known on import is only a list of values here, and leaves no node.
// It is passed round as a token: a stand-in that is never written out, and a key of importer.sequences.

type sequence struct {
	items values
	// element is the type that an empty sequence was declared with.
	element *proto.Attribute
}

// mostItems keeps a chain of insertions, each of which copies the list, quick.
const mostItems = 1024

func init() {
	define(map[string]func(*call) ops.Value{
		"SequenceEmpty":     func(c *call) ops.Value { return c.token(sequence{element: c.attributes["dtype"]}) },
		"SequenceConstruct": func(c *call) ops.Value { return c.token(sequence{items: c.from(0)}) },
		"SequenceLength":    func(c *call) ops.Value { return c.graph.Scalar(tensor.Int64, float64(len(c.items()))) },
		"SequenceInsert": func(c *call) ops.Value {
			return c.withItems(slices.Insert(c.items(), c.position(2, 1), c.in(1)))
		},
		"SequenceErase": func(c *call) ops.Value {
			at := c.position(1, 0)
			return c.withItems(slices.Delete(c.items(), at, at+1))
		},
		"SequenceAt": func(c *call) ops.Value {
			if known(c.in(1)) == nil && c.in(1).Node().Stored() == nil {
				return piled(c.items(), 0).Gather(scalar(c.in(1)), 0)
			}
			return c.items()[c.position(1, 0)]
		},
		"ConcatFromSequence": func(c *call) ops.Value {
			if c.flag("new_axis") {
				return piled(c.items(), c.int("axis", 0))
			}
			return joined(c.items(), c.int("axis", 0))
		},
		"SplitToSequence": splitToSequence,
		"Identity": func(c *call) ops.Value {
			if c.isToken(c.in(0)) {
				return c.in(0)
			}
			return c.in(0).Identity()
		},
	})
}

// takesToken reports whether the operator's converter can read a sequence at input i.
func (c *call) takesToken(i int) bool {
	readers := []string{"SequenceLength", "SequenceInsert", "SequenceErase", "SequenceAt", "ConcatFromSequence", "Identity"}
	return i == 0 && slices.Contains(readers, c.node.Type) || i > 1 && c.node.Type == "Loop"
}

func (im *importer) isToken(v ops.Value) bool { return im.sequences[v] != nil }

func (im *importer) token(s sequence) ops.Value {
	if len(s.items) > mostItems {
		refuse("a sequence of more than %d items is not supported", mostItems)
	}
	token := im.standIn(tensor.Float32, nil)
	im.sequences[token] = &s
	return token
}

// items returns a copy of those in input 0.
func (c *call) items() values {
	if !c.isToken(c.in(0)) {
		refuse("its sequence has a length that is known only when it runs")
	}
	return slices.Clone(c.sequences[c.in(0)].items)
}

func (c *call) withItems(items values) ops.Value {
	return c.token(sequence{items, c.sequences[c.in(0)].element})
}

// position reads input i as a place among the items and spare more. The default is the last such place.
func (c *call) position(i, spare int) int {
	count := len(c.items())
	at := count + spare - 1
	if c.has(i) {
		if at = c.givenPosition(c.in(i)); at < 0 {
			at += count
		}
	}
	if at < 0 || at >= count+spare {
		refuse("its position is beyond a sequence of %d", count)
	}
	return at
}

func (c *call) givenPosition(v ops.Value) int {
	if len(known(v)) == 1 {
		return known(v)[0]
	}
	// Old models list every initializer among their inputs.
	stored := v.Node().Stored()
	if stored == nil || stored.Len() != 1 || c.labels[v.Node()] == nil {
		refuse("its position is known only when it runs")
	}
	c.labels[v.Node()].constant = true
	c.note("%s needs its position before the run, so that is the constant %d and cannot be fed", c.title(), stored.Int(0))
	return int(stored.Int(0))
}

func joined(items values, axis int) ops.Value {
	if len(items) == 0 {
		refuse("its sequence is empty")
	}
	return items[0].Concat(axis, items[1:]...)
}

func piled(items values, axis int) ops.Value {
	for i, item := range items {
		items[i] = item.ExpandDims(axis)
	}
	return joined(items, axis)
}

func splitToSequence(c *call) ops.Value {
	x := c.in(0)
	axis := c.axis(x, 0)
	if c.has(1) && rank(c.in(1)) == 1 {
		return c.token(sequence{items: c.parts(x, axis, length(c.in(1)), c.list("split", 1))})
	}
	each := []int{1}
	if c.has(1) {
		each = known(c.in(1))
	}
	if len(each) != 1 || each[0] < 1 {
		refuse("the size of its parts must be positive, and known before it runs")
	}
	var items values
	for start, size := 0, c.fixedSize(x, axis); start < size && len(items) <= mostItems; start += each[0] {
		part := cut(x, axis, start, start+min(each[0], size-start), 1)
		if !c.has(1) && c.int("keepdims", 1) == 0 {
			part = x.Gather(c.graph.Scalar(tensor.Int64, float64(start)), axis)
		}
		items = append(items, part)
	}
	return c.token(sequence{items: items})
}

var errSequence = errors.New("a sequence is converted only where its length is fixed and it ends up as tensors")

// solid returns v, or for a token an unconverted operator that builds its sequence under that name.
func (im *importer) solid(s *scope, name string, v ops.Value) ops.Value {
	held := im.sequences[v]
	if held == nil {
		return v
	}
	own := s.enter(&proto.Graph{})
	c := &call{importer: im, scope: own, node: &proto.Node{Type: "SequenceConstruct", Outputs: []string{name}}, inputs: held.items}
	if len(held.items) == 0 {
		if c.node.Type = "SequenceEmpty"; held.element != nil {
			c.attributes = map[string]*proto.Attribute{"dtype": held.element}
		}
	}
	c.keep(errSequence)
	return own.values[name]
}

// solidify replaces the tokens among the operator's inputs, but for those that spared, which may be nil, reports.
func (c *call) solidify(spared func(input int) bool) {
	for i, v := range c.inputs {
		if c.isToken(v) && (spared == nil || !spared(i)) {
			c.inputs[i] = c.solid(c.scope, c.node.Inputs[i], v)
		}
	}
}
