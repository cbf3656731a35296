package cuda

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
)

// blockSize is the threads in a block of a kernel whose threads work alone.
const blockSize = 256

// mostWords is the 4 KB that a kernel's arguments may take on every GPU and driver.
const mostWords = 4096 / 8

// builder adds to a program the stages that compute one call.
type builder func(p *program, c *ops.Call)

// builders is filled by init functions, and then only read.
var builders = map[string]builder{}

// register spares a builder the calls whose results are empty.
func register(op string, build builder) {
	builders[op] = func(p *program, c *ops.Call) {
		if slices.ContainsFunc(c.Outputs, func(out ops.Operand) bool { return out.Shape.Size() > 0 }) {
			build(p, c)
		}
	}
}

// program is what one step queues on the stream. All is worked out beforehand but the addresses, so running it allocates nothing.
type program struct {
	d      *device
	stages []func() error
	// err is the first failure in building.
	err error
	// scratchSize is the working memory that it takes from the arena while it runs.
	scratchSize int

	// These are set while it runs.
	now     *exec.Launch
	scratch uint64
}

func (d *device) prepare(build func(*program)) (exec.Kernel, error) {
	p := &program{d: d}
	if build(p); p.err != nil {
		return nil, p.err
	}
	run := p.run
	return func(l *exec.Launch) error {
		p.now = l
		return d.do(run)
	}, nil
}

func (p *program) run() (err error) {
	if p.scratch, err = p.d.arena.take(p.scratchSize); err != nil {
		return fmt.Errorf("its working memory: %w", err)
	}
	for i := 0; i < len(p.stages) && err == nil; i++ {
		err = p.stages[i]()
	}
	if err == nil && p.d.careful {
		err = p.d.context.Synchronize()
	}
	if p.scratch != 0 {
		err = cmp.Or(err, p.d.arena.release(p.scratch))
	}
	return err
}

func (p *program) then(stage func() error) { p.stages = append(p.stages, stage) }

// place is an address that is known only at a launch. The zero place is the null pointer.
type place struct {
	among         area
	index, offset int
}

type area uint8

const (
	nowhere area = iota
	inputs
	outputs
	scratch
)

func input(i int) place  { return place{among: inputs, index: i} }
func output(i int) place { return place{among: outputs, index: i} }

func (at place) plus(bytes int) place {
	at.offset += bytes
	return at
}

// reserve returns working memory, which may hold anything.
func (p *program) reserve(bytes int) place {
	at := place{among: scratch, offset: roundUp(p.scratchSize, alignment)}
	if bytes < 0 || bytes > math.MaxInt/4-at.offset {
		p.err = cmp.Or(p.err, fmt.Errorf("it needs more working memory than any GPU has"))
		return at
	}
	p.scratchSize = at.offset + bytes
	return at
}

// reserveFor is reserve for the product of sizes, which may overflow.
func (p *program) reserveFor(sizes ...int) place {
	bytes := 1
	for _, size := range sizes {
		bytes = geom.Times(bytes, size)
	}
	return p.reserve(bytes)
}

func (p *program) address(at place) uint64 {
	switch at.among {
	case inputs:
		return p.now.In[at.index].Address + uint64(at.offset)
	case outputs:
		return p.now.Out[at.index].Address + uint64(at.offset)
	case scratch:
		return p.scratch + uint64(at.offset)
	}
	return 0
}

// arguments builds a kernel's struct Args, member by member.
type arguments struct {
	words []uint64
	// pointers lists the words that are addresses.
	pointers []pointer
}

type pointer struct {
	word int
	to   place
}

func args(places ...place) *arguments { return new(arguments).places(places...) }

func (a *arguments) places(places ...place) *arguments {
	for _, at := range places {
		a.pointers, a.words = append(a.pointers, pointer{len(a.words), at}), append(a.words, 0)
	}
	return a
}

func (a *arguments) ints(values ...int) *arguments {
	for _, value := range values {
		a.words = append(a.words, uint64(value))
	}
	return a
}

func (a *arguments) flag(set bool) *arguments {
	if set {
		return a.ints(1)
	}
	return a.ints(0)
}

func (a *arguments) float(value float64) *arguments {
	a.words = append(a.words, math.Float64bits(value))
	return a
}

// divisors adds a Divisor for each value, by the method of Granlund and Montgomery.
func (a *arguments) divisors(values ...int) *arguments {
	for _, value := range values {
		d := uint64(max(value, 1))
		shift := uint64(bits.Len64(d - 1))
		factor, _ := bits.Div64(1<<shift-d, 0, d)
		a.words = append(a.words, d, factor+1, shift)
	}
	return a
}

// launchEach runs a kernel with a thread for each of count items.
func (p *program) launchEach(s source, count int, a *arguments) {
	p.launch(s, partsOf(count, blockSize), min(roundUp(count, warp), blockSize), a)
}

func (p *program) launch(s source, blocks, threads int, a *arguments) {
	if blocks > math.MaxInt32 {
		p.err = cmp.Or(p.err, fmt.Errorf("it needs %d blocks of threads, which is more than a GPU can launch", blocks))
	}
	if blocks == 0 || p.err != nil {
		return
	}
	f, err := p.d.functions.get(s)
	p.err = err
	p.then(func() error {
		for _, ptr := range a.pointers {
			a.words[ptr.word] = p.address(ptr.to)
		}
		if err := p.d.context.Launch(f, blocks, threads, a.words); err != nil {
			return fmt.Errorf("its launch failed: %w", err)
		}
		return nil
	})
}

func (p *program) clear(at place, bytes int) {
	if bytes > 0 {
		p.then(func() error { return p.d.context.Clear(p.address(at), bytes) })
	}
}

func bytesOf(operand ops.Operand) int { return operand.Shape.Size() * operand.DType.Size() }

func clearOutput(p *program, c *ops.Call) { p.clear(output(0), bytesOf(c.Outputs[0])) }
