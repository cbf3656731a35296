package cpu

import "github.com/gradwire/gradwire/exec/internal/flow"

func (d *device) fuseConvolutions(steps []*flow.Step) []*flow.Step { return steps }
