//go:build unix

package userfile

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestAPipeIsInNoFolder(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "x.csv")
	if !Inside(dir, pipe) {
		t.Error("a missing file is not inside")
	}
	if err := syscall.Mkfifo(pipe, 0o600); err != nil || Inside(dir, pipe) {
		t.Errorf("the pipe is inside, or was not made: %v", err)
	}
}
