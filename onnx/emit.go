package onnx

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
)

// emitter writes the checked graph as a document.
type emitter struct {
	*importer
	ids map[*ops.Node]string
	// visible holds the ids of the body being written and of those around it, which it must not hide.
	visible map[string]bool
	tried   map[string]int
	// counted marks the floats that stand for integers.
	counted map[*ops.Node]bool
}

func (im *importer) document(outputs []*proto.Info, results values) *model.Document {
	sorted := ops.Sort(im.level.named...)
	e := &emitter{im, map[*ops.Node]string{}, map[string]bool{}, map[string]int{}, onlyCounted(sorted, results)}
	doc := &model.Document{Dir: im.home.Folder}
	doc.Nodes = e.nodes(sorted)
	for i, v := range results {
		ref := e.ref(v)
		if ref.Node != outputs[i].Name {
			ref.Name = outputs[i].Name
		}
		doc.Outputs = append(doc.Outputs, ref)
	}
	return doc
}

func (e *emitter) nodes(all []*ops.Node) (written []*model.Node) {
	var own []*ops.Node
	for _, n := range all {
		if _, lent := e.standIns[n.Output(0)]; !lent {
			own = append(own, n)
		}
	}
	// The model's names are given out first, so that no made-up id takes one.
	for _, n := range own {
		if l := e.labels[n]; l != nil && l.name != "" {
			e.ids[n] = e.freeID(l.name)
		}
	}
	for _, n := range own {
		if l := e.labels[n]; l == nil || l.name+l.stem == "" {
			e.ids[n] = e.freeID(n.Op())
		} else if l.name == "" {
			e.ids[n] = e.freeID(l.stem + "/" + n.Op())
		}
	}
	for _, n := range own {
		written = append(written, e.node(n))
	}
	for _, n := range written {
		delete(e.visible, n.ID)
	}
	return written
}

func (e *emitter) freeID(wanted string) string {
	id := wanted
	for e.visible[id] {
		e.tried[wanted]++
		id = wanted + "_" + strconv.Itoa(e.tried[wanted]+1)
	}
	e.visible[id] = true
	return id
}

func (e *emitter) ref(v ops.Value) model.Ref {
	source := e.source(v)
	return model.Ref{Node: e.ids[source.node], Output: source.index}
}

func (e *emitter) refs(list values) (refs []model.Ref) {
	for len(list) > 0 && !list[len(list)-1].Wired() {
		list = list[:len(list)-1]
	}
	for _, v := range list {
		refs = append(refs, e.ref(v))
	}
	return refs
}

func (e *emitter) node(n *ops.Node) *model.Node {
	l := cmp.Or(e.labels[n], &label{})
	node := &model.Node{ID: e.ids[n], Group: l.group, Origin: l.origin()}
	if f := l.foreign; f != nil {
		node.Op, node.Inputs, node.Attrs, node.OutputNames = f.op, e.refs(f.inputs), f.attrs, f.outputNames
		node.Origin.Domain, node.Origin.Version, node.Types = f.domain, e.domains[f.domain], f.types
		return node
	}
	node.Op, node.Inputs, node.Attrs = n.Op(), e.refs(n.Inputs()), map[string]json.RawMessage{}
	for name, value := range n.Attrs() {
		// A random node's stream is its id in the document, not its name here.
		if list, isList := value.(ops.Ints); name != "stream" && (!isList || len(list) > 0 || name == "repetitions") {
			node.Attrs[name] = notation.FormatAttr(value)
		}
	}
	if l.constant {
		node.Op = "constant"
	}
	if e.counted[n] || l.constant {
		delete(node.Attrs, "trainable")
	}
	if stored := n.Stored(); stored != nil {
		node.Value = model.TensorLiteral(stored)
	}
	for _, body := range n.Bodies() {
		inner := &model.Body{Nodes: e.nodes(body.Nodes())}
		inner.Condition, inner.Outputs = e.ref(body.Condition()), e.refs(body.Outputs())
		node.Bodies = append(node.Bodies, inner)
	}
	return node
}
