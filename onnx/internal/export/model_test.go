package export_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/base/registry"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	outside := ops.Def{
		Name: "opaque", Inputs: []ops.Port{{Name: "x"}},
		Judge: func(c *ops.Call) ([]ops.Type, error) { return []ops.Type{c.Inputs[0].Type}, nil },
	}
	registry.Must(ops.Register(outside))
	outside.Name, outside.Expand = "double", func(_ *ops.Call, in []ops.Value) []ops.Value { return []ops.Value{in[0].MulScalar(2)} }
	registry.Must(ops.Register(outside))
}

func decode(t *testing.T, nodes, outputs string) *model.Document {
	t.Helper()
	doc, err := model.Decode(fmt.Appendf(nil, `{"format": "gradwire", "version": 1, "nodes": [%s], "outputs": [%s]}`, nodes, outputs), "")
	testgraph.Must(t, err)
	return doc
}

// saved exports doc, and returns the file and its graph.
func saved(t *testing.T, doc *model.Document) (path string, g *proto.Graph) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "model.onnx")
	_, err := onnx.Save(t.Context(), doc.Check(model.Options{}), path, nil)
	testgraph.Must(t, err)
	encoded, err := os.ReadFile(path)
	testgraph.Must(t, err)
	m, err := proto.ReadModel(t.Context(), encoded)
	testgraph.Must(t, err)
	return path, m.Graph
}

