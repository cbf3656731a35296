//go:build cuda

package cuda_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/exec/cuda"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// The examples and recorded cases are tiny. These have the sizes that take each kernel down its other paths.

func TestPointwiseLayouts(t *testing.T) {
	var trials []trial
	for _, pair := range [][2][]int{
		{{1024}, {1024}}, {{1027}, {}}, {{33, 16}, {16}}, {{33, 15}, {15}}, {{3, 5, 4, 8}, {5, 1, 1}}, {{3, 5, 7, 7}, {5, 1, 1}},
		{{40, 1}, {1, 12}}, {{2, 1, 2, 1, 2, 1}, {2, 1, 2, 1, 3}}, {{0, 3}, {3}},
	} {
		trials = append(trials, building(fmt.Sprint(pair), func(m maker) []ops.Value {
			a, b := m.noise(pair[0]...), m.noise(pair[1]...)
			sum := a.Add(b)
			return list(sum, sum.Cast(tensor.Float64).Mul(b.Cast(tensor.Float64)), sum.GtScalar(0).Cast(tensor.Bool))
		}))
	}
	compareAll(t, trials)
}

// Each table lies its own way, so one kernel for the whole chain would need more arguments than a GPU takes.
func TestAChainOverManyTables(t *testing.T) {
	const rank, tables = 14, 60
	compareAll(t, []trial{building("tables", func(m maker) []ops.Value {
		shape := slices.Repeat([]int{2}, rank)
		chain, early := m.noise(shape...), ops.Value{}
		table := func() ops.Value {
			for i := range shape {
				shape[i] = 1 + m.random.IntN(2)
			}
			return m.noise(shape...)
		}
		for i := range tables / 2 {
			if chain = m.Op("where", nil, table().GtScalar(-0.8), chain, table()); i == 3 {
				early = chain
			}
		}
		return list(chain, early)
	})})
}

func TestReductions(t *testing.T) {
	var trials []trial
	for _, c := range []struct{ shape, axes []int }{
		{[]int{40000}, []int{0}}, {[]int{70000}, []int{0}}, {[]int{2, 66000}, []int{1}}, {[]int{37, 129}, []int{1}},
		{[]int{5, 700}, []int{1}},
		{[]int{300, 3}, []int{1}}, {[]int{130, 70}, []int{0}}, {[]int{2100, 33}, []int{0}}, {[]int{3, 500, 2}, []int{1}},
		{[]int{9, 5, 41}, []int{0, 2}},
		{[]int{4, 0}, []int{1}}, {[]int{6, 1}, []int{1}},
	} {
		trials = append(trials, building(fmt.Sprint(c), func(m maker) []ops.Value {
			x := m.noise(c.shape...)
			values := list(x.Sum(c.axes...), x.Mean(c.axes...), x.LogSumExp(c.axes...), x.MulScalar(0.01).AddScalar(1).Prod(c.axes...))
			values = append(values, x.AddScalar(100).Standardize(1e-5, c.axes...).Node().Outputs()...)
			if along, ties := c.axes[0], x.MulScalar(20).Floor(); x.Type().Shape.Size() > 0 {
				backwards := ops.Attrs{"axis": ops.Int(along), "reverse": ops.Bool(true), "exclusive": ops.Bool(true)}
				values = append(values, x.MaxElement(c.axes...), ties.Argmax(along), ties.Argmin(along),
					x.Softmax(along).MulScalar(1000), x.LogSoftmax(along), x.Cumsum(along), x.Op("cumsum", backwards))
			}
			return values
		}))
	}
	trials = append(trials, building("layerNorm", func(m maker) []ops.Value {
		return list(m.noise(3, 7, 96).LayerNorm(m.noise(96), m.noise(96)), m.noise(2, 9000).LayerNorm(m.noise(9000), m.noise(9000)))
	}), building("many groups", func(m maker) []ops.Value { return list(m.noise(4200, 260).Sum(1)) }))
	compareAll(t, trials)
}

func TestCopies(t *testing.T) {
	var trials []trial
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Int64, tensor.Bool} {
		trials = append(trials, building(dtype.String(), func(m maker) []ops.Value {
			x := m.whole(tensor.Int32, 0, 3, 3, 35, 2, 48).Cast(dtype)
			return list(x.Transpose(), x.Transpose(0, 3, 2, 1), x.Transpose(2, 1, 0, 3), x.Transpose(0, 2, 3, 1),
				x.Slice([]int{1, 2, 0, 16}, []int{3, 30, 2, 48}, nil), x.Slice([]int{0, 0, 0, 1}, []int{3, 35, 2, 17}, nil), x.Slice(nil,
					nil, []int{-1, 2, 1, -1}),
				x.Pad([]int{1, 0, 0, 16}, []int{0, -3, 1, 0}), x.Concat(3, x), x.Concat(1, x), x.Repeat(2, 1, 1, 2),
				x.Gather(m.whole(tensor.Int32, -35, 35, 4, 5), 1), x.Gather(m.whole(tensor.Int64, -48, 48, 7), 3))
		}))
	}
	compareAll(t, trials)
}

