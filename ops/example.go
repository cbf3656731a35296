package ops

import (
	"math/rand/v2"

	"github.com/gradwire/gradwire/tensor"
)

// dims keeps the shapes in examples short.
type dims = tensor.Shape

// sample adds a float32 variable of fixed, distinct values between 0.1 and 0.9,
// which lie inside the domain of nearly every op.
func (g *Graph) sample(shape ...int) Value {
	random := rand.New(rand.NewPCG(uint64(len(g.names)), 1))
	t := tensor.Zeros(tensor.Float32, shape...)
	for i, rank := range random.Perm(t.Len()) {
		tensor.Data[float32](t)[i] = 0.1 + 0.8*(float32(rank)+0.25+random.Float32()/2)/float32(t.Len())
	}
	return g.Variable("", t)
}

// example applies the op to a sample of each shape.
func example(attrs Attrs, shapes ...dims) func(*Graph, string) Value {
	return func(g *Graph, op string) Value {
		var inputs []Value
		for _, shape := range shapes {
			inputs = append(inputs, g.sample(shape...))
		}
		return g.Op(op, attrs, inputs...)
	}
}