func wantInfos(t *testing.T, infos []*proto.Info, want string) {
	t.Helper()
	var got []string
	for _, info := range infos {
		var dims ops.Dims
		for _, dim := range info.Shape {
			dims = append(dims, ops.Dim(dim))
		}
		got = append(got, fmt.Sprint(info.Name, " ", info.Element, dims))
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestDimensionsKeepTheirNames(t *testing.T) {
	doc := decode(t, `
		{"id": "x", "op": "variable", "attrs": {"shape": ["batch", "steps", 6]}},
		{"id": "state", "op": "variable", "attrs": {"shape": ["batch", 2]}, "value": 0.5},
		{"id": "swapped", "op": "reshape", "inputs": ["x"], "attrs": {"shape": ["steps", -1, 2, 3]}},
		{"id": "rows", "op": "reshape", "inputs": ["x"], "attrs": {"shape": ["batch", "steps", -1]}},
		{"id": "some", "op": "slice", "inputs": ["x"], "attrs": {"stop": [5]}},
		{"id": "twice", "op": "double", "inputs": ["state"]}`, `"swapped", "rows", "some", "twice"`)
	_, g := saved(t, doc)
	wantInfos(t, g.Inputs, "x float32 [batch,steps,6]")
	wantInfos(t, g.Outputs,
		"swapped float32 [steps,batch,2,3]; rows float32 [batch,steps,6]; some float32 [-1,steps,6]; twice float32 [batch,2]")
	roundTrip(t, doc, data{"x": testgraph.Noise(rand.New(rand.NewPCG(1, 1)), tensor.Float32, 7, 4, 6)})
}

func TestValuesKeepTheirNames(t *testing.T) {
	doc := decode(t, `
		{"id": "x", "op": "variable", "attrs": {"shape": [2]}},
		{"id": "w", "op": "variable", "value": [1, 2]},
		{"id": "y", "op": "mul", "inputs": ["x", "w"], "group": "dense"},
		{"id": "unit", "op": "standardize", "inputs": ["y"], "outputNames": ["", "centre"]},
		{"id": "loop", "op": "while", "inputs": [{"node": "unit", "output": 1}], "body": {"condition": "go", "outputs": ["y"], "nodes": [
			{"id": "x", "op": "carry"}, {"id": "limit", "op": "constant", "value": 9},
			{"id": "go", "op": "lt", "inputs": ["x", "limit"]}, {"id": "y", "op": "mul", "inputs": ["x", "x"]}]}}`,
		`{"name": "y", "node": "loop"}, "loop", "w", {"name": "echo", "node": "x"}`)
	path, g := saved(t, doc)
	wantInfos(t, g.Outputs, "y float32 [1]; loop float32 [1]; w float32 [2]; echo float32 [2]")
	if len(g.Initializers) != 1 || g.Initializers[0].Name != "w" {
		t.Errorf("the initializers are %v", g.Initializers)
	}
	readBack := open(t, path)
	for id, group := range map[string]string{"y_2": "dense", "unit": "", "centre": ""} {
		if i := readBack.Index(id); i < 0 || readBack.Nodes[i].Group != group {
			t.Errorf("there is no node %q in the group %q", id, group)
		}
	}
	roundTrip(t, doc, data{"x": tensor.Vector[float32](1, 2)})
}

func TestShapesThatAreFed(t *testing.T) {
	g := ops.NewGraph()
	x := g.Variable("x", testgraph.Noise(rand.New(rand.NewPCG(1, 1)), tensor.Float32, 3, 4))
	a, b := g.Input("a", tensor.Int32, 2), g.Input("b", tensor.Int64, 2)
	results := []ops.Value{x.Op("slice", nil, a, ops.Value{}, b), x.Op("pad", nil, a, b), x.Op("repeat", nil, b.Abs()), b.Abs().Iota()}
	doc := document(t, append(withGradients(results[:3]...), results[3])...)
	roundTrip(t, doc, data{"a": tensor.Vector[int32](1, -1), "b": tensor.Vector[int64](2, -2)})
}

// ONNX Runtime fuses scaling and transposing into a product, in types for which it may have no such kernel.
func TestProductsThatInviteFusing(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int32, tensor.Int64} {
		g := ops.NewGraph()
		x, vector := g.Input("x", dtype, 2, 2, 2), g.Input("vector", dtype, 2)
		turned := x.Op("transpose", ops.Attrs{"order": ops.Ints{0, 2, 1}})
		doc := document(t, turned.MatMul(x), vector.MatMul(turned), x.MulScalar(3).MatMul(x).DivScalar(2),
			x.Op("matmul", ops.Attrs{"transposeA": ops.Bool(true)}, vector))
		converted := func(from *tensor.Tensor) *tensor.Tensor { return tensor.Must(from.Convert(dtype)) }
		fed := data{
			"x":      converted(tensor.Must(tensor.New([]int32{1, 2, 3, 4, 5, 6, 7, 8}, 2, 2, 2))),
			"vector": converted(tensor.Vector[int32](1, -3)),
		}
		t.Run(dtype.String(), func(t *testing.T) { roundTrip(t, doc, fed) })
	}
}

func TestDropoutAndItsGradientShareOneDraw(t *testing.T) {
	g := ops.NewGraph()
	_, written := saved(t, document(t, withGradients(g.Zeros("x", tensor.Float32, 4).Op("dropout", nil))...))
	draws := slices.DeleteFunc(written.Nodes, func(n *proto.Node) bool { return n.Type != "RandomUniformLike" })
	if len(draws) != 1 {
		t.Errorf("there are %d draws", len(draws))
	}
}

func TestAConstantThatNoOperatorReadsIsLeftOut(t *testing.T) {
	_, g := saved(t, decode(t, `{"id": "x", "op": "variable", "attrs": {"shape": [2, 3]}},
		{"id": "shape", "op": "constant", "attrs": {"dtype": "int64"}, "value": [3, 2]},
		{"id": "like", "op": "constant", "value": [1, 2, 3, 4, 5, 6]},
		{"id": "y", "op": "reshape", "inputs": ["x", "shape"]}, {"id": "z", "op": "reshapeLike", "inputs": ["y", "like"]}`, `"z"`))
	for _, n := range g.Nodes {
		if !slices.ContainsFunc(g.Nodes, func(user *proto.Node) bool { return slices.Contains(user.Inputs, n.Outputs[0]) }) &&
			n.Type == "Constant" {
			t.Errorf("nothing reads %s", n.Outputs[0])
		}
	}
}

func TestOneErrorNamesAllThatIsRefused(t *testing.T) {
	g := ops.NewGraph()
	x := g.Zeros("x", tensor.Float32, 2)
	noisy := g.For(2, []ops.Value{x}, func(_ ops.Value, carries []ops.Value) []ops.Value {
		return []ops.Value{carries[0].Op("dropout", nil)}
	})
	outputs := append(withGradients(noisy...), x.Op("opaque", nil).Named("first").Predicate("finite").Named("second"),
		x.EmptyStack().EmptyStack().Named("third"))
	refused(t, document(t, outputs...), `"first": the op opaque`, `"second"`, `"third"`, "same random numbers")

	refused(t, decode(t, `{"id": "a", "op": "neg"}, {"id": "b", "op": "rleu"}`, `"a", "c"`), `node "a"`, `node "b"`, `output "c"`)
	refused(t, decode(t, "", ""), "no outputs")
}

func TestLargeWeightsGoBesideTheModel(t *testing.T) {
	g, random := ops.NewGraph(), rand.New(rand.NewPCG(1, 1))
	doc := document(t, g.Variable("w", testgraph.Noise(random, tensor.Float32, 1500)).
		Mul(g.Constant(testgraph.Noise(random, tensor.Float32, 1500))))
	path := filepath.Join(t.TempDir(), "large.onnx")
	notes, err := onnx.Save(t.Context(), doc.Check(model.Options{}), path, &onnx.SaveOptions{ExternalData: true})
	testgraph.Must(t, err)
	if external, _ := filepath.Glob(path + ".*.data"); len(external) != 1 || len(notes) != 1 ||
		!strings.Contains(notes[0], filepath.Base(external[0])) {
		t.Errorf("the weights are in %q, and the notes are %q", external, notes)
	}
	if got, want := run(t, open(t, path).Check(model.Options{})), run(t, doc.Check(model.Options{})); !testgraph.Identical(got[0].Tensor,
		want[0].Tensor) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEachTypeIsStoredAsItIsInAnOpsetThatHasIt(t *testing.T) {
	later := map[tensor.DType]int{
		tensor.Int4: 21, tensor.Uint4: 21, tensor.Float4E2M1: 23, tensor.Float8E8M0: 24, tensor.Int2: 25, tensor.Uint2: 25,
	}
	for _, dtype := range tensor.DTypes() {
		g, odd := ops.NewGraph(), tensor.Must(tensor.Must(awkward(dtype).Reshape(-1)).Rows(0, 15))
		stack := g.Constant(odd).EmptyStack().Push(g.Constant(odd))
		_, popped := stack.Pop()
		t.Run(dtype.String()+" in a stack", func(t *testing.T) { roundTrip(t, document(t, popped), nil) })

		doc := document(t, g.Variable("w", odd), g.Constant(odd), g.Zeros("filled", dtype, 2, 3), g.Constant(odd).Op("zerosLike", nil))
		t.Run(dtype.String(), func(t *testing.T) { roundTrip(t, doc, nil) })
		path, _ := saved(t, doc)
		encoded, err := os.ReadFile(path)
		testgraph.Must(t, err)
		m, err := proto.ReadModel(t.Context(), encoded)
		testgraph.Must(t, err)
		if got := m.Graph.Initializers[0].Element.String(); got != dtype.String() || m.Opset != max(later[dtype], 20) {
			t.Errorf("%v is written as %s in opset %d", dtype, got, m.Opset)
		}
	}
}

func TestALoopsTapeHoldsHalves(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.Bfloat16} {
		g := ops.NewGraph()
		x := g.Variable("x", tensor.Vector[float32](0.5, -1.25, 2).Cast(dtype))
		y := g.For(2, []ops.Value{x}, func(_ ops.Value, carries []ops.Value) []ops.Value { return []ops.Value{carries[0].Mul(x)} })[0]
		doc := document(t, append(testgraph.Gradients(t, y.Sum(), x), y)...)
		t.Run(dtype.String(), func(t *testing.T) { roundTrip(t, doc, nil) })
	}
}

func TestHalfPrecisionOperatorsNeedNoCasts(t *testing.T) {
	x := ops.NewGraph().Input("x", tensor.Float16, 2, 2)
	_, g := saved(t, document(t, x.MatMul(x).Relu().Transpose().Sum(1).Sqrt()))
	if slices.ContainsFunc(g.Nodes, func(n *proto.Node) bool { return n.Type == "Cast" }) {
		t.Error("there is a Cast")
	}
}

// A file of version 1 holds a model's narrow values in wider types, and says in each origin what they were.
func TestAWidenedModelGivesItsUnknownOperatorsTheirTypes(t *testing.T) {
	doc := decode(t, `
		{"id": "x", "op": "variable", "attrs": {"shape": [2]}, "origin": {"elements": ["float16"]}},
		{"id": "w", "op": "constant", "attrs": {"dtype": "int32"}, "value": [3, 250], "origin": {"elements": ["uint8"]}},
		{"id": "square", "op": "mul", "inputs": ["x", "x"], "origin": {"operator": "Mul", "elements": ["float16"]}},
		{"id": "odd", "op": "Wobble", "inputs": ["x", "w"], "types": [{"dtype": "float32", "shape": [2]}],
			"origin": {"operator": "Wobble", "domain": "com.example", "elements": ["float16"]}}`, `"square", "odd"`)
	path, g := saved(t, doc)
	wantInfos(t, g.Outputs, "square float32 [2]; odd float32 [2]")
	for _, d := range []*model.Document{doc, open(t, path)} {
		checked := d.Check(data{"x": tensor.Vector[float32](2, 300)}.options())
		testgraph.Want(t, testgraph.Run(t, checked.Feeds, checked.Top.Resolve("square").Output(0))[0], 4, 90000)
	}
	readBack := open(t, path)
	n := readBack.Nodes[slices.IndexFunc(readBack.Nodes, func(n *model.Node) bool { return n.Op == "Wobble" })]
	top := readBack.Check(model.Options{}).Top
	typeOf := func(ref model.Ref) ops.Type { return top.Resolve(ref.Node).Output(0).Type() }
	if got := fmt.Sprint(typeOf(n.Inputs[0]), typeOf(n.Inputs[1]), n.Types[0].DType); got != "f16[2] u8[2] float16" {
		t.Errorf("the operator has the types %s", got)
	}
}

func TestUnknownOperatorsSurvive(t *testing.T) {
	doc := decode(t, `
		{"id": "y", "op": "neg", "inputs": ["untyped"]},
		{"id": "untyped", "op": "Blur", "inputs": [{"node": "pair", "output": 2}], "origin": {"operator": "Blur", "domain": "com.example"}},
		{"id": "pair", "op": "Wobble", "inputs": ["r", null, "x"], "outputNames": ["pair", "", "rest"],
			"attrs": {"gain": 2.0, "mode": "soft", "n": 3, "scales": [1.5, "Infinity"], "taps": [1, -2], "value": {"proto": "oAEH"}},
			"types": [{"dtype": "float16", "shape": ["batch"]}, {"dtype": "bool", "shape": []}, {"dtype": "float32", "shape": [null, 3]}],
			"origin": {"operator": "Wobble", "domain": "com.example", "elements": ["float16", "", "float32"]}},
		{"id": "r", "op": "relu", "inputs": ["x"]},
		{"id": "x", "op": "variable", "attrs": {"shape": ["batch", 2]}}`, `"y"`)
	path, g := saved(t, doc)
	wantInfos(t, g.Infos, "pair float16 [batch]; rest float32 [-1,3]")
	var operators []string
	for _, n := range g.Nodes {
		operators = append(operators, fmt.Sprint(n.Domain, " ", n.Type, n.Inputs, n.Outputs))
	}
	for _, want := range []string{"com.example Wobble[r  x] [pair  rest]", "com.example Blur[rest] [untyped]"} {
		if !slices.Contains(operators, want) {
			t.Errorf("%q lacks %q", operators, want)
		}
	}
	readBack := open(t, path)
	for name, want := range doc.Nodes[2].Attrs {
		if got := readBack.Nodes[readBack.Index("pair")].Attrs[name]; name != "value" &&
			!bytes.Equal(got, bytes.ReplaceAll(want, []byte(" "), nil)) || got == nil {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestOnlyAStoredIndexIsKeptFromFolding(t *testing.T) {
	for _, stored := range []bool{true, false} {
		g := ops.NewGraph()
		x, index := g.Input("x", tensor.Float32, 2), g.Input("index", tensor.Int64)
		if stored {
			index = g.Variable("choice", tensor.Scalar[int64](1))
		}
		_, graph := saved(t, document(t, g.Case(index.Neg(), []ops.Value{x}, func() []ops.Value { return []ops.Value{x.Exp()} })...))
		if kept := slices.ContainsFunc(graph.Nodes, func(n *proto.Node) bool { return n.Type == "SequenceAt" }); kept != stored {
			t.Errorf("stored is %v, but passing through a sequence is %v", stored, kept)
		}
	}
}
