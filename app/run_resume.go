package app

import (
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debugger"
)

// resumePoint is where a run was paused when an edit ended it.
type resumePoint struct {
	at  debugger.Stop
	run exec.Run
}
