package app

import (
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/test/testgraph"
)

// tripwire names a file. Whenever it appears, the program removes it and panics where nothing guards the window.
const tripwire = "GRADWIRE_TEST_TRIPWIRE"

func init() {
	path := os.Getenv(tripwire)
	if path == "" {
		return
	}
	if os.Getenv(reopenedAfter) != "" {
		_ = os.WriteFile(path+".reopened", nil, 0o600) // the test waits for it
	}
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			if os.Remove(path) == nil {
				fyne.Do(func() { panic("the wire was tripped") })
			}
		}
	}()
}

func TestWorkFromAWindowThatFailedIsReopenedOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "wire")
	t.Setenv(tripwire, path)
	u := startUser(t, 1280, 720, writeFile(t, "sine.json", sineGraph))
	u.pick("wave")
	u.Key("Delete")
	u.untilStatus("4 nodes")

	testgraph.Must(t, os.WriteFile(path, nil, 0o600))
	u.WaitFor("the window to be reopened", func() bool {
		_, err := os.Stat(path + ".reopened")
		return err == nil && u.Screen().RGBAAt(640, 360) != color.RGBA{A: 255}
	})
	u.untilShown("the wire was tripped")
	seen := u.until("the tab to be back", func(s screen) bool { return len(s.Nodes) > 0 })
	if _, there := seen.Nodes["wave"]; there || len(seen.Nodes) != 4 {
		t.Errorf("the edit was lost: the nodes are %v", seen.Nodes)
	}
	u.shoot("reopened")

	testgraph.Must(t, os.WriteFile(path, nil, 0o600))
	waitForExit(t, u)
	if output := u.Output(); !strings.Contains(output, "the window failed: the wire was tripped") ||
		strings.Contains(output, "goroutine ") {
		t.Errorf("after a second fault the program wrote %q", output)
	}
}
