package app

import (
	"time"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// nodeTime is a node's time in the run being stepped.
type nodeTime struct {
	Node   struct{ Node *ops.Node }
	Median time.Duration
	Calls  int
	entry  *model.Entry
	// inclusive adds the time of all that is in the node's bodies.
	inclusive time.Duration
}
