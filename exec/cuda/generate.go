package cuda

import (
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	for _, op := range []string{"uniform", "normal", "iota"} {
		register(op, func(p *program, c *ops.Call) { p.generate(c, place{}, tensor.Int64, 1) })
	}
	builders["oneHot"] = func(p *program, c *ops.Call) {
		classes := c.Outputs[0].Shape[1]
		p.verifyLabels(c, classes)
		p.generate(c, input(0), c.Inputs[0].DType, classes)
	}
	register("zerosLike", clearOutput)
	register("sizeOf", sizeOf)
	register("shapeOf", func(p *program, c *ops.Call) {
		var sizes []int64
		for _, size := range c.Inputs[0].Shape {
			sizes = append(sizes, int64(size))
		}
		p.give(tensor.Vector(sizes...))
	})
}

func (p *program) generate(c *ops.Call, labels place, labelType tensor.DType, classes int) {
	out := c.Outputs[0]
	a := args().ints(0).places(output(0), labels).ints(out.Shape.Size()).divisors(classes)
	p.then(func() error {
		a.words[0] = p.now.Key
		return nil
	})
	p.launchEach(generateSource.with(alias("T", out.DType), alias("Label", labelType), macro("RULE", c.Def.Name)), out.Shape.Size(), a)
}

// give makes the output a tensor that the host worked out.
func (p *program) give(t *tensor.Tensor) {
	p.then(func() error { return p.d.context.Write(p.address(output(0)), t.Bytes()) })
}

func sizeOf(p *program, c *ops.Call) {
	axes, _ := geom.Axes(c.Ints("axes"), c.Inputs[0].Rank())
	count := int64(1)
	for _, axis := range axes {
		count *= int64(c.Inputs[0].Shape[axis])
	}
	p.give(map[tensor.DType]*tensor.Tensor{
		tensor.Float32: tensor.Scalar(float32(count)), tensor.Float64: tensor.Scalar(float64(count)),
		tensor.Int32: tensor.Scalar(int32(count)), tensor.Int64: tensor.Scalar(count),
	}[c.Outputs[0].DType])
}
