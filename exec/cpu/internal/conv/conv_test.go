package conv

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/exec/cpu/internal/isa"
	"github.com/gradwire/gradwire/exec/cpu/internal/parallel"
)

// The three sides of a convolution. Each is computed from the other two.
const (
	response = iota
	image
	filters
)

func (s Shape) sizes() [3]int {
	return [3]int{
		s.Images * s.Y.Outputs * s.X.Outputs * s.Groups * s.Filters, s.Images * s.Y.Size * s.X.Size * s.Groups * s.Channels,
		s.Groups * s.Filters * s.Channels * s.Y.Taps * s.X.Taps,
	}
}

// byDefinition computes one side term by term, in float64. Padding is zeros.
func byDefinition(s Shape, sides [3][]float32, wanted int) []float32 {
	sums, taps := make([]float64, len(sides[wanted])), s.Y.Taps*s.X.Taps
	for at := range sides[response] {
		filter, pixel := at%(s.Groups*s.Filters), at/(s.Groups*s.Filters)
		for tap := range taps {
			y := pixel/s.X.Outputs%s.Y.Outputs*s.Y.Stride + tap/s.X.Taps*s.Y.Dilation - s.Y.Before
			x := pixel%s.X.Outputs*s.X.Stride + tap%s.X.Taps*s.X.Dilation - s.X.Before
			inside := y >= 0 && y < s.Y.Size && x >= 0 && x < s.X.Size
			source := (((pixel/s.X.Outputs/s.Y.Outputs*s.Y.Size+y)*s.X.Size+x)*s.Groups + filter/s.Filters) * s.Channels
			if s.Flip {
				tap = taps - 1 - tap
			}
			for channel := range s.Channels {
				index := [3]int{at, source + channel, (filter*s.Channels+channel)*taps + tap}
				terms := [3]float64{float64(sides[response][at]), 0, float64(sides[filters][index[filters]])}
				if inside {
					terms[image] = float64(sides[image][index[image]])
				}
				if terms[wanted] = 1; inside || wanted != image {
					sums[index[wanted]] += terms[0] * terms[1] * terms[2]
				}
			}
		}
	}
	result := make([]float32, len(sums))
	for i, sum := range sums {
		result[i] = float32(sum)
	}
	return result
}

// run gives k working space and a result that are full of NaN, and checks the guards around both.
func run(t *testing.T, k *Kernel, size int, args Operands) []float32 {
	t.Helper()
	all := slices.Repeat([]float32{nan}, 3*guard+size+k.Work())
	work := all[2*guard+size:][:k.Work():k.Work()]
	args.Out = all[guard:][:size:size]
	k.Run(t.Context(), work, args)
	for _, start := range []int{0, guard + size, len(all) - guard} {
		if slices.ContainsFunc(all[start:][:guard], func(v float32) bool { return v == v }) {
			t.Fatal("a guard was overwritten")
		}
	}
	return args.Out
}

// compute returns nil if the method refuses the shape.
func compute(t *testing.T, threads int, winograd bool, s Shape, sides [3][]float32, wanted int, e Epilogue) []float32 {
	t.Helper()
	pool := parallel.New(threads)
	if wanted == filters {
		k := FilterGradient(pool, s)
		if winograd {
			k = WinogradFilterGradient(pool, s)
		}
		if k == nil {
			return nil
		}
		return run(t, k, len(sides[filters]), Operands{A: sides[image], B: sides[response]})
	}
	layer := Direct(pool, s, wanted == image)
	if winograd {
		layer = Winograd(pool, s, wanted == image, true)
	}
	if layer == nil {
		return nil
	}
	packed := run(t, layer.Pack, layer.Packed, Operands{A: sides[filters]})
	out := run(t, layer.Apply, len(sides[wanted]), Operands{A: sides[1-wanted], B: packed, Epilogue: e})
	if !winograd {
		same := run(t, Unpacked(pool, s, wanted == image), len(out), Operands{A: sides[1-wanted], B: sides[filters], Epilogue: e})
		if i := differsAt(same, out, 0); i >= 0 {
			t.Fatalf("side %d of %+v: element %d depends on when the filters are packed", wanted, s, i)
		}
	}
	return out
}

func axis(size, taps, stride, dilation, before, after int) Axis {
	return Axis{size, (size+before+after-(taps-1)*dilation-1)/stride + 1, taps, stride, dilation, before}
}

func oneOf(random *rand.Rand, choices ...int) int { return choices[random.IntN(len(choices))] }

func randomShape(random *rand.Rand) Shape {
	randomAxis := func() Axis {
		taps, dilation := oneOf(random, 1, 1, 2, 3, 3, 5), oneOf(random, 1, 1, 1, 2, 3, 11)
		before, after := oneOf(random, 0, 0, 1, 2, 6), oneOf(random, 0, 0, 1, 3)
		return axis(max((taps-1)*dilation+1-before-after, 1)+random.IntN(9), taps, oneOf(random, 1, 1, 2, 3, 4), dilation, before, after)
	}
	s := Shape{
		1 + random.IntN(3), oneOf(random, 1, 1, 2, 3), oneOf(random, 1, 3, 8, 21, 64), oneOf(random, 1, 5, 8, 16, 27, 48),
		randomAxis(), randomAxis(), random.IntN(2) == 0,
	}
	if random.IntN(4) == 0 {
		s.Groups, s.Channels, s.Filters = 2+random.IntN(40), 1, 1
	}
	return s
}

