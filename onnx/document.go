package onnx

import (
	"cmp"
	"strconv"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
)

// namer gives the nodes that model.Emit writes the ids, groups and origins that follow from the ONNX model.
type namer struct {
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
	e := &namer{im, map[*ops.Node]string{}, map[string]bool{}, map[string]int{}, onlyCounted(sorted, results)}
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

func (e *namer) nodes(all []*ops.Node) (written []*model.Node) {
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

func (e *namer) freeID(wanted string) string {
	id := wanted
	for e.visible[id] {
		e.tried[wanted]++
		id = wanted + "_" + strconv.Itoa(e.tried[wanted]+1)
	}
	e.visible[id] = true
	return id
}

func (e *namer) ref(v ops.Value) model.Ref {
	source := e.source(v)
	return model.Ref{Node: e.ids[source.node], Output: source.index}
}

func (e *namer) refs(list values) (refs []model.Ref) {
	for len(list) > 0 && !list[len(list)-1].Wired() {
		list = list[:len(list)-1]
	}
	for _, v := range list {
		refs = append(refs, e.ref(v))
	}
	return refs
}

func (e *namer) node(n *ops.Node) *model.Node {
	l := cmp.Or(e.labels[n], &label{})
	if f := l.foreign; f != nil {
		origin := l.origin(n)
		origin.Domain, origin.Version = f.domain, f.version
		return &model.Node{
			ID: e.ids[n], Group: l.group, Origin: origin,
			Op: f.op, Inputs: e.refs(f.inputs), Attrs: f.attrs, OutputNames: f.outputNames, Types: f.types,
		}
	}
	node := model.Emit(n, e.ref, e.nodes)
	node.ID, node.Group, node.Origin = e.ids[n], l.group, l.origin(n)
	delete(node.Attrs, "stream") // a random node's stream is its id in the document, not its name here
	if l.constant {
		node.Op = "constant"
	}
	if e.counted[n] || l.constant {
		delete(node.Attrs, "trainable")
	}
	return node
}
