package train_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
	"github.com/gradwire/gradwire/train"
)

type lossOf func(x ops.Value, parameters []ops.Value) ops.Value

// manyParameters has the ways in which a model may use a great many small parameters.
var manyParameters = map[string]lossOf{
	"chain": func(x ops.Value, parameters []ops.Value) ops.Value {
		for _, p := range parameters {
			x = x.Add(p).Tanh()
		}
		return x.Sum()
	},
	"terms": func(x ops.Value, parameters []ops.Value) ops.Value {
		total := x.Scalar(0)
		for _, p := range parameters {
			total = total.Add(x.Mul(p).Sum())
		}
		return total
	},
	"joined": func(x ops.Value, parameters []ops.Value) ops.Value {
		return parameters[0].Op("concat", ops.Attrs{"axis": ops.Int(0)}, parameters[1:]...).Tanh().Sum().Mul(x.Sum())
	},
}

// timeTraining adds to times how long each stage of training that many parameters takes.
func timeTraining(b *testing.B, count int, optimizer string, loss lossOf, times map[string]time.Duration) {
	g, parameters := ops.NewGraph(), make([]ops.Value, count)
	for i := range parameters {
		parameters[i] = g.Variable(fmt.Sprint("p", i), tensor.Vector(0.1, 0.2, 0.3, float32(i)/float32(count)))
	}
	doc := must(model.FromGraph(loss(g.Input("x", tensor.Float32, 2, 4), parameters).Named("loss")))
	options := train.Options{
		Device: cpu.New(1), Data: rows{"x": tensor.Zeros(tensor.Float32, 4, 4)},
		Settings: ops.Attrs{"optimizer": ops.Text(optimizer), "steps": ops.Int(21)},
	}
	runtime.GC()
	began := time.Now()
	trainer := must(train.New(doc, options))
	defer trainer.Close()
	must(trainer.Step(b.Context())) // the first prepares the kernels
	times["setup"] += time.Since(began)

	runtime.GC()
	began = time.Now()
	if err := trainer.Run(b.Context(), nil); err != nil {
		b.Fatal(err)
	}
	times["steps"] += time.Since(began)
}

// BenchmarkManyParameters reports how many times as long 10,000 parameters take as 1,000: in setting up, in 20 steps, and in both.
func BenchmarkManyParameters(b *testing.B) {
	for _, optimizer := range []string{"sgd", "adam"} {
		for _, name := range slices.Sorted(maps.Keys(manyParameters)) {
			b.Run(optimizer+"/"+name, func(b *testing.B) { compareSizes(b, optimizer, manyParameters[name]) })
		}
	}
}

func compareSizes(b *testing.B, optimizer string, loss lossOf) {
	const few, factor = 1_000, 10
	small, large := map[string]time.Duration{}, map[string]time.Duration{}
	for b.Loop() {
		// Both sizes run about equally long, so that other programs disturb them alike.
		for i := range factor {
			if timeTraining(b, few, optimizer, loss, small); i == factor/2 {
				timeTraining(b, factor*few, optimizer, loss, large)
			}
		}
	}
	small["whole"], large["whole"] = small["setup"]+small["steps"], large["setup"]+large["steps"]
	for stage, took := range large {
		b.ReportMetric(factor*took.Seconds()/small[stage].Seconds(), stage+"-ratio")
	}
}
