package cuda

import (
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	convolving := func(build func(*convolution), operands func(c *ops.Call) (image, filters, response ops.Operand)) builder {
		return func(p *program, c *ops.Call) {
			image, filters, response := operands(c)
			if image.Shape.Size() == 0 || filters.Shape.Size() == 0 || response.Shape.Size() == 0 {
				clearOutput(p, c)
				return
			}
			build(newConvolution(p, c, image.Shape, filters.Shape, response.Shape))
		}
	}
	register("convolution",
		convolving((*convolution).forward, func(c *ops.Call) (_, _, _ ops.Operand) { return c.Inputs[0], c.Inputs[1], c.Outputs[0] }))
	register("convolutionTranspose",
		convolving((*convolution).backward, func(c *ops.Call) (_, _, _ ops.Operand) { return c.Outputs[0], c.Inputs[1], c.Inputs[0] }))
	register("filterGradient",
		convolving((*convolution).filterGradient, func(c *ops.Call) (_, _, _ ops.Operand) {
			return c.Inputs[1], c.Outputs[0], c.Inputs[0]
		}))
}

// patchBudget is the most bytes of working memory that a convolution takes, unless one image needs more.
var patchBudget = 512 << 20

// convolution makes each of the three convolutions a matrix product. For one group, response = filters × patches,
// where patches has a row for each channel and tap, and a column for each image of a chunk and place of the window.
type convolution struct {
	p               *program
	dtype           tensor.DType
	window          geom.Window
	flip            bool
	image, response tensor.Shape
	// filters and depth are the rows and columns of one group's filters.
	groups, filters, depth, places int
}

func newConvolution(p *program, c *ops.Call, image, filters, response tensor.Shape) *convolution {
	v := &convolution{p: p, dtype: c.Outputs[0].DType, flip: c.Bool("flip"), image: image, response: response, groups: c.Int("groups")}
	v.window, _ = geom.NewWindow(c, filters[2:], nil)
	v.filters, v.depth, v.places = filters[0]/v.groups, filters[1:].Size(), response[2:].Size()
	return v
}

// ownPatches reports whether each image is already the matrix of its patches, as under a 1×1 filter.
func (v *convolution) ownPatches() bool {
	return v.groups == 1 && v.depth == v.image[1] && v.image[2:].Equal(v.response[2:]) &&
		slices.Max(v.window.Stride) == 1 && slices.Max(v.window.Before) == 0
}

// imageByImage reports whether one image has enough places to fill cuBLAS's tiles and align its loads.
// A batch of products can then use the response where it lies. Otherwise the images go side by side in one product.
func (v *convolution) imageByImage() bool {
	const enoughPlaces = 128
	return v.groups == 1 && (v.image[0] == 1 || v.places >= enoughPlaces && v.places%packWidth == 0)
}

// chunk is some of the images, with working memory for their patches and for their response as [filter, image, place].
type chunk struct {
	first, count     int
	patches, regroup place
}

func (v *convolution) chunks(regroups bool) (list []chunk) {
	column := geom.Times(v.groups*(v.depth+v.filters), v.dtype.Size())
	most := max(min(patchBudget/geom.Times(column, v.places), v.image[0]), 1)
	most = partsOf(v.image[0], partsOf(v.image[0], most)) // as even as can be
	next := chunk{patches: v.p.reserveFor(v.groups*v.depth, most, v.places, v.dtype.Size())}
	if regroups {
		next.regroup = v.p.reserveFor(v.response[1], most, v.places, v.dtype.Size())
	}
	for ; next.first < v.image[0]; next.first += most {
		next.count = min(most, v.image[0]-next.first)
		list = append(list, next)
	}
	return list
}

// from returns where a chunk starts in a tensor of the given shape.
func (v *convolution) from(at place, shape tensor.Shape, k chunk) place {
	return at.plus(k.first * shape[1:].Size() * v.dtype.Size())
}

// patches runs one of the ops of patches.cu, with a thread for each element of perPlane.
func (v *convolution) patches(op string, images place, k chunk, perPlane int) {
	count := k.count * v.image[1] * perPlane
	v.p.launchEach(patchesSource.with(alias("T", v.dtype), constant("R", len(v.window.Size)), macro("OP", op)), count,
		args(v.from(images, v.image, k), k.patches).ints(count, k.count*v.places).flag(v.flip).divisors(v.image[1]).
			window(v.window, v.image, v.response))
}

