// Package growth measures how the time for a loop's gradient grows with its passes.
package growth

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

const batch, features = 8, 64

// loops each give a document whose input x holds that many steps, and the shape of x.
var loops = []struct {
	name  string
	build func(b *testing.B, steps int) (*model.Document, tensor.Shape)
}{
	{"imported LSTM", func(b *testing.B, steps int) (*model.Document, tensor.Shape) {
		doc, _, err := onnx.Open(b.Context(), "../../onnx/testdata/lstm.onnx", nil)
		testgraph.Must(b, err)
		return doc.Edit(nil, func(body *model.Body) {
			x := &body.Nodes[body.Index("x")]
			*x = (*x).Clone()
			(*x).Attrs["shape"] = fmt.Appendf(nil, "[%d,%d,%d]", steps, batch, features)
		}), tensor.Shape{steps, batch, features}
	}},
	{"recurrent layer", func(b *testing.B, steps int) (*model.Document, tensor.Shape) {
		g := ops.NewGraph()
		net, settings := train.NewNet(g), ops.Attrs{"cell": ops.Text("gru"), "sequence": ops.Bool(true)}
		doc, err := net.Document(net.Layer("recurrent", "gru", g.Input("x", tensor.Float32, batch, steps, features), settings))
		testgraph.Must(b, err)
		return doc, tensor.Shape{batch, steps, features}
	}},
	{"slices", func(b *testing.B, steps int) (*model.Document, tensor.Shape) {
		g := ops.NewGraph()
		x := g.Input("x", tensor.Float32, steps, batch, features)
		state := g.Constant(tensor.Zeros(tensor.Float32, 1, batch, features))
		doc, err := model.FromGraph(g.For(steps, []ops.Value{state}, func(i ops.Value, carried []ops.Value) []ops.Value {
			return []ops.Value{
				carried[0].Add(x.Op("slice", nil, i.Reshape(1), i.AddScalar(1).Reshape(1)).Reshape(1, batch, features)).Tanh(),
			}
		})...)
		testgraph.Must(b, err)
		return doc, tensor.Shape{steps, batch, features}
	}},
}

// gradient returns a checked document whose outputs include the gradient for x of the sum of doc's first.
func gradient(b *testing.B, doc *model.Document, shape tensor.Shape) *model.Checked {
	x := tensor.Zeros(tensor.Float32, shape...)
	options := model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return map[string]*tensor.Tensor{"x": x}[n.ID], nil }}
	first := doc.Check(options).Outputs()[0].Ref()
	doc = doc.Edit(nil, func(body *model.Body) {
		body.Nodes = append(body.Nodes, &model.Node{ID: "objective", Op: "sum", Inputs: []model.Ref{first}})
	})
	doc, _, err := doc.Derive(options, "objective", "x")
	testgraph.Must(b, err)
	return doc.Check(options)
}

// runners each prepare a run, and return it.
var runners = []struct {
	name    string
	prepare func(b *testing.B, checked *model.Checked) func() error
}{
	{"compiled", func(b *testing.B, checked *model.Checked) func() error {
		target, err := checked.Find("dobjective/dx")
		testgraph.Must(b, err)
		value, err := target.Value()
		testgraph.Must(b, err)
		program, err := engine.Compile(engine.Options{Device: cpu.New(1)}, value)
		testgraph.Must(b, err)
		b.Cleanup(program.Close)
		return func() error {
			_, err := program.Run(b.Context(), checked.Feeds)
			return err
		}
	}},
	{"debugged", func(b *testing.B, checked *model.Checked) func() error {
		return func() error {
			session, err := debugger.Open(checked, debugger.Options{Device: cpu.New(1)})
			if err != nil {
				return err
			}
			defer session.Close()
			_, err = session.Move(b.Context(), api.Continue)
			return err
		}
	}},
}

// BenchmarkLoopGradient reports how many times as long 3,000 steps take as 300, and fails if that is over 13.
func BenchmarkLoopGradient(b *testing.B) {
	const few, factor, mostRatio = 300, 10, 13
	for _, loop := range loops {
		for _, runner := range runners {
			b.Run(loop.name+"/"+runner.name, func(b *testing.B) {
				var runs [2]func() error
				for i, steps := range []int{few, factor * few} {
					doc, shape := loop.build(b, steps)
					runs[i] = runner.prepare(b, gradient(b, doc, shape))
				}
				least := [2]time.Duration{time.Hour, time.Hour}
				for b.Loop() {
					for range 3 {
						for i, run := range runs {
							runtime.GC()
							began := time.Now()
							testgraph.Must(b, run())
							least[i] = min(least[i], time.Since(began))
						}
					}
				}
				ratio := least[1].Seconds() / least[0].Seconds()
				b.ReportMetric(least[1].Seconds(), "s/3000-steps")
				if b.ReportMetric(ratio, "ratio"); ratio > mostRatio {
					b.Errorf("%d times the steps take %.1f times as long: %v", factor, ratio, least)
				}
			})
		}
	}
}
