package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// approximations may differ from their portable versions. Package vector tests by how much.
var approximations = []string{"exp", "log", "tanh", "sigmoid", "erf", "gelu", "sin", "cos", "expm1", "log1p", "softplus", "pow"}

// awkward returns ordinary and special values, with many ties.
func awkward(random *rand.Rand, dtype tensor.DType, n int) *tensor.Tensor {
	special := []float64{
		0, math.Copysign(0, -1), 1, 2, 3, -1, 0.5, 2.5, -1.5, 1e-40, -1e-40, 3e38, 1e6, math.Inf(1), math.Inf(-1), math.NaN(),
	}
	values := make([]float64, n)
	for i := range values {
		switch {
		case !dtype.IsFloat():
			values[i] = float64(random.IntN(2))
		case random.IntN(2) == 0:
			values[i] = special[random.IntN(len(special))]
		default:
			values[i] = 3 * random.NormFloat64()
		}
	}
	return tensor.Must(tensor.Vector(values...).Convert(dtype))
}

// vectorCalls returns a call for each loop that there is in assembly.
func vectorCalls(t *testing.T) (calls []*ops.Call) {
	for op := range loops {
		def, err := ops.Lookup(op)
		if err != nil {
			t.Fatal(err)
		}
		for _, types := range [][2]tensor.DType{
			{tensor.Float32, tensor.Float32}, {tensor.Float32, tensor.Bool}, {tensor.Bool, tensor.Float32},
		} {
			c := &ops.Call{Def: def, Inputs: make([]ops.Operand, len(def.Inputs)), Outputs: make([]ops.Operand, 1)}
			if c.Inputs[0].DType, c.Outputs[0].DType = types[0], types[1]; vectorLoop(c) != nil {
				calls = append(calls, c)
			}
		}
	}
	if want := len(vector.Fast.Unary) + len(vector.Fast.Binary) + len(vector.Fast.Compare); len(calls) < want {
		t.Fatalf("only %d of %d loops are used", len(calls), want)
	}
	return calls
}

func TestAssemblyMatchesPortableAtEveryLength(t *testing.T) {
	const longest, margin = 75, 9
	random := rand.New(rand.NewPCG(3, 3))
	for _, c := range vectorCalls(t) {
		inputs, size := len(c.Inputs), c.Outputs[0].DType.Size()
		for n := 1; n <= longest; n++ {
			for repeated := range 1<<inputs - int(fromBool[int32](inputs == 1)) {
				var in [3]operand
				for i, input := range c.Inputs {
					in[i] = operand{unsafe.Pointer(&awkward(random, input.DType, n).Bytes()[0]), 1 - repeated>>i&1}
				}
				// What surrounds the result is a guard.
				got := awkward(random, c.Outputs[0].DType, n+2*margin)
				want, alone := got.Clone(), got.Clone()
				vectorLoop(c)(n, address(exec.Buffer{Host: got.Bytes()}, margin, size), in[0], in[1], in[2])
				loops[c.Def.Name](c)(n, address(exec.Buffer{Host: want.Bytes()}, margin, size), in[0], in[1], in[2])
				for i := range n {
					one := in
					for j, input := range c.Inputs {
						one[j].at = unsafe.Add(in[j].at, i*in[j].step*input.DType.Size())
					}
					vectorLoop(c)(1, address(exec.Buffer{Host: alone.Bytes()}, margin+i, size), one[0], one[1], one[2])
				}
				for i := range got.Len() {
					a, b := got.Float(i), want.Float(i)
					near := slices.Contains(approximations, c.Def.Name) && math.Abs(a-b) <= 2e-6*math.Abs(b)+2e-44
					if !sameFloat(a, b) && !near || !sameFloat(a, alone.Float(i)) {
						t.Fatalf("%s, element %d of %d, steps %v: %v, and %v alone, want %v",
							c.Def.Name, i-margin, n, in, a, alone.Float(i), b)
					}
				}
			}
		}
	}
}

func TestShortcutsMatchTheLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for s := range inlineOps {
		in, out := ops.OperandOf(tensor.Zeros(s.from)), ops.OperandOf(tensor.Zeros(s.to))
		c := &ops.Call{Def: &ops.Def{Name: s.op}, Inputs: []ops.Operand{in, in}, Outputs: []ops.Operand{out}}
		kernel := new(device).pointwise(c)
		for range 200 {
			a, b, got, want := awkward(random, s.from, 1), awkward(random, s.from, 1), tensor.Zeros(s.to), tensor.Zeros(s.to)
			l := &exec.Launch{In: []exec.Buffer{{Host: a.Bytes()}, {Host: b.Bytes()}}, Out: []exec.Buffer{{Host: got.Bytes()}}}
			left, right := operand{at: address(l.In[0], 0, 0)}, operand{at: address(l.In[1], 0, 0)}
			loopFor(c)(1, unsafe.Pointer(&want.Bytes()[0]), left, right, operand{})
			if err := kernel(l); err != nil || !sameFloat(got.Float(0), want.Float(0)) {
				t.Fatalf("%v of %v and %v is %v with the error %v, want %v", s, a, b, got, err, want)
			}
		}
	}
}

func sameFloat(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func TestNonFiniteScansTheWholeBuffer(t *testing.T) {
	d := New(3).(*device)
	for _, dtype := range []tensor.DType{tensor.Float32, tensor.Float64} {
		for _, n := range []int{2, 3*grain + 5} {
			for _, ends := range [][2]float64{{1, 1}, {1, math.NaN()}, {math.Inf(-1), 1}, {math.NaN(), math.Inf(1)}} {
				values := make([]float64, n)
				values[0], values[n-1] = ends[0], ends[1]
				buffer := exec.Buffer{Host: tensor.Must(tensor.Vector(values...).Convert(dtype)).Bytes()}
				nan, inf, err := d.NonFinite(buffer, dtype, len(values))
				if err != nil || nan != math.IsNaN(ends[0]*ends[1]) || inf != (math.IsInf(ends[0], 0) || math.IsInf(ends[1], 0)) {
					t.Errorf("%d of %v with the ends %v: NaN %v, infinity %v, error %v", n, dtype, ends, nan, inf, err)
				}
			}
		}
	}
	if nan, inf, _ := d.NonFinite(exec.Buffer{Host: tensor.Vector[int32](-1, 0x7f800000).Bytes()}, tensor.Int32, 2); nan || inf {
		t.Error("integers were read as floats")
	}
}
