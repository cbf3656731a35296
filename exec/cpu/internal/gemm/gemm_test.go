package gemm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gradwire/gradwire/exec/cpu/internal/isa"
	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

// A problem is the shape and layout of a product.
type problem struct {
	rows, depth, cols int
	aTransposed       bool
	bTransposed       bool
	gap               int // unused elements after each stored row
}

// layouts returns a shape in every combination of transposition and gap.
func layouts(rows, depth, cols int) []problem {
	var all []problem
	for i := range 8 {
		all = append(all, problem{rows, depth, cols, i&1 != 0, i&2 != 0, i / 4 * 3})
	}
	return all
}

// largeShapes between them cross every method's limits of region, block, span and split.
var largeShapes = [][3]int{
	{100, 300, 10}, {55, 270, 275}, {1160, 9, 35}, {13, 40, 530}, {67, 4100, 65}, {9, 9000, 17},
	{1, 30, 4200}, {4, 2050, 1030}, {5, 2100, 70}, {530, 70, 1}, {21, 2100, 3}, {3, 17000, 9}, {1, 1100000, 1},
}

func largeProblems() []problem {
	var all []problem
	for n, s := range largeShapes {
		for i, p := range layouts(s[0], s[1], s[2]) {
			if (i+i/2+i/4+n)%2 == 0 { // each transposition once, with and without gaps in turn
				all = append(all, p)
			}
		}
	}
	return all
}

const (
	margin = 20
	guard  = -12345
)

// newMatrix returns a matrix of values from next, and the storage in which
// filler surrounds it.
func newMatrix[T float](rows, cols, gap int, transposed bool, filler T, next func() T) (Matrix[T], []T) {
	if transposed {
		m, storage := newMatrix(cols, rows, gap, false, filler, next)
		return m.transpose(), storage
	}
	stride := cols + gap
	size := max(rows*stride-gap, 0)
	storage := slices.Repeat([]T{filler}, size+2*margin)
	m := Matrix[T]{Data: storage[margin:][:size:size], Rows: rows, Cols: cols, Stride: stride}
	for i := range rows {
		for j := range cols {
			m.Data[i*stride+j] = next()
		}
	}
	return m, storage
}

func constant[T float](v float64) func() T { return func() T { return T(v) } }

func uniform[T float](seed uint64) func() T {
	source := rand.NewPCG(seed, 1)
	return func() T { return T(int64(source.Uint64())) / (1 << 63) }
}

// operands surrounds a and b with NaN, so that a stray read spoils the result.
func operands[T float](p problem, next func() T) (a, b Matrix[T]) {
	a, _ = newMatrix(p.rows, p.depth, p.gap, p.aTransposed, T(math.NaN()), next)
	b, _ = newMatrix(p.depth, p.cols, p.gap, p.bTransposed, T(math.NaN()), next)
	return a, b
}

// result multiplies into a matrix full of NaN and checks the guards around it.
func result[T float](t *testing.T, m *multiplier[T], pool *parallel.Pool, p problem, a, b Matrix[T]) []T {
	t.Helper()
	return resultOf(t, m, pool, p, whole(a), whole(b))
}

func whole[T float](m Matrix[T]) Operand[T] { return Operand[T]{Matrix: m} }

func resultOf[T float](t *testing.T, m *multiplier[T], pool *parallel.Pool, p problem, a, b Operand[T]) []T {
	t.Helper()
	c, storage := newMatrix(p.rows, p.cols, p.gap, false, guard, constant[T](math.NaN()))
	if err := m.multiply(t.Context(), pool, c, a, b, nil); err != nil {
		t.Fatalf("%+v: %v", p, err)
	}
	var values []T
	for i := range c.Rows {
		for j := range c.Cols {
			values = append(values, c.Data[c.index(i, j)])
			c.Data[c.index(i, j)] = guard
		}
	}
	if at := slices.IndexFunc(storage, func(v T) bool { return v != guard }); at >= 0 {
		t.Fatalf("%+v: wrote outside the result, at %d", p, at-margin)
	}
	return values
}

func checkAgainstNaive[T float](t *testing.T, p problem, got []T, a, b Matrix[T]) {
	t.Helper()
	tolerance := 1e-6
	if _, wide := any(T(0)).(float64); wide {
		tolerance = 1e-14
	}
	aStep, bStep := a.index(0, 1), b.index(1, 0)
	for at, value := range got {
		i, j := at/p.cols, at%p.cols
		left, right := a.index(i, 0), b.index(0, j)
		var want, scale float64
		for k := range p.depth {
			term := float64(a.Data[left+k*aStep]) * float64(b.Data[right+k*bStep])
			want, scale = want+term, scale+math.Abs(term)
		}
		ok := math.Abs(float64(value)-want) <= tolerance*scale
		if math.IsNaN(want) || math.IsInf(want, 0) {
			ok = fmt.Sprint(value) == fmt.Sprint(want)
		}
		if !ok {
			t.Fatalf("%+v: element (%d, %d) is %v, want %v", p, i, j, value, want)
		}
	}
}

