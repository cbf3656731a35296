package testgraph

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// ResNet50 returns the input for one image, and the scores of the network with random weights, all of whose values are finite.
// Its nodes are named by their layers, as in layer1/block0/conv2.
func ResNet50() (image, scores ops.Value) {
	g, random := ops.NewGraph(), rand.New(rand.NewPCG(1, 1))
	weights := func(name string, scale, shift float64, shape ...int) ops.Value {
		t := Noise(random, tensor.Float32, shape...)
		for i, x := range tensor.Data[float32](t) {
			tensor.Data[float32](t)[i] = x*float32(scale) + float32(shift)
		}
		return g.Variable(name, t)
	}
	layer := func(name string, x ops.Value, channels, size, stride int) ops.Value {
		inputs := x.Type().Shape[1]
		filters := weights(name+".filters", 1/math.Sqrt(float64(inputs*size*size)), 0, channels, inputs, size, size)
		y := x.Convolution(filters, ops.Attrs{"stride": ops.Ints{stride, stride}, "padding": ops.Ints{size / 2, size / 2}}).Named(name)
		near := func(part string, usual float64) ops.Value { return weights(name+"."+part, 0.1, usual, channels) }
		return y.BatchNormInference(near("scale", 1), near("bias", 0), near("mean", 0), near("variance", 1)).Named(name + "_norm")
	}
	active := func(name string, x ops.Value, channels, size, stride int) ops.Value {
		return layer(name, x, channels, size, stride).Relu().Named(name + "_relu")
	}
	image = g.Input("image", tensor.Float32, 1, 3, 224, 224)
	x := active("conv1", image, 64, 7, 2).Op("maxpool",
		ops.Attrs{"dims": ops.Ints{3, 3}, "stride": ops.Ints{2, 2}, "padding": ops.Ints{1, 1}})
	for stage, blocks := range []int{3, 4, 6, 3} {
		for block := range blocks {
			name, width, stride, shortcut := fmt.Sprintf("layer%d/block%d/", stage+1, block), 64<<stage, 1, x
			if block == 0 {
				stride = min(stage+1, 2)
				shortcut = layer(name+"downsample", x, 4*width, 1, stride)
			}
			x = active(name+"conv2", active(name+"conv1", x, width, 1, 1), width, 3, stride)
			x = layer(name+"conv3", x, 4*width, 1, 1).Add(shortcut).Named(name + "sum").Relu().Named(name + "relu")
		}
	}
	return image, x.Mean(2, 3).MatMul(weights("fc.weights", 0.02, 0, 2048, 1000)).Add(weights("fc.bias", 0.1, 0, 1000)).Named("scores")
}
