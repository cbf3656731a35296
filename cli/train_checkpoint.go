package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/gradwire/gradwire/train"
)

// beside returns OUT with another ending.
func (f *trainFlags) beside(ending string) string {
	return strings.TrimSuffix(f.out, filepath.Ext(f.out)) + ending
}

func (f *trainFlags) checkpointPath() string {
	return cmp.Or(f.checkpoint, f.beside(".checkpoint.safetensors"))
}

// saveCheckpoint follows a symbolic link only where the user gave the path.
func (f *trainFlags) saveCheckpoint(trainer *train.Trainer) error {
	if f.checkpoint == "" {
		if err := removeLink(f.checkpointPath()); err != nil {
			return err
		}
	}
	return trainer.Checkpoint(f.checkpointPath())
}

// removeLink keeps a write to a name that the program chose from being led elsewhere.
func removeLink(path string) error {
	if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSymlink != 0 {
		return os.Remove(path)
	}
	return nil
}