func TestSortingAndScattering(t *testing.T) {
	var trials []trial
	for along := range 2 {
		trials = append(trials, building(fmt.Sprint("axis ", along), func(m maker) []ops.Value {
			x, indices := m.noise(9, 12), m.whole(tensor.Int64, -9, 9, [][]int{{301, 7}, {5, 130}}[along]...)
			updates, keys := m.noise(indices.Type().Shape...), indices.Cast(tensor.Float32).Sqrt()
			values := list(keys.Argsort(along, false), keys.Argsort(along, true), x.GatherElements(indices, along))
			for _, reduction := range []string{"none", "add", "mul", "max", "min"} {
				values = append(values, x.ScatterElements(indices, updates, along, reduction))
			}
			taken := x.Gather(m.whole(tensor.Int32, -9, 9, 13, 11), along)
			return append(values,
				m.noise(taken.Type().Shape...).Op("gatherGradient", ops.Attrs{"axis": ops.Int(along)}, taken.Node().Inputs()[1], x))
		}))
	}
	compareAll(t, trials)
}

func TestFaultsInDataAreTheCPUs(t *testing.T) {
	var trials []trial
	for name, through := range map[string]func(ops.Value) ops.Value{"from the host": ops.Value.Identity, "computed": ops.Value.Neg} {
		for op, build := range map[string]func(m maker, bad ops.Value) ops.Value{
			"div":             func(_ maker, bad ops.Value) ops.Value { return bad.Abs().Div(bad).Abs() },
			"mod":             func(_ maker, bad ops.Value) ops.Value { return bad.Abs().Mod(bad) },
			"gather":          func(m maker, bad ops.Value) ops.Value { return m.noise(4, 2).Gather(bad, 0) },
			"empty gather":    func(m maker, bad ops.Value) ops.Value { return m.noise(4, 0).Gather(bad, 0) },
			"gatherElements":  func(m maker, bad ops.Value) ops.Value { return m.noise(4).GatherElements(bad, 0) },
			"scatterElements": func(m maker, bad ops.Value) ops.Value { return m.noise(4).ScatterElements(bad, m.noise(700), 0, "add") },
			"crossEntropy":    func(m maker, bad ops.Value) ops.Value { return m.noise(700, 3).CrossEntropy(bad) },
			"fraction": func(m maker, bad ops.Value) ops.Value {
				return bad.Cast(tensor.Float32).DivScalar(-2).OneHot(m.noise(700, 3))
			},
		} {
			trials = append(trials, trial{op + " " + name, func(t *testing.T) []ops.Value {
				m, numbers := newMaker(1), make([]int32, 700)
				for i := range numbers {
					numbers[i] = int32(1 + i%2)
				}
				numbers[300], numbers[400], numbers[600], numbers[650] = 0, 9, 0, -9
				v := build(m, through(m.Variable("", tensor.Vector(numbers...))))
				if _, err := testgraph.Try(t, cpuOptions, nil, v); err == nil {
					t.Error("the CPU finds no fault")
				}
				return list(v)
			}})
		}
	}
	compareAll(t, trials)
}

// compareProducts also swaps the thread orders of the variants, since cuBLAS decides which kernels run.
func compareProducts(t *testing.T, trials []trial) {
	compareAll(t, trials)
	compareWith(t, "guarded, no cuBLAS", "forward", cuda.Setup{Careful: true, NoBLAS: true}, trials)
	compareWith(t, "arena", "reversed", cuda.Setup{}, trials)
}

