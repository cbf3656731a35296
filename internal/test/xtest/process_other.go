//go:build !linux

package xtest

import (
	"os"
	"os/exec"
)

// isolate leaves command as it is: only on Linux do its children end with it.
func isolate(*exec.Cmd) {}

func terminate(p *os.Process) { _ = p.Signal(os.Interrupt) }
func kill(p *os.Process)      { _ = p.Kill() }
