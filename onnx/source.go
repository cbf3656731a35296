package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// settingInputs lists the float inputs of operators that training must leave alone.
var settingInputs = map[string][]int{
	"BatchNormalization": {3, 4}, "Resize": {1, 2}, "Upsample": {1}, "Clip": {1, 2}, "Pad": {2}, "Pow": {1},
	"Range": {0, 1, 2}, "Dropout": {1}, "OneHot": {1, 2}, "QuantizeLinear": {1}, "DequantizeLinear": {1},
	"NegativeLogLikelihoodLoss": {2}, "SoftmaxCrossEntropyLoss": {2}, "RotaryEmbedding": {1, 2}, "CastLike": {1},
}

// findSettings returns the names that are read through settingInputs alone.
func findSettings(g *proto.Graph) map[string]bool {
	settings := map[string]bool{}
	var visit func(*proto.Graph)
	visit = func(g *proto.Graph) {
		for _, n := range slices.Backward(g.Nodes) {
			passed := (n.Type == "Identity" || n.Type == "Cast" || n.Type == "Concat") && settings[firstOr(n.Outputs, "")]
			for i, name := range n.Inputs {
				so, seen := settings[name]
				settings[name] = (so || !seen) && (passed || slices.Contains(settingInputs[n.Type], i))
			}
			for _, a := range n.Attributes {
				if a.Graph != nil {
					visit(a.Graph)
				}
			}
		}
	}
	visit(g)
	return settings
}

// onlyCounted returns those of the sorted nodes whose numbers are only joined and cast to integers.
// Exporters keep some sizes as floats, and the least change to one would lose a whole unit.
func onlyCounted(sorted []*ops.Node, outputs values) map[*ops.Node]bool {
	counted, measured := map[*ops.Node]bool{}, map[*ops.Node]bool{}
	for _, v := range outputs {
		measured[v.Node()] = true
	}
	for _, n := range slices.Backward(sorted) {
		counts := n.Op() == "cast" && dtype(n.Output(0)).IsInteger()
		measures := !counts
		if n.Op() == "identity" || n.Op() == "concat" {
			counts, measures = counted[n], measured[n]
		}
		for _, v := range n.Operands() {
			counted[v.Node()], measured[v.Node()] = counted[v.Node()] || counts, measured[v.Node()] || measures
		}
		counted[n] = counted[n] && !measured[n]
	}
	return counted
}

// addSources adds the model's inputs and initializers.
func (im *importer) addSources(s *scope, g *proto.Graph, step func()) {
	stored, listed := map[string]bool{}, map[string]*proto.Info{}
	for _, t := range g.Initializers {
		stored[t.Name] = true
	}
	for _, info := range g.Inputs {
		if listed[info.Name] = info; !stored[info.Name] {
			im.addInput(s, info)
		}
	}
	for _, t := range g.Initializers {
		im.addInitializer(s, t, listed[t.Name])
		step()
	}
}

func (im *importer) addInput(s *scope, info *proto.Info) {
	dtype, supported := info.Element.DType()
	if !supported {
		im.keepSource(s, "Input", info.Name, fmt.Errorf("%v values are not supported", info.Element))
		return
	}
	if info.Shape == nil {
		im.addShapelessInput(s, info, dtype)
		return
	}
	dims := make(ops.Dims, len(info.Shape))
	for axis, dim := range info.Shape {
		switch {
		case dim.Size >= 0:
			dims[axis].Size = dim.Size
			continue
		case dim.Name == "" || dim.Name == "?" || dim.Name == "None":
			dim.Name = fmt.Sprintf("%s_%d", info.Name, axis)
		}
		dims[axis].Name, im.dims[dim.Name] = dim.Name, im.dims[dim.Name] || axis == 0
	}
	im.name(s, info.Name, im.graph.Op("variable", ops.Attrs{"dtype": ops.DType(dtype), "shape": dims}))
}

// addShapelessInput adds a variable that takes its shape from the data. Its users see a guess at its rank.
func (im *importer) addShapelessInput(s *scope, info *proto.Info, dtype tensor.DType) {
	const guessedRank = 2
	im.note("the model records no shape for its input %q, so operators that need its rank assume one and refuse any other", info.Name)
	v := im.name(s, info.Name, im.graph.Op("variable", ops.Attrs{"dtype": ops.DType(dtype)}))
	guess := im.standIn(dtype, unknownSizes(guessedRank))
	im.standIns[guess], im.guessed[guess], im.loose[guess] = im.source(v), true, true
	im.record(s, info.Name, guess)
}

