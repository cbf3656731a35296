package ops

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

// Images are [N,C,spatial...] with any number of spatial axes.

var (
	paddingAttr = AttrDef{
		Name: "padding", Kind: IntsKind,
		Help: "on both sides of each spatial axis, or all the befores and then all the afters; 0s by default",
	}

	convolutionAttrs = []AttrDef{
		{Name: "stride", Kind: IntsKind, Help: "1s by default"},
		paddingAttr,
		{Name: "dilation", Kind: IntsKind, Help: "spacing of the filter's taps; 1s by default"},
		{Name: "groups", Kind: IntKind, Default: Int(1), Help: "sets of channels that are convolved apart"},
		{Name: "flip", Kind: BoolKind, Default: Bool(false), Help: "true for a true convolution, false for cross-correlation"},
	}
	poolAttrs = []AttrDef{
		{Name: "dims", Kind: IntsKind, Required: true, Help: "size of the window"},
		{Name: "stride", Kind: IntsKind, Help: "dims by default"},
		paddingAttr,
	}
)

func registerWindowOps() {
	strided := Attrs{"stride": Ints{2, 1}, "padding": Ints{1, 0}, "groups": Int(2)}
	pooled := Attrs{"dims": Ints{2, 3}, "stride": Ints{1, 2}, "padding": Ints{0, 1}}
	image, filters, response, pool := dims{2, 2, 4, 3}, dims{4, 1, 3, 2}, dims{2, 4, 2, 2}, dims{2, 2, 3, 2}

	register(familyNetwork,
		Def{
			Name: "convolution", Help: "Slides filters [O,I,H,W] over images [N,C,H,W]. Any number of spatial axes works.",
			Aliases: []string{"conv", "conv2d", "Conv"},
			Inputs:  floatPorts("x", "filters"), Attrs: convolutionAttrs,
			Judge: func(c *Call) ([]Type, error) {
				shape, err := convolvedShape(c, c.Inputs[0].Shape, c.Inputs[1].Shape)
				return c.Inputs[0].shaped(shape), err
			},
			Cost:    func(c *Call) float64 { return convolutionCost(c.Outputs[0], c.Inputs[1]) },
			Example: example(strided, image, filters),
		},
		Def{
			Name:    "convolutionTranspose",
			Help:    "Spreads each pixel through filters [I,O,H,W]: convolution run backwards. like, if wired, sets the result's size.",
			Aliases: []string{"deconvolution", "ConvTranspose"},
			Inputs:  append(floatPorts("x", "filters"), Port{Name: "like", TypeOnly: true, Optional: true}), Attrs: convolutionAttrs,
			Judge:   judgeConvolutionTranspose,
			Cost:    func(c *Call) float64 { return convolutionCost(c.Inputs[0], c.Inputs[1]) },
			Example: example(strided, response, filters),
		},
		poolDef("maxpool", Numbers, "The greatest element in each window. Padding is never chosen.", example(pooled, image)).
			keepingFinite(),
		poolDef("avgpool", Floats, "The mean of each window. Padding is not counted.", example(pooled, image)),
	)

	undoesPool := undoing(func(c *Call) (tensor.Shape, error) { return pooledShape(c, c.Inputs[1].Shape) })
	register(familyGradient,
		Def{
			Name: "filterGradient", Help: "The gradient of a convolution of x for its filters, which are shaped as like.",
			Inputs: append(floatPorts("gradient", "x"), likePort), Attrs: convolutionAttrs,
			Verify: undoing(func(c *Call) (tensor.Shape, error) {
				return convolvedShape(c, c.Inputs[1].Shape, c.Inputs[2].Shape)
			}),
			Judge:   judgeLike(2),
			Cost:    func(c *Call) float64 { return convolutionCost(c.Inputs[0], c.Inputs[2]) },
			Example: example(strided, response, image, filters),
		},
		Def{
			Name: "maxpoolGradient", Help: "Undoes maxpool: sends each gradient to the first greatest element of x in its window.",
			Inputs: floatPorts("gradient", "x"), Attrs: poolAttrs,
			Verify: undoesPool, Judge: judgeLike(1), Cost: costPerOutput,
			Example: example(pooled, pool, image),
		},
		Def{
			Name: "maxpoolSelect", Help: "From each window of values, the element where x is first greatest.",
			Inputs: floatPorts("values", "x"), Attrs: poolAttrs,
			Verify: func(c *Call) error { return c.verifyShape(1, c.Inputs[0].Shape) },
			Judge:  judgePool, Cost: costPerInput,
			Example: example(pooled, image, image),
		},
		Def{
			Name: "avgpoolGradient", Help: "Undoes avgpool: shares each gradient over its window, in an image shaped as like.",
			Inputs: []Port{gradientPort, likePort}, Attrs: poolAttrs,
			Verify: undoesPool, Judge: judgeLike(1), Cost: costPerOutput,
			Example: example(pooled, pool, image),
		},
	)
}

