//go:build !race

package cli

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// signalled runs a command line, sends it a signal once ready returns, and gives its status and all that it printed.
func signalled(t *testing.T, line string, signal os.Signal, ready func()) (int, string) {
	t.Helper()
	program, err := os.Executable()
	succeed(t, err)
	var output strings.Builder
	child := exec.CommandContext(t.Context(), program, strings.Fields(line)...)
	child.Env, child.Stdout, child.Stderr = append(os.Environ(), restrictionVariable+"=none"), &output, &output
	succeed(t, child.Start())
	defer time.AfterFunc(time.Minute, func() { _ = child.Process.Kill() }).Stop()
	ready()
	succeed(t, child.Process.Signal(signal))
	_ = child.Wait() // the status is returned
	return child.ProcessState.ExitCode(), output.String()
}

// openPipe returns once a command has begun to read the named pipe.
func openPipe(t *testing.T, path string) *os.File {
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	succeed(t, err)
	t.Cleanup(func() { _ = pipe.Close() })
	return pipe
}

func TestCtrlCEndsWorkThatDoesNotListen(t *testing.T) {
	workIn(t)
	succeed(t, syscall.Mkfifo("slow.json", 0o600))
	status, output := signalled(t, "convert slow.json out.json", os.Interrupt, func() { openPipe(t, "slow.json") })
	if status != 1 || output != "gradwire: interrupted\n" {
		t.Errorf("the status is %d, after %q", status, output)
	}
}

func TestTerminatedTrainingLeavesACheckpoint(t *testing.T) {
	workIn(t)
	const line = "train linear.json --data x=x.csv --lr 0 -o out.json "
	decoded[trained](t, line+"--steps 1 --checkpoint first.safetensors", 0)
	succeed(t, syscall.Mkfifo("slow.safetensors", 0o600))
	status, output := signalled(t, line+"--steps 1e12 --resume --checkpoint slow.safetensors", syscall.SIGTERM, func() {
		pipe := openPipe(t, "slow.safetensors")
		succeed(t, os.Remove(pipe.Name()))
		_, err := pipe.WriteString(readFile(t, "first.safetensors"))
		succeed(t, err)
		succeed(t, pipe.Close())
	})
	if _, err := os.Stat("slow.safetensors"); status != 1 || err != nil || !strings.Contains(output, "add --resume") {
		t.Errorf("the status is %d, after %q: %v", status, output, err)
	}
}
