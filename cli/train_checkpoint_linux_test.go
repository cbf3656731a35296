//go:build !race

package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// counting raises w by 1 at each step.
const (
	counting      = `w = weight {"dtype": "float64"} = 0; loss = neg w`
	countingLine  = "train counting.json --lr 1 -o out.npz "
	endless       = countingLine + "--steps 1e12 --checkpoint-every 1ms "
	ownCheckpoint = "out.checkpoint.safetensors"
)

func workOnCounting(t *testing.T) {
	workIn(t)
	writeGraph(t, "counting.json", counting)
	// Under nohup a child would inherit that SIGHUP is ignored, unless it is caught here.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGHUP)
	t.Cleanup(func() { signal.Stop(caught) })
}

// startChild runs a command line through a wrapper such as env or nohup. All that it prints goes into the returned pipe.
func startChild(t *testing.T, wrapper, line string) (*exec.Cmd, io.ReadCloser) {
	program, err := os.Executable()
	succeed(t, err)
	child := exec.CommandContext(t.Context(), wrapper, append([]string{program}, strings.Fields(line)...)...)
	output, err := child.StdoutPipe()
	succeed(t, err)
	child.Env, child.Stderr = append(os.Environ(), restrictionVariable+"=none"), child.Stdout
	succeed(t, child.Start())
	return child, output
}

// checkpointAfter waits for one of a later step, and returns that step.
func checkpointAfter(t *testing.T, step float64) float64 {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, err := os.Stat(ownCheckpoint); err == nil && weightsIn(t, ownCheckpoint, "step")[0] > step {
			return weightsIn(t, ownCheckpoint, "step")[0]
		}
	}
	t.Fatal("no checkpoint came")
	return 0
}

func TestTrainingIsSavedWhenItsTerminalCloses(t *testing.T) {
	workOnCounting(t)
	child, output := startChild(t, "env", endless)
	succeed(t, output.Close())
	checkpointAfter(t, 0)
	succeed(t, child.Process.Signal(syscall.SIGHUP))
	_ = child.Wait() // the status is checked
	step, w := weightsIn(t, ownCheckpoint, "step")[0], weightsIn(t, "out.npz", "w")[0]
	if child.ProcessState.ExitCode() != 1 || w != step {
		t.Errorf("it ended with %v, at step %v with w = %v", child.ProcessState, step, w)
	}
}

func TestTrainingUnderNohupGoesOnAndAKillLeavesACheckpoint(t *testing.T) {
	workOnCounting(t)
	child, _ := startChild(t, "nohup", endless)
	step := checkpointAfter(t, 0)
	succeed(t, child.Process.Signal(syscall.SIGHUP))
	for range 20 {
		step = checkpointAfter(t, step)
	}
	succeed(t, child.Process.Kill())
	_ = child.Wait() // it was killed
	step = weightsIn(t, ownCheckpoint, "step")[0]
	decoded[trained](t, fmt.Sprintf("%s--resume --steps %.0f", countingLine, step+3), 0)
	if w := weightsIn(t, "out.npz", "w")[0]; w != step+3 {
		t.Errorf("three steps after step %v, w = %v", step, w)
	}
}

func TestAFinishedRunRemovesItsCheckpointAndNoOther(t *testing.T) {
	workOnCounting(t)
	const line = countingLine + "--steps 3 --checkpoint-every 1ns"
	decoded[trained](t, countingLine+"--steps 7 --checkpoint "+ownCheckpoint, 0)
	expect(t, line, outcome{0, "3 steps: loss -2\nwrote out.npz", "an earlier one is now out.checkpoint.previous.safetensors"})
	if _, err := os.Stat(ownCheckpoint); err == nil || weightsIn(t, "out.checkpoint.previous.safetensors", "step")[0] != 7 {
		t.Error("its own checkpoint stayed, or the earlier one changed")
	}
}

// fillDisk leaves no room for out.npz or kept.safetensors.
func fillDisk(t *testing.T) {
	succeed(t, errors.Join(os.Symlink("/dev/full", "out.npz"), os.Symlink("/dev/full", "kept.safetensors")))
}

func TestAFinishedRunGoesToAnotherDiskIfItsOwnIsFull(t *testing.T) {
	workOnCounting(t)
	fillDisk(t)
	got := gradwire(countingLine + "--steps 5 --checkpoint kept.safetensors")
	rescued, _ := filepath.Glob(filepath.Join(os.Getenv("HOME"), "gradwire-rescued-*", "kept.safetensors"))
	if got.status != 1 || len(rescued) != 1 || !strings.Contains(got.stderr, "the disk is full") ||
		!strings.Contains(got.stderr, rescued[0]) {
		t.Fatalf("it gives %+v, and leaves %v", got, rescued)
	}
	got.status = run([]string{"train", "counting.json", "--steps", "5", "--resume", "--checkpoint", rescued[0], "-o", "other.npz"},
		io.Discard, io.Discard, nil)
	if w := weightsIn(t, "other.npz", "w")[0]; w != 5 || got.status != 0 {
		t.Errorf("the status is %d, and w = %v", got.status, w)
	}
}

func TestAFinishedRunWaitsForRoomIfThereIsNoneAnywhere(t *testing.T) {
	workOnCounting(t)
	t.Setenv("HOME", "missing")
	t.Setenv("TMPDIR", "missing")
	fillDisk(t)
	child, output := startChild(t, "env", countingLine+"--steps 5 --checkpoint kept.safetensors")
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "as soon as you make room") {
			succeed(t, errors.Join(os.Remove("kept.safetensors"), os.Remove("out.npz")))
		}
	}
	_ = child.Wait() // it may have come between the two removals, and then reports that
	if w := weightsIn(t, "kept.safetensors", "variable/w")[0]; w != 5 {
		t.Errorf("w = %v", w)
	}
}