func poolDef(name string, accepts TypeSet, help string, example func(*Graph, string) Value) Def {
	return Def{
		Name: name, Help: help, Aliases: []string{"pool"}, Inputs: []Port{{Name: "x", Accepts: accepts}}, Attrs: poolAttrs,
		Judge: judgePool, Cost: costPerInput, Example: example,
	}
}

func judgePool(c *Call) ([]Type, error) {
	shape, err := pooledShape(c, c.Inputs[0].Shape)
	return c.Inputs[0].shaped(shape), err
}

func verifyImage(image tensor.Shape) error {
	if len(image) < 3 {
		return fmt.Errorf("an image has shape [N,C,H,W], not %v", image)
	}
	return nil
}

func pooledShape(c *Call, image tensor.Shape) (tensor.Shape, error) {
	if err := verifyImage(image); err != nil {
		return nil, err
	}
	window, err := geom.PoolWindow(c, image)
	if err != nil {
		return nil, err
	}
	for axis, size := range window.Size {
		if max(window.Before[axis], window.After[axis]) >= size || image[axis+2] == 0 {
			return nil, fmt.Errorf("a window would hold only padding along axis %d", axis+2)
		}
	}
	counts, err := window.Placements(image[2:])
	return slices.Concat(image[:2], counts), err
}

// filterWindow checks filters against an image and "groups".
func filterWindow(c *Call, image, filters tensor.Shape) (geom.Window, error) {
	groups := c.Int("groups")
	err := verifyImage(image)
	switch {
	case err != nil:
	case len(filters) != len(image):
		err = c.blamef(1, "the filters %v and the image %v must have the same number of axes", filters, image)
	case groups < 1 || filters[0] != tensor.Unknown && filters[0]%groups != 0:
		err = fmt.Errorf("the %d filters do not divide into %d groups", filters[0], groups)
	default:
		return geom.NewWindow(c, filters[2:], nil)
	}
	return geom.Window{}, err
}

func convolvedShape(c *Call, image, filters tensor.Shape) (tensor.Shape, error) {
	window, err := filterWindow(c, image, filters)
	if err != nil {
		return nil, err
	}
	if channels := geom.Times(filters[1], c.Int("groups")); !geom.Agree(image[1], channels) {
		return nil, c.blamef(1, "the image %v has %d channels, but the filters %v take %d", image, image[1], filters, channels)
	}
	counts, err := window.Placements(image[2:])
	return append(tensor.Shape{image[0], filters[0]}, counts...), err
}

func judgeConvolutionTranspose(c *Call) ([]Type, error) {
	x, filters, like := c.Inputs[0], c.Inputs[1].Shape, c.Inputs[2]
	if like.Wired {
		shape, err := convolvedShape(c, like.Shape, filters)
		if err != nil {
			return nil, err
		}
		return x.shaped(like.Shape), c.verifyShape(0, shape)
	}
	window, err := filterWindow(c, x.Shape, filters)
	if err != nil {
		return nil, err
	}
	if !geom.Agree(x.Shape[1], filters[0]) {
		return nil, c.blamef(1, "the image %v has %d channels, but the filters %v take %d", x.Shape, x.Shape[1], filters, filters[0])
	}
	sizes, err := window.Image(x.Shape[2:])
	return x.shaped(append(tensor.Shape{x.Shape[0], geom.Times(filters[1], c.Int("groups"))}, sizes...)), err
}

func convolutionCost(response, filters Operand) float64 {
	return 2 * float64(response.Shape.Size()) * float64(filters.Shape[1:].Size())
}
