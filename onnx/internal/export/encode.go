package export

import (
	"maps"
	"slices"
	"strconv"

	"github.com/gradwire/gradwire/onnx/internal/onnxpb"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

type encoder struct {
	nodeNames, graphNames namer
	// location names the file for large tensors, or is empty if there is none. external is its contents, in parts, and size their sum.
	location string
	external [][]byte
	size     int
}

func (e *encoder) model(m *Model) *onnxpb.ModelProto {
	out := &onnxpb.ModelProto{IrVersion: new(irVersion(m.opsets[""])), ProducerName: new("Gradwire"), Graph: e.graph(m.graph, "main")}
	for _, domain := range slices.Sorted(maps.Keys(m.opsets)) {
		out.OpsetImport = append(out.OpsetImport, &onnxpb.OperatorSetIdProto{Domain: &domain, Version: new(int64(m.opsets[domain]))})
	}
	return out
}

func (e *encoder) graph(g *graph, name string) *onnxpb.GraphProto {
	return &onnxpb.GraphProto{
		Node: each(g.nodes, e.node), Name: new(e.graphNames.free(name)), Initializer: each(g.initializers, e.tensor),
		Input: each(g.inputs, declaration.encode), Output: each(g.outputs, declaration.encode),
		ValueInfo: append(each(g.records, declaration.encode), each(g.marks, mark.encode)...),
	}
}

func (e *encoder) node(n *node) *onnxpb.NodeProto {
	nameOf := func(v *value) string {
		if v == nil {
			return ""
		}
		return v.name
	}
	// Readers take a node's group from its name, as PyTorch writes it.
	name := n.operator
	if group := n.entry.Node.Group; group != "" {
		name = "/" + group + "/" + name
	}
	name = e.nodeNames.free(name)
	out := &onnxpb.NodeProto{Input: each(n.inputs, nameOf), Output: each(n.outputs, nameOf), Name: &name, OpType: &n.operator}
	for _, a := range n.attributes {
		if a.tensor != nil {
			a.message.T = e.tensor(*a.tensor)
		}
		if a.graph != nil {
			a.message.G = e.graph(a.graph, name)
		}
		out.Attribute = append(out.Attribute, a.message)
	}
	if n.domain != "" {
		out.Domain = &n.domain
	}
	return out
}

func entry(key, value string) *onnxpb.StringStringEntryProto {
	return &onnxpb.StringStringEntryProto{Key: &key, Value: &value}
}

func toInt64(n int) int64 { return int64(n) }

func (e *encoder) tensor(w weight) *onnxpb.TensorProto {
	// Shapes and other small tensors stay inside, where shape inference can read them.
	const smallest, alignment = 1024, 4096
	out := &onnxpb.TensorProto{Dims: each(w.data.Shape(), toInt64), DataType: new(int32(proto.ElementOf(w.data.DType()))), Name: &w.name}
	if w.data.DType() == tensor.String {
		for i := range w.data.Len() {
			out.StringData = append(out.StringData, []byte(w.data.Text(i)))
		}
		return out
	}
	data := proto.Raw(w.data)
	if e.location == "" || len(data) < smallest {
		out.RawData = data
		return out
	}
	// An aligned tensor can be mapped into memory.
	padding := make([]byte, -e.size&(alignment-1))
	offset := e.size + len(padding)
	e.external, e.size = append(e.external, padding, data), offset+len(data)
	out.DataLocation = onnxpb.TensorProto_EXTERNAL.Enum()
	out.ExternalData = append(out.ExternalData,
		entry("location", e.location), entry("offset", strconv.Itoa(offset)), entry("length", strconv.Itoa(len(data))))
	return out
}

func (d declaration) encode() *onnxpb.ValueInfoProto {
	described := &onnxpb.TypeProto_Tensor{ElemType: new(int32(d.element))}
	if d.ranked {
		described.Shape = new(onnxpb.TensorShapeProto)
		for _, dim := range d.dims {
			size := new(onnxpb.TensorShapeProto_Dimension)
			if dim.Name != "" {
				size.Value = &onnxpb.TensorShapeProto_Dimension_DimParam{DimParam: dim.Name}
			} else if dim.Size != tensor.Unknown {
				size.Value = &onnxpb.TensorShapeProto_Dimension_DimValue{DimValue: int64(dim.Size)}
			}
			described.Shape.Dim = append(described.Shape.Dim, size)
		}
	}
	kind := &onnxpb.TypeProto{Value: &onnxpb.TypeProto_TensorType{TensorType: described}}
	if d.value.Stack > 0 {
		kind = &onnxpb.TypeProto{Value: &onnxpb.TypeProto_SequenceType{SequenceType: &onnxpb.TypeProto_Sequence{ElemType: kind}}}
	}
	if isZipMap(d.value.from) {
		kind = zipMapType(d.value.from)
	}
	return &onnxpb.ValueInfoProto{Name: &d.value.name, Type: kind}
}

func isZipMap(n *node) bool { return n != nil && n.domain == "ai.onnx.ml" && n.operator == "ZipMap" }

// zipMapType returns what a ZipMap gives, for which the graph has no type: for each row, a map from class to score.
func zipMapType(n *node) *onnxpb.TypeProto {
	key := tensor.Int64
	if slices.ContainsFunc(n.attributes, func(a attribute) bool { return a.message.GetName() == "classlabels_strings" }) {
		key = tensor.String
	}
	score := &onnxpb.TypeProto_Tensor{ElemType: new(int32(proto.ElementOf(tensor.Float32)))}
	row := &onnxpb.TypeProto{Value: &onnxpb.TypeProto_MapType{MapType: &onnxpb.TypeProto_Map{
		KeyType: new(int32(proto.ElementOf(key))), ValueType: &onnxpb.TypeProto{Value: &onnxpb.TypeProto_TensorType{TensorType: score}},
	}}}
	return &onnxpb.TypeProto{Value: &onnxpb.TypeProto_SequenceType{SequenceType: &onnxpb.TypeProto_Sequence{ElemType: row}}}
}

func (m mark) encode() *onnxpb.ValueInfoProto {
	info := m.declaration.encode()
	info.MetadataProps = append(info.MetadataProps, entry(proto.KindKey, m.kind))
	return info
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
