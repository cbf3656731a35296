package train

import (
	"fmt"

	"github.com/gradwire/gradwire/ops"
)

// vggStages has the convolutions in each of the five stages, by depth.
var vggStages = map[int][5]int{11: {1, 1, 2, 2, 2}, 13: {2, 2, 2, 2, 2}, 16: {2, 2, 3, 3, 3}, 19: {2, 2, 4, 4, 4}}

// VGGOptions chooses a VGG network.
type VGGOptions struct {
	// Depth is 11, 13, 16 or 19.
	Depth, Classes int
	// Hidden is the width of the two hidden dense layers; 4096 by default.
	Hidden    int
	BatchNorm bool
	// Dropout is the rate after each hidden dense layer, or 0.
	Dropout float64

	_ [0]func() // a struct that cannot be compared can gain a field of any type
}

// VGG adds that network for images [N,C,H,W] of at least 32×32, and returns its logits. Its layers are named "name/...".
func (n *Net) VGG(name string, x ops.Value, options VGGOptions) ops.Value {
	stages, known := vggStages[options.Depth]
	if !known {
		return ops.Failed(fmt.Errorf("the depth of VGG is 11, 13, 16 or 19, not %d", options.Depth))
	}
	for stage, count := range stages {
		for i := range count {
			called := func(what string) string { return fmt.Sprintf("%s/stage%d/%s%d", name, stage+1, what, i+1) }
			x = n.convolve(called("conv"), x, min(64<<stage, 512), 3, 1, !options.BatchNorm)
			if options.BatchNorm {
				x = n.Layer("batchNorm", called("norm"), x, nil)
			}
			x = x.Relu()
		}
		x = n.Layer("maxPool", fmt.Sprintf("%s/stage%d/pool", name, stage+1), x, nil)
	}
	if options.Hidden == 0 {
		options.Hidden = 4096
	}
	for _, i := range []string{"1", "2"} {
		x = n.drop(name+"/dropout"+i, n.Dense(name+"/hidden"+i, x, options.Hidden, "relu"), options.Dropout)
	}
	return n.Dense(name+"/logits", x, options.Classes, "none")
}

// WideResNetOptions chooses a Wide ResNet, such as WRN-28-10.
type WideResNetOptions struct {
	// Depth is 6k+4 for k blocks in each of the three stages. Width multiplies their 16, 32 and 64 channels.
	Depth, Width, Classes int
	// Dropout is the rate between a block's two convolutions, or 0.
	Dropout float64

	_ [0]func() // a struct that cannot be compared can gain a field of any type
}

// WideResNet adds that network for images [N,C,H,W], and returns its logits. Its layers are named "name/...".
func (n *Net) WideResNet(name string, x ops.Value, options WideResNetOptions) ops.Value {
	if options.Depth < 10 || (options.Depth-4)%6 != 0 {
		return ops.Failed(fmt.Errorf("the depth of a Wide ResNet is 10, 16, 22, 28 and so on, not %d", options.Depth))
	}
	activate := func(name string, x ops.Value) ops.Value { return n.Layer("batchNorm", name, x, nil).Relu() }
	channels := 16
	x = n.convolve(name+"/stem", x, channels, 3, 1, false)
	for stage := range 3 {
		for i := range (options.Depth - 4) / 6 {
			block, filters, stride := fmt.Sprintf("%s/stage%d/block%d", name, stage+1, i+1), options.Width*16<<stage, 1
			if stage > 0 && i == 0 {
				stride = 2
			}
			y := activate(block+"/norm1", x)
			if filters != channels || stride > 1 {
				x, channels = n.convolve(block+"/shortcut", y, filters, 1, stride, false), filters
			}
			y = activate(block+"/norm2", n.convolve(block+"/conv1", y, filters, 3, stride, false))
			x = n.convolve(block+"/conv2", n.drop(block+"/dropout", y, options.Dropout), filters, 3, 1, false).Add(x)
		}
	}
	return n.Dense(name+"/logits", activate(name+"/norm", x).Mean(2, 3), options.Classes, "none")
}

// convolve pads so that only the stride changes the images' size.
func (n *Net) convolve(name string, x ops.Value, filters, size, stride int, bias bool) ops.Value {
	return n.Layer("conv2D", name, x, ops.Attrs{
		"filters": ops.Int(filters), "size": ops.Int(size), "stride": ops.Int(stride), "padding": ops.Int(size / 2),
		"bias": ops.Bool(bias), "init": ops.Text("he"),
	})
}

func (n *Net) drop(name string, x ops.Value, rate float64) ops.Value {
	if rate == 0 {
		return x
	}
	return n.Layer("dropout", name, x, ops.Attrs{"rate": ops.Float(rate)})
}
