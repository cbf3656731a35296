package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/onnx/internal/export"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// builtIn is taken before any test registers an op of its own.
var builtIn = ops.Defs()

func refused(t *testing.T, doc *model.Document, parts ...string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "refused.onnx")
	_, err := onnx.Save(t.Context(), doc.Check(model.Options{}), path, nil)
	testgraph.WantError(t, err, parts...)
	if _, err := os.Stat(path); err == nil {
		t.Error("a file was written")
	}
}

// withGradients returns outputs, and their gradients for each float variable that they have any for.
func withGradients(outputs ...ops.Value) []ops.Value {
	objective := testgraph.Weighted(outputs...)
	for _, n := range ops.Sort(outputs...) {
		if n.Op() != "variable" {
			continue
		}
		if gradients, err := grad.Of(objective, n.Output(0)); err == nil {
			outputs = append(outputs, gradients...)
		}
	}
	return outputs
}

func TestEveryOp(t *testing.T) {
	for _, def := range builtIn {
		t.Run(def.Name, func(t *testing.T) {
			if !export.Decided(def) {
				t.Fatal("it has no export decision")
			}
			doc := document(t, withGradients(def.Example(ops.NewGraph(), def.Name))...)
			if def.Name == "predicate" {
				refused(t, doc, "predicate_1", "Go code")
				return
			}
			roundTrip(t, doc, nil)
			if freed, fed := freeSizes(doc); len(fed) > 0 {
				t.Run("named sizes", func(t *testing.T) { roundTrip(t, freed, fed) })
			}
		})
	}
}

// freeSizes makes each variable an input that has a named dimension on every axis.
func freeSizes(doc *model.Document) (*model.Document, data) {
	fed, sizes := data{}, map[string]int{}
	checked := doc.Check(model.Options{})
	freed := doc.Edit(nil, func(body *model.Body) {
		for i, e := range checked.Top.Entries {
			if e.Node.Op != "variable" {
				continue
			}
			names := []string{}
			for axis, size := range e.Op.Stored().Shape() {
				names = append(names, fmt.Sprint(e.Node.ID, "_", axis))
				sizes[names[axis]] = size
			}
			input := e.Node.Clone()
			input.Attrs["shape"], _ = json.Marshal(names) // strings always encode
			input.Value, body.Nodes[i], fed[input.ID] = nil, input, e.Op.Stored()
		}
	})
	freed.Dims = sizes
	return freed, fed
}

// awkward returns rows of values at the edges of an element type.
func awkward(dtype tensor.DType) *tensor.Tensor {
	inf, nan := math.Inf(1), math.NaN()
	list := []float64{0, 1, -1, 2, 7, -7, -3, 2, 5, 5, 5, 5, 3, -2, 0, 9}
	switch {
	case dtype.IsFloat():
		list = []float64{0, -2.5, 1e-6, 1.5, -inf, -inf, -inf, -inf, 3, nan, inf, nan, inf, -1, 30, -3e10}
	case dtype == tensor.Bool:
		list = []float64{0, 1, 1, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0}
	case dtype == tensor.String:
		return tensor.Must(tensor.Strings(strings.Split("a,,b,a,é,A,a b,,0,1,b,c,d,e,f,a", ","), 4, 4))
	}
	if dtype.IsInteger() {
		// In an unsigned type the negative ones wrap to the top of the range.
		return tensor.Must(tensor.New(list, 4, 4)).Cast(tensor.Int64).Cast(dtype)
	}
	return tensor.Must(tensor.New(list, 4, 4)).Cast(dtype)
}

// Each op that takes one or two tensors meets every element type, and every pair of awkward values.
func TestAwkwardValues(t *testing.T) {
	variants := map[string][]ops.Attrs{
		"axes": {{"axes": ops.Ints{1}, "keepDims": ops.Bool(true)}, {"axes": ops.Ints{1}}},
		"axis": {{"axis": ops.Int(0)}, {"axis": ops.Int(-1)}, {"descending": ops.Bool(true)}, {"keepDims": ops.Bool(false)}},
		"dtype": {
			{"dtype": ops.DType(tensor.Int32)}, {"dtype": ops.DType(tensor.Int64)}, {"dtype": ops.DType(tensor.Bool)},
			{"dtype": ops.DType(tensor.Uint8)},
		},
		"min":  {{"min": ops.Float(-1)}, {"max": ops.Float(2)}, {"min": ops.Float(-1), "max": ops.Float(2)}},
		"dims": {{"dims": ops.Ints{2}}},
	}
	for _, def := range builtIn {
		for _, dtype := range tensor.DTypes() {
			g := ops.NewGraph()
			values := awkward(dtype)
			x := g.Input("x", dtype, 4, 4)
			inputs := []ops.Value{x}
			switch {
			case def.Random || def.Name == "predicate" || len(def.Inputs) == 0:
				continue
			case def.Name == "maxpool" || def.Name == "avgpool":
				inputs[0] = x.Reshape(1, 4, 4)
			case def.Name == "where":
				inputs = []ops.Value{x.Reshape(-1, 1), x.Reshape(-1), x.Reshape(-1, 1)}
			case def.Name == "matmul":
				inputs = []ops.Value{x, x}
			case len(def.Inputs) == 2 && def.Inputs[1].Name == "b":
				inputs = []ops.Value{x.Reshape(-1, 1), x.Reshape(-1)}
				if dtype.IsInteger() && dtype.HasArithmetic() && slices.Contains([]string{"div", "mod", "fmod"}, def.Name) {
					inputs[1] = inputs[1].Add(inputs[1].Eq(x.Scalar(0))) // by zero it is an error
				}
			}
			tried := []ops.Attrs{nil}
			for _, attr := range def.Attrs {
				tried = append(tried, variants[attr.Name]...)
			}
			var outputs []ops.Value
			for _, attrs := range tried {
				if v := g.Op(def.Name, attrs, inputs...); v.Err() == nil && v.Type().Stack == 0 {
					outputs = append(outputs, v)
				}
			}
			if len(outputs) > 0 {
				t.Run(def.Name+"/"+dtype.String(), func(t *testing.T) { roundTrip(t, document(t, outputs...), data{"x": values}) })
			}
		}
	}
}

