package conv

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/exec/cpu/internal/isa"
)

var nan, infinity = float32(math.NaN()), float32(math.Inf(1))

// whole returns small whole numbers, whose sums of products are exact in any order.
func whole(random *rand.Rand, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = float32(random.IntN(9) - 4)
	}
	return values
}

func noise(random *rand.Rand, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = 2*random.Float32() - 1
	}
	return values
}

// addNonFinite makes a few values NaN or infinite.
func addNonFinite(random *rand.Rand, values []float32, count int) []float32 {
	for range count {
		values[random.IntN(len(values))] = []float32{nan, infinity, -infinity}[random.IntN(3)]
	}
	return values
}

// differsAt returns the first index at which two results are further apart than tolerance, or -1.
func differsAt(got, want []float32, tolerance float64) int {
	for i, a := range got {
		if b := want[i]; a != b && (a == a || b == b) && !(math.Abs(float64(a-b)) <= tolerance) {
			return i
		}
	}
	return -1
}

// guard is the room on each side of a kernel's result. Results are compared whole, guards and gaps included.
const guard = 24

func offsets(random *rand.Rand, count, below int) []int32 {
	table := make([]int32, count)
	for i := range table {
		table[i] = int32(random.IntN(below))
	}
	return table
}

func TestTileMatchesPortable(t *testing.T) {
	if isa.Wide {
		testTiles(t, 2*panelWidth)
	}
	isa.WithoutWide(func() { testTiles(t, panelWidth) })
}

func testTiles(t *testing.T, widest int) {
	random := rand.New(rand.NewPCG(1, 1))
	perhaps := func(values []float32) []float32 { return [][]float32{nil, values}[random.IntN(2)] }
	for rows := 1; rows <= 25; rows++ {
		for cols := 1; cols <= widest; cols++ {
			for variant := range 2 * 10 {
				depth, stride := variant/2, cols+random.IntN(3)
				want := whole(random, rows*stride+2*guard)
				got := slices.Clone(want)
				portable := tile{
					a:    addNonFinite(random, whole(random, 200+cols), 1),
					rows: offsets(random, rows, 100), terms: offsets(random, depth, 100),
					b: whole(random, 2*depth*stride+cols), bStride: stride, panelStep: depth * stride,
					c: want[guard:], to: multiples(rows, stride), cols: cols, lanewise: variant%2 == 1 && cols <= panelWidth,
					partial: perhaps(whole(random, len(want))), residual: perhaps(whole(random, len(want))),
					activation: Activation(random.IntN(int(Swish))), constants: Constants{-5, 9, 0.3, 2},
					bias: perhaps(whole(random, cols)), centre: perhaps(whole(random, cols)),
					scale: perhaps(whole(random, cols)), shift: perhaps(whole(random, cols)),
				}
				fast := portable
				fast.c = got[guard:]
				portable.portable()
				fast.run()
				if i := differsAt(got, want, 0); i >= 0 {
					t.Fatalf("%d×%d×%d, lanewise %v: element %d is %v, want %v",
						rows, cols, depth, portable.lanewise, i-guard, got[i], want[i])
				}
			}
		}
	}
}

func TestSwishOverItsWholeRange(t *testing.T) {
	if isa.Wide {
		testSwish(t)
	}
	isa.WithoutWide(func() { testSwish(t) })
}

func testSwish(t *testing.T) {
	const step, maxULP = 4099, 5
	x := []float32{infinity, -infinity, nan}
	for bits := uint64(0); bits < 1<<32; bits += step {
		x = append(x, math.Float32frombits(uint32(bits)))
	}
	got, rows := make([]float32, len(x)), multiples(len(x)/panelWidth, panelWidth)
	(&tile{a: x, b: ones[:], c: got, rows: rows, to: rows, terms: rows[:1], cols: panelWidth, lanewise: true, activation: Swish}).run()
	for i, x := range x[:len(rows)*panelWidth] {
		want := Swish.of(x, nil)
		size := float32(math.Abs(float64(want)))
		tolerance := maxULP * float64(math.Nextafter32(size, infinity)-size)
		if x < -88 {
			tolerance = 1e-36
		}
		if differsAt(got[i:i+1], []float32{want}, tolerance) == 0 {
			t.Fatalf("swish(%v) is %v, want %v", x, got[i], want)
		}
	}
}