// initializerDims leaves open each size that input does. The names are its own,
// since the stored value keeps its size whatever the other inputs are fed.
func initializerDims(stored tensor.Shape, input *proto.Info) ops.Dims {
	dims := ops.Sizes(stored...)
	if input != nil && len(input.Shape) == len(dims) {
		for axis, dim := range input.Shape {
			if dim.Size < 0 {
				dims[axis] = ops.Dim{Name: fmt.Sprintf("%s_%d", input.Name, axis)}
			}
		}
	}
	return dims
}

// addInitializer takes the model's input of the same name, or nil if it has none.
func (im *importer) addInitializer(s *scope, t *proto.Tensor, input *proto.Info) {
	im.checkBudget()
	if _, err := t.Load(im.home); errors.Is(err, proto.ErrUnsupported) {
		im.keepSource(s, "Initializer", t.Name, err)
		return
	}
	data := im.load(t)
	spec := ops.Spec{Op: "constant", Value: data, Attrs: ops.Attrs{
		"dtype": ops.DType(data.DType()), "shape": initializerDims(data.Shape(), input),
	}, FromDocument: true}
	// Exporters store the literal numbers of a formula as scalars.
	role := im.roles[t.Name]
	isWeight := ops.Floats.Has(ops.Type{DType: data.DType()}) && (len(data.Shape()) > 0 || role == parameter) && !im.settings[t.Name]
	if isWeight || input != nil {
		spec.Op = "variable"
	}
	if isWeight && role != buffer {
		spec.Attrs["trainable"] = ops.Bool(true)
	}
	im.labels[im.name(s, t.Name, im.graph.Add(spec).Output(0)).Node()].adoptable = true
}

func (im *importer) keepSource(s *scope, kind, name string, reason error) {
	(&call{importer: im, scope: s, node: &proto.Node{Type: kind, Outputs: []string{name}}}).keep(reason)
}

func init() {
	define(map[string]func(*call) ops.Value{
		"Constant": constant,
		"ConstantOfShape": func(c *call) ops.Value {
			fill := tensor.Scalar[float32](0)
			if t := c.attribute("value").Tensor; t != nil {
				fill = c.load(t)
			}
			fill, err := fill.Reshape()
			if err != nil {
				refuse("its value must have one element")
			}
			return c.graph.Constant(fill).Op("broadcast", nil, c.in(0))
		},
		"Range": numberRange,
	})
}

func constant(c *call) ops.Value {
	switch floats := c.attribute("value_floats").Floats; {
	case c.attribute("value").Tensor != nil:
		return c.graph.Constant(c.load(c.attribute("value").Tensor))
	case c.given("value_float"):
		return c.graph.Scalar(tensor.Float32, c.float("value_float", 0))
	case c.given("value_floats"):
		return c.graph.Constant(tensor.Vector(floats...))
	case c.given("value_int"):
		return c.graph.Constant(tensor.Scalar(int64(c.int("value_int", 0))))
	case c.given("value_string"):
		return c.graph.Constant(tensor.Must(tensor.Strings([]string{c.text("value_string", "")})))
	case c.given("value_strings"):
		texts := c.attribute("value_strings").Texts
		return c.graph.Constant(tensor.Must(tensor.Strings(texts, len(texts))))
	case !c.given("value_ints"):
		refuse("sparse tensors are not supported")
	}
	return c.vector(c.ints("value_ints")...)
}

func numberRange(c *call) ops.Value {
	start, limit, delta := scalar(c.in(0)), scalar(c.in(1)), scalar(c.in(2))
	count := limit.Sub(start)
	switch {
	case dtype(start).IsFloat():
		count = count.Div(delta).Ceil()
	case !slices.Equal(known(delta), []int{1}):
		count = count.Add(delta).Sub(delta.MaxScalar(-1).MinScalar(1)).Div(delta)
	}
	steps := as(as(count, tensor.Int64).MaxScalar(0).Iota(), dtype(start))
	return steps.Mul(delta).Add(start)
}