func TestCastsBetweenAllTypes(t *testing.T) {
	numeric := slices.DeleteFunc(tensor.DTypes(), func(dtype tensor.DType) bool { return dtype == tensor.String })
	for _, from := range numeric {
		for _, to := range numeric {
			doc := document(t, ops.NewGraph().Input("x", from, 4, 4).Cast(to))
			t.Run(fmt.Sprint(from, " to ", to), func(t *testing.T) { roundTrip(t, doc, data{"x": awkward(from)}) })
		}
	}
}

// Each op's example is cast to each narrow type that it takes.
func TestEveryOpInNarrowTypes(t *testing.T) {
	for _, def := range builtIn {
		example := def.Example(ops.NewGraph(), def.Name).Node()
		for _, dtype := range tensor.DTypes()[tensor.Float16:tensor.String] {
			spec, cast := example.Spec(), false
			for i, input := range spec.Inputs {
				if input.Wired() && input.Type().Stack == 0 && input.Type().DType.IsFloat() {
					if dtype.IsInteger() {
						input = input.Abs().MulScalar(90).AddScalar(1)
					}
					spec.Inputs[i], cast = input.Cast(dtype), true
				}
			}
			if !cast || len(spec.Bodies) > 0 || def.Name == "predicate" {
				continue
			}
			if n := example.Graph().Add(spec); n.Err() == nil && n.Output(0).Type().Stack == 0 {
				t.Run(def.Name+"/"+dtype.String(), func(t *testing.T) { roundTrip(t, document(t, n.Outputs()...), nil) })
			}
		}
	}
}

// recorded is a line of a file in testdata/cases.
type recorded struct {
	Name, Of                           string
	Graph                              json.RawMessage
	Wrt                                []string
	Values, Gradients, SecondGradients map[string]json.RawMessage
}

func TestCases(t *testing.T) {
	testgraph.EachCase(t, "../../../testdata/cases", func(file string, c recorded) { t.Run(file+"/"+c.Name, c.check) })
}

func (c recorded) check(t *testing.T) {
	doc, err := model.Decode(c.Graph, "")
	testgraph.Must(t, err)
	original := doc.Check(model.Options{})
	doc = doc.Edit(nil, func(body *model.Body) {
		body.Outputs = nil
		for _, name := range slices.Sorted(maps.Keys(c.Values)) {
			target, err := original.Find(name)
			testgraph.Must(t, err)
			body.Outputs = append(body.Outputs, target.Ref())
		}
	})
	if len(c.Gradients) > 0 {
		doc, _, err = doc.Derive(model.Options{}, c.Of, c.Wrt...)
		testgraph.Must(t, err)
	}
	roundTrip(t, doc, nil)
	if len(c.SecondGradients) == 0 {
		return
	}
	doc, _, err = doc.Derive(model.Options{}, "d"+c.Of+"/d"+c.Wrt[0], c.Wrt...)
	testgraph.Must(t, err)
	if bytes.Contains(c.Graph, []byte(`"while"`)) {
		refused(t, doc, "stack of stacks")
		return
	}
	t.Run("second", func(t *testing.T) { roundTrip(t, doc, nil) })
}

// A model that is exported at a batch of 1 must be right at any other.
func TestRandomGraphsAtAnotherBatch(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			sample := testgraph.Recipe{Seed: seed, Batch: 1, Nesting: int(seed % 3)}.Make()
			outputs := append(testgraph.Gradients(t, sample.Objective, sample.Variables...), sample.Objective)
			rows := testgraph.Noise(rand.New(rand.NewPCG(seed, 0)), tensor.Float64, 5, testgraph.Width)
			doc := document(t, outputs...)
			doc.Nodes[doc.Index("rows")].Value = nil
			roundTrip(t, doc, data{"rows": rows})
		})
	}
}

func TestImagesOfAnotherSize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	g := ops.NewGraph()
	for name, size := range map[string]int{"n": 1, "h": 12, "w": 12} {
		g.SetSize(name, size)
	}
	x := g.InputDims("x", tensor.Float32, ops.Dim{Name: "n"}, ops.Dim{Size: 4}, ops.Dim{Name: "h"}, ops.Dim{Name: "w"})
	filters := g.Variable("filters", testgraph.Noise(random, tensor.Float32, 6, 2, 3, 2))
	y := x.Op("convolution", ops.Attrs{
		"stride": ops.Ints{3, 2}, "padding": ops.Ints{1, 0, 2, 1}, "dilation": ops.Ints{1, 2}, "groups": ops.Int(2), "flip": ops.Bool(true),
	}, filters)
	pool := ops.Attrs{"dims": ops.Ints{3, 2}, "stride": ops.Ints{2}, "padding": ops.Ints{1, 0}}
	backwards := ops.Attrs{"start": ops.Ints{-7, ops.Open}, "step": ops.Ints{-1, -2}, "axes": ops.Ints{2, 3}}
	doc := document(t, withGradients(y.Op("maxpool", pool), y.Op("avgpool", pool), x.Op("slice", backwards))...)
	for _, shape := range []tensor.Shape{{3, 4, 17, 14}, {2, 4, 6, 9}} {
		t.Run(shape.String(), func(t *testing.T) {
			roundTrip(t, doc, data{"x": testgraph.Noise(random, tensor.Float32, shape...)})
		})
	}
}