func TestTransformsMatchPortable(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for m := range transformKind(len(matrices)) {
		for width := 1; width <= 33; width++ {
			for count := 1; count <= 3; count++ {
				stride := count*(width+1) + 2
				want := noise(random, side*stride+2*guard)
				got := slices.Clone(want)
				portable := transform{
					dst: want[guard:], src: noise(random, side*stride), dstStride: stride, srcStride: stride - 1,
					dstStep: width + 1, srcStep: width, count: count, width: width,
				}
				fast := portable
				fast.dst = got[guard:]
				portable.portable(m)
				fast.run(m)
				if i := differsAt(got, want, 2e-6); i >= 0 {
					t.Fatalf("transform %d, %d×%d: element %d differs", m, count, width, i-guard)
				}
			}
		}
	}
}

func TestOutlierCheckMatchesPortable(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	for n := range 60 {
		width := panelWidth * (1 + n%4)
		e := &Epilogue{Bias: addNonFinite(random, noise(random, panelWidth), n%3), Scale: whole(random, panelWidth)}
		portable := newOutlierCheck(peakWeights(evaluation(4)), e, panel{cols: n % 17})
		portable.stride, portable.peaks = width+panelWidth, make([]float32, width+guard)[:width]
		portable.values = addNonFinite(random, noise(random, pairs*portable.stride), n%5)
		portable.values[random.IntN(width)] = []float32{1, 90, 3e38}[n%3]
		fast := portable
		fast.peaks = make([]float32, width+guard)[:width]
		portable.portableMeasure()
		if fast.measure(); differsAt(fast.peaks[:width+guard], portable.peaks[:width+guard], 0) >= 0 {
			t.Fatalf("the peaks are %v, want %v", fast.peaks, portable.peaks)
		}
		columns := multiples(width/panelWidth, panelWidth)
		portable.from, portable.columns = grid(multiples(pairs, portable.stride), columns), grid(make([]int32, pairs), columns)
		for fast = portable; portable.at < len(portable.from); portable.at, fast.at = portable.at+1, fast.at+1 {
			portable.portableNext()
			if fast.next(); fast.at != portable.at || fast.at < len(fast.from) && fast.suspects != portable.suspects {
				t.Fatalf("the next suspect is %d with the lanes %b, want %d with %b",
					fast.at, fast.suspects, portable.at, portable.suspects)
			}
		}
	}
}

func TestWindowsMatchPortable(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for kind := range MeanGradient + 1 {
		for channels := 1; channels <= 33; channels++ {
			for taps := 1; taps <= 5; taps++ {
				const count = 3
				size := (count+taps)*channels + 2*guard
				want := slices.Concat(addNonFinite(random, whole(random, size), 2), whole(random, size))
				got := slices.Clone(want)
				portable := windows{
					pooled: want[guard:], sums: want[size+guard:], image: addNonFinite(random, whole(random, size), 9),
					taps: multiples(taps, channels), count: count, step: channels, channels: channels,
					weight: 0.125, divisor: float32(taps) / 8,
					floor: []float32{nan, 0}[random.IntN(2)],
				}
				fast := portable
				fast.pooled, fast.sums = got[guard:], got[size+guard:]
				portable.portable(kind, 0)
				fast.run(kind)
				if i := differsAt(got, want, 0); i >= 0 {
					t.Fatalf("kind %d, %d channels, %d taps: element %d is %v, want %v", kind, channels, taps, i-guard, got[i], want[i])
				}
			}
		}
	}
}
