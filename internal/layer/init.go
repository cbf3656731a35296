package layer

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/gradwire/gradwire/internal/memory"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Draw returns a parameter's first value. The same Init gives the same numbers.
func Draw(init model.Init, dtype tensor.DType, shape tensor.Shape) (*tensor.Tensor, error) {
	if err := shape.Validate(); err != nil {
		return nil, err
	}
	if !dtype.IsFloat() || !shape.Known() {
		return nil, fmt.Errorf("only floats of a known shape can be initialised, not %s%v", dtype.Short(), shape)
	}
	if err := memory.Check(int64(shape.Size() * dtype.Size())); err != nil {
		return nil, fmt.Errorf("%s%v %w", dtype.Short(), shape, err)
	}
	random := rand.New(rand.NewPCG(uint64(init.Seed), 0))
	uniform := func() float64 { return 2*random.Float64() - 1 }
	in, out := fans(shape)
	in, out = max(cmp.Or(init.FanIn, in), 1), max(cmp.Or(init.FanOut, out), 1)
	scale, draw := cmp.Or(init.Scale, 1), random.NormFloat64
	switch init.Kind {
	case "constant":
		draw = func() float64 { return 0 }
	case "uniform":
		draw = uniform
	case "glorot":
		scale, draw = scale*math.Sqrt(6/float64(in+out)), uniform
	case "he":
		scale *= math.Sqrt(2 / float64(in))
	case "gaussian":
	default:
		return nil, fmt.Errorf("an initialiser is constant, uniform, gaussian, glorot or he, not %q", init.Kind)
	}
	t := tensor.Zeros(dtype, shape...)
	singles, doubles := tensor.Data[float32](t), tensor.Data[float64](t)
	for i := range t.Len() {
		// The conversion keeps the compiler from fusing the two roundings, which only some processors would.
		if value := init.Mean + float64(scale*draw()); singles != nil {
			singles[i] = float32(value)
		} else {
			doubles[i] = value
		}
	}
	return t, nil
}

// fans takes two axes as a matrix [in,out], and more as filters [out,in,...].
func fans(shape tensor.Shape) (in, out int) {
	switch len(shape) {
	case 0, 1:
		return shape.Size(), shape.Size()
	case 2:
		return shape[0], shape[1]
	}
	return shape[1:].Size(), shape[0] * shape[2:].Size()
}

// seedFor gives each name draws of its own. The result has 32 bits, which any reader of JSON keeps.
func seedFor(name string, seed int64) int64 {
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, seed, " ", name) // a hash never fails
	return int64(hash.Sum32())
}