func fill(s Shape, random *rand.Rand, draw func(*rand.Rand, int) []float32) (sides [3][]float32) {
	for i, size := range s.sizes() {
		sides[i] = draw(random, size)
	}
	return sides
}

// withEpilogue draws an epilogue, and applies it to want.
func withEpilogue(random *rand.Rand, s Shape, wanted int, want []float32) Epilogue {
	if wanted == filters || random.IntN(2) == 0 {
		return Epilogue{}
	}
	channels := s.Groups * []int{s.Filters, s.Channels}[wanted]
	vector := func() []float32 { return whole(random, channels) }
	e := Epilogue{vector(), vector(), vector(), vector(), whole(random, len(want)), Clip, Constants{-20, 30}}
	for i, sum := range want {
		want[i] = min(max((sum+e.Bias[i%channels]+e.Centre[i%channels])*e.Scale[i%channels]+e.Shift[i%channels]+e.Residual[i], -20), 30)
	}
	return e
}

func TestDirectSumsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	shapes := []Shape{
		{1, 1, 5, 3, axis(1, 1, 1, 1, 0, 0), axis(5000, 4, 1, 1, 1, 2), false},
		{2, 1, 2, 17, axis(61, 3, 2, 1, 1, 1), axis(90, 3, 1, 1, 1, 1), false},
		{70, 1, 3, 40, axis(5, 1, 1, 1, 0, 0), axis(7, 1, 1, 1, 0, 0), false},
		{1, 1, 600, 20, axis(4, 3, 1, 36, 36, 36), axis(4, 3, 1, 36, 36, 36), false},
	}
	for range 150 {
		shapes = append(shapes, randomShape(random))
	}
	for n, s := range shapes {
		sides := fill(s, random, whole)
		if n%2 == 1 {
			addNonFinite(random, sides[random.IntN(3)], 2)
		}
		for wanted := range sides {
			want := byDefinition(s, sides, wanted)
			got := compute(t, 1+n%5, false, s, sides, wanted, withEpilogue(random, s, wanted, want))
			if i := differsAt(got, want, 0); got == nil || i >= 0 {
				t.Fatalf("side %d of %+v: element %d of %d is wrong", wanted, s, i, len(got))
			}
		}
	}
}

func randomSquares(random *rand.Rand) Shape {
	taps := oneOf(random, 3, 5)
	randomAxis := func() Axis { return axis(17+random.IntN(7), taps, 1, 1, oneOf(random, 0, 1, 2, 7), random.IntN(3)) }
	return Shape{
		1 + random.IntN(4), 1, oneOf(random, 16, 19, 32), oneOf(random, 16, 21, 40),
		randomAxis(), randomAxis(), random.IntN(2) == 0,
	}
}

func rootMeanSquare(values []float32) float64 {
	var sum float64
	for _, value := range values {
		sum += float64(value) * float64(value)
	}
	return math.Sqrt(sum / float64(len(values)))
}

func TestWinogradIsAccurateAndSpreadsNothingThatIsNotFinite(t *testing.T) {
	random, tried := rand.New(rand.NewPCG(5, 5)), [3]int{}
	shapes := []Shape{
		{1, 1, 272, 16, axis(14, 3, 1, 1, 1, 1), axis(14, 3, 1, 1, 1, 1), false},
		{1, 1, 21, 70, axis(11, 3, 1, 1, 1, 1), axis(12, 3, 1, 1, 1, 1), true},
	}
	for range 5 {
		shapes = append(shapes, randomSquares(random))
	}
	for _, s := range shapes {
		for wanted := range tried {
			sides := fill(s, random, noise)
			want := byDefinition(s, sides, wanted)
			tolerance, e := 2e-5*rootMeanSquare(want), withEpilogue(random, s, wanted, want)
			if e.Scale != nil {
				tolerance *= 4
			}
			got := compute(t, 2, true, s, sides, wanted, e)
			if got == nil {
				continue
			}
			if i := differsAt(got, want, tolerance); i >= 0 {
				t.Fatalf("side %d of %+v: element %d is wrong", wanted, s, i)
			}
			// Several, since the response to wide padding reaches no pixel.
			addNonFinite(random, sides[(wanted+1+random.IntN(2))%3], 6)
			got, want = compute(t, 2, true, s, sides, wanted, Epilogue{}), byDefinition(s, sides, wanted)
			if i := differsAt(got, want, tolerance); i >= 0 || finite(want) {
				t.Fatalf("side %d of %+v: element %d is wrong beside values that are not finite", wanted, s, i)
			}
			tried[wanted]++
		}
	}
	if slices.Min(tried[:]) < 3 {
		t.Errorf("the sides were tried only %v times", tried)
	}
}

