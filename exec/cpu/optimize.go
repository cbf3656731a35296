package cpu

import "github.com/gradwire/gradwire/exec/internal/flow"

// Optimize fuses steps. Convolutions and products go first, since each takes the pointwise steps after it for nothing.
func (d *device) Optimize(steps []*flow.Step) []*flow.Step {
	return d.fuseConvolutions(steps)
}