// layouts returns a chunk's response as it lies in the tensor, and as it lies regrouped.
func (v *convolution) layouts(k chunk) (inTensor, regrouped geom.View) {
	return geom.Dense(tensor.Shape{k.count, v.response[1], v.places}),
		geom.Dense(tensor.Shape{v.response[1], k.count, v.places}).Permuted(1, 0, 2)
}

func (v *convolution) regroup(response place, k chunk) {
	inTensor, regrouped := v.layouts(k)
	v.p.copy(v.dtype, k.regroup, regrouped, v.from(response, v.response, k), inTensor)
}

// batched is a matrix with the distance to the next of its batch.
type batched struct {
	matrix
	stride int
}

func (b batched) transposed() batched {
	b.row, b.column = b.column, b.row
	return b
}

// stacked is a batch of dense matrices.
func stacked(at place, rows, columns int) batched {
	return batched{matrix{at, columns, 1}, rows * columns}
}

func (v *convolution) product(count, rows, columns, inner int, out, left, right batched) product {
	return product{
		dtype: v.dtype, rows: rows, columns: columns, inner: inner, out: out.matrix, left: left.matrix, right: right.matrix,
		batch: newWalk(tensor.Shape{count}, []int{out.stride}, []int{left.stride}, []int{right.stride}),
	}
}

// sharedFilters is the second input, as the same matrix for every image.
func (v *convolution) sharedFilters() batched { return batched{matrix{input(1), v.depth, 1}, 0} }

// patchesByImage sees a chunk's patches as a matrix for each image.
func (v *convolution) patchesByImage(k chunk) batched {
	return batched{matrix{k.patches, k.count * v.places, 1}, v.places}
}

func (v *convolution) forward() {
	// With so few filters to a group, reading the image for each costs less than writing and reading its patches.
	// fewTerms is how many a plain sum can take and stay accurate.
	const fewFilters, fewTerms = 4, 256
	respond := func(count int, out place, patches batched) {
		v.p.multiply(v.product(count, v.filters, v.places, v.depth, stacked(out, v.filters, v.places), v.sharedFilters(), patches))
	}
	switch {
	case v.groups > 1 && v.filters <= fewFilters && v.depth <= fewTerms:
		count := v.response.Size()
		v.p.launchEach(depthwiseSource.with(alias("T", v.dtype), constant("R", len(v.window.Size))), count,
			args(output(0), input(0), input(1)).
				ints(count, v.image[1]/v.groups).flag(v.flip).divisors(v.response[1], v.filters).window(v.window, v.image, v.response))
	case v.imageByImage() && v.ownPatches():
		respond(v.image[0], output(0), stacked(input(0), v.depth, v.places))
	case v.imageByImage():
		for _, k := range v.chunks(false) {
			v.patches("unfold", input(0), k, v.places)
			respond(k.count, v.from(output(0), v.response, k), v.patchesByImage(k))
		}
	default:
		for _, k := range v.chunks(true) {
			columns := k.count * v.places
			v.patches("unfold", input(0), k, v.places)
			v.p.multiply(v.product(v.groups, v.filters, columns, v.depth,
				stacked(k.regroup, v.filters, columns), stacked(input(1), v.filters, v.depth), stacked(k.patches, v.depth, columns)))
			inTensor, regrouped := v.layouts(k)
			v.p.copy(v.dtype, v.from(output(0), v.response, k), inTensor, k.regroup, regrouped)
		}
	}
}

func (v *convolution) backward() {
	if v.imageByImage() && v.ownPatches() {
		v.p.multiply(v.product(v.image[0], v.depth, v.places, v.filters,
			stacked(output(0), v.depth, v.places), v.sharedFilters().transposed(), stacked(input(0), v.filters, v.places)))
		return
	}
	for _, k := range v.chunks(true) {
		columns := k.count * v.places
		v.regroup(input(0), k)
		v.p.multiply(v.product(v.groups, v.depth, columns, v.filters,
			stacked(k.patches, v.depth, columns), stacked(input(1), v.filters, v.depth).transposed(),
			stacked(k.regroup, v.filters, columns)))
		v.patches("fold", output(0), k, v.image[2:].Size())
	}
}

func (v *convolution) filterGradient() {
	for _, k := range v.chunks(true) {
		columns := k.count * v.places
		v.patches("unfold", input(1), k, v.places)
		v.regroup(input(0), k)
		m := v.product(v.groups, v.filters, v.depth, columns,
			stacked(output(0), v.filters, v.depth), stacked(k.regroup, v.filters, columns),
			stacked(k.patches, v.depth, columns).transposed())
		m.accumulate = k.first > 0
		v.p.multiply(m)
	}
}
