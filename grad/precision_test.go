package grad_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func eachHalf(t *testing.T, check func(*testing.T, tensor.DType)) {
	for _, dtype := range []tensor.DType{tensor.Float16, tensor.Bfloat16} {
		t.Run(dtype.String(), func(t *testing.T) { check(t, dtype) })
	}
}

func vector(dtype tensor.DType, elements ...float64) *tensor.Tensor {
	return tensor.Vector(elements...).Cast(dtype)
}

// wantWithin fails unless got has the type, and is within so many of its epsilons of want, relative to the largest element.
func wantWithin(t *testing.T, dtype tensor.DType, epsilons float64, got, want *tensor.Tensor) {
	t.Helper()
	var largest, off float64
	for i := range want.Len() {
		largest, off = max(largest, math.Abs(want.Float(i))), max(off, math.Abs(got.Float(i)-want.Float(i)))
	}
	if got.DType() != dtype || !got.Shape().Equal(want.Shape()) || !(off <= epsilons*dtype.Epsilon()*largest) {
		t.Errorf("got %v, want %v: %.3g epsilons apart", got, want, off/largest/dtype.Epsilon())
	}
}

// retyped returns a copy of the graph of outputs that has dtype in place of from, with its stored values rounded to narrow.
func retyped(t *testing.T, outputs values, from, narrow, dtype tensor.DType) (copies, variables values) {
	doc, err := model.FromGraph(outputs...)
	testgraph.Must(t, err)
	doc.Walk(func(n *model.Node) {
		def, _ := ops.Lookup(n.Op)
		if declared, _ := n.Declared(); declared == from && (def.Family == "Sources" || n.Op == "cast") {
			if n.Attrs["dtype"] = notation.FormatAttr(ops.DType(dtype)); n.Value != nil {
				n.Value = model.TensorLiteral(tensor.Must(n.Value.Tensor(narrow)))
			}
		}
	})
	checked := doc.Check(model.Options{})
	for _, ref := range doc.Outputs {
		copies = append(copies, testgraph.Find(t, checked, ref.Label())...)
	}
	for _, n := range ops.Sort(copies...) {
		if n.Op() == "variable" && n.Output(0).Type().DType == dtype {
			variables = append(variables, n.Output(0))
		}
	}
	return copies, variables
}

// derivatives returns the first and second derivatives for all the variables, each joined into one vector.
func derivatives(t *testing.T, outputs, variables values) []*tensor.Tensor {
	var orders values
	for range 2 {
		gradients := testgraph.Gradients(t, testgraph.Weighted(outputs...), variables...)
		var flat values
		for _, gradient := range gradients {
			flat = append(flat, gradient.Reshape(-1))
		}
		orders, outputs = append(orders, flat[0].Concat(0, flat[1:]...)), append(gradients, variables...)
	}
	results, err := testgraph.Try(t, engine.Options{}, nil, orders...)
	testgraph.Must(t, err)
	return results
}

// The objective's weights depend on the rounded results, so a first derivative has several roundings behind it, and a second twice as many.
func TestEachOpsGradientInAHalfTypeIsNearThatInFloat64(t *testing.T) {
	eachHalf(t, func(t *testing.T, dtype tensor.DType) {
		compared := 0
		for _, def := range ops.Defs() {
			if def.Example == nil {
				continue // it belongs to another test
			}
			example := def.Example(ops.NewGraph(), def.Name).Node().Outputs()
			example = slices.DeleteFunc(example, func(v ops.Value) bool { return v.Type().Stack > 0 })
			narrow, variables := retyped(t, example, tensor.Float32, dtype, dtype)
			if len(variables) == 0 {
				continue
			}
			compared++
			t.Run(def.Name, func(t *testing.T) {
				wide, wideVariables := retyped(t, example, tensor.Float32, dtype, tensor.Float64)
				got, want := derivatives(t, narrow, variables), derivatives(t, wide, wideVariables)
				wantWithin(t, dtype, 4, got[0], want[0])
				wantWithin(t, dtype, 8, got[1], want[1])
			})
		}
		if compared < 100 {
			t.Errorf("only %d ops were compared", compared)
		}
	})
}

