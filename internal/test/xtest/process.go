package xtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// gracePeriod lets Xvfb remove its socket before it is killed.
const gracePeriod = 3 * time.Second

// process is a command that ends, with its children, when the test does.
type process struct {
	command *exec.Cmd
	logPath string
	done    chan struct{}
}

func startProcess(t testing.TB, command *exec.Cmd) *process {
	t.Helper()
	p := &process{command: command, logPath: filepath.Join(t.TempDir(), "output"), done: make(chan struct{})}
	log, err := os.Create(p.logPath)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	command.Stdout, command.Stderr = log, log
	isolate(command)
	if err := command.Start(); err != nil {
		t.Fatalf("cannot start %s: %v", command.Path, err)
	}
	go func() {
		_ = command.Wait() // the outcome stays in ProcessState
		close(p.done)
	}()
	t.Cleanup(func() {
		p.stop()
		if output := p.output(); t.Failed() && output != "" {
			t.Logf("%s wrote:\n%s", filepath.Base(command.Path), output)
		}
	})
	return p
}

func (p *process) stop() {
	terminate(p.command.Process)
	select {
	case <-p.done:
	case <-time.After(gracePeriod):
	}
	kill(p.command.Process)
	<-p.done
}

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) output() string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
