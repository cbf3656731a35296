package engine_test

import (
	"math"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// unrecorded has the ops that NumPy and PyTorch cannot give values for, each with what is checked in every type instead.
var unrecorded = map[string]func(t *testing.T, op string, dtype tensor.DType){
	// The machine only hands these values on.
	"variable": checkHandsOn, "constant": checkHandsOn, "while": checkHandsOn, "carry": checkHandsOn, "case": checkHandsOn,
	"emptyStack": checkHandsOn, "push": checkHandsOn, "pop": checkHandsOn,
	// The peers have no such ops.
	"iteration": checkCounts, "addStacks": checkAddsStacks, "predicate": checkFinite,
	// The peers draw other numbers.
	"uniform": checkDraws, "normal": checkDraws, "dropout": checkDropout,
}

func wantExactly(t *testing.T, v ops.Value, want *tensor.Tensor) {
	t.Helper()
	for _, plain := range []bool{true, false} {
		got, err := testgraph.Try(t, engine.Options{Plain: plain}, nil, v)
		testgraph.Must(t, err)
		testgraph.Must(t, testgraph.Exact(got[0], want))
	}
}

// few returns three elements, with the ends of the type's range.
func few(dtype tensor.DType) *tensor.Tensor {
	if dtype == tensor.String {
		return tensor.Must(tensor.Strings([]string{"cat", "", "dog"}, 3))
	}
	lowest, highest := dtype.Range()
	return tensor.Vector(highest, 1, lowest).Cast(dtype)
}

func checkHandsOn(t *testing.T, op string, dtype tensor.DType) {
	g := ops.NewGraph()
	x := g.Variable("", few(dtype))
	reversed := func(v ops.Value) ops.Value { return v.Op("slice", ops.Attrs{"step": ops.Ints{-1}}) }
	switch op {
	case "constant":
		x = g.Constant(few(dtype))
	case "while", "carry":
		// So many passes make a tight loop.
		x = g.For(20, []ops.Value{x}, func(_ ops.Value, carries []ops.Value) []ops.Value { return []ops.Value{reversed(carries[0])} })[0]
	case "case":
		index := g.Scalar(tensor.Int32, 1)
		if dtype.HasArithmetic() {
			index = g.Variable("", tensor.Scalar(1.0).Cast(dtype))
		}
		x = g.Case(index, nil, func() []ops.Value { return []ops.Value{reversed(x)} }, func() []ops.Value { return []ops.Value{x} })[0]
	case "emptyStack":
		wantExactly(t, x.EmptyStack().Op("pop", nil, x).Node().Output(1), tensor.Zeros(dtype, 3))
	case "push", "pop":
		x = x.EmptyStack().Push(reversed(x)).Push(x).Op("pop", nil).Node().Output(1)
	}
	wantExactly(t, x, few(dtype))
}

func checkCounts(t *testing.T, _ string, dtype tensor.DType) {
	if !ops.Numbers.Has(ops.Type{DType: dtype}) {
		return
	}
	g := ops.NewGraph()
	total := g.For(20, []ops.Value{g.Scalar(dtype, 0)}, func(pass ops.Value, carries []ops.Value) []ops.Value {
		return []ops.Value{carries[0].Add(pass.Cast(dtype))}
	})
	wantExactly(t, total[0], tensor.Scalar[int32](190).Cast(dtype))
}

// checkAddsStacks expects what add gives, which has a record.
func checkAddsStacks(t *testing.T, op string, dtype tensor.DType) {
	x := ops.NewGraph().Variable("", few(dtype))
	stack := x.EmptyStack().Push(x)
	sum := stack.Op(op, nil, stack).Op("pop", nil).Node().Output(1)
	if dtype.HasArithmetic() {
		wantExactly(t, sum, testgraph.Run(t, nil, x.Add(x))[0])
		return
	}
	_, err := testgraph.Try(t, engine.Options{}, nil, sum)
	testgraph.WantError(t, err, dtype.String(), "no arithmetic")
}

func checkFinite(t *testing.T, op string, dtype tensor.DType) {
	if !dtype.HasArithmetic() {
		return
	}
	x := ops.NewGraph().Variable("", few(dtype))
	wantExactly(t, x.Op(op, ops.Attrs{"name": ops.Text("finite")}), tensor.Scalar(true))
	wantExactly(t, x.Add(x).Op(op, ops.Attrs{"name": ops.Text("finite")}), tensor.Scalar(!dtype.IsFloat()))
}

const draws = 40_000

// checkDraws allows the mean and the mean square about five standard errors.
func checkDraws(t *testing.T, op string, dtype tensor.DType) {
	x := ops.NewGraph().Op(op, ops.Attrs{"dtype": ops.DType(dtype), "shape": ops.Ints{draws}})
	if !ops.Floats.Has(ops.Type{DType: dtype}) {
		testgraph.WantError(t, x.Err(), "float")
		return
	}
	got, mean, square := testgraph.Run(t, nil, x)[0], 0.0, 0.0
	for i := range draws {
		v := got.Float(i)
		if mean, square = mean+v/draws, square+v*v/draws; op == "uniform" && (v < 0 || v >= 1) {
			t.Fatalf("it drew %v", v)
		}
	}
	want := map[string][3]float64{"uniform": {0.5, 1.0 / 3, 0.008}, "normal": {0, 1, 0.035}}[op]
	if got.DType() != dtype || math.Abs(mean-want[0]) > want[2] || math.Abs(square-want[1]) > want[2] {
		t.Errorf("its draws are %v, with the mean %v and the mean square %v", got.DType(), mean, square)
	}
}

func checkDropout(t *testing.T, op string, dtype tensor.DType) {
	if !ops.Floats.Has(ops.Type{DType: dtype}) {
		return
	}
	ones := ops.NewGraph().Variable("", tensor.Scalar(1.0).Cast(dtype)).Broadcast(draws)
	got, counts := testgraph.Run(t, nil, ones.Op(op, ops.Attrs{"rate": ops.Float(0.75), "training": ops.Bool(true)}))[0], map[float64]int{}
	for i := range draws {
		counts[got.Float(i)]++
	}
	if got.DType() != dtype || counts[0]+counts[4] != draws || math.Abs(float64(counts[4])/draws-0.25) > 0.011 {
		t.Errorf("it gives %v, with these counts of each value: %v", got.DType(), counts)
	}
}
