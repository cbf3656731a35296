package cpu

import (
	"math"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
)

func init() {
	register("uniform", byOutput(floats(uniform[float32](24), uniform[float64](53))))
	register("normal", byOutput(floats(normal[float32], normal[float64])))
	register("zerosLike", func(*device, *ops.Call) exec.Kernel { return clearOutput })
	register("sizeOf", byOutput(numbers(sizeOf[float32], sizeOf[float64], sizeOf[int32], sizeOf[int64], sizeOf[uint64])))
	register("shapeOf", func(_ *device, c *ops.Call) exec.Kernel {
		return func(l *exec.Launch) error {
			for axis, size := range c.Inputs[0].Shape {
				view[int64](l.Out[0])[axis] = int64(size)
			}
			return nil
		}
	})
}

// draw returns number i of the SplitMix64 sequence for key, so any thread can make any element.
func draw(key uint64, i int) uint64 {
	z := key + uint64(i+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// fraction returns a number from 0 up to 1 with the given number of random bits.
func fraction(random uint64, bits uint) float64 {
	return float64(random>>(64-bits)) / float64(uint64(1)<<bits)
}

// uniform takes only as many bits as T holds, so that nothing rounds up to 1.
func uniform[T float](bits uint) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		return d.parallelFor(c.Outputs[0].Shape.Size(), 1, func(l *exec.Launch, from, to int) {
			out := view[T](l.Out[0])
			for i := from; i < to; i++ {
				out[i] = T(fraction(draw(l.Key, i), bits))
			}
		})
	}
}

// normal is the Box-Muller transform.
func normal[T float](d *device, c *ops.Call) exec.Kernel {
	return d.parallelFor(c.Outputs[0].Shape.Size(), 4, func(l *exec.Launch, from, to int) {
		out := view[T](l.Out[0])
		for i := from; i < to; i++ {
			radius := math.Sqrt(-2 * math.Log(1-fraction(draw(l.Key, 2*i), 53)))
			out[i] = T(radius * math.Cos(2*math.Pi*fraction(draw(l.Key, 2*i+1), 53)))
		}
	})
}

func sizeOf[T number](_ *device, c *ops.Call) exec.Kernel {
	axes, _ := geom.Axes(c.Ints("axes"), c.Inputs[0].Rank())
	count := 1
	for _, axis := range axes {
		count *= c.Inputs[0].Shape[axis]
	}
	return func(l *exec.Launch) error {
		view[T](l.Out[0])[0] = T(count)
		return nil
	}
}
