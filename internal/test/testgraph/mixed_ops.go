package testgraph

import (
	"slices"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Each of these adds a few nodes after x, and returns the last with a bound on it. Many tries do not check, and are dropped.

func (m *mixer) arithmetic(x ops.Value) (ops.Value, float64) {
	a, b := x, m.partner(x)
	if m.chance(3) {
		a, b = b, a
	}
	switch op := oneOf(m, "add", "add", "add", "sub", "mul", "mul", "max", "where"); op {
	case "mul":
		return m.op(op, nil, a, b), m.bound(a) * m.bound(b)
	case "where":
		return m.op(oneOf(m, "lt", "lte", "neq"), m.attrs("lt", x), a, m.partner(a)).Where(b, a), m.bound(a) + m.bound(b)
	default:
		return m.op(op, nil, a, b), m.bound(a) + m.bound(b)
	}
}

// activation makes the forms that a back end looks for, and near misses of them.
func (m *mixer) activation(x ops.Value) (ops.Value, float64) {
	number := func() ops.Value {
		if m.chance(5) {
			return m.partner(x).Sgn()
		}
		return m.source(x.Type().DType)
	}
	var part ops.Value
	defer func() {
		if part.Wired() && part.Err() == nil && m.chance(5) {
			m.values = append(m.values, m.tamed(part, rough))
		}
	}()
	switch m.IntN(6) {
	case 0:
		return x.Clip(-1, 3), m.bound(x)
	case 1:
		part = x.Mul(number())
		return x.Gt(number()).Where(x, part), 2 * m.bound(x)
	case 2:
		part = x.Mul(number()).Add(number())
		return x.Mul(part.Clip(0, 2)), 2 * m.bound(x)
	case 3:
		part = x.Sigmoid()
		return x.Mul(part), rough
	case 4:
		limit := number()
		part = x.Op(oneOf(m, "lt", "gt"), nil, limit)
		return part.Where(limit, x), m.bound(x) + 2
	}
	return x.Relu(), m.bound(x)
}

func (m *mixer) axis(x ops.Value) int {
	rank := max(x.Type().Rank(), 1)
	return m.IntN(2*rank) - rank
}

// each returns count of the choices.
func (m *mixer) each(count int, choices ...int) ops.Ints {
	list := make(ops.Ints, count)
	for i := range list {
		list[i] = oneOf(m, choices...)
	}
	return list
}

// attrs gives values to some of an op's attributes, by their names and kinds.
func (m *mixer) attrs(op string, x ops.Value) ops.Attrs {
	def, _ := ops.Lookup(op)
	attrs, spatial := ops.Attrs{}, max(x.Type().Rank()-2, 0)
	for _, attr := range def.Attrs {
		switch name := attr.Name; {
		case m.chance(3) && !attr.Required && name != "dtype":
		case name == "axis":
			attrs[name] = ops.Int(m.axis(x))
		case name == "axes":
			attrs[name] = ops.Ints{m.axis(x), m.axis(x)}[:1+m.IntN(2)]
		case name == "dtype" && def.Random:
			attrs[name] = ops.DType(m.float)
		case name == "dtype" && m.narrow:
			attrs[name] = ops.DType(oneOf(m, m.float, tensor.Float32, oneOf(m, NarrowTypes...), oneOf(m, NumberTypes()...)))
		case name == "dtype":
			attrs[name] = ops.DType(oneOf(m, m.float, m.float, tensor.Int32, tensor.Int64, tensor.Bool))
		case name == "dims":
			attrs[name] = m.each(spatial, 1, 2, 2, 3)
		case name == "stride" || name == "dilation":
			attrs[name] = m.each(spatial, 1, 1, 1, 2, 3)
		case name == "padding":
			attrs[name] = m.each(spatial*(1+m.IntN(2)), 0, 1, 1)
		case name == "reduction":
			attrs[name] = ops.Text(oneOf(m, "none", "add", "max", "min"))
		case attr.Kind == ops.BoolKind:
			attrs[name] = ops.Bool(m.chance(2))
		}
	}
	return attrs
}

// anyOp tries whatever the registry has, so a new op needs nothing here.
func (m *mixer) anyOp(x ops.Value) (ops.Value, float64) {
	def := oneOf(m, builtIn...)
	if m.chance(4) {
		def, _ = ops.Lookup(oneOf(m, "sum", "mean", "maxElement", "sumLike", "softmax", "standardize", "cast"))
	}
	takesIndices := slices.ContainsFunc(def.Inputs, func(port ops.Port) bool { return port.Name == "indices" }) || def.Name == "oneHot"
	if def.Family == "Control" || def.Name == "variable" || def.Name == "constant" || takesIndices {
		return ops.Value{}, 0
	}
	var in []ops.Value
	for i, port := range def.Inputs {
		switch {
		case def.Random && port.Name == "shape":
			in = append(in, x.ShapeOf())
		case port.Optional:
		case i == 0 && def.Name == "prod":
			in = append(in, x.Sgn())
		case i == 0:
			in = append(in, x)
		case !x.Type().DType.IsFloat() && slices.Contains([]string{"div", "mod", "fmod"}, def.Name):
			divisor := m.partner(x).Abs().AddScalar(1)
			if m.narrow {
				divisor = divisor.Max(divisor.Scalar(1)) // it may have wrapped
			}
			in = append(in, divisor)
		case len(def.Inputs) > 2 && x.Type().Rank() > 1 && def.Name != "where", def.Name == "addBias" && x.Type().Rank() > 1:
			in = append(in, m.source(x.Type().DType, x.Type().Shape[oneOf(m, 1, x.Type().Rank()-1)]).Abs())
		default:
			in = append(in, m.partner(x))
		}
	}
	// A sum of zeros may have either sign.
	for i := 0; i < len(in) && slices.Contains([]string{"div", "pow", "atan2"}, def.Name); i++ {
		in[i] = in[i].AddScalar(0)
	}
	y := m.op(def.Name, m.attrs(def.Name, x), in...)
	if slices.Contains([]string{"sum", "sumLike", "cumsum", "maxElement", "minElement", "neg", "abs"}, def.Name) {
		return y, m.bound(x) * float64(x.Type().Shape.Size())
	}
	return y, rough
}

// builtIn is taken before any test registers an op of its own.
var builtIn = ops.Defs()

func (m *mixer) move(x ops.Value) (ops.Value, float64) {
	shape, rank := x.Type().Shape, x.Type().Rank()
	if rank == 0 {
		return x.Broadcast(m.each(m.IntN(5), 1, 2, 8)...), m.bound(x)
	}
	axis := m.IntN(rank)
	var y ops.Value
	switch m.IntN(11) {
	case 0, 1:
		y = m.op("transpose", ops.Attrs{"order": ops.Ints(m.Perm(rank))}, x)
	case 2:
		y = x.Transpose(oneOf(m, []int{0, 2, 3, 1}, []int{0, 3, 1, 2}, []int{0, 2, 1}, []int{0, 1, 3, 2}, []int{1, 0})...)
	case 3, 4:
		ends := func() ops.Ints { return m.each(rank, append(slices.Repeat([]int{ops.Open}, 4*rank), 1, -1)...) }
		y = m.op("slice", ops.Attrs{"start": ends(), "stop": ends(), "step": m.each(rank, 1, 1, 1, 1, 2, -1)}, x)
	case 5:
		part := oneOf(m, 1, 2, 3, 4)
		y = x.Reshape(slices.Replace(slices.Clone(shape), axis, axis+1, part, shape[axis]/part)...)
	case 6:
		end := axis + 1 + m.IntN(rank-axis)
		y = x.Reshape(slices.Replace(slices.Clone(shape), axis, end, shape[axis:end].Size())...)
	case 7:
		y = x.ExpandDims(axis).Broadcast(slices.Insert(slices.Clone(shape), axis, oneOf(m, 1, 2))...)
	case 8:
		y = m.op("pad", ops.Attrs{"before": m.each(rank, 0, 0, 0, 1, -1), "after": m.each(rank, 0, 0, 2)}, x)
	case 9:
		y = x.Repeat(m.each(rank+m.IntN(2), 1, 1, 2)...)
	default:
		other := slices.Clone(shape)
		other[axis] = m.IntN(3)
		return m.op("concat", ops.Attrs{"axis": ops.Int(axis)}, x, oneOf(m, x, m.source(x.Type().DType, other...))), m.bound(x) + 2
	}
	return y, m.bound(x)
}

func (m *mixer) index(x ops.Value) (ops.Value, float64) {
	shape := slices.Clone(x.Type().Shape)
	if shape.Size() == 0 || len(shape) == 0 {
		return x.ShapeOf().Concat(0, m.graph.Constant(tensor.Vector[int64](5)).Iota()), mostWhole
	}
	axis := m.IntN(len(shape))
	attrs, size := ops.Attrs{"axis": ops.Int(axis)}, shape[axis]
	indices := func(low int, shape ...int) ops.Value {
		return m.holding(tensor.Must(m.whole(low, size, shape...).Convert(oneOf(m, tensor.Int32, tensor.Int64))))
	}
	switch shape[axis] = 1 + m.IntN(3); m.IntN(6) {
	case 0:
		return m.op("gatherElements", attrs, x, indices(-size, shape...)), m.bound(x)
	case 1:
		attrs["reduction"] = ops.Text(oneOf(m, "none", "add", "max", "min"))
		return m.op("scatterElements", attrs, x, indices(-size, shape...), m.source(x.Type().DType, shape...)), m.bound(x) + 6
	case 2:
		rows := x.Reshape(-1, size)
		return indices(0, rows.Type().Shape[0]).OneHot(rows).Add(rows), m.bound(x) + 1
	}
	rows := m.op("gather", attrs, x, indices(-size, m.each(oneOf(m, 0, 0, 1, 2), 1, 1, 3)...))
	if n := rows.Node(); x.Type().DType.IsFloat() && rows.Type().Rank() > len(shape) {
		return m.op("indexAdd", attrs, x, n.Inputs()[1], rows), 10 * m.bound(x)
	}
	return rows, m.bound(x)
}

func (m *mixer) product(x ops.Value) (ops.Value, float64) {
	shape := x.Type().Shape
	if len(shape) == 0 {
		return ops.Value{}, 0
	}
	batch, depth := slices.Clone(shape[:max(len(shape)-2, 0)]), shape[len(shape)-1-m.IntN(min(len(shape), 2))]
	if batch = batch[oneOf(m, 0, len(batch), m.IntN(len(batch)+1)):]; len(batch) > 0 && m.chance(3) {
		batch[0] = oneOf(m, 1, 2)
	}
	columns := oneOf(m, 1, 3, 16, 32, 33, 40)
	other := oneOf(m, oneOf(m, m.values...), x)
	if !m.chance(4) {
		other = m.source(x.Type().DType,
			oneOf(m, append(slices.Clip(batch), depth, columns), append(batch, columns, depth), []int{depth})...)
	}
	if m.chance(4) {
		x, other = other, x
	}
	flips := m.IntN(4)
	for try := range 4 {
		attrs := ops.Attrs{"transposeA": ops.Bool((flips+try)&1 != 0), "transposeB": ops.Bool((flips+try)&2 != 0)}
		if y := m.op("matmul", attrs, x, other); y.Err() == nil {
			return y, m.bound(x) * m.bound(other) * float64(depth) / 8 // signs differ, so sums stay far below their limit
		}
	}
	return ops.Value{}, 0
}

func (m *mixer) convolution(x ops.Value) (ops.Value, float64) {
	shape := x.Type().Shape
	if len(shape) < 3 {
		return ops.Value{}, 0
	}
	op, groups := oneOf(m, "convolution", "convolution", "convolutionTranspose"), max(oneOf(m, 1, 1, 1, 2, shape[1]), 1)
	attrs, each := m.attrs(op, x), oneOf(m, 1, 1, 2, 8, 9, 17)
	attrs["groups"] = ops.Int(groups)
	filters := tensor.Shape{each * groups, shape[1] / groups}
	if op != "convolution" {
		filters = tensor.Shape{shape[1], each}
	}
	filters = append(filters, m.each(len(shape)-2, 1, 1, 2, 3, 3)...)
	return m.op(op, attrs, x, m.source(x.Type().DType, filters...)), 8 * m.bound(x)
}

func (m *mixer) pool(x ops.Value) (ops.Value, float64) {
	attrs := m.attrs("maxpool", x)
	switch m.IntN(6) {
	case 0:
		return m.op("maxpoolSelect", attrs, x.Neg(), x), m.bound(x)
	case 1, 2:
		y := m.op("avgpool", attrs, x)
		return oneOf(m, y, y.Op("avgpoolGradient", attrs, x)), rough
	}
	return m.op("maxpool", attrs, x), m.bound(x)
}
