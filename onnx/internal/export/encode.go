package export

import (
	"maps"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

// The field numbers in this file are those of onnx.proto.

const (
	// Opset is the version of the standard operators that models are written in.
	Opset = 20
	// irVersion is the oldest version of the file format that has Opset.
	irVersion = 9
)

type encoder struct {
	nodeNames, graphNames namer
	// location names the file for large tensors, and external is its contents. Both are empty if there is none.
	location string
	external message
}

func (e *encoder) model(m *Model) *message {
	out := new(message).number(1, irVersion).text(2, "Gradwire").child(7, e.graph(m.graph, "main"))
	for _, domain := range slices.Sorted(maps.Keys(m.opsets)) {
		out.child(8, new(message).text(1, domain).number(2, m.opsets[domain]))
	}
	return out
}

func (e *encoder) graph(g *graph, name string) *message {
	out := new(message)
	for _, n := range g.nodes {
		out.child(1, e.node(n))
	}
	out.text(2, e.graphNames.free(name))
	for _, w := range g.initializers {
		out.child(5, e.tensor(w))
	}
	for i, list := range [][]declaration{g.inputs, g.outputs, g.records} {
		for _, d := range list {
			out.child(protowire.Number(11+i), encodeDeclaration(d))
		}
	}
	for _, m := range g.marks {
		out.child(13, encodeDeclaration(m.declaration).child(4, new(message).text(1, proto.KindKey).text(2, m.kind)))
	}
	return out
}

func (e *encoder) node(n *node) *message {
	out := new(message)
	for i, list := range [][]*value{n.inputs, n.outputs} {
		for _, v := range list {
			name := ""
			if v != nil {
				name = v.name
			}
			out.text(protowire.Number(1+i), name)
		}
	}
	// Readers take a node's group from its name, as PyTorch writes it.
	name := n.operator
	if n.group != "" {
		name = "/" + n.group + "/" + name
	}
	name = e.nodeNames.free(name)
	out.text(3, name).text(4, n.operator)
	for _, a := range n.attributes {
		encoded := &message{tail: slices.Clip(a.encoded.tail)}
		if a.tensor != nil {
			encoded.child(5, e.tensor(*a.tensor))
		}
		if a.graph != nil {
			encoded.child(6, e.graph(a.graph, name))
		}
		out.child(5, encoded)
	}
	if n.domain != "" {
		out.text(7, n.domain)
	}
	return out
}

func (e *encoder) tensor(w weight) *message {
	// Shapes and other small tensors stay inside, where shape inference can read them.
	const smallest, alignment, externalLocation = 1024, 4096, 1
	out := new(message).numbers(1, w.data.Shape()).number(2, int(w.element)).text(8, w.name)
	data := narrowBytes(w.data, w.element)
	if e.location == "" || len(data) < smallest {
		return out.bytes(9, data)
	}
	// An aligned tensor can be mapped into memory.
	e.external.add(make([]byte, -e.external.size()&(alignment-1)))
	for _, entry := range [][2]string{
		{"location", e.location}, {"offset", strconv.Itoa(e.external.size())}, {"length", strconv.Itoa(len(data))},
	} {
		out.child(13, new(message).text(1, entry[0]).text(2, entry[1]))
	}
	e.external.add(data)
	return out.number(14, externalLocation)
}

func encodeDeclaration(d declaration) *message {
	described := new(message).number(1, int(d.element))
	if d.ranked {
		shape := new(message)
		for _, dim := range d.dims {
			size := new(message)
			if dim.Name != "" {
				size.text(2, dim.Name)
			} else if dim.Size != tensor.Unknown {
				size.number(1, dim.Size)
			}
			shape.child(1, size)
		}
		described.child(2, shape)
	}
	kind := new(message).child(1, described)
	if d.value.Stack > 0 {
		kind = new(message).child(4, new(message).child(1, kind))
	}
	return new(message).text(1, d.value.name).child(2, kind)
}

// namer gives out names, none of them twice.
type namer struct{ tries map[string]int }

func (n *namer) free(wanted string) string {
	if n.tries == nil {
		n.tries = map[string]int{}
	}
	name := wanted
	for n.tries[name] > 0 {
		n.tries[wanted]++
		name = wanted + "_" + strconv.Itoa(n.tries[wanted])
	}
	n.tries[name] = 1
	return name
}