func TestProducts(t *testing.T) {
	var trials []trial
	for _, pair := range [][2][]int{
		{{70, 33}, {33, 67}}, {{3, 300}, {300, 5}}, {{4, 5, 7}, {7, 3}}, {{5, 7}, {4, 7, 3}}, {{2, 3, 5, 7}, {2, 3, 7, 4}},
		{{2, 1, 5, 7}, {3, 7, 4}},
		{{3, 1, 7}, {7, 2}}, {{7}, {3, 7, 4}}, {{3, 5, 7}, {7}}, {{7}, {7}}, {{5, 1}, {1, 4}}, {{1, 6}, {6, 1}}, {{2, 3, 0}, {0, 4}},
	} {
		trials = append(trials, building(fmt.Sprint(pair), func(m maker) (values []ops.Value) {
			for flags := range 4 {
				attrs := ops.Attrs{"transposeA": ops.Bool(flags&1 != 0), "transposeB": ops.Bool(flags&2 != 0)}
				shapes := [2][]int{stored(pair[0], flags&1 != 0), stored(pair[1], flags&2 != 0)}
				dtype := tensor.DTypes()[flags/3]
				values = append(values, m.floats(dtype, shapes[0]...).Op("matmul", attrs, m.floats(dtype, shapes[1]...)))
			}
			return append(values, m.whole(tensor.Int32, -9, 9, pair[0]...).MatMul(m.whole(tensor.Int32, -9, 9, pair[1]...)))
		}))
	}
	compareProducts(t, trials)
}

// stored returns the shape in memory of an operand that may be transposed.
func stored(shape []int, transposed bool) []int {
	last := len(shape) - 1
	if !transposed || last == 0 {
		return shape
	}
	return append(shape[:last-1:last-1], shape[last], shape[last-1])
}

func TestWindows(t *testing.T) {
	var trials []trial
	withGradients := func(name string, build func(m maker) (y ops.Value, wrt []ops.Value)) {
		trials = append(trials, trial{name, func(t *testing.T) []ops.Value {
			m := newMaker(1)
			y, wrt := build(m)
			return append(testgraph.Gradients(t, y.Mul(m.noise(y.Type().Shape...)).Sum(), wrt...), y)
		}})
	}
	for _, c := range []struct {
		image, filters []int
		attrs          ops.Attrs
	}{
		{[]int{3, 2, 12, 12}, []int{3, 2, 3, 3}, ops.Attrs{"padding": ops.Ints{1}}},
		{[]int{3, 3, 12, 12}, []int{2, 3, 1, 1}, nil},
		{[]int{3, 3, 5, 5}, []int{2, 3, 1, 1}, nil},
		{[]int{1, 3, 4, 4}, []int{2, 3, 1, 1}, ops.Attrs{"padding": ops.Ints{1, 1, 2, 2}, "stride": ops.Ints{2}}},
		{[]int{5, 4, 7, 6}, []int{10, 2, 2, 3}, ops.Attrs{
			"groups": ops.Int(2), "stride": ops.Ints{2, 1}, "dilation": ops.Ints{1, 2}, "flip": ops.Bool(true),
		}},
		{[]int{2, 4, 6, 6}, []int{8, 1, 3, 3}, ops.Attrs{"groups": ops.Int(4), "padding": ops.Ints{2, 0, 0, 1}, "flip": ops.Bool(true)}},
		{[]int{2, 2, 19}, []int{3, 2, 4}, ops.Attrs{"stride": ops.Ints{3}, "padding": ops.Ints{5}}},
		{[]int{2, 2, 4, 5, 3}, []int{2, 2, 2, 3, 2}, ops.Attrs{"stride": ops.Ints{1, 2, 1}, "padding": ops.Ints{1}}},
	} {
		withGradients(fmt.Sprint(c), func(m maker) (ops.Value, []ops.Value) {
			x, filters := m.noise(c.image...), m.noise(c.filters...)
			return x.Convolution(filters, c.attrs), list(x, filters)
		})
	}
	convolutions := trials
	for _, op := range []string{"maxpool", "avgpool"} {
		for _, image := range [][]int{{2, 3, 11, 9}, {1, 2, 4, 5, 6}} {
			withGradients(fmt.Sprint(op, image), func(m maker) (ops.Value, []ops.Value) {
				x := m.whole(tensor.Float32, 0, 5, image...)
				return x.Op(op, ops.Attrs{"dims": ops.Ints{3}, "stride": ops.Ints{2}, "padding": ops.Ints{1}}), list(x)
			})
		}
	}
	compareProducts(t, trials)
	t.Run("in chunks", func(t *testing.T) {
		cuda.SetPatchBudget(t, 2000)
		compareAll(t, convolutions)
	})
}

