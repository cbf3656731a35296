package onnx

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

// These helpers write small models, field by field as onnx.proto numbers them.

type wire = []byte

func nested(number protowire.Number, parts ...wire) wire {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func words(number protowire.Number, list string) (fields wire) {
	for word := range strings.FieldsSeq(list) {
		fields = append(fields, nested(number, wire(strings.TrimPrefix(word, "-")))...) // a dash is an empty name
	}
	return fields
}

func varints(number protowire.Number, list ...int) (fields wire) {
	for _, n := range list {
		fields = protowire.AppendVarint(protowire.AppendTag(fields, number, protowire.VarintType), uint64(n))
	}
	return fields
}

func modelOf(opset int, graph ...wire) wire {
	return slices.Concat(varints(1, 8), nested(7, graph...), nested(8, varints(2, opset)))
}

// declared writes a ValueInfoProto whose dims are sizes, names, or ? for neither.
func declared(number protowire.Number, name string, element proto.Element, dims string) wire {
	var sizes wire
	for dim := range strings.FieldsSeq(dims) {
		field := words(2, strings.TrimPrefix(dim, "?"))
		if size, err := strconv.Atoi(dim); err == nil {
			field = varints(1, size)
		}
		sizes = append(sizes, nested(1, field)...)
	}
	return nested(number, words(1, name), nested(2, nested(1, varints(1, int(element)), nested(2, sizes))))
}

func graphInput(name string, element proto.Element, dims string) wire {
	return declared(11, name, element, dims)
}

func floatInput(name, dims string) wire { return graphInput(name, proto.Float32, dims) }

func graphOutputs(names string) (fields wire) {
	for name := range strings.FieldsSeq(names) {
		fields = append(fields, nested(12, words(1, name))...)
	}
	return fields
}

func initializer(name string, t *tensor.Tensor) wire {
	return nested(5, varints(1, t.Shape()...), varints(2, int(proto.ElementOf(t.DType()))), words(8, name), nested(9, proto.Raw(t)))
}

func int64s(name string, list ...int64) wire { return initializer(name, tensor.Vector(list...)) }

func nodeFields(operator, inputs, outputs string, more ...wire) wire {
	return slices.Concat(words(1, inputs), words(2, outputs), words(4, operator), slices.Concat(more...))
}

func graphNode(operator, inputs, outputs string, more ...wire) wire {
	return nested(1, nodeFields(operator, inputs, outputs, more...))
}

func intAttr(name string, n int) wire {
	return nested(5, words(1, name), varints(3, n), varints(20, 2))
}

func intsAttr(name string, list ...int) wire { return nested(5, words(1, name), varints(8, list...)) }

func textAttr(name, text string) wire {
	return nested(5, words(1, name), words(4, text), varints(20, 3))
}

func floatAttr(name string, x float32) wire {
	return nested(5, words(1, name), protowire.AppendFixed32(protowire.AppendTag(nil, 2, protowire.Fixed32Type), math.Float32bits(x)),
		varints(20, 1))
}

func graphAttr(name string, graph ...wire) wire {
	return nested(5, words(1, name), nested(6, graph...))
}

func written(t *testing.T, name string, data wire) string {
	path := filepath.Join(t.TempDir(), name)
	testgraph.Must(t, os.WriteFile(path, data, 0o600))
	return path
}

func imported(t *testing.T, data wire) (*model.Document, []string) {
	t.Helper()
	doc, notes, err := Open(t.Context(), written(t, "model.onnx", data), nil)
	testgraph.Must(t, err)
	return doc, notes
}

type feeds = map[string]*tensor.Tensor

func typed(dtype tensor.DType, shape tensor.Shape, elements ...float64) *tensor.Tensor {
	return tensor.Must(tensor.Must(tensor.New(elements, shape...)).Convert(dtype))
}

// counting returns the floats from 1 upwards.
func counting(sizes ...int) *tensor.Tensor {
	t := tensor.Zeros(tensor.Float32, sizes...)
	for i := range t.Len() {
		tensor.Data[float32](t)[i] = float32(i + 1)
	}
	return t
}

// wantY runs a document, once saved and read, and checks its output y.
func wantY(t *testing.T, doc *model.Document, inputs feeds, sizes tensor.Shape, elements ...float64) {
	t.Helper()
	results, err := compute(t, testgraph.Reopen(t, doc), inputs)
	testgraph.Must(t, err)
	if !results["y"].Shape().Equal(sizes) {
		t.Fatalf("got %v, want shape %v", results["y"], sizes)
	}
	testgraph.Want(t, results["y"], elements...)
}

func nodeOf(t *testing.T, doc *model.Document, id string) *model.Node {
	t.Helper()
	if doc.Index(id) < 0 {
		t.Fatalf("there is no node %q in %s", id, doc.Encode())
	}
	return doc.Nodes[doc.Index(id)]
}
