package cpu

import (
	"sync"
	"unsafe"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const (
	// blockLength is how many elements go through a whole chain at once, so that what lies between its ops stays in the first-level cache.
	blockLength = 512
	// A chain of up to smallChain elements keeps a frame of its own.
	smallChain = 64
	// A run below shortRun elements is not worth a call.
	shortRun = 8
)

// chain computes pointwise ops of one shape, a block of elements at a time.
//
// Its values are numbered slots: the launch's inputs, its outputs, and then temporaries.
type chain struct {
	count       int
	inputs      []chainInput
	outputSizes []int
	code        []instruction
	temporaries int
}

// instruction is one op of a chain. The inputs that it lacks are slot 0.
type instruction struct {
	loop   loop
	inline inlineOp
	in     [3]int
	out    int
}

func newInstruction(c *ops.Call, out int) instruction {
	return instruction{loop: loopFor(c), inline: inlineOpFor(c), out: out}
}

// chainInput says how to read an input in the order of the chain's elements.
type chainInput struct {
	size, start int
	// walk is nil for an input that is one run at the given step.
	walk *walk
	step int
	// temp is the temporary that a block is gathered in, if it is not one run at a step that will do.
	temp int
	// dense says that only a step of 1 will do.
	dense bool
}

// addInput takes an input whose view has the chain's shape.
func (c *chain) addInput(dtype tensor.DType, from geom.View, dense bool) {
	w := newWalk(from.Shape, from.Strides)
	in := chainInput{size: dtype.Size(), start: from.Start, step: w.step[0], dense: dense}
	if c.count > 1 && (len(w.sizes) > 0 || !in.accepts(in.step)) {
		in.walk, in.temp = w, c.temporaries
		c.temporaries++
	}
	c.inputs = append(c.inputs, in)
}

func (in *chainInput) accepts(step int) bool { return step == 1 || step == 0 && !in.dense }

func (c *chain) firstTemporary() int { return len(c.inputs) + len(c.outputSizes) }

// frame is the working memory of one task.
type frame struct {
	slots  []operand
	memory []int64
}

// frames are shared by all kernels, so that they are likely to be in the cache.
var frames = sync.Pool{New: func() any { return new(frame) }}

func (f *frame) resize(c *chain) {
	first, length := c.firstTemporary(), min(c.count, blockLength)
	if slots := first + c.temporaries; len(f.slots) < slots {
		f.slots = make([]operand, slots)
	}
	if len(f.memory) < c.temporaries*length {
		f.memory = make([]int64, c.temporaries*length)
	}
	for i := range c.temporaries {
		f.slots[first+i] = operand{unsafe.Pointer(&f.memory[i*length]), 1}
	}
}

// floats returns the frame's memory as n elements of unspecified value.
func (f *frame) floats(n int) []float32 {
	if len(f.memory) < n {
		f.memory = make([]int64, n)
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&f.memory[0])), n)
}

// run computes n elements from position at.
func (c *chain) run(l *exec.Launch, f *frame, at, n int) {
	slots := f.slots
	for i := range c.inputs {
		in := &c.inputs[i]
		if in.walk == nil {
			slots[i] = operand{address(l.In[i], in.start+at*in.step, in.size), in.step}
		} else {
			slots[i] = in.locate(l.In[i], slots[c.firstTemporary()+in.temp], at, n)
		}
	}
	for i, size := range c.outputSizes {
		slots[len(c.inputs)+i] = operand{address(l.Out[i], at, size), 1}
	}
	for i := range c.code {
		op := &c.code[i]
		op.loop(n, slots[op.out].at, slots[op.in[0]], slots[op.in[1]], slots[op.in[2]])
	}
}

func (in *chainInput) locate(b exec.Buffer, temp operand, at, n int) operand {
	if where, length := in.walk.run(at, at+n); length == n && in.accepts(in.step) {
		return operand{address(b, in.start+where[0], in.size), in.step}
	}
	switch in.size {
	case 1:
		collect(read[uint8](temp, n), view[uint8](b), in.walk, in.start, at)
	case 2:
		collect(read[uint16](temp, n), view[uint16](b), in.walk, in.start, at)
	case 4:
		collect(read[int32](temp, n), view[int32](b), in.walk, in.start, at)
	default:
		collect(read[int64](temp, n), view[int64](b), in.walk, in.start, at)
	}
	return temp
}

// collect fills out with what w visits in x from position at.
func collect[Bits element](out, x []Bits, w *walk, start, at int) {
	for end := at + len(out); at < end; {
		where, n, rows, apart := w.rows(at, end)
		for row := range rows {
			if first, step := start+where[0]+row*apart[0], w.step[0]; n < shortRun {
				for i := range n {
					out[row*n+i] = x[first+i*step]
				}
			} else {
				copyRun(out[row*n:][:n], x, first, step)
			}
		}
		at, out = at+rows*n, out[rows*n:]
	}
}

func (d *device) chainKernel(c *chain) exec.Kernel {
	if c.count == 1 {
		return scalarKernel(c)
	}
	if c.count <= smallChain {
		// Borrowing a frame would take longer than the work.
		own := new(frame)
		own.resize(c)
		return func(l *exec.Launch) error {
			c.run(l, own, 0, c.count)
			return nil
		}
	}
	const weight = 4 * blockLength
	return d.parallelFor(ceilDiv(c.count, blockLength), weight, func(l *exec.Launch, from, to int) {
		f := frames.Get().(*frame)
		f.resize(c)
		for at := from * blockLength; at < min(to*blockLength, c.count); at += blockLength {
			c.run(l, f, at, min(blockLength, c.count-at))
		}
		frames.Put(f)
	})
}

// pointwise returns the kernel of a chain of one op.
func (d *device) pointwise(call *ops.Call) exec.Kernel {
	out := call.Outputs[0]
	c := &chain{count: out.Shape.Size(), outputSizes: []int{out.DType.Size()}, code: []instruction{newInstruction(call, len(call.Inputs))}}
	for i, in := range call.Inputs {
		c.addInput(in.DType, geom.Dense(in.Shape).Stretched(out.Shape), len(call.Inputs) == 1)
		c.code[0].in[i] = i
	}
	return d.chainKernel(c)
}
