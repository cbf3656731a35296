package cpu

import (
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu/internal/gemm"
	"github.com/gradwire/gradwire/exec/cpu/internal/vector"
	"github.com/gradwire/gradwire/exec/internal/flow"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/tensor"
)

const (
	// A post-op works a row of a region at a time, so for shorter rows, or more post-ops, a chain is faster.
	minPostOpRow = 32
	maxPostOps   = 4
)

// matmulFuser has each product of floats read its operands where they lie, pack
// its weights once, and take over the pointwise steps that follow it.
// Weights of 16 bits are not packed, since a copy in float32 would take twice their memory again.
type matmulFuser struct {
	*device
	moved, halves placements
	users         map[*flow.Value][]*flow.Step
	// replaced has what replaces each step that a product took, which is nothing but for the last.
	replaced map[*flow.Step][]*flow.Step
	packed   map[packing]*flow.Value
}

// packing identifies a matrix of weights, so that products that share it share its packed form.
type packing struct {
	base                      *flow.Value
	start, rows, cols, stride int
	transposed                bool
}

func (d *device) fuseMatmuls(steps []*flow.Step, moved, halves placements) (done []*flow.Step) {
	f := &matmulFuser{d, moved, halves, flow.Users(steps), map[*flow.Step][]*flow.Step{}, map[packing]*flow.Value{}}
	for _, s := range steps {
		if s.Op() == "matmul" && s.Out[0].DType.IsFloat() && s.Out[0].Shape.Size() > 0 && s.In[0].Shape.Size() > 0 {
			done = append(done, f.fuse(s)...)
		}
		if instead, taken := f.replaced[s]; taken {
			done = append(done, instead...)
		} else {
			done = append(done, s)
		}
	}
	return done
}

// fuse notes the step that replaces a matmul, and returns any that must come before the matmul's place.
func (f *matmulFuser) fuse(s *flow.Step) (before []*flow.Step) {
	p, a, b := f.place(s)
	p.a.half, p.b.half = vector.HalfOf(a.base.DType), vector.HalfOf(b.base.DType)
	in, taken, label := []*flow.Value{a.base, b.base}, []*flow.Step{s}, s.Op()
	// The gradient for weights that a batch shares is such a sum.
	if sum := f.soleUser(s); sum != nil && sumsBatch(sum, p) {
		if deep, ok := p.summed(); ok {
			p, taken, label = deep, append(taken, sum), label+" + "+sum.Op()
		}
	}
	if size := gemm.PackedSize(p.depth, p.cols); size > 0 && b.base.DType == tensor.Float32 && b.base.Fixed && !a.base.Fixed &&
		!slices.ContainsFunc(p.b.batch, func(stride int) bool { return stride != 0 }) {
		in[1], before = f.pack(s, p, b.base, size)
		p.b = matrixLayout{batch: p.b.batch, packed: true}
	}
	for p.cols >= minPostOpRow && len(p.postOps) < maxPostOps && vector.HalfOf(p.dtype) == nil {
		last := taken[len(taken)-1]
		next := f.soleUser(last)
		if next == nil {
			break
		}
		if !next.View {
			op, other, ok := postOpOf(next, last.Out[0], p.cols)
			if !ok {
				break
			}
			if other != nil {
				op.input, in = len(in), append(in, other)
			}
			p.postOps, label = append(p.postOps, op), label+" + "+next.Op()
		}
		taken = append(taken, next)
	}
	// Others may read through a reshape at the end, to the value before it.
	for taken[len(taken)-1].View {
		taken = taken[:len(taken)-1]
	}
	for _, old := range taken {
		f.replaced[old] = nil
	}
	last := taken[len(taken)-1]
	recipe := f.recipe(label, func(d *device) exec.Kernel { return d.multiply(p) })
	f.replaced[last] = []*flow.Step{flow.Replace(recipe, in, last.Out, slices.Concat(taken, a.moves, b.moves)...)}
	return before
}

// soleUser returns the step that alone needs the result of s, if it runs as often and no product has taken it.
func (f *matmulFuser) soleUser(s *flow.Step) *flow.Step {
	users := f.users[s.Out[0]]
	if s.Out[0].Escapes || len(users) != 1 {
		return nil
	}
	if _, taken := f.replaced[users[0]]; taken || users[0].Fixed() != s.Fixed() {
		return nil
	}
	return users[0]
}

// sumsBatch reports whether s adds up the matrices of p's result.
func sumsBatch(s *flow.Step, p *batchMatmul) bool {
	if s.Op() != "sumLike" || s.View || len(p.batch) == 0 || s.In[0].Rank() != len(p.batch)+2 {
		return false
	}
	return slices.Equal(geom.Pad(s.Out[0].Shape, s.In[0].Rank()), geom.Pad([]int{p.rows, p.cols}, s.In[0].Rank()))
}

// place finds the operands as far back as a product can read them.
func (f *matmulFuser) place(s *flow.Step) (p *batchMatmul, a, b *placement) {
	for _, a = range []*placement{f.halves.of(s.In[0]), f.moved.of(s.In[0]), inPlace(s.In[0])} {
		for _, b = range []*placement{f.halves.of(s.In[1]), f.moved.of(s.In[1]), inPlace(s.In[1])} {
			var ok bool
			if p, ok = newBatchMatmul(s.Call, a.View, b.View); ok {
				return p, a, b
			}
		}
	}
	return p, a, b
}

// pack returns the packed form of the product's right side, and the step that makes it if it is new.
func (f *matmulFuser) pack(s *flow.Step, p *batchMatmul, weights *flow.Value, size int) (*flow.Value, []*flow.Step) {
	from, rows, cols := p.b, p.depth, p.cols
	key := packing{weights, from.start, rows, cols, from.stride, from.transposed}
	if known := f.packed[key]; known != nil {
		return known, nil
	}
	f.packed[key] = flow.NewValue(tensor.Float32, size)
	recipe := f.recipe("pack weights", func(*device) exec.Kernel {
		return func(l *exec.Launch) error {
			gemm.Pack(view[float32](l.Out[0]), matrixOf(&from, view[float32](l.In[0])[from.start:], rows, cols))
			return nil
		}
	})
	return f.packed[key], []*flow.Step{flow.Serve(recipe, []*flow.Value{weights}, []*flow.Value{f.packed[key]}, s)}
}
