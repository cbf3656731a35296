package cpu_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/internal/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// These shapes are large enough to be cut into pieces, slabs and bands, which the recorded cases are not.
var largeShapes = []tensor.Shape{{3, 131, 259}, {9001, 1, 11}, {2, 5, 9973}, {300, 17, 20}}

func offsetOf(shape tensor.Shape, index []int) (offset int) {
	for axis, size := range shape {
		offset = offset*size + index[axis]%size
	}
	return offset
}

func TestLargeTransposesSumsAndBroadcastsFollowTheirDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, shape := range largeShapes {
		g, data := ops.NewGraph(), testgraph.Noise(random, tensor.Float32, shape...)
		x, elements := g.Variable("", data), tensor.Data[float32](data)
		indices := make([][]int, len(elements))
		for i := range indices {
			indices[i] = shape.Index(i)
		}
		for _, order := range [][]int{{0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			got := testgraph.Run(t, nil, x.Transpose(order...))[0]
			moved, to := tensor.Data[float32](got), got.Shape()
			for i, index := range indices {
				if moved[offsetOf(to, []int{index[order[0]], index[order[1]], index[order[2]]})] != elements[i] {
					t.Fatalf("%v in the order %v: element %v is lost", shape, order, index)
				}
			}
		}
		for _, axes := range [][]int{{0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}, {0, 1, 2}} {
			kept := slices.Clone(shape)
			for _, axis := range axes {
				kept[axis] = 1
			}
			sums, differences := make([]float64, kept.Size()), make([]float64, len(elements))
			for i, index := range indices {
				sums[offsetOf(kept, index)] += float64(elements[i])
			}
			for i, index := range indices {
				differences[i] = float64(elements[i] - float32(sums[offsetOf(kept, index)]))
			}
			total := x.Sum(axes...).Reshape(kept...)
			results := testgraph.Run(t, nil, total, x.Sub(total))
			testgraph.Want(t, results[0], sums...)
			testgraph.Want(t, results[1], differences...)
		}
	}
}