func TestFloat32(t *testing.T) { testMultiplier(t, &float32Multiplier) }
func TestFloat64(t *testing.T) { testMultiplier(t, &float64Multiplier) }

func TestPortableFloat32(t *testing.T) {
	testMultiplier(t, &multiplier[float32]{choose: portableFloat32.choose})
}

func testMultiplier[T float](t *testing.T, m *multiplier[T]) {
	t.Run("every tail", func(t *testing.T) { testEveryTail(t, m) })
	t.Run("large shapes on any thread count", func(t *testing.T) { testLargeShapes(t, m) })
	t.Run("any alignment", func(t *testing.T) { testAlignment(t, m) })
	t.Run("zero times non-finite", func(t *testing.T) { testNonFinite(t, m) })
	t.Run("long sums", func(t *testing.T) { testLongSums(t, m) })
	t.Run("cancellation", func(t *testing.T) { testCancellation(t, m) })
}

func TestPackedWeightsGiveTheSameProduct(t *testing.T) {
	shapes := [][3]int{{1, 600, 1100}, {1, 4200, 70}, {200, 512, 210}, {9, 9000, 17}, {67, 4100, 65}}
	for rows := 1; rows <= 13; rows++ {
		for cols := 8; cols <= 81; cols += 1 + rows/2 {
			shapes = append(shapes, [3]int{rows, 1 + (rows+cols)%9, cols})
		}
	}
	for n, s := range shapes {
		p := layouts(s[0], s[1], s[2])[n%8]
		a, b := operands(p, uniform[float32](4))
		want := result(t, &float32Multiplier, nil, p, a, prepacked(b))
		checkAgainstNaive(t, p, want, a, b)
		if !slices.Equal(result(t, &float32Multiplier, parallel.New(3), p, a, prepacked(b)), want) {
			t.Errorf("%+v: three threads differ from one", p)
		}
	}
}

func TestWideVectorsGiveTheSameBits(t *testing.T) {
	if !isa.Wide {
		t.Skip("this processor has no wide vectors")
	}
	problems := largeProblems()
	for rows := 1; rows <= 20; rows++ {
		for cols := 1; cols <= 66; cols++ {
			problems = append(problems, layouts(rows, 1+(rows+cols)%23, cols)[(rows+cols/2)%8])
		}
	}
	for _, p := range problems {
		a, loose := operands(p, uniform[float32](6))
		for _, b := range []Matrix[float32]{loose, prepacked(loose)} {
			got := result(t, &float32Multiplier, nil, p, a, b)
			isa.WithoutWide(func() {
				if !slices.Equal(got, result(t, &float32Multiplier, nil, p, a, b)) {
					t.Errorf("%+v, packed %v: they differ", p, b.packed)
				}
			})
		}
	}
}

func TestEachElementIsFinishedOnceWhenComplete(t *testing.T) {
	for _, s := range [][3]int{{70, 300, 530}, {3, 0, 5}, {9, 9000, 17}, {530, 70, 1}} {
		for _, p := range layouts(s[0], s[1], s[2])[:2] {
			a, b := operands(p, constant[float32](1))
			c := dense(make([]float32, p.rows*p.cols), p.rows, p.cols)
			err := MultiplyThen(t.Context(), parallel.New(3), c, whole(a), whole(b), func(r Region) {
				for i := range r.Rows {
					for j := range r.Cols {
						c.Data[c.index(r.Row+i, r.Col+j)]++
					}
				}
			})
			if want := float32(p.depth + 1); err != nil || slices.Min(c.Data) != want || slices.Max(c.Data) != want {
				t.Errorf("%+v: elements from %v to %v, and error %v", p, slices.Min(c.Data), slices.Max(c.Data), err)
			}
		}
	}
}

func testEveryTail[T float](t *testing.T, m *multiplier[T]) {
	next := uniform[T](1)
	for rows := range 14 {
		for cols := range 34 {
			for _, depth := range []int{0, 1 + (rows+cols)%15, 16 + (rows+cols)%17} {
				for _, p := range layouts(rows, depth, cols) {
					a, b := operands(p, next)
					checkAgainstNaive(t, p, result(t, m, nil, p, a, b), a, b)
				}
			}
		}
	}
}

func testLargeShapes[T float](t *testing.T, m *multiplier[T]) {
	for _, p := range largeProblems() {
		a, b := operands(p, uniform[T](2))
		want := result(t, m, nil, p, a, b)
		checkAgainstNaive(t, p, want, a, b)
		for _, threads := range []int{2, 7} {
			if !slices.Equal(result(t, m, parallel.New(threads), p, a, b), want) {
				t.Errorf("%+v: %d threads differ from one", p, threads)
			}
		}
	}
}

func testAlignment[T float](t *testing.T, m *multiplier[T]) {
	shifted := func(x Matrix[T], by int) Matrix[T] {
		x.Data = append(make([]T, by), x.Data...)[by:]
		return x
	}
	for _, p := range slices.Concat(layouts(9, 70, 21), layouts(1, 70, 90), layouts(9, 70, 1)) {
		a, b := operands(p, uniform[T](3))
		want := result(t, m, nil, p, a, b)
		for by := range 4 {
			if !slices.Equal(result(t, m, nil, p, shifted(a, by), shifted(b, by)), want) {
				t.Errorf("%+v: the result changes when the operands move by %d", p, by)
			}
		}
	}
}

