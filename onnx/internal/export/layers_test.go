package export_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func operatorsOf(g *proto.Graph) string {
	var operators []string
	for _, n := range g.Nodes {
		if n.Type != "Constant" {
			operators = append(operators, n.Type)
		}
	}
	return strings.Join(operators, " ")
}

// oneLayer returns a saved and reopened layer called "y" whose parameters are all random, and three rows for it.
func oneLayer(t *testing.T, kind string, settings ops.Attrs, dtype tensor.DType, row ...int) (*model.Document, data) {
	t.Helper()
	g, random := ops.NewGraph(), rand.New(rand.NewPCG(1, 2))
	g.SetSize("batch", 1)
	b := layer.NewBuilder(g)
	x := g.InputDims("x", dtype, append(ops.Dims{{Name: "batch"}}, ops.Sizes(row...)...)...)
	doc, err := b.Document(b.Layer(kind, "y", x, settings))
	testgraph.Must(t, err)
	// Eighths are added and multiplied exactly in float16 too.
	eighths := func(shape ...int) *tensor.Tensor {
		numbers := make([]float64, tensor.Shape(shape).Size())
		for i := range numbers {
			numbers[i] = float64(random.IntN(9)-4) / 8
		}
		return tensor.Must(tensor.New(numbers, shape...)).Cast(dtype)
	}
	for _, n := range doc.Nodes {
		if _, dims := n.Declared(); layer.Trainable(n) {
			n.Value = model.TensorLiteral(eighths(dims.Resolve(nil)...))
		}
	}
	return testgraph.Reopen(t, doc), data{"x": eighths(append([]int{3}, row...)...)}
}

func TestALayerIsItsOperator(t *testing.T) {
	cell := func(name string, sequence bool) ops.Attrs {
		return ops.Attrs{"cell": ops.Text(name), "units": ops.Int(3), "sequence": ops.Bool(sequence)}
	}
	for _, c := range []struct {
		kind     string
		settings ops.Attrs
		row      []int
		want     string
	}{
		{"dense", ops.Attrs{"activation": ops.Text("relu")}, []int{4}, "Gemm Relu"},
		{"dense", nil, []int{2, 3}, "Reshape Gemm"},
		{"dense", ops.Attrs{"flatten": ops.Bool(false)}, []int{2, 3}, "MatMul Add"},
		{"conv2D", ops.Attrs{"padding": ops.Int(1), "stride": ops.Int(2)}, []int{2, 5, 5}, "Conv"},
		{"maxPool", nil, []int{2, 4, 4}, "MaxPool"},
		{"batchNorm", nil, []int{2, 4}, "BatchNormalization"},
		{"recurrent", cell("tanh", false), []int{5, 2}, "Transpose RNN Squeeze"},
		{"recurrent", cell("gru", false), []int{5, 2}, "Transpose GRU Squeeze"},
		{"recurrent", cell("lstm", false), []int{5, 2}, "Transpose LSTM Squeeze"},
		{"recurrent", cell("tanh", true), []int{5, 2}, "Transpose RNN Squeeze Transpose"},
		{"recurrent", cell("gru", true), []int{5, 2}, "Transpose GRU Squeeze Transpose"},
		{"recurrent", cell("lstm", true), []int{5, 2}, "Transpose LSTM Squeeze Transpose"},
	} {
		for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float16} {
			doc, fed := oneLayer(t, c.kind, c.settings, dtype, c.row...)
			if _, g := saved(t, doc); operatorsOf(g) != c.want {
				t.Errorf("%s in %v is %s, want %s", c.kind, dtype, operatorsOf(g), c.want)
			}
			want := run(t, doc.Check(fed.options()))
			if c.kind == "recurrent" && dtype == tensor.Float16 {
				// The operator rounds once, where the layer rounds at each node. States below 1 then move by under an epsilon.
				wide, rows := oneLayer(t, c.kind, c.settings, tensor.Float32, c.row...)
				once := run(t, wide.Check(rows.options()))[0].Tensor.Cast(dtype)
				for i := range once.Len() {
					if math.Abs(once.Float(i)-want[0].Tensor.Float(i)) > dtype.Epsilon() {
						t.Errorf("%s: rounding once gives %v, and the layer %v", c.want, once.Float(i), want[0].Tensor.Float(i))
					}
				}
				want[0].Tensor = once
			}
			for _, opset := range []int{onnx.MinOpset, onnx.DefaultOpset, onnx.MaxOpset} {
				t.Run(fmt.Sprint(c.want, " ", dtype, " ", opset), func(t *testing.T) {
					if !roundTripIn(t, opset, doc, fed, want) {
						t.Error("it is refused")
					}
				})
			}
		}
	}
}

