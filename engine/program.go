package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Options says how a Program runs. The zero value is the default back end, optimised, with seed 0.
type Options struct {
	// Device is the back end, or nil for Default.
	Device exec.Device
	// Seed decides what random ops draw. Each run of a Program draws anew, and
	// another Program with the same seed repeats those runs.
	Seed uint64
	// Plain turns off the optimisations.
	Plain bool

	_ [0]func() // a struct that cannot be compared can gain a field of any type
}

// plansKept lets a loop alternate a few batch sizes without compiling again.
const plansKept = 4

// Program computes the same values again and again. It compiles a plan for
// each set of input sizes that it meets, and keeps the latest. It is safe for
// concurrent use, and does one run at a time.
type Program struct {
	options Options
	outputs []ops.Value

	mutex  sync.Mutex
	recent []compiled // the latest first
	runs   uint64
}

type compiled struct {
	plan    *exec.Plan
	machine *exec.Machine
}

// Compile returns a program for outputs, or the first error met in building them.
// A plan needs the sizes that are fed, so its errors come from the first run.
func Compile(options Options, outputs ...ops.Value) (*Program, error) {
	if len(outputs) == 0 {
		return nil, errors.New("there is nothing to compute")
	}
	for _, v := range outputs {
		if err := v.Err(); err != nil {
			return nil, err
		}
	}
	if options.Device == nil {
		options.Device = Default()
	}
	return &Program{options: options, outputs: slices.Clone(outputs)}, nil
}

// Run returns a new tensor for each output.
func (p *Program) Run(ctx context.Context, feeds Feeds) ([]*tensor.Tensor, error) {
	results := make([]*tensor.Tensor, len(p.outputs))
	err := p.run(ctx, feeds, func(m *exec.Machine) (err error) {
		for i := 0; i < len(results) && err == nil; i++ {
			results[i], err = m.Value(p.outputs[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// RunInto writes each output into the caller's tensor, which must have its
// type. A result may go into a tensor that was fed or that a variable stores.
func (p *Program) RunInto(ctx context.Context, feeds Feeds, results ...*tensor.Tensor) error {
	if len(results) != len(p.outputs) {
		return fmt.Errorf("the program has %d outputs, but was given %d buffers", len(p.outputs), len(results))
	}
	return p.run(ctx, feeds, func(m *exec.Machine) error { return m.ValuesInto(results, p.outputs) })
}

// Close frees the program's buffers. A later run allocates them again.
func (p *Program) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, c := range p.recent {
		c.machine.Close()
	}
	p.recent = nil
}

func (p *Program) run(ctx context.Context, feeds Feeds, read func(*exec.Machine) error) error {
	feeds, err := converted(feeds)
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	machine, err := p.machineFor(feeds)
	if err != nil {
		return err
	}
	if err := machine.Start(exec.Run{Feeds: feeds, Seed: p.options.Seed, Number: p.runs}); err != nil {
		return err
	}
	p.runs++
	if err := machine.Finish(ctx); err != nil {
		return err
	}
	return read(machine)
}

func (p *Program) machineFor(feeds Feeds) (*exec.Machine, error) {
	for i, c := range p.recent {
		if c.plan.Accepts(feeds) {
			copy(p.recent[1:], p.recent[:i])
			p.recent[0] = c
			return c.machine, nil
		}
	}
	if len(p.recent) == plansKept {
		p.recent[plansKept-1].machine.Close()
		p.recent = p.recent[:plansKept-1]
	}
	plan, err := exec.Compile(p.options.Device, exec.Options{Keep: p.outputs, Feeds: feeds, Plain: p.options.Plain})
	if err != nil {
		return nil, err
	}
	p.recent = slices.Insert(p.recent, 0, compiled{plan, exec.NewMachine(plan)})
	return p.recent[0].machine, nil
}

// converted returns feeds in their variables' element types, without changing the caller's map.
func converted(feeds Feeds) (Feeds, error) {
	result, shared := feeds, true
	for v, data := range feeds {
		if data == nil || v.Err() != nil || data.DType() == v.Type().DType {
			continue // the compiler reports what is wrong
		}
		data, err := data.Convert(v.Type().DType)
		if err != nil {
			return nil, v.Node().Errorf("%w", err)
		}
		if shared {
			result, shared = maps.Clone(feeds), false
		}
		result[v] = data
	}
	return result, nil
}
