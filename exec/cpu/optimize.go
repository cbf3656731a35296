package cpu

import (
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/internal/flow"
)

// Optimize fuses steps. Convolutions and products go first, since each takes the pointwise steps after it for little.
func (d *device) Optimize(steps []*flow.Step) []*flow.Step {
	steps = flow.Prune(d.fuseConvolutions(steps))
	halves := findHalves(steps)
	moved := d.foldMoves(steps)
	steps = d.fuseMatmuls(flow.Prune(steps), moved, halves)
	return d.fuseChains(flow.Prune(steps), moved)
}

// builtRecipe is a flow.Recipe whose kernel a function builds, once for each machine.
type builtRecipe struct {
	device *device
	label  string
	build  func(d *device) exec.Kernel
}

func (d *device) recipe(label string, build func(d *device) exec.Kernel) flow.Recipe {
	return &builtRecipe{d, label, build}
}

func (r *builtRecipe) Label() string { return r.label }

func (r *builtRecipe) Prepare() (exec.Kernel, error) { return r.device.prepare(r.build) }