// Each node of the layer is changed in turn, in a way that keeps its type.
func TestAnEditedLayerIsItsNodes(t *testing.T) {
	others := map[string]string{"add": "sub", "mul": "add", "sub": "add", "tanh": "sigmoid", "sigmoid": "tanh", "zerosLike": "tanh"}
	for _, cell := range []string{"tanh", "gru", "lstm"} {
		for place := 0; ; place++ {
			doc, fed := oneLayer(t, "recurrent", ops.Attrs{"cell": ops.Text(cell), "units": ops.Int(2)}, tensor.Float32, 4, 2)
			var editable []*model.Node
			doc.Walk(func(n *model.Node) {
				if others[n.Op] != "" || n.Op == "slice" && string(n.Attrs["start"]) == "[2]" {
					editable = append(editable, n)
				}
			})
			if place == len(editable) {
				break
			}
			if n := editable[place]; n.Op == "slice" {
				n.Attrs["start"], n.Attrs["stop"] = json.RawMessage("[1]"), json.RawMessage("[3]")
			} else {
				n.Op = others[n.Op]
			}
			t.Run(fmt.Sprint(cell, " ", place), func(t *testing.T) {
				if _, g := saved(t, doc); !strings.Contains(operatorsOf(g), "Loop") {
					t.Errorf("it is written as %s", operatorsOf(g))
				}
				roundTrip(t, doc, fed)
			})
		}
	}
}

func TestAProductThatIsReadTwiceIsWrittenOnce(t *testing.T) {
	g := ops.NewGraph()
	product := g.Input("x", tensor.Float32, 2, 3).MatMul(g.Zeros("w", tensor.Float32, 3, 4))
	if _, written := saved(t, document(t, product.Add(g.Zeros("b", tensor.Float32, 4)), product)); operatorsOf(written) != "MatMul Add" {
		t.Errorf("it is written as %s", operatorsOf(written))
	}
}

func example(t *testing.T, name string) *model.Document {
	t.Helper()
	text, err := fs.ReadFile(assets.Examples(), name+".json")
	testgraph.Must(t, err)
	doc, err := model.Decode(text, "")
	testgraph.Must(t, err)
	return doc
}

// wantPredictor checks the model's boundary, and that no input has stored data.
func wantPredictor(t *testing.T, doc *model.Document, inputs, outputs string) {
	t.Helper()
	m, notes, err := savedWith(t, doc, onnx.SaveOptions{})
	testgraph.Must(t, err)
	wantInfos(t, m.Graph.Inputs, inputs)
	wantInfos(t, m.Graph.Outputs, outputs)
	for _, stored := range m.Graph.Initializers {
		if stored.Name == "labels" || strings.HasPrefix(inputs, stored.Name+" ") {
			t.Errorf("the model holds %s", stored.Name)
		}
	}
	if len(notes) != 1 || !strings.Contains(notes[0], fmt.Sprintf("takes %q", m.Graph.Inputs[0].Name)) {
		t.Errorf("the notes are %q", notes)
	}
}

func TestTheExamplesPredict(t *testing.T) {
	for name, want := range map[string][2]string{
		"attention":         {"x int32 [batch,7]", "logits float32 [batch,4]"},
		"classifier":        {"points float32 [batch,4]", "probs float32 [batch,3]"},
		"linear-regression": {"x float32 [batch,1]", "prediction float32 [batch,1]"},
		"mnist-cnn":         {"images float32 [batch,1,28,28]", "logits float32 [batch,10]"},
		"mnist-logistic":    {"images float32 [batch,1,28,28]", "logits float32 [batch,10]"},
		"recurrent":         {"x float32 [batch,12,1]", "logits float32 [batch,3]"},
		"spirals":           {"x float32 [batch,2]", "logits float32 [batch,2]"},
	} {
		t.Run(name, func(t *testing.T) {
			doc := example(t, name)
			wantPredictor(t, doc, want[0], want[1])
			path, g := saved(t, doc)
			input := g.Inputs[0].Name
			fed := data{input: doc.Check(model.Options{}).Top.Resolve(input).Op.Stored()}
			got := run(t, open(t, path).Check(fed.options()))[0].Tensor
			testgraph.Must(t, testgraph.Near(got, run(t, doc.Check(model.Options{}))[0].Tensor))

			// With no outputs listed, as in the tutorial, and with a gradient that is no output.
			derived, _, err := doc.Derive(model.Options{}, "loss")
			testgraph.Must(t, err)
			doc.Outputs, derived.Outputs = nil, nil
			wantPredictor(t, doc, want[0], want[1])
			wantPredictor(t, derived, want[0], want[1])
		})
	}
}

