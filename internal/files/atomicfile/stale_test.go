package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestASaveRemovesOnlyOurOwnOldTemporaryFiles(t *testing.T) {
	folder, longAgo := t.TempDir(), time.Now().Add(-2*staleAfter)
	stale, inUse := temporaryName(), temporaryName()
	names := []string{stale, inUse, ".gradwire-notes.tmp", "other.tmp"}
	for _, name := range names {
		must(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
		if name != inUse {
			must(t, os.Chtimes(filepath.Join(folder, name), longAgo, longAgo))
		}
	}
	must(t, Write(filepath.Join(folder, "graph.json"), text("new")))
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(folder, name)); (err != nil) != (name == stale) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAbandonRemovesAWriteUnderWay(t *testing.T) {
	dir := t.TempDir()
	err := Write(filepath.Join(dir, "graph.json"), func(io.Writer) error {
		Abandon()
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("the folder holds %v: %v", left, err)
		}
		return nil
	})
	if err == nil {
		t.Error("the write went on to succeed")
	}
}
