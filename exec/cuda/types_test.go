//go:build cuda

package cuda_test

import (
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cuda"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func TestCastsGiveTheReferenceForEveryPairOfTypes(t *testing.T) {
	testgraph.CheckCasts(t, cuda.Open(t, cuda.Setup{Careful: true}))
}

func TestNonFiniteFindsEachCodeOfEveryFloat(t *testing.T) {
	testgraph.CheckNonFinite(t, cuda.Open(t, cuda.Setup{Careful: true}))
}

// typedNoHost is noHost for a graph of any types.
type typedNoHost struct {
	exec.Device
	exec.TypedDevice
}

func TestNoOpOfANarrowTypeNeedsTheHost(t *testing.T) {
	device := cuda.Open(t, cuda.Setup{})
	for _, def := range builtIn {
		for _, dtype := range testgraph.NumberTypes() {
			n := def.Example(ops.NewGraph(), def.Name).Node()
			if dtype == dtype.Wide() || len(n.Bodies()) > 0 {
				continue
			}
			spec := n.Spec()
			for i, input := range spec.Inputs {
				if input.Wired() && input.Type().Stack == 0 && input.Type().DType.IsFloat() {
					spec.Inputs[i] = input.Cast(dtype)
				}
			}
			if made := n.Graph().Add(spec); made.Err() == nil {
				if _, err := exec.Compile(typedNoHost{device, device.(exec.TypedDevice)}, exec.Options{Keep: made.Outputs()}); err != nil {
					t.Errorf("%s in %v: %v", def.Name, dtype, err)
				}
			}
		}
	}
}

// TestMovesOfEachSize reaches the tiled, packed and single paths of each kernel that moves elements.
func TestMovesOfEachSize(t *testing.T) {
	var trials []trial
	for _, dtype := range []tensor.DType{tensor.Int4, tensor.Float8E4M3FN, tensor.Bfloat16, tensor.Uint32, tensor.Uint64} {
		trials = append(trials, building(dtype.String(), func(m maker) []ops.Value {
			x, at := m.whole(dtype, 0, 8, 9, 48), m.whole(tensor.Uint8, 0, 9, 5)
			odd := x.Op("slice", ops.Attrs{"start": ops.Ints{0, 1}, "stop": ops.Ints{9, 4}})
			rows := m.For(3, list(odd.Op("reshape", nil, odd.ShapeOf().Conceal())), func(_ ops.Value, carries []ops.Value) []ops.Value {
				return list(carries[0].Op("appendRow", nil, m.Constant(tensor.Vector(1.0, 2, 3).Cast(dtype))))
			})
			return list(x.Transpose(), odd, x.Concat(1, odd), x.Concat(0, x), x.Gather(at, 0), odd.Gather(at, 0), rows[0],
				odd.Pad([]int{1, 1}, []int{0, 2}), m.whole(tensor.Bool, 0, 2, 48).Where(x, m.whole(dtype, 0, 8, 9, 1)),
				odd.Op("scatterElements", ops.Attrs{"axis": ops.Int(0)}, m.whole(tensor.Int16, -9, 9, 4, 3), m.whole(dtype, 0, 8, 4, 3)))
		}))
	}
	trials = append(trials, building("strings", func(m maker) []ops.Value {
		names := m.Variable("", tensor.Must(tensor.Strings([]string{"cat", "dog", "ox"}, 3)))
		picked := names.Gather(m.whole(tensor.Int32, 0, 3, 3), 0)
		return list(picked, picked.Eq(names))
	}))
	compareAll(t, trials)
}

// TestNarrowArithmeticIsExact has chains overflow and wrap at each node, as on the CPU.
func TestNarrowArithmeticIsExact(t *testing.T) {
	device := cuda.Open(t, cuda.Setup{Careful: true})
	for _, dtype := range testgraph.NarrowTypes {
		t.Run(dtype.String(), func(t *testing.T) {
			x := ops.NewGraph().Variable("", testgraph.Boundaries(dtype, tensor.Int32))
			stack, y := x.EmptyStack().Push(x), x.Op("slice", ops.Attrs{"step": ops.Ints{-1}})
			values := list(x.Mul(x).Sub(y).DivScalar(3).Add(x).Max(y), stack.Op("addStacks", nil, stack).Op("pop", nil).Node().Output(1))
			want := testgraph.Run(t, nil, values...)
			for _, plain := range []bool{true, false} {
				got, err := testgraph.Try(t, engine.Options{Device: device, Plain: plain}, nil, values...)
				testgraph.Must(t, err)
				for i := range want {
					testgraph.Must(t, testgraph.Exact(got[i], want[i]))
				}
			}
		})
	}
}
