//go:build cuda

package cuda_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/exec/cuda"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

var casesFolder = flag.String("cases", "../../testdata/cases", "the folder of recorded cases")

// These are taken before any test registers an op of its own.
var builtIn, cpuKernels = ops.Defs(), cpu.Kernels()

var basicTypes = []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int32, tensor.Int64, tensor.Bool}

// noHost hides a device's way back to the CPU.
type noHost struct{ exec.Device }

func TestEveryOp(t *testing.T) {
	device := cuda.Open(t, cuda.Setup{})
	var trials []trial
	for _, def := range builtIn {
		if !exec.Supports(noHost{device}, def) {
			t.Errorf("%s has neither a CUDA kernel nor an expansion", def.Name)
		}
		trials = append(trials, trial{def.Name, func(*testing.T) []ops.Value {
			n := def.Example(ops.NewGraph(), def.Name).Node()
			return slices.DeleteFunc(append(n.Outputs(), inEveryType(def, n)...), func(v ops.Value) bool { return v.Type().Stack > 1 })
		}})
	}
	compareAll(t, trials)
}

// inEveryType repeats an example's last node on small whole numbers, in each other type that has kernels of its own,
// and in one of each kind that is widened or left to the host.
func inEveryType(def *ops.Def, n *ops.Node) (values []ops.Value) {
	if n.Op() != def.Name || len(n.Bodies()) > 0 || len(n.Operands()) == 0 || n.Inputs()[0].Type().Stack > 0 {
		return nil
	}
	m := newMaker(1)
	m.Graph = n.Graph()
	for _, dtype := range slices.Concat(basicTypes[1:], []tensor.DType{tensor.Float16, tensor.Uint8, tensor.Uint64}) {
		spec := n.Spec()
		for i, input := range spec.Inputs {
			switch {
			case !input.Wired() || !input.Type().DType.IsFloat():
			case dtype == tensor.Float64:
				spec.Inputs[i] = input.Cast(dtype)
			case dtype == tensor.Bool:
				spec.Inputs[i] = m.whole(dtype, 0, 2, input.Type().Shape...)
			default:
				spec.Inputs[i] = m.whole(dtype, 1, 6, input.Type().Shape...)
			}
		}
		if made := n.Graph().Add(spec); made.Err() == nil {
			values = append(values, made.Outputs()...)
		}
	}
	return values
}

// TestExtremeNumbers gives each op of one or two inputs every pair of awkward numbers.
func TestExtremeNumbers(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	floats := []float64{
		0, math.Copysign(0, -1), 0.5, -0.5, 1, -1, 2, 2.5, -3, 1e-30, 30, -30, 100, -100, 3e9, -3e9, 1e19, -1e19, inf, -inf, nan,
	}
	numbers := map[tensor.DType]*tensor.Tensor{
		tensor.Float32: tensor.Must(tensor.Vector(floats...).Convert(tensor.Float32)), tensor.Float64: tensor.Vector(floats...),
		tensor.Int32: tensor.Vector[int32](1, -1, 2, -2, 7, -7, math.MaxInt32, math.MinInt32),
		tensor.Int64: tensor.Vector[int64](1, -1, 2, -2, 7, -7, math.MaxInt64, math.MinInt64),
	}
	var trials []trial
	for _, def := range builtIn {
		if !slices.Contains(cpuKernels, def.Name) || def.Random || len(def.Inputs) == 0 || def.Inputs[0].TypeOnly {
			continue
		}
		trials = append(trials, building(def.Name, func(m maker) (values []ops.Value) {
			for _, dtype := range basicTypes[:4] {
				x := m.Variable("", numbers[dtype])
				size := x.Type().Shape[0]
				pairs := x.Reshape(size, 1, 1).Broadcast(size, size, 1).Concat(2, x.Reshape(1, size, 1).Broadcast(size, size, 1))
				tries := list(x.Op(def.Name, nil), x.Reshape(size, 1).Op(def.Name, nil, x))
				if def.Family == "Reduce" || def.Name == "softmax" || def.Name == "logSoftmax" {
					tries = list(pairs.Op(def.Name, ops.Attrs{"axis": ops.Int(2)}), pairs.Op(def.Name, ops.Attrs{"axes": ops.Ints{2}}))
				}
				for _, to := range basicTypes {
					tries = append(tries, x.Op(def.Name, ops.Attrs{"dtype": ops.DType(to)}))
				}
				values = append(values, slices.DeleteFunc(tries, func(v ops.Value) bool { return v.Err() != nil })...)
			}
			return append(values, m.noise())
		}))
	}
	compareAll(t, trials)
}

func TestRecordedCases(t *testing.T) {
	var trials []trial
	testgraph.EachCase(t, *casesFolder, func(file string, c recorded) { trials = append(trials, trial{file + "/" + c.Name, c.values}) })
	compareAll(t, trials)
}

// recorded is a line of a file of cases. The engine's tests hold the CPU to the values in it.
type recorded struct {
	Name, Of                           string
	Graph                              json.RawMessage
	Wrt                                []string
	Values, Gradients, SecondGradients map[string]json.RawMessage
}

func (c recorded) values(t *testing.T) []ops.Value {
	doc, err := model.Decode(c.Graph, "")
	names, objective := slices.Sorted(maps.Keys(c.Values)), c.Of
	for _, derivatives := range []map[string]json.RawMessage{c.Gradients, c.SecondGradients} {
		if len(derivatives) > 0 && err == nil {
			doc, _, err = doc.Derive(model.Options{}, objective, c.Wrt...)
			names, objective = append(names, slices.Sorted(maps.Keys(derivatives))...), "d"+c.Of+"/d"+c.Wrt[0]
		}
	}
	testgraph.Must(t, err)
	return testgraph.Find(t, doc.Check(model.Options{}), names...)
}

var mixedCount = flag.Uint64("graphs", 12, "how many mixed graphs to try")

func TestMixedGraphs(t *testing.T) {
	var trials []trial
	for seed := range *mixedCount {
		trials = append(trials, trial{
			fmt.Sprint(seed), func(*testing.T) []ops.Value { return testgraph.NewMixed(seed, tensor.Float32).Outputs },
		})
	}
	compareAll(t, trials)
}

func TestRandomGraphs(t *testing.T) {
	var trials []trial
	for seed, recipe := range []testgraph.Recipe{
		{Batch: 1}, {Batch: 2, Draws: true}, {Batch: 5}, {Batch: 100}, {Batch: 301, Draws: true}, {Batch: 4},
		{Batch: 2, Nesting: 1, Draws: true}, {Batch: 3, Nesting: 1}, {Batch: 2, Nesting: 2, Draws: true},
	} {
		recipe.Seed = uint64(seed)
		trials = append(trials, trial{fmt.Sprintf("%+v", recipe), func(t *testing.T) []ops.Value {
			sample := recipe.Make()
			return append(testgraph.Gradients(t, sample.Objective, sample.Variables...), sample.Objective)
		}})
	}
	compareAll(t, trials)
}
