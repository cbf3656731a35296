package lineage

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// A NaN put into one input element must reach just the results that are said to come from it.
func TestElementsAreThoseThatTheKernelsRead(t *testing.T) {
	type shapes = [][]int
	window := ops.Attrs{"stride": ops.Ints{2, 1}, "padding": ops.Ints{1, 0}, "dilation": ops.Ints{1, 2}, "groups": ops.Int(2),
		"flip": ops.Bool(true)}
	pooling := ops.Attrs{"dims": ops.Ints{3, 2}, "stride": ops.Ints{2, 1}, "padding": ops.Ints{1, 1}}
	statistics := shapes{{2, 3, 2}, {3}, {3}, {3}, {3}}
	scattered := tensor.Must(tensor.New([]int64{-1, 0, 0, 0, 2, 1}, 3, 2))
	for _, c := range []struct {
		op     string
		attrs  ops.Attrs
		inputs shapes
		// indices, if set, goes in as the second input. decides says that the second only chooses among the first's elements.
		indices *tensor.Tensor
		decides bool
	}{
		{op: "add", inputs: shapes{{2, 1, 3}, {4, 1}}},
		{op: "tanh", inputs: shapes{{}}},
		{op: "sum", attrs: ops.Attrs{"axes": ops.Ints{0, -1}}, inputs: shapes{{2, 3, 2}}},
		{op: "maxElement", inputs: shapes{{2, 3}}},
		{op: "sumLike", inputs: shapes{{2, 3, 2}, {3, 1}}},
		{op: "cumsum", attrs: ops.Attrs{"axis": ops.Int(1), "reverse": ops.Bool(true), "exclusive": ops.Bool(true)},
			inputs: shapes{{2, 3}}},
		{op: "softmax", attrs: ops.Attrs{"axis": ops.Int(1)}, inputs: shapes{{2, 3, 2}}},
		{op: "reshape", attrs: ops.Attrs{"shape": ops.Sizes(3, 2)}, inputs: shapes{{2, 3}}},
		{op: "broadcast", attrs: ops.Attrs{"shape": ops.Sizes(2, 3, 2)}, inputs: shapes{{3, 1}}},
		{op: "transpose", attrs: ops.Attrs{"order": ops.Ints{1, 2, 0}}, inputs: shapes{{2, 3, 4}}},
		{op: "slice", attrs: ops.Attrs{"start": ops.Ints{1, -1}, "stop": ops.Ints{3, 0}, "step": ops.Ints{1, -2}}, inputs: shapes{{3, 5}}},
		{op: "pad", attrs: ops.Attrs{"before": ops.Ints{1, -1}, "after": ops.Ints{0, 2}}, inputs: shapes{{2, 3}}},
		{op: "pad", attrs: ops.Attrs{"after": ops.Ints{0, 2}}, inputs: shapes{{2, 3}}},
		{op: "repeat", attrs: ops.Attrs{"repetitions": ops.Ints{2, 3}}, inputs: shapes{{2, 2}}},
		{op: "concat", attrs: ops.Attrs{"axis": ops.Int(-1)}, inputs: shapes{{2, 1}, {2, 0}, {2, 3}}},
		{op: "gather", attrs: ops.Attrs{"axis": ops.Int(1)}, inputs: shapes{{2, 3, 2}},
			indices: tensor.Must(tensor.New([]int64{-1, 0, 0, 2}, 2, 2))},
		{op: "gatherElements", inputs: shapes{{3, 2}}, indices: tensor.Must(tensor.New([]int64{-1, 0, 1, 2}, 2, 2))},
		{op: "matmul", inputs: shapes{{2, 1, 2, 3}, {3, 3, 2}}},
		{op: "matmul", inputs: shapes{{3}, {2, 3, 2}}},
		{op: "matmul", inputs: shapes{{2, 3}, {3}}},
		{op: "matmul", attrs: ops.Attrs{"transposeA": ops.Bool(true), "transposeB": ops.Bool(true)}, inputs: shapes{{3, 2}, {4, 3}}},
		{op: "convolution", attrs: window, inputs: shapes{{2, 4, 4, 4}, {4, 2, 3, 2}}},
		{op: "convolutionTranspose", attrs: window, inputs: shapes{{1, 4, 3, 2}, {4, 2, 3, 2}}},
		{op: "maxpool", attrs: pooling, inputs: shapes{{1, 2, 4, 3}}},
		{op: "avgpool", attrs: pooling, inputs: shapes{{2, 1, 4, 3}}},
		{op: "layerNorm", inputs: shapes{{2, 3}, {3}, {3}}},
		{op: "standardize", attrs: ops.Attrs{"axes": ops.Ints{0}}, inputs: shapes{{2, 3}}},
		{op: "batchNormInference", inputs: statistics},
		{op: "batchNormTrain", inputs: statistics},
		{op: "squaredError", inputs: shapes{{2, 2}, {2, 2}}},
		{op: "appendRow", inputs: shapes{{2, 3}, {3}}},
		{op: "appendRow", inputs: shapes{{0, 1}, {3}}},
		{op: "scatterElements", inputs: shapes{{3, 3}, {3, 2}}, indices: scattered},
		{op: "scatterElements", attrs: ops.Attrs{"axis": ops.Int(-1), "reduction": ops.Text("add")}, inputs: shapes{{4, 3}, {3, 2}},
			indices: scattered},
		{op: "splitLike", attrs: ops.Attrs{"axis": ops.Int(-1)}, inputs: shapes{{2, 4}, {2, 1}, {2, 0}, {2, 3}}},
		{op: "sliceGradient", attrs: ops.Attrs{"start": ops.Ints{1, -1}, "stop": ops.Ints{3, 0}, "step": ops.Ints{1, -2}},
			inputs: shapes{{2, 2}, {4, 5}}},
		{op: "repeatGradient", attrs: ops.Attrs{"repetitions": ops.Ints{2, 2, 3}}, inputs: shapes{{2, 4, 6}, {2, 2}}},
		{op: "gatherGradient", attrs: ops.Attrs{"axis": ops.Int(-2)}, inputs: shapes{{2, 3, 2, 2}, {2, 4, 2}}, indices: scattered},
		{op: "indexAdd", attrs: ops.Attrs{"axis": ops.Int(-2)}, inputs: shapes{{2, 4, 2}, {2, 3, 2, 2}}, indices: scattered},
		{op: "filterGradient", attrs: window, inputs: shapes{{2, 4, 2, 2}, {2, 4, 4, 4}, {4, 2, 3, 2}}},
		{op: "avgpoolGradient", attrs: pooling, inputs: shapes{{2, 1, 2, 4}, {2, 1, 4, 3}}},
		{op: "maxpoolGradient", attrs: pooling, inputs: shapes{{1, 2, 2, 4}, {1, 2, 4, 3}}, decides: true},
		{op: "maxpoolSelect", attrs: pooling, inputs: shapes{{1, 2, 4, 3}, {1, 2, 4, 3}}, decides: true},
	} {
		g, random := ops.NewGraph(), rand.New(rand.NewPCG(1, 2))
		var data []*tensor.Tensor
		var inputs []ops.Value
		feeds := engine.Feeds{}
		for _, shape := range c.inputs {
			x := testgraph.Noise(random, tensor.Float64, shape...)
			for i, value := range tensor.Data[float64](x) {
				tensor.Data[float64](x)[i] = math.Abs(value) + 0.1
			}
			data, inputs = append(data, x), append(inputs, g.Input("", tensor.Float64, shape...))
			feeds[inputs[len(inputs)-1]] = x
		}
		if c.indices != nil {
			data, inputs = slices.Insert(data, 1, c.indices), slices.Insert(inputs, 1, g.Constant(c.indices))
		}
		n := g.Op(c.op, c.attrs, inputs...).Node()
		testgraph.Must(t, n.Err())
		for port := range data {
			if port == 1 && (c.indices != nil || c.decides) {
				continue
			}
			elements := tensor.Data[float64](data[port])
			for at, saved := range elements {
				elements[at] = math.NaN()
				for output, result := range testgraph.Run(t, feeds, n.Outputs()...) {
					for offset := range result.Len() {
						behind, err := Behind(n, data, output, result.Shape(), offset)
						testgraph.Must(t, err)
						// A kernel may multiply an element by the padding's zero, which is no element.
						padded := c.op == "convolution" && port == 1 && offset/result.Shape()[2:].Size()%4 == at/12 ||
							c.op == "filterGradient" && port == 0 && offset/12 == at/4%4
						if said, reached := slices.Contains(behind[port], at), math.IsNaN(result.Float(offset)); said != reached &&
							(said || !padded) {
							t.Fatalf("%s: element %d of output %d is said to come from %v, but input %d at %d reaches it: %v", c.op,
								offset, output, behind, port, at, reached)
						}
					}
				}
				elements[at] = saved
			}
		}
	}
}

func TestWhereNamesTheSideItChoseAndStacksAreRefused(t *testing.T) {
	g, data := ops.NewGraph(), tensor.Vector[float32](0, 1)
	x := g.Constant(data)
	behind, err := Behind(x.Where(x, x).Node(), []*tensor.Tensor{data, data, data}, 0, data.Shape(), 0)
	if err != nil || len(behind[0]) != 1 || len(behind[1]) != 0 || len(behind[2]) != 1 {
		t.Errorf("got %v, %v", behind, err)
	}
	if _, err := Behind(x.EmptyStack().Push(x).Node(), []*tensor.Tensor{nil, data}, 0, nil, 0); !errors.Is(err, ErrNoRule) {
		t.Errorf("got %v", err)
	}
}

func TestEveryOpHasARule(t *testing.T) {
	needARun := []string{"while", "case", "push", "pop", "addStacks"}
	for _, def := range ops.Defs() {
		if len(def.Inputs) > 0 && rules[def.Name] == nil && !Pointwise(def.Name) && !slices.Contains(needARun, def.Name) {
			t.Errorf("%s has none", def.Name)
		}
	}
}