// attention is a layer as PyTorch's exporter writes it.
func attention(m maker) ops.Value {
	const batch, length, heads, size = 2, 12, 2, 8
	const width = heads * size
	x := m.noise(batch, length, width).Transpose(1, 0, 2)
	all := x.MatMul(m.noise(width, 3*width)).Add(m.noise(3*width)).Reshape(1, length, batch, 3, width).Transpose(3, 1, 2, 0, 4).Reshape(3,
		length, batch, width)
	part := func(i int64) ops.Value {
		return all.Gather(m.Constant(tensor.Scalar(i)), 0).Reshape(length, batch*heads, size).Transpose(1, 0, 2).Reshape(batch,
			heads, length, size)
	}
	mixed := part(0).MulScalar(0.5).MatMul(part(1).Transpose(0, 1, 3, 2).MulScalar(0.5)).Softmax(-1).MatMul(part(-1))
	y := mixed.Transpose(2, 0, 1, 3).Reshape(length*batch, width).MatMul(m.noise(width, width).Transpose()).Add(m.noise(width))
	return y.Reshape(length, batch, width).Transpose(1, 0, 2).Add(m.noise(batch, length, width)).LayerNorm(m.noise(width), m.noise(width))
}

func TestReadingThroughCopies(t *testing.T) {
	trials := []trial{building("attention", func(m maker) []ops.Value { return list(attention(m)) })}
	for seed := range uint64(80) {
		trials = append(trials, trial{fmt.Sprint(seed), func(*testing.T) []ops.Value {
			m := newMaker(seed)
			x := m.noise(4, 6, 2, 16)
			if seed%2 == 1 {
				x = m.noise([][]int{{16}, {6, 1, 1}}[seed/2%2]...).Sub(x)
			}
			for range 5 {
				x = m.rearranged(x)
			}
			shape := x.Type().Shape
			return list(x.Add(x), x.MatMul(m.noise(shape[len(shape)-1], 3)), m.noise(2, shape[max(len(shape)-2, 0)]).MatMul(x.Neg()))
		}})
	}
	compareWith(t, "guarded", "forward", cuda.Setup{Careful: true}, trials)
}

func (m maker) rearranged(x ops.Value) ops.Value {
	shape := x.Type().Shape
	along := m.random.IntN(len(shape))
	switch m.random.IntN(4) {
	case 0:
		return x.Transpose(m.random.Perm(len(shape))...)
	case 1:
		return x.Op("slice", ops.Attrs{
			"axes": ops.Ints{along}, "start": ops.Ints{shape[along] / 3}, "step": ops.Ints{[]int{1, 1, 2, -1}[m.random.IntN(4)]},
		})
	case 2:
		if len(shape) > 1 {
			return x.Gather(m.Constant(tensor.Scalar(int64(m.random.IntN(2*shape[along])-shape[along]))), along)
		}
	}
	return x.Reshape(shape[along], -1, 2-shape.Size()/shape[along]%2)
}

// The machine appends a row by a copy into the middle of a buffer, which only some sizes of row leave aligned.
func TestAppendingRows(t *testing.T) {
	var trials []trial
	for _, width := range []int{3, 4, 6} {
		trials = append(trials, building(fmt.Sprint(width), func(m maker) []ops.Value {
			x := m.noise(1, width)
			for range 6 {
				x = x.Op("appendRow", nil, m.noise(width))
			}
			return list(x.Neg())
		}), trial{fmt.Sprint("the gradient at ", width), func(t *testing.T) []ops.Value {
			m := newMaker(1)
			row := m.noise(width)
			none := row.Op("broadcast", nil, m.Variable("", tensor.Vector(0, float64(width))).Cast(tensor.Int64))
			rows := m.While(list(none), nil, func(i ops.Value, rows []ops.Value) (ops.Value, []ops.Value) {
				return i.LtScalar(6), list(rows[0].Op("appendRow", nil, row.Mul(i.Cast(tensor.Float32)).Sin()))
			})[0]
			return testgraph.Gradients(t, rows.Mul(rows).Sum(), row)
		}})
	}
	compareAll(t, trials)
}

// The gradient of a loop that reads a row a pass adds to its total in place.
func TestPatchingInALoop(t *testing.T) {
	readers := map[string]func(table, at ops.Value) ops.Value{
		"gather": func(table, at ops.Value) ops.Value { return table.Gather(at, 0) },
		"slice": func(table, at ops.Value) ops.Value {
			return table.Op("slice", nil, at.Reshape(1), at.AddScalar(1).Reshape(1)).Reshape(5)
		},
	}
	var trials []trial
	for name, read := range readers {
		trials = append(trials, trial{name, func(t *testing.T) []ops.Value {
			m := newMaker(1)
			table := m.noise(9, 5)
			state := m.For(14, list(m.noise(5)), func(i ops.Value, state []ops.Value) []ops.Value {
				return list(state[0].Add(read(table, i.Mod(i.Scalar(9)))).Sin())
			})[0]
			return testgraph.Gradients(t, state.Sum(), table)
		}})
	}
	compareAll(t, trials)
}