func TestWideVectorsGiveTheSameBits(t *testing.T) {
	if !isa.Wide {
		t.Skip("this processor has no wide vectors")
	}
	random := rand.New(rand.NewPCG(8, 8))
	for n := range 80 {
		s, winograd := randomShape(random), n%10 == 0
		if winograd {
			s = randomSquares(random)
		} else if s.Channels > 1 {
			s.Filters = oneOf(random, 9, 17, 32, 40, 64)
		}
		sides := fill(s, random, noise)
		for wanted := range sides {
			e := withEpilogue(random, s, wanted, slices.Clone(sides[wanted]))
			e.Activation, e.Constants = Activation(random.IntN(int(Swish)+1)), Constants{-1, 2, 0.3, 0.5}
			got := compute(t, 2, winograd, s, sides, wanted, e)
			isa.WithoutWide(func() {
				if want := compute(t, 2, winograd, s, sides, wanted, e); !slices.Equal(got, want) {
					t.Fatalf("side %d of %+v, activation %d: they differ", wanted, s, e.Activation)
				}
			})
		}
	}
}

func TestResultsDoNotDependOnTheThreadCount(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for n := range 16 {
		s, winograd := randomShape(random), n%4 == 0
		if n%2 == 0 {
			s = randomSquares(random)
		}
		sides := fill(s, random, noise)
		if n%8 == 0 {
			sides[image][0] = 1e9
		}
		for wanted := range sides {
			want := compute(t, 1, winograd, s, sides, wanted, Epilogue{})
			for _, threads := range []int{2, 23} {
				if got := compute(t, threads, winograd, s, sides, wanted, Epilogue{}); !slices.Equal(got, want) {
					t.Fatalf("side %d of %+v differs on %d threads", wanted, s, threads)
				}
			}
		}
	}
}

func TestShapesBeyondTheTablesAreRefused(t *testing.T) {
	one := axis(1, 1, 1, 1, 0, 0)
	for name, s := range map[string]Shape{
		"a long sum":    {1, 1, maxDepth + 1, 1, one, one, false},
		"a large image": {4, 1, 1, 1, one, axis(1<<29, 1, 1, 1, 0, 0), false},
	} {
		if Direct(nil, s, false) != nil || FilterGradient(nil, s) != nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

// BenchmarkLayers reports the rate at which a direct sum would have to work to take the same time.
func BenchmarkLayers(b *testing.B) {
	pool, random := parallel.New(0), rand.New(rand.NewPCG(7, 7))
	for _, c := range []struct {
		name                                                  string
		images, groups, channels, filters, size, taps, stride int
	}{
		{"stem", 1, 1, 3, 64, 224, 7, 2}, {"3x3 large", 1, 1, 64, 64, 56, 3, 1}, {"3x3 middle", 1, 1, 128, 128, 28, 3, 1},
		{"3x3 small", 1, 1, 256, 256, 14, 3, 1}, {"3x3 tiny", 1, 1, 512, 512, 7, 3, 1}, {"3x3 strided", 1, 1, 128, 128, 56, 3, 2},
		{"widening", 1, 1, 64, 256, 56, 1, 1}, {"narrowing", 1, 1, 1024, 256, 14, 1, 1}, {"depthwise", 1, 144, 1, 1, 56, 3, 1},
		{"grouped", 1, 32, 4, 4, 56, 3, 1}, {"5x5 batch", 100, 1, 32, 32, 14, 5, 1},
	} {
		along := axis(c.size, c.taps, c.stride, 1, c.taps/2, c.taps/2)
		s := Shape{c.images, c.groups, c.channels, c.filters, along, along, false}
		sides := fill(s, random, noise)
		measure := func(method string, k *Kernel, args Operands) {
			b.Run(c.name+"/"+method, func(b *testing.B) {
				work := make([]float32, k.Work())
				for b.Loop() {
					k.Run(b.Context(), work, args)
				}
				b.ReportMetric(float64(2*len(sides[response])*c.channels*c.taps*c.taps*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
		apply := func(method string, layer *Layer) {
			packed := make([]float32, layer.Packed)
			layer.Pack.Run(context.Background(), make([]float32, layer.Pack.Work()), Operands{Out: packed, A: sides[filters]})
			measure(method, layer.Apply, Operands{Out: slices.Clone(sides[response]), A: sides[image], B: packed})
		}
		apply("direct", Direct(pool, s, false))
		if layer := Winograd(pool, s, false, true); layer != nil {
			apply("Winograd", layer)
		}
		gradient := Operands{Out: slices.Clone(sides[filters]), A: sides[image], B: sides[response]}
		measure("gradient", FilterGradient(pool, s), gradient)
		if k := WinogradFilterGradient(pool, s); k != nil {
			measure("Winograd gradient", k, gradient)
		}
	}
}