// Roundings build up over these graphs' many steps, so half the digits must agree. A share that is lost or counted twice spoils them all.
func TestRandomLoopsAndBranchesDifferentiateTwiceInFloat16(t *testing.T) {
	eachSeed(t, 12, testgraph.Recipe{Batch: 2, Nesting: 2}, func(t *testing.T, recipe testgraph.Recipe) {
		in := func(dtype tensor.DType) []*tensor.Tensor {
			outputs, variables := retyped(t, values{recipe.Make().Objective}, tensor.Float64, tensor.Float16, dtype)
			return derivatives(t, values{outputs[0].MulScalar(0.125)}, variables)
		}
		want := in(tensor.Float64)
		for order, got := range in(tensor.Float16) {
			wantWithin(t, tensor.Float16, 1/math.Sqrt(tensor.Float16.Epsilon()), got, want[order])
		}
	})
}

// Each element is PyTorch's, or nearer than that to the one that PyTorch gives in float64.
func TestGradientsInHalfTypesAreAsAccurateAsPyTorchs(t *testing.T) {
	type v = ops.Value
	functions := map[string]func(x v) v{
		"mean": func(x v) v { return x.Op("repeat", ops.Attrs{"repetitions": ops.Ints{20000}}).Mean() },
		"div": func(x v) v {
			return x.StopGradient().Gather(x.Node().Graph().Constant(tensor.Vector[uint8](3, 2, 1, 0)), 0).Div(x)
		},
		"layerNorm":    func(x v) v { return x.Op("layerNorm", nil, x.ZerosLike().AddScalar(1), x.ZerosLike()) },
		"crossEntropy": func(x v) v { return x.Reshape(1, 4).CrossEntropy(x.Node().Graph().Constant(tensor.Vector[int8](1))) },
		"squaredError": func(x v) v { return x.SquaredError(x.ZerosLike()) },
	}
	testgraph.EachCase(t, "testdata", func(_ string, c struct {
		Name, DType      string
		X, DY, DX, Exact []float64
	},
	) {
		t.Run(c.Name+" "+c.DType, func(t *testing.T) {
			dtype, err := tensor.ParseDType(c.DType)
			testgraph.Must(t, err)
			g := ops.NewGraph()
			x := g.Variable("x", vector(dtype, c.X...))
			y := x.Op(c.Name, nil)
			if function := functions[c.Name]; function != nil {
				y = function(x)
			}
			objective := y.Cast(tensor.Float64).Mul(g.Constant(tensor.Vector(c.DY...))).Sum()
			got := testgraph.Run(t, nil, testgraph.Gradients(t, objective, x)...)[0]
			wantWithin(t, dtype, 1, got, tensor.Vector(c.Exact...))
			for i, exact := range c.Exact {
				if !(math.Abs(got.Float(i)-exact) <= math.Abs(c.DX[i]-exact)) {
					t.Errorf("element %d is %v, where PyTorch has %v for %v", i, got.Float(i), c.DX[i], exact)
				}
			}
		})
	})
}

