package atomicfile

import (
	"crypto/rand"
	"os"
	"regexp"
	"sync"
	"time"
)

// staleAfter is how long a temporary file has lain unwritten when its writer is taken to be dead.
const staleAfter = time.Hour

// temporaryName leaves out the target's name, which may be as long as a name can be.
func temporaryName() string { return ".gradwire-" + rand.Text() + ".tmp" }

var (
	temporaryNames = regexp.MustCompile(`^\.gradwire-[A-Z2-7]{26,}\.tmp$`)
	// swept has the folders that this process has listed, since listing a large one is slow.
	swept sync.Map
	// writing has the paths of the temporary files that this process has open.
	writing sync.Map
)

// Abandon removes the temporary files of the writes under way, for a program that is about to exit in the middle of them.
func Abandon() {
	for path := range writing.Range {
		_ = os.Remove(path.(string))
	}
}

// sweep removes what killed saves have left in a folder, given with its last separator. A save does not depend on it.
func sweep(folder string) {
	if _, done := swept.LoadOrStore(folder, true); done {
		return
	}
	entries, _ := os.ReadDir(folder + ".")
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !temporaryNames.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAfter {
			_ = os.Remove(folder + entry.Name())
		}
	}
}
