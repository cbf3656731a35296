package xtest

import "os"

// Signal sends the program a signal, and does not wait for its answer.
func (p *Program) Signal(signal os.Signal) error { return p.process.command.Process.Signal(signal) }
