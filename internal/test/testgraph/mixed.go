package testgraph

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/grad"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Mixed is a random graph over the whole registry, with odd and empty shapes, integers, loops, branches and sizes
// that only a run can tell. Its values are small whole numbers, and in some graphs NaN or infinite. So sums are
// exact in any order and either float type, and every plan and device must give equal results. The bounds
// on sums are estimates: one graph in a few thousand passes 2²⁴, and then differs between the float types.
type Mixed struct {
	Outputs []ops.Value
	Feeds   engine.Feeds
	// Data holds what is fed and what variables store. Any of it may be negated.
	Data []*tensor.Tensor
}

type mixer struct {
	*rand.Rand
	Mixed
	graph *ops.Graph
	float tensor.DType
	// values are those in scope. bounds has, for some, a limit on their finite elements that is below mostWhole.
	values []ops.Value
	bounds map[ops.Value]float64
	// poisoned graphs have NaN and infinities.
	poisoned bool
	nesting  int
	// narrow graphs are those of NewNarrow, whose main type is in float though it may be an integer.
	narrow bool
}

// The product of two values up to mostWhole is exact in float32. rough is the bound of one that may not be whole.
const (
	mostWhole = 1 << 11
	rough     = -1
)

// NewMixed gives one graph for each seed, whatever its float type.
func NewMixed(seed uint64, float tensor.DType) Mixed {
	return newMixer(seed, float).build()
}

func newMixer(seed uint64, float tensor.DType) *mixer {
	return &mixer{Rand: rand.New(rand.NewPCG(seed, 3)), graph: ops.NewGraph(), float: float, bounds: map[ops.Value]float64{}}
}

func (m *mixer) build() Mixed {
	float := m.float
	m.Feeds, m.poisoned = engine.Feeds{}, m.chance(4)
	shape := []int{oneOf(m, 1, 2, 3), oneOf(m, 1, 2, 3, 8, 9, 16), oneOf(m, 1, 4, 5, 7), oneOf(m, 1, 3, 8, 33)}
	shape = oneOf(m, shape, shape, shape[:3], shape[1:], shape[2:])
	if m.chance(25) {
		shape[m.IntN(len(shape))] = 0
	}
	m.values = []ops.Value{m.source(oneOf(m, float, float, float, float, float, tensor.Int32), shape...)}
	m.grow(16)
	m.Outputs = []ops.Value{m.last()}
	for range m.IntN(4) {
		m.Outputs = append(m.Outputs, oneOf(m, m.values...))
	}
	return m.Mixed
}

func oneOf[T any](m *mixer, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *mixer) chance(oneIn int) bool { return m.IntN(oneIn) == 0 }

func (m *mixer) last() ops.Value { return m.values[len(m.values)-1] }

func (m *mixer) bound(v ops.Value) float64 {
	if bound, known := m.bounds[v]; known {
		return bound
	}
	return mostWhole
}

// whole returns numbers from low up to high.
func (m *mixer) whole(low, high int, shape ...int) *tensor.Tensor {
	t := tensor.Zeros(tensor.Float64, shape...)
	for i := range t.Len() {
		tensor.Data[float64](t)[i] = float64(low + m.IntN(high-low))
	}
	return t
}

// source returns an input, a weight or a constant.
func (m *mixer) source(dtype tensor.DType, shape ...int) ops.Value {
	if m.narrow {
		return m.holding(m.nearLimits(dtype, shape...))
	}
	data := m.whole(-2, 3, shape...)
	if dtype == tensor.Bool {
		data = m.whole(0, 2, shape...)
	}
	if m.poisoned && dtype.IsFloat() && data.Len() > 0 && m.chance(4) {
		tensor.Data[float64](data)[m.IntN(data.Len())] = oneOf(m, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1))
	}
	v := m.holding(tensor.Must(data.Convert(dtype)))
	if m.bounds[v] = 2; v.Node().Op() == "variable" {
		m.Data = append(m.Data, v.Node().Stored())
	}
	return v
}

func (m *mixer) holding(data *tensor.Tensor) ops.Value {
	if m.nesting > 0 || len(m.values) > 0 && m.chance(4) {
		return m.graph.Constant(data)
	}
	v := m.graph.Variable("", data)
	if m.chance(3) || len(m.values) == 0 && !m.chance(3) {
		m.Feeds[v] = data
	}
	return v
}

// partner returns an old value that broadcasts with x, or a new one. Either may be the larger.
func (m *mixer) partner(x ops.Value) ops.Value {
	for range 2 {
		if old := m.values[max(m.IntN(len(m.values)), m.IntN(len(m.values)))]; old.Max(x).Err() == nil && m.chance(2) {
			return old
		}
	}
	shape := slices.Clone(x.Type().Shape)
	form := m.IntN(5)
	for i, size := range shape {
		if form == 0 || form == 1 && i != 1 || form == 2 && m.chance(2) {
			shape[i] = 1
		} else if size == 1 && m.chance(8) {
			shape[i] = 3
		}
	}
	for len(shape) > 0 && (shape[0] == 1 && !m.chance(3) || m.chance(8)) {
		shape = shape[1:]
	}
	if m.chance(20) {
		shape = slices.Insert(shape, 0, 1)
	}
	return m.source(x.Type().DType, shape...)
}

