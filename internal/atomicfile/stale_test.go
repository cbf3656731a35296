package atomicfile

import (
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