// Added one by one in its own type, a sum of ones stops at 2048 in float16 and at 256 in bfloat16.
func TestManySharesAreAddedUpBeforeTheyAreRounded(t *testing.T) {
	const count = 2560
	type v = ops.Value
	zero := func(w v) v { return w.Node().Graph().Scalar(tensor.Float32, 0) }
	plus := func(total, part v) v { return total.Add(part.Sum().Cast(tensor.Float32)) }
	repeated := func(passes int, start v, body func(pass, total v) v) v {
		return start.Node().Graph().For(passes, values{start}, func(pass v, c values) values { return values{body(pass, c[0])} })[0]
	}
	for name, build := range map[string]func(w v) v{
		"many uses": func(w v) v {
			total := zero(w)
			for range count {
				total = plus(total, w)
			}
			return total
		},
		"captured": func(w v) v { return repeated(count, zero(w), func(_, total v) v { return plus(total, w) }) },
		"nested": func(w v) v {
			return repeated(count, zero(w), func(_, total v) v { return repeated(1, total, func(_, total v) v { return plus(total, w) }) })
		},
		"carried": func(w v) v {
			return w.Node().Graph().For(count, values{zero(w), w}, func(_ v, c values) values {
				return values{plus(c[0], c[1]), c[1].Identity()}
			})[0]
		},
		"read in parts": func(w v) v {
			return repeated(2*count, zero(w), func(pass, total v) v {
				return plus(total, w.Gather(pass.Op("mod", nil, pass.Scalar(2)), 0))
			})
		},
		"read in a branch": func(w v) v {
			return repeated(2*count, zero(w), func(pass, total v) v {
				at := pass.Op("mod", nil, pass.Scalar(2))
				read := func() values { return values{w.Gather(at, 0)} }
				return plus(total, w.Node().Graph().Case(at, nil, read, read)[0])
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachHalf(t, func(t *testing.T, dtype tensor.DType) {
				w := ops.NewGraph().Variable("w", vector(dtype, 0.5, 2))
				wantWithin(t, dtype, 0, testgraph.Run(t, nil, testgraph.Gradients(t, build(w), w)...)[0],
					tensor.Vector[float64](count, count))
			})
		})
	}
}

func TestNoStepOfARuleOverflowsWhereItsResultFits(t *testing.T) {
	type v = ops.Value
	for name, c := range map[string]struct {
		build       func(x v) v
		x, dy, want float64
	}{
		"div":   {func(x v) v { return x.Scalar(1).Div(x) }, 0x1p-10, 0x1p-10, -1024},
		"atan":  {v.Atan, 512, 1024, 1024.0 / (512*512 + 1)},
		"asinh": {v.Asinh, 512, 1024, 2},
		"atan2": {func(x v) v { return x.Op("atan2", nil, x.Scalar(512)) }, 512, 1024, 1},
		"pow":   {func(x v) v { return x.Pow(x.Scalar(-1)) }, 0x1p-10, 0x1p-10, -1024},
	} {
		t.Run(name, func(t *testing.T) {
			x := ops.NewGraph().Variable("x", vector(tensor.Float16, c.x))
			gradient := testgraph.Gradients(t, c.build(x).Cast(tensor.Float32).MulScalar(c.dy), x)
			wantWithin(t, tensor.Float16, 0.5, testgraph.Run(t, nil, gradient...)[0], tensor.Vector(c.want))
		})
	}
}

func TestSimpleRulesNeedNoCasts(t *testing.T) {
	g := ops.NewGraph()
	x, filters := g.Zeros("x", tensor.Float16, 2, 1, 4, 4), g.Zeros("filters", tensor.Float16, 2, 1, 3, 3)
	w, bias := g.Zeros("w", tensor.Float16, 8, 8), g.Zeros("bias", tensor.Float16, 8)
	h := x.Convolution(filters, nil).Relu().Op("flatten", ops.Attrs{"axis": ops.Int(1)})
	y := h.MatMul(w).Mul(bias).Add(h).Transpose(1, 0).Sum()
	for _, n := range ops.Sort(testgraph.Gradients(t, y, x, filters, w, bias)...) {
		if n.Op() == "cast" {
			t.Errorf("the gradient of %v has a cast", n.Forward())
		}
	}
}

func TestNoGradientPassesThroughATypeThatIsNotAnArithmeticFloat(t *testing.T) {
	for _, dtype := range tensor.DTypes() {
		if ops.Floats.Has(ops.Type{DType: dtype}) {
			continue
		}
		g := ops.NewGraph()
		x, own := g.Variable("x", vector(tensor.Float16, 1)), g.Zeros("own", dtype, 1)
		_, err := grad.Of(own.Eq(own).Cast(tensor.Float32), own)
		if testgraph.WantError(t, err, "only floats have gradients"); dtype == tensor.String {
			continue
		}
		result, err := grad.Derive(x.Cast(dtype).Cast(tensor.Float16), x)
		if testgraph.Must(t, err); len(result.Flat) != 1 {
			t.Errorf("a gradient passes through %v", dtype)
		}
	}
}