// op adds a node. At times it hides the sizes of its first input until the run.
func (m *mixer) op(name string, attrs ops.Attrs, in ...ops.Value) ops.Value {
	if m.narrow {
		in = m.summable(name, in)
	}
	y := m.graph.Op(name, attrs, in...)
	if !m.chance(25) || y.Err() != nil || len(in) == 0 || !y.Type().Shape.Known() {
		return y
	}
	hidden := in[0].Op("reshape", nil, in[0].ShapeOf().Conceal())
	return m.graph.Op(name, attrs, append([]ops.Value{hidden}, in[1:]...)...).ReshapeLike(y)
}

// grow adds values, mostly one from another.
func (m *mixer) grow(count int) {
	const mostElements, mostAxes = 1 << 13, 6
	growers := []func(ops.Value) (y ops.Value, bound float64){
		m.arithmetic, m.arithmetic, m.arithmetic, m.arithmetic, m.arithmetic, m.activation, m.activation, m.move, m.move, m.move, m.move,
		m.anyOp, m.anyOp, m.anyOp, m.product, m.product, m.convolution, m.convolution, m.pool, m.index, m.gradient, m.control,
	}
	for tries, want := 0, len(m.values)+count; len(m.values) < want && tries < 4*count; tries++ {
		x := m.last()
		if m.chance(6) || x.Type().Shape.Size() <= 1 && m.chance(2) {
			x = oneOf(m, m.values...)
		}
		if x.Type().DType != m.float && m.chance(3) {
			x = x.Cast(m.float)
		}
		y, bound := oneOf(m, growers...)(x)
		if !y.Wired() || y.Err() != nil {
			continue
		}
		if t := y.Type(); t.Stack == 0 && t.Shape.Known() && t.Shape.Size() <= mostElements && t.Rank() <= mostAxes {
			m.values = append(m.values, m.tamed(y, bound))
		}
	}
}

// tamed makes a value small and whole again.
func (m *mixer) tamed(y ops.Value, bound float64) ops.Value {
	switch dtype := y.Type().DType; {
	case m.narrow:
		y = m.revived(y)
	case dtype == tensor.Bool:
		bound = 1
	case bound == rough && dtype.IsFloat():
		// The odd factors keep simple fractions away from the steps of floor.
		if y, bound = y.MulScalar(1.3713).AddScalar(0.1137).Clip(-9, 9).Floor(), 9; !m.poisoned {
			y = y.Cast(tensor.Int32).Cast(dtype)
		}
	case bound == rough || bound > mostWhole:
		y, bound = y.Fmod(y.Scalar(13)), 13
	}
	m.bounds[y] = bound
	return y
}

// gradient goes back a few values. No rough op is on its way, since none passes through floor.
func (m *mixer) gradient(y ops.Value) (ops.Value, float64) {
	if m.narrow || m.nesting > 0 || !y.Type().DType.IsFloat() {
		return ops.Value{}, 0
	}
	x := m.values[max(slices.Index(m.values, y)-1-m.IntN(3), 0)]
	if inputs := y.Node().Operands(); len(inputs) > 0 && m.chance(2) {
		x = oneOf(m, inputs...)
	}
	gradients, err := grad.Of(y.Mul(m.source(m.float, y.Type().Shape...)).Sum(), x)
	if err != nil {
		return ops.Value{}, 0
	}
	return gradients[0], rough
}

// control makes a loop, which may collect its rows, or a case.
func (m *mixer) control(x ops.Value) (ops.Value, float64) {
	if m.nesting == 2 || x.Type().DType == tensor.Bool {
		return ops.Value{}, 0
	}
	body := func(from ops.Value) []ops.Value {
		outer := m.values
		m.values, m.nesting = append(slices.Clip(outer), from), m.nesting+1
		m.grow(4)
		y := m.last()
		if !y.Type().Fits(from.Type()) {
			y = m.tamed(from.Add(y.Cast(from.Type().DType).Sum()), math.Inf(1))
		}
		m.values, m.nesting = outer, m.nesting-1
		return []ops.Value{y}
	}
	branch, passes := func() []ops.Value { return body(x) }, oneOf(m, 0, 1, 2, 3, 11)
	switch m.IntN(3) {
	case 0:
		return m.graph.Case(x.Cast(tensor.Int32).Sum().Mod(m.graph.Scalar(tensor.Int32, 3)), []ops.Value{x}, branch, branch)[0], mostWhole
	case 1:
		return m.graph.For(passes, []ops.Value{x}, func(_ ops.Value, carries []ops.Value) []ops.Value { return body(carries[0]) })[0],
			mostWhole
	}
	first := x.ExpandDims(0)
	start := []ops.Value{first.Op("reshape", nil, first.ShapeOf().Conceal()), x}
	return m.graph.For(passes, start, func(_ ops.Value, carries []ops.Value) []ops.Value {
		next := body(carries[1])[0]
		return []ops.Value{carries[0].Op("appendRow", nil, next), next}
	})[0].Reshape(append([]int{passes + 1}, x.Type().Shape...)...), mostWhole
}