func testNonFinite[T float](t *testing.T, m *multiplier[T]) {
	shapes := [][3]int{{1, 1, 1}, {3, 3, 3}, {20, 37, 41}, {1, 37, 90}, {20, 37, 1}, {20, 2, 41}, {2, 4200, 5}}
	for _, s := range shapes {
		for _, p := range layouts(s[0], s[1], s[2]) {
			for _, special := range []float64{math.Inf(1), math.NaN()} {
				for _, rest := range []float64{0, 1} {
					a, b := operands(p, constant[T](rest))
					a.Data[a.index(p.rows-1, 0)] = T(special)
					b.Data[b.index(p.depth-1, p.cols-1)] = T(special)
					checkAgainstNaive(t, p, result(t, m, nil, p, a, b), a, b)
				}
			}
		}
	}
}

func testLongSums[T float](t *testing.T, m *multiplier[T]) {
	const longest = 20_000_000
	tenths, ones := slices.Repeat([]T{0.1}, longest), slices.Repeat([]T{1}, longest)
	for _, s := range [][3]int{{1, longest, 1}, {7, 1_000_000, 5}, {1, 250_000, 80}, {70, 30_000, 70}} {
		p := problem{rows: s[0], depth: s[1], cols: s[2]}
		want := 0.1 * float64(p.depth)
		for _, got := range result(t, m, parallel.New(2), p, dense(tenths, p.rows, p.depth), dense(ones, p.depth, p.cols)) {
			if !(math.Abs(float64(got)-want) <= 1e-5*want) {
				t.Fatalf("%+v: got %v, want %v", p, got, want)
			}
		}
	}
}

// expiring is a context that is cancelled once it has been polled often enough.
type expiring struct {
	context.Context
	polls atomic.Int32
}

func (e *expiring) Err() error {
	if e.polls.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func testCancellation[T float](t *testing.T, m *multiplier[T]) {
	p := problem{rows: 70, depth: 1500, cols: 600}
	a, b := operands(p, constant[T](1))
	for _, pool := range []*parallel.Pool{nil, parallel.New(3)} {
		for polls := range int32(5) {
			ctx := &expiring{Context: t.Context()}
			ctx.polls.Store(polls)
			c := dense(make([]T, p.rows*p.cols), p.rows, p.cols)
			if err := m.multiply(ctx, pool, c, whole(a), whole(b), nil); !errors.Is(err, context.Canceled) {
				t.Errorf("after %d polls: error %v", polls, err)
			}
			if slices.Contains(c.Data, T(p.depth)) {
				t.Errorf("after %d polls: a region ran to its end", polls)
			}
		}
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	t.Run("float32", testAllocations[float32])
	t.Run("float64", testAllocations[float64])
}

func testAllocations[T float](t *testing.T) {
	for _, s := range [][3]int{{3, 3, 3}, {100, 784, 10}, {1, 500, 500}, {500, 500, 1}, {2, 40000, 2}} {
		for _, p := range layouts(s[0], s[1], s[2])[:4] {
			a, b := operands(p, uniform[T](4))
			c, pool := dense(make([]T, p.rows*p.cols), p.rows, p.cols), parallel.New(2)
			// The best of several, since a sync.Pool may drop what it holds at any time.
			fewest := math.Inf(1)
			for try := 0; try < 100 && fewest > 0; try++ {
				fewest = min(fewest, testing.AllocsPerRun(1, func() { mustMultiply(t, pool, c, a, b) }))
			}
			if fewest > 0 {
				t.Errorf("%+v: %v allocations", p, fewest)
			}
		}
	}
}

func mustMultiply[T float](tb testing.TB, pool *parallel.Pool, c, a, b Matrix[T]) {
	if err := Multiply(tb.Context(), pool, c, a, b); err != nil {
		tb.Fatal(err)
	}
}

func TestBadOperandsPanic(t *testing.T) {
	square := dense(make([]float32, 16), 4, 4)
	for name, bad := range map[string]Matrix[float32]{
		"wrong shape":     dense(square.Data, 3, 4),
		"short data":      {Data: square.Data[:15], Rows: 4, Cols: 4, Stride: 4},
		"negative stride": {Data: square.Data, Rows: 4, Cols: 4, Stride: -1},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			mustMultiply(t, nil, dense(make([]float32, 16), 4, 4), square, bad)
		})
	}
}

// prepacked returns b packed, or as it is where there is no packed form.
func prepacked[T float](b Matrix[T]) Matrix[T] {
	narrow, ok := any(b).(Matrix[float32])
	if !ok || PackedSize(b.Rows, b.Cols) == 0 {
		return b
	}
	data := make([]float32, PackedSize(b.Rows, b.Cols))
	Pack(data, narrow)
	return Packed(any(data).([]T), b.Rows, b.Cols)
}
