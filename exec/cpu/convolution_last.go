package cpu

import (
	"slices"
	"unsafe"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/conv"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// This file makes kernels of package conv, which takes float32 images of one or two
// spatial axes with their channels last. Other calls go to the general kernels.

var poolKinds = map[string]conv.PoolKind{
	"maxpool": conv.Max, "avgpool": conv.Mean, "maxpoolGradient": conv.MaxGradient, "avgpoolGradient": conv.MeanGradient,
}

// convShape describes a call of a convolution, a pool or a gradient of either, if it is of a kind that package conv takes.
func convShape(c *ops.Call) (s conv.Shape, ok bool) {
	// A pool's vectors run along the channels.
	const minPoolChannels = 8
	var image, filters, response tensor.Shape
	switch in, out := c.Inputs, c.Outputs[0].Shape; c.Def.Name {
	case "convolution":
		image, filters, response = in[0].Shape, in[1].Shape, out
	case "convolutionTranspose":
		image, filters, response = out, in[1].Shape, in[0].Shape
	case "filterGradient":
		image, filters, response = in[1].Shape, out, in[0].Shape
	case "maxpool", "avgpool":
		image, response = in[0].Shape, out
	case "maxpoolGradient", "avgpoolGradient":
		image, response = out, in[0].Shape
	default:
		return s, false
	}
	if c.Outputs[0].DType != tensor.Float32 || len(image) > 4 || image.Size() == 0 || filters.Size() == 0 || response.Size() == 0 {
		return s, false
	}
	var window geom.Window
	if filters != nil {
		window, _ = geom.NewWindow(c, filters[2:], nil)
		s = conv.Shape{Groups: c.Int("groups"), Channels: filters[1], Filters: filters[0] / c.Int("groups"), Flip: c.Bool("flip")}
	} else {
		window, _ = geom.PoolWindow(c, image)
		s.Channels = image[1]
	}
	s.Images, s.X = image[0], conv.Axis{Size: 1, Outputs: 1, Taps: 1, Stride: 1, Dilation: 1}
	for axis, size := range image[2:] {
		s.Y, s.X = s.X, conv.Axis{
			Size: size, Outputs: response[axis+2], Taps: window.Size[axis],
			Stride: window.Stride[axis], Dilation: window.Dilation[axis], Before: window.Before[axis],
		}
	}
	return s, filters != nil || s.Channels >= minPoolChannels
}

// operands finds a launch's buffers for package conv.
type operands func(l *exec.Launch) conv.Operands

func launchOperands(l *exec.Launch) conv.Operands {
	args := conv.Operands{Out: view[float32](l.Out[0]), A: view[float32](l.In[0])}
	if len(l.In) > 1 {
		args.B = view[float32](l.In[1])
	}
	return args
}

// swappedOperands is for filterGradient, which takes the image second.
func swappedOperands(l *exec.Launch) conv.Operands {
	args := launchOperands(l)
	args.A, args.B = args.B, args.A
	return args
}

// convKernel returns a kernel that runs k.
func (d *device) convKernel(k *conv.Kernel, find operands) exec.Kernel {
	space := d.newWorkspace(k.Work())
	return func(l *exec.Launch) error {
		work := space.acquire()
		k.Run(l.Context, work, find(l))
		space.release(work)
		return l.Context.Err()
	}
}

// directPlan plans a call for images with their channels last. The plan is nil if package conv refuses the shape.
func (d *device) directPlan(op string, s conv.Shape) (*conv.Kernel, operands) {
	switch op {
	case "convolution", "convolutionTranspose":
		return conv.Unpacked(d.pool, s, op != "convolution"), launchOperands
	case "filterGradient":
		return conv.FilterGradient(d.pool, s), swappedOperands
	}
	return conv.Pool(d.pool, s, poolKinds[op]), launchOperands
}

// imageInputs returns how many of a sliding op's first inputs are images.
func imageInputs(op string) int {
	if op == "filterGradient" || op == "maxpoolGradient" {
		return 2
	}
	return 1
}

// preferChannelsLast builds the kernel that a plain plan gets. It moves the channels last and back within
// the one step, and sums directly, so that a debugger shows no rounding from Winograd's method.
func preferChannelsLast(general builder) builder {
	return func(d *device, c *ops.Call) exec.Kernel {
		s, ok := convShape(c)
		if !ok {
			return general(d, c)
		}
		plan, find := d.directPlan(c.Def.Name, s)
		if plan == nil {
			return general(d, c)
		}
		kernel := d.convKernel(plan, find)
		for i := range imageInputs(c.Def.Name) {
			kernel = d.transposeInput(i, c.Inputs[i].Shape, kernel)
		}
		if c.Def.Name == "filterGradient" {
			return kernel
		}
		return d.transposeOutput(c.Outputs[0].Shape, kernel)
	}
}

// transposer returns a function that reorders the axes of a float32 tensor.
func (d *device) transposer(shape tensor.Shape, order []int) func(l *exec.Launch, dst, src exec.Buffer) error {
	call := checkedCall("transpose", ops.Attrs{"order": ops.Ints(order)}, ops.Type{DType: tensor.Float32, Shape: shape})
	build, _ := kernels.Get("transpose")
	kernel, inner := build(d, call), &exec.Launch{In: make([]exec.Buffer, 1), Out: make([]exec.Buffer, 1)}
	return func(l *exec.Launch, dst, src exec.Buffer) error {
		inner.Context, inner.In[0], inner.Out[0] = l.Context, src, dst
		defer releaseBuffers(inner)
		return kernel(inner)
	}
}

// releaseBuffers lets go of a launch's buffers.
func releaseBuffers(l *exec.Launch) {
	clear(l.In)
	clear(l.Out)
}

// withWorkspace returns a kernel that calls body with working space for a tensor, and a copy of its launch to change.
func (d *device) withWorkspace(shape tensor.Shape, body func(l *exec.Launch, space exec.Buffer) error) exec.Kernel {
	space, inner := d.newWorkspace(shape.Size()), new(exec.Launch)
	return func(l *exec.Launch) error {
		work := space.acquire()
		defer space.release(work)
		inner.Context, inner.In, inner.Out = l.Context, append(inner.In[:0], l.In...), append(inner.Out[:0], l.Out...)
		defer releaseBuffers(inner)
		return body(inner, exec.Buffer{Host: unsafe.Slice((*byte)(unsafe.Pointer(&work[0])), 4*len(work))})
	}
}

func (d *device) transposeInput(i int, shape tensor.Shape, kernel exec.Kernel) exec.Kernel {
	if !reorders(shape, toLast(len(shape))) {
		return kernel
	}
	move := d.transposer(shape, toLast(len(shape)))
	return d.withWorkspace(shape, func(l *exec.Launch, moved exec.Buffer) error {
		if err := move(l, moved, l.In[i]); err != nil {
			return err
		}
		l.In[i] = moved
		return kernel(l)
	})
}

func (d *device) transposeOutput(shape tensor.Shape, kernel exec.Kernel) exec.Kernel {
	if !reorders(shape, toLast(len(shape))) {
		return kernel
	}
	move := d.transposer(geom.Permuted(shape, toLast(len(shape))), toFirst(len(shape)))
	return d.withWorkspace(shape, func(l *exec.Launch, result exec.Buffer) error {
		out := l.Out[0]
		l.Out[0] = result
		if err := kernel(l); err != nil {
			return err
		}
		return move(l, out, result)
	})
}

// toLast returns the order of axes that moves axis 1 to the end, and toFirst the one that moves it back.
func toLast(rank int) []int { return append(slices.Delete(geom.Count(rank), 1, 2), 1) }

func toFirst(rank int) []int { return slices.Insert(geom.Count(rank-1), 1, rank-1) }

// reorders reports whether reordering the axes changes the order of the elements.
func reorders(shape tensor.Shape, order []int) bool {
	return !slices.IsSorted(slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return shape[axis] == 1 }))
}

// checkedCall returns a call of op for inputs of the given types, which the caller knows to fit.
func checkedCall(op string, attrs ops.Attrs, types ...ops.Type) *ops.Call {
	g, inputs := ops.NewGraph(), make([]ops.Value, len(types))
	for i, t := range types {
		inputs[i] = g.Input("", t.DType, t.Shape...)
	}
	return g.Op(op, attrs, inputs...).Node().Call()
}
