package cpu

import "github.com/gradwire/gradwire/exec/internal/flow"

// Optimize fuses steps. Convolutions and products go first, since each takes the pointwise steps after it for little.
func (d *device) Optimize(steps []*flow.Step) []*flow.Step {
	steps = flow.Prune(d.fuseConvolutions(steps))
	moved := d.foldMoves(steps)
	steps = d.fuseProducts(flow.Prune(steps), moved)
	return d.fuseChains(flow.Prune(steps), moved)
}
