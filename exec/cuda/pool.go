package cuda

import (
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	forward := func(op string, deciders place) builder {
		return func(p *program, c *ops.Call) {
			result := c.Outputs[0].Shape
			p.pool(c, op, c.Inputs[0].Shape, result, args(output(0), input(0), deciders, place{}), result.Size())
		}
	}
	register("maxpool", forward("maxpool", input(0)))
	register("maxpoolSelect", forward("maxpool", input(1)))
	register("avgpool", forward("avgpool", place{}))
	register("avgpoolGradient", func(p *program, c *ops.Call) {
		image := c.Outputs[0].Shape
		p.pool(c, "avgpoolGradient", image, c.Inputs[0].Shape, args(output(0), input(0), place{}, place{}), image.Size())
	})
	register("maxpoolGradient", func(p *program, c *ops.Call) {
		image, result := c.Outputs[0].Shape, c.Inputs[0].Shape
		winners := p.reserveFor(result.Size(), 8)
		p.pool(c, "maxpoolWinners", image, result, args(place{}, place{}, input(1), winners), result.Size())
		p.pool(c, "maxpoolGradient", image, result, args(output(0), input(0), place{}, winners), image.Size())
	})
}

// pool launches one of the ops of pool.cu, given the pointers that its arguments start with.
func (p *program) pool(c *ops.Call, op string, image, result tensor.Shape, a *arguments, count int) {
	w, _ := geom.PoolWindow(c, image)
	p.launchEach(poolSource.with(alias("T", c.Outputs[0].DType), constant("R", len(w.Size)), macro("OP", op)), count,
		a.ints(count).window(w, image, result))
}

// window adds a Window. The shapes are whole, from the batch axis on.
func (a *arguments) window(w geom.Window, image, result tensor.Shape) *arguments {
	a.ints(image[2:].Size(), result[2:].Size(), tensor.Shape(w.Size).Size())
	for i, size := range w.Size {
		a.divisors(image[2+i], result[2+i], w.Stride[i]).ints(size, w.Dilation[i], w.Before[i])
	}
	return a
}
