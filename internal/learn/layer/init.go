package layer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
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
	_, highest := dtype.Range()
	for i := range t.Len() {
		// The conversion keeps the compiler from fusing the two roundings, which only some processors would.
		value := init.Mean + float64(scale*draw())
		if dtype.Bits() < 32 && math.Abs(value) > highest && !math.IsInf(value, 0) {
			return nil, fmt.Errorf("its initialiser gives %.5g, and %v ends at %.5g", value, dtype, highest)
		}
		t.SetBits(i, dtype.FromFloat(value))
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

// InitSettings are those of one parameter's initialiser.
var InitSettings = setting.Defs{initializer, initScale, setting.Int("seed", 0, 0, "decides the draws")}

// InitOf returns the InitSettings of a parameter.
func InitOf(n *model.Node) map[string]json.RawMessage {
	if n.Init == nil {
		return nil
	}
	scale := cmp.Or(n.Init.Scale, 1)
	if n.Init.Kind == "constant" {
		scale = n.Init.Mean
	}
	return map[string]json.RawMessage{
		initializer.Name: notation.Quote(n.Init.Kind), initScale.Name: notation.FormatAttr(ops.Float(scale)),
		seed.Name: notation.FormatAttr(ops.Int(n.Init.Seed)),
	}
}

// Initialize returns a copy of a parameter with those InitSettings changed, and its value drawn by them. sizes gives the named dimensions.
func Initialize(n *model.Node, changes ops.Attrs, sizes map[string]int) (*model.Node, error) {
	init, written := model.Init{}, InitOf(n)
	if n.Init == nil {
		written = map[string]json.RawMessage{seed.Name: notation.FormatAttr(ops.Int(seedFor(n.ID, 0)))}
	} else if init = *n.Init; init.Kind == "constant" {
		if init.Mean = 0; changes[initializer.Name] != nil {
			delete(written, initScale.Name) // a bias's constant 0 would be no spread at all
		}
	}
	written, err := InitSettings.With(written, changes)
	if err != nil {
		return nil, err
	}
	s, err := InitSettings.Read(written)
	if err != nil {
		return nil, err
	}
	init.Kind, init.Scale, init.Seed = s.Text(initializer.Name), s.Float(initScale.Name), int64(s.Int(seed.Name))
	if init.Kind == "constant" || init.Scale == 0 {
		init.Kind, init.Mean, init.Scale = "constant", init.Scale, 0
	}
	dtype, shape := typeOf(n, sizes)
	value, err := Draw(init, dtype, shape)
	if err != nil {
		return nil, fmt.Errorf("node %q: %w", n.ID, err)
	}
	n = n.Clone()
	n.Init, n.Value = &init, model.TensorLiteral(value)
	return n, nil
}

// typeOf returns what a variable declares, or the shape of its value where that leaves it open.
func typeOf(n *model.Node, sizes map[string]int) (tensor.DType, tensor.Shape) {
	dtype, dims := n.Declared()
	shape := dims.Resolve(sizes)
	if n.Value != nil && (dims == nil || !shape.Known()) {
		if value, err := n.Value.Tensor(dtype); err == nil {
			shape = value.Shape()
		}
	}
	return dtype, shape
}
