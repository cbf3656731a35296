package cpu

import "github.com/gradwire/gradwire/exec/internal/flow"

// Optimize fuses steps. Convolutions and products go first, since each takes the pointwise steps after it for little.
func (d *device) Optimize(steps []*flow.Step) []*flow.Step {
	steps = flow.Prune(d.fuseConvolutions(steps))
	moved := d.foldMoves(steps)
	return d.fuseChains(flow.Prune(steps), moved)
}
