package cuda

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// rule says what the elements of an input must be: whole numbers from low up to high, or if inverted is set, anything else.
type rule struct {
	input, low, high int
	inverted         bool
	// complain words the fault in element i, which is the one element of value.
	complain func(value *tensor.Tensor, i int) error
}

func (r rule) brokenBy(x float64) bool {
	return (x >= float64(r.low) && x < float64(r.high) && x == math.Trunc(x)) == r.inverted
}

// verify stops the program, before a kernel can go astray, at the first element that breaks the rule. Labels
// and indices mostly come from the host and are checked there. Only for those that the GPU made does it wait.
func (p *program) verify(c *ops.Call, r rule) {
	// Past this many elements, waiting is quicker than looking.
	const mostOnHost = 1 << 14
	operand := c.Inputs[r.input]
	count, size := operand.Shape.Size(), operand.DType.Size()
	if count == 0 {
		return
	}
	found := p.reserve(8)
	search := &program{d: p.d}
	search.clear(found, 8)
	search.launchEach(verifySource.with(alias("T", operand.DType)),
		count, args(found, input(r.input)).ints(count, r.low, r.high).flag(r.inverted))
	p.err = errors.Join(p.err, search.err)

	answer, value := make([]byte, 8), tensor.Zeros(operand.DType)
	firstFault := func(address uint64) (int, error) {
		if t := p.d.arena.original(address); t != nil && count <= mostOnHost {
			i := 0
			for i < count && !r.brokenBy(t.Float(i)) {
				i++
			}
			return i, nil
		}
		search.now, search.scratch = p.now, p.scratch
		for _, stage := range search.stages {
			if err := stage(); err != nil {
				return 0, err
			}
		}
		err := p.d.context.Read(answer, p.address(found))
		return count - int(binary.LittleEndian.Uint64(answer)), err
	}
	p.then(func() error {
		address := p.address(input(r.input))
		i, err := firstFault(address)
		if err != nil || i == count {
			return err
		}
		if err := p.d.context.Read(value.Bytes(), address+uint64(i*size)); err != nil {
			return err
		}
		return r.complain(value, i)
	})
}

func (p *program) verifyDivisor(c *ops.Call) {
	p.verify(c, rule{input: 1, high: 1, inverted: true, complain: func(_ *tensor.Tensor, i int) error {
		return errors.New("integer division by zero" + position(c.Inputs[1], i))
	}})
}

// verifyIndices checks the second input against an axis of the given size.
func (p *program) verifyIndices(c *ops.Call, size int) {
	p.verify(c, rule{input: 1, low: -size, high: size, complain: func(value *tensor.Tensor, i int) error {
		return fmt.Errorf("the index %d%s is out of range for an axis of size %d", value.Int(0), position(c.Inputs[1], i), size)
	}})
}

func (p *program) verifyLabels(c *ops.Call, classes int) {
	p.verify(c, rule{high: classes, complain: func(value *tensor.Tensor, row int) error {
		return fmt.Errorf("the label %s in row %d is not a class number from 0 to %d", value.Text(0), row, classes-1)
	}})
}

// position words where element i of an operand is.
func position(operand ops.Operand, i int) string {
	if operand.Rank() == 0 {
		return ""
	}
	return fmt.Sprintf(" at %v", tensor.Shape(operand.Shape.Index(i)))
}
