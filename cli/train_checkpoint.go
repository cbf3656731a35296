package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/train"
)

// beside returns OUT with another ending.
func (f *trainFlags) beside(ending string) string {
	return strings.TrimSuffix(f.out, filepath.Ext(f.out)) + ending
}

func (f *trainFlags) checkpointPath() string {
	return cmp.Or(f.checkpoint, f.beside(".checkpoint.safetensors"))
}

// checkpoints writes those of one run.
type checkpoints struct {
	trainer *train.Trainer
	flags   *trainFlags
	path    string
	// due says whether it is time for one on the way.
	due func() bool
	say func(message string)
	// own says that what is at path, if anything, is of this run. tried is when one was last written, and failing that that failed.
	own, failing bool
	tried        time.Time
}

func newCheckpoints(command *cobra.Command, trainer *train.Trainer, f *trainFlags, say func(string)) *checkpoints {
	c := &checkpoints{
		trainer: trainer, flags: f, path: f.checkpointPath(), due: trainer.CheckpointDue, say: say, own: f.resume, tried: time.Now(),
	}
	if command.Flags().Changed("checkpoint-every") {
		c.due = func() bool { return f.interval > 0 && time.Since(c.tried) >= f.interval }
	}
	if info, err := os.Stat(c.path); err == nil && !info.Mode().IsRegular() {
		c.due = func() bool { return false } // a pipe takes only one
	}
	return c
}

func resume(trainer *train.Trainer, path string) error {
	err := trainer.Resume(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no checkpoint %s to resume from: leave out --resume, or name one with --checkpoint", path)
	}
	return err
}

// save follows a symbolic link only where the user gave the path.
func (c *checkpoints) save() error {
	defer func() { c.tried = time.Now() }()
	if c.flags.checkpoint == "" {
		if err := removeLink(c.path); err != nil {
			return err
		}
	}
	if !c.own && (c.flags.checkpoint == "" || !c.trainer.Done()) {
		if err := c.setEarlierAside(); err != nil {
			return err
		}
	}
	c.own = true
	return c.trainer.Checkpoint(c.path)
}

// setEarlierAside keeps another run's checkpoint from being lost to a command that was meant to have --resume.
func (c *checkpoints) setEarlierAside() error {
	earlier, err := atomicfile.Target(c.path)
	if info, missing := os.Lstat(earlier); err != nil || missing != nil || !info.Mode().IsRegular() {
		return nil // there is none, and writing reports what else is wrong
	}
	aside := strings.TrimSuffix(earlier, filepath.Ext(earlier)) + ".previous" + filepath.Ext(earlier)
	if err := os.Rename(earlier, aside); err != nil {
		return err
	}
	c.say(fmt.Sprintf("this run began afresh, without --resume: the checkpoint of an earlier one is now %s", aside))
	return nil
}

// saveIfDue lets training go on if it fails, since there may be room by the end.
func (c *checkpoints) saveIfDue() {
	if c.trainer.Done() || !c.due() {
		return
	}
	err := c.save()
	if err != nil && !c.failing {
		c.say(fmt.Sprintf("warning: training goes on, but a kill would lose it from here, since no checkpoint can be written: %v", err))
	}
	c.failing = err != nil
}

// remove takes away what this run wrote on the way.
func (c *checkpoints) remove() {
	if c.own {
		_ = os.Remove(c.path) // one that stays does no harm
	}
}

// saveAnywhere writes the checkpoint in its place or, failing that, in a new folder that may be on another disk. It returns the path.
func (c *checkpoints) saveAnywhere() (string, error) {
	failure := c.save()
	if failure == nil {
		return c.path, nil
	}
	home, _ := os.UserHomeDir() // with none, it is the folder for temporary files
	for _, parent := range []string{home, os.TempDir()} {
		folder, err := os.MkdirTemp(parent, "gradwire-rescued-")
		if err != nil {
			continue
		}
		path := filepath.Join(folder, filepath.Base(c.path))
		if c.trainer.Checkpoint(path) == nil {
			return path, nil
		}
		_ = os.Remove(folder)
	}
	return "", failure
}

func isFullDisk(err error) bool {
	// These are Windows's ERROR_HANDLE_DISK_FULL and ERROR_DISK_FULL.
	const handleFull, diskFull = syscall.Errno(39), syscall.Errno(112)
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		runtime.GOOS == "windows" && (errors.Is(err, handleFull) || errors.Is(err, diskFull))
}

// removeLink keeps a write to a name that the program chose from being led elsewhere.
func removeLink(path string) error {
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSymlink != 0 {
		return os.Remove(path)
	}
	return nil
}
