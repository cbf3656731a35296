package ops_test

import (
	"errors"
	"math"
	"testing"

	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

type values = []ops.Value

func TestVerifiersSayWhatIsWrongAndWhere(t *testing.T) {
	const noPort = -1
	g := ops.NewGraph()
	floats := func(shape ...int) ops.Value { return g.Input("", tensor.Float32, shape...) }
	x, ints, image := floats(2, 3), g.Input("", tensor.Int32, 2, 3), floats(1, 3, 4, 4)
	var leaked ops.Value
	g.For(1, values{x}, func(_ ops.Value, carries values) values {
		leaked = carries[0]
		return carries
	})
	for _, c := range []struct {
		made  ops.Value
		port  int
		words string
	}{
		{g.Op("sigmod", nil, x), noPort, `did you mean "sigmoid"`},
		{g.Op("multiply", nil, x, x), noPort, `did you mean "mul"`},
		{g.Op("add", nil, x), 1, "input b is not wired"},
		{g.Op("neg", nil, x, x), noPort, "takes at most 1 input, not 2"},
		{x.Add(ints), 1, "a is float32 but b is int32: cast one of them"},
		{x.Add(floats(4)), 1, "shapes [2,3] and [4] differ on the last axis (3 and 4)"},
		{x.Add(ops.NewGraph().Scalar(tensor.Float32, 1)), 1, "belongs to another graph"},
		{x.Add(leaked), 1, "cannot be used outside its loop"},
		{ints.Exp(), 0, "x must be a tensor of floats, not i32[2,3]: cast it"},
		{ints.AddScalar(0.5), noPort, "0.5 does not fit int32"},
		{ints.Clip(math.Inf(1), math.Inf(1)), noPort, "min must be a number that x's element type can hold"},
		{x.MatMul(x), 1, "a has 3 columns and b has 2 rows"},
		{x.MatMul(floats()), 1, "b is a scalar: use mul"},
		{x.Op("sum", ops.Attrs{"axis": ops.Int(0)}), noPort, `no attribute "axis"; did you mean "axes"`},
		{x.Op("sum", ops.Attrs{"keepDims": ops.Int(1)}), noPort, "keepDims must be true or false"},
		{x.Op("reshape", nil), noPort, "attribute shape is not set"},
		{x.Sum(2), noPort, "axis 2 is out of range"},
		{x.Sum(1, -1), noPort, "axis 1 is listed twice"},
		{floats(2, 0).MaxElement(1), 0, "no element to choose"},
		{x.Reshape(4, -1), 0, "the 6 elements of [2,3] do not fill shape [4,-1]"},
		{x.Reshape(-1, -1), noPort, "more than one -1"},
		{x.Transpose(0), noPort, "order lists 1 axes, but there are 2"},
		{x.Slice(nil, nil, []int{0}), noPort, "a step cannot be 0"},
		{x.Pad([]int{0, -4}, nil), noPort, "more is cut from axis 1"},
		{x.Pad([]int{0, 1 << 60}, []int{0, -1 << 58}), noPort, "beyond the size of any tensor"},
		{x.Repeat(1<<40, 1<<40), noPort, "too big for any memory"},
		{x.Concat(0, floats(2, 4)), 1, "differ on axis 1, and may differ only on axis 0"},
		{x.Gather(x, 0), 1, "indices must be a tensor of integers"},
		{x.CrossEntropy(floats(3)), 1, "class numbers of shape [2] or probabilities of shape [2,3]"},
		{x.AddBias(floats(2)), 1, "bias must have shape [3], not [2]"},
		{x.Dropout(math.NaN()), noPort, "rate must be from 0 to 1"},
		{x.Op("dropout", nil, ints), 1, "pass must be i64[]"},
		{x.Maxpool(2), noPort, "an image has shape [N,C,H,W]"},
		{image.Maxpool(5, 2), noPort, "the window spans 5 along axis 2"},
		{image.Convolution(floats(8, 2, 3, 3), nil), 1, "has 3 channels, but the filters [8,2,3,3] take 2"},
		{x.EmptyStack().Push(ints), 1, "the stack holds f32[2,3], not i32[2,3]"},
		{x.Predicate("finit"), noPort, `did you mean "finite"`},
		{g.Op("iteration", nil), noPort, "belongs inside the body of a while loop"},
		{
			g.For(1, values{x}, func(_ ops.Value, v values) values { return values{v[0].Sum()} })[0],
			0, "starts as f32[2,3], but a pass makes it f32[]",
		},
		{g.Case(x, values{x})[0], 0, "the index must have one element"},
		{g.Case(floats(), values{x}, func() values { return values{ints} })[0], noPort, "output 0 is i32[2,3] from branch 0"},
		{x.Neg().Named(x.Node().Name()), noPort, "is taken"},
	} {
		t.Run(c.words, func(t *testing.T) {
			err := c.made.Exp().Sum().Err() // the first error is passed on
			testgraph.WantError(t, err, c.words, "messages_test.go:")
			if located, ok := errors.AsType[*ops.Error](err); !ok || located.Port != c.port {
				t.Errorf("%#v does not blame port %d", err, c.port)
			}
		})
	}
}

func TestANodeKeepsItsAttributesWhenTheCallersListChanges(t *testing.T) {
	axes := []int{0}
	y := ops.NewGraph().Variable("", tensor.Must(tensor.New([]float32{1, 2, 3, 4}, 2, 2))).Sum(axes...)
	axes[0] = 1
	y.Node().Attrs()["axes"].(ops.Ints)[0] = 1
	testgraph.Want(t, testgraph.Run(t, nil, y)[0], 4, 6)
}

func TestRegisterRefusesOpsThatCannotWork(t *testing.T) {
	judge := func(*ops.Call) ([]ops.Type, error) { return nil, nil }
	many := ops.Port{Name: "x", Variadic: true}
	testgraph.WantError(t, ops.Register(ops.Def{Name: "unjudged"}), "has no judge")
	testgraph.WantError(t, ops.Register(ops.Def{Judge: judge}), "has no name")
	testgraph.WantError(t, ops.Register(ops.Def{Name: "mixed", Judge: judge, Inputs: []ops.Port{many, {Name: "y"}}}), "only the last input")
	testgraph.WantError(t, ops.Register(ops.Def{Name: "shuffled", Judge: judge, Inputs: []ops.Port{many}, Random: true}), "its pass")
}