func TestPredictionsAreFoundBehindAnyLoss(t *testing.T) {
	const network = `{"id": "x", "op": "variable", "value": [[1, 2], [3, 4], [5, 6]]},
		{"id": "labels", "op": "variable", "value": [[1], [0], [1]]}, {"id": "one", "op": "constant", "value": 1},
		{"id": "w", "op": "variable", "attrs": {"trainable": true}, "value": [[1], [-1]]},
		{"id": "z", "op": "matmul", "inputs": ["x", "w"]}, {"id": "p", "op": "sigmoid", "inputs": ["z"]},`
	for name, loss := range map[string]string{
		"reversed": `{"id": "cost", "op": "squaredError", "inputs": ["labels", "p"]}`,
		"penalised": `{"id": "d", "op": "sub", "inputs": ["p", "labels"]}, {"id": "dd", "op": "mul", "inputs": ["d", "d"]},
			{"id": "m", "op": "mean", "inputs": ["dd"]}, {"id": "size", "op": "sum", "inputs": ["w"]},
			{"id": "loss", "op": "add", "inputs": ["m", "size"]}`,
		"binary": `{"id": "q", "op": "sub", "inputs": ["one", "p"]}, {"id": "not", "op": "sub", "inputs": ["one", "labels"]},
			{"id": "lp", "op": "log", "inputs": ["p"]}, {"id": "lq", "op": "log", "inputs": ["q"]},
			{"id": "a", "op": "mul", "inputs": ["labels", "lp"]}, {"id": "b", "op": "mul", "inputs": ["not", "lq"]},
			{"id": "both", "op": "add", "inputs": ["a", "b"]}, {"id": "loss", "op": "mean", "inputs": ["both"]}`,
		"with a metric": `{"id": "loss", "op": "squaredError", "inputs": ["p", "labels"]},
			{"id": "hit", "op": "eq", "inputs": ["p", "labels"]}`,
	} {
		t.Run(name, func(t *testing.T) {
			wantPredictor(t, decode(t, network+loss, ""), "x float32 [batch,2]", "p float32 [batch,1]")
		})
	}
	wantPredictor(t, decode(t, network+`{"id": "y", "op": "reshape", "inputs": ["p"], "attrs": {"shape": [3, 1]}},
		{"id": "loss", "op": "squaredError", "inputs": ["y", "labels"]}`, ""), "x float32 [3,2]", "y float32 [3,1]")
}

func TestATableOfNamedSizeIsNoTrainingData(t *testing.T) {
	_, g := saved(t, decode(t, `{"id": "x", "op": "variable", "attrs": {"shape": ["rows", 2]}, "value": [[1, 2], [3, 4], [5, 6]]},
		{"id": "table", "op": "variable", "attrs": {"shape": ["kinds", 2]}, "value": [[1, 2], [3, 4]]},
		{"id": "w", "op": "variable", "attrs": {"trainable": true}, "value": [1, -1]},
		{"id": "z", "op": "matmul", "inputs": ["x", "table"]}, {"id": "y", "op": "mul", "inputs": ["z", "w"]},
		{"id": "loss", "op": "squaredError", "inputs": ["y", "x"]}`, ""))
	if len(g.Initializers) != 2 || g.Initializers[0].Name != "table" || g.Initializers[1].Name != "w" {
		t.Errorf("the initializers are %v", g.Initializers)
	}
}

func TestWhatWasChosenStays(t *testing.T) {
	onlyLoss, imported := example(t, "spirals"), example(t, "spirals")
	onlyLoss.Outputs = onlyLoss.Outputs[1:]
	imported.Nodes[imported.Index("loss")].Origin = &model.Origin{Operator: "SoftmaxCrossEntropyLoss"}
	derived, _, err := example(t, "spirals").Derive(model.Options{}, "loss")
	testgraph.Must(t, err)
	for name, doc := range map[string]*model.Document{
		"loss": onlyLoss, "imported": imported, "gradient": derived, "no loss": example(t, "newton"), "as is": example(t, "spirals"),
	} {
		m, notes, err := savedWith(t, doc, onnx.SaveOptions{AsIs: name == "as is"})
		testgraph.Must(t, err)
		same := slices.EqualFunc(m.Graph.Outputs, doc.Outputs, func(got *proto.Info, r model.Ref) bool { return got.Name == r.Label() })
		if stored := m.Graph.Initializers[0].Name; !same || len(notes) > 0 || stored != "x" && stored != "a" {
			t.Errorf("%s: %d outputs, the notes %q, and %s stored first", name, len(m.Graph.Outputs), notes, stored)
		}
	}
}
