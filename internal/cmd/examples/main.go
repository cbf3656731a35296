// Command examples writes the examples that are built from layers: go run ./internal/cmd/examples assets/examples
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

// mnist stands in place of a sample's name.
const mnist = "mnist"

type example struct {
	name, sample, optimizer string
	rate                    float64
	batch, epochs           int
	// build returns the logits, or the prediction.
	build func(net *train.Net, x ops.Value) ops.Value
}

var examples = []example{
	{"linear-regression", "line", "sgd", 0.02, 20, 30, func(net *train.Net, x ops.Value) ops.Value {
		slope := net.Parameter("slope", model.Init{Kind: "constant"}, tensor.Float32)
		return x.Mul(slope).Named("scaled").Add(net.Parameter("intercept", model.Init{Kind: "constant"}, tensor.Float32)).
			Named("prediction")
	}},
	{"spirals", "spirals", "adam", 0.01, 32, 100, func(net *train.Net, x ops.Value) ops.Value {
		return net.Dense("logits", net.Dense("hidden2", net.Dense("hidden1", x, 32, "relu"), 32, "relu"), 2, "none")
	}},
	{"recurrent", "waves", "adam", 0.01, 30, 30, func(net *train.Net, x ops.Value) ops.Value {
		return net.Dense("logits", net.Layer("recurrent", "memory", x, ops.Attrs{"units": ops.Int(16)}), 3, "none")
	}},
	{"attention", "majority", "adam", 0.01, 32, 30, func(net *train.Net, x ops.Value) ops.Value {
		tokens := net.Layer("embedding", "embedding", x, ops.Attrs{"tokens": ops.Int(4), "units": ops.Int(8)})
		read := net.Layer("attention", "attention", tokens, ops.Attrs{"heads": ops.Int(2)})
		return net.Dense("logits", read.Mean(1).Named("pooled"), 4, "none")
	}},
	{"mnist-logistic", mnist, "adam", 0.001, 100, 5, func(net *train.Net, x ops.Value) ops.Value {
		return net.Layer("dense", "logits", x, ops.Attrs{"units": ops.Int(10), "init": ops.Text("constant"), "initScale": ops.Float(0)})
	}},
	{"mnist-cnn", mnist, "adam", 0.001, 100, 5, func(net *train.Net, x ops.Value) ops.Value {
		for _, i := range []string{"1", "2"} {
			x = net.Layer("conv2D", "conv"+i, x, ops.Attrs{"filters": ops.Int(32), "size": ops.Int(5), "activation": ops.Text("relu")})
			x = net.Layer("maxPool", "pool"+i, x, nil)
		}
		return net.Dense("logits", x, 10, "none")
	}},
}

// blank adds a row of zeros that lets the example run before it has its folder.
func blank(g *ops.Graph, name string, dtype tensor.DType, row ...int) ops.Value {
	shape := append(ops.Dims{{Name: "batch"}}, ops.Sizes(row...)...)
	zeros := tensor.Zeros(dtype, append([]int{1}, row...)...)
	return g.Add(ops.Spec{Op: "variable", Name: name, Value: zeros, Attrs: ops.Attrs{"dtype": ops.DType(dtype), "shape": shape}}).Output(0)
}

func (e example) document() (*model.Document, error) {
	g := ops.NewGraph()
	settings := ops.Attrs{
		"loss": ops.Text("loss"), "optimizer": ops.Text(e.optimizer), "lr": ops.Float(e.rate), "batch": ops.Int(e.batch),
		"epochs": ops.Int(e.epochs),
	}
	var x, answers ops.Value
	if sample, err := dataset.Find(e.sample); err == nil {
		x, answers = sample.Variables(g)
		settings["holdout"] = ops.Float(0.2)
	} else {
		x, answers = blank(g, "images", tensor.Float32, 1, 28, 28), blank(g, "labels", tensor.Int32)
	}
	net := train.NewNet(g)
	y, loss := e.build(net, x), "crossEntropy"
	if answers.Type().DType.IsFloat() {
		loss = "squaredError"
	}
	doc, err := net.Document(y, y.Op(loss, nil, answers).Named("loss"))
	if err != nil {
		return nil, err
	}
	if e.sample == mnist {
		doc.Outputs = doc.Outputs[:1] // so that a run needs no labels
		doc.Training = map[string]json.RawMessage{"dataset": json.RawMessage(`"mnist"`)}
	}
	return setting.SetTraining(diagram.Placed(layer.ChangeVariables(arrangedInside(doc), shortened)), settings)
}

// arrangedInside places the nodes with every group open, so that each opens tidily, and then packs the folded boxes.
func arrangedInside(doc *model.Document) *model.Document {
	folding := doc.Folding
	open := diagram.Placed(doc.Edit(nil, func(top *model.Body) { top.Folding = model.Folding{} }))
	return diagram.FoldWeights(open.Edit(nil, func(top *model.Body) { top.Folding = folding }), nil, false)
}

// shortened keeps three decimals of a parameter, or one number for a constant, so that the files are small.
func shortened(_ model.Place, n *model.Node) *model.Node {
	if n.Init == nil {
		return n
	}
	value := tensor.Must(n.Value.Tensor(tensor.Float32)).Clone()
	for i := range value.Len() {
		tensor.Data[float32](value)[i] = float32(math.Round(value.Float(i)*1000) / 1000)
	}
	if n.Init.Kind == "constant" {
		value = tensor.Scalar(float32(n.Init.Mean))
	}
	n = n.Clone()
	n.Value = model.TensorLiteral(value)
	return n
}

func write(folder string) error {
	for _, e := range examples {
		doc, err := e.document()
		if err == nil {
			err = doc.Export(filepath.Join(folder, e.name+".json"))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
	}
	return nil
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give the folder to write the examples into")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
