package app

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/internal/test/xtest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/tensor"
)

// movedInALargeModel opens a model whose one weight takes 4 MiB, moves a node, and waits for the autosave.
func movedInALargeModel(t *testing.T) (u *user, path string) {
	doc := doctest.Parse(t, "w = weight = 0; p = matmul w w; y = mean p; out y")
	doc.Nodes[0].Value = model.TensorLiteral(tensor.Must(tensor.New(slices.Repeat([]float32{2}, 1<<20), 1024, 1024)))
	path = filepath.Join(t.TempDir(), "large.onnx")
	_, err := onnx.Save(t.Context(), doc.Check(model.Options{}), path, nil)
	testgraph.Must(t, err)
	u = startUser(t, 1280, 720, path)
	at := u.node("y").Header
	u.drag(at, at.Add(fyne.NewPos(0, 60)))
	u.untilShown("autosaved")
	if size := u.autosaved(); size > 10_000 {
		t.Errorf("the autosave takes %d bytes", size)
	}
	return u, path
}

func (u *user) autosaved() (size int64) {
	_ = filepath.Walk(u.Home, func(path string, info fs.FileInfo, err error) error { // files come and go
		if err == nil && !info.IsDir() && slices.Contains(strings.Split(path, "/"), "autosave") {
			size += info.Size()
		}
		return nil
	})
	return size
}

func (u *user) restarted() *user {
	u.Kill()
	return startUserWith(u.t, xtest.Options{Width: 1280, Height: 720, Home: u.Home})
}

func (u *user) runsToItsResult() {
	u.t.Helper()
	u.pick("y")
	u.Key("F5")
	u.press("Value")
	u.untilShown("4096")
}

func TestCuttingAModelThatIsOpenKeepsTheDocument(t *testing.T) {
	u, path := movedInALargeModel(t)
	u.runsToItsResult()
	whole, err := os.ReadFile(path)
	testgraph.Must(t, errors.Join(err, os.Truncate(path, 100)))
	u.untilShown("From large.onnx: w")
	u.shoot("model-cut-question")
	u.press("Cancel")
	u.untilShown("large.onnx was cut or rewritten")
	u.shoot("model-cut")
	u.Key("ctrl+s")
	u.untilShown("Save the graph")
	saved := filepath.Join(t.TempDir(), "rest.json")
	u.submit(saved)
	u.untilShown("Some weights are gone")
	u.shoot("model-cut-save")
	if _, err := os.Stat(saved); err == nil {
		t.Error("it saved before it asked")
	}
	u.press("Save without them")
	u.untilStatus("Saved rest.json, which lacks 1 weight")
	if doc, err := model.Open(saved); err != nil || doc.Index("w") < 0 || doc.Index("y") < 0 || u.Output() != "" {
		t.Errorf("it saved %v, with %v, and wrote %q", doc, err, u.Output())
	}
	testgraph.Must(t, os.WriteFile(path, whole, 0o600))
	u.press("Restore missing weights…")
	u.press("Another file…")
	u.untilShown("Take the missing weights from")
	u.submit(path)
	u.untilStatus("Restored 1 weight from large.onnx")
	u.runsToItsResult()
}

func touch(t *testing.T, path string) {
	testgraph.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
}

func TestTheWeightsOfATouchedModelComeBackAndTheEditsStay(t *testing.T) {
	u, path := movedInALargeModel(t)
	moved := u.node("y").Header
	touch(t, path)
	u.press("Restore them…")
	u.press("Take from large.onnx")
	u.untilStatus("Restored 1 weight")
	if now := u.node("y").Header; now != moved {
		t.Errorf("y went from %v to %v", moved, now)
	}
	u.runsToItsResult()
}

func TestAnUneditedTabFollowsTheFileOfItsWeights(t *testing.T) {
	doc := doctest.Parse(t, "w = weight = 0; p = matmul w w; y = mean p; out y")
	doc.Nodes[0].Value = model.TensorLiteral(tensor.Must(tensor.New(slices.Repeat([]float32{2}, 1<<20), 1024, 1024)))
	path := filepath.Join(t.TempDir(), "large.json")
	testgraph.Must(t, doc.Save(path))
	weights := weightsBeside(t, path)[0]
	whole, err := os.ReadFile(weights)
	testgraph.Must(t, err)
	u := startUser(t, 1280, 720, path)
	u.runsToItsResult()
	touch(t, weights)
	u.untilStatus("Reloaded large.json, since " + filepath.Base(weights))
	u.runsToItsResult()

	testgraph.Must(t, os.Truncate(weights, 100))
	u.untilShown("Restore missing weights…")
	u.untilStatus("Reloaded")
	testgraph.Must(t, os.WriteFile(weights, whole, 0o600))
	u.Key("ctrl+o")
	u.untilShown("Open a graph")
	u.submit(path)
	u.until("the weights", func(seen screen) bool {
		return !seen.shows("Restore missing weights…") && !seen.shows("Open a graph")
	})
	u.runsToItsResult()
}

func TestAnAutosaveRefersToTheModelAndSaysIfThatHasChanged(t *testing.T) {
	u, path := movedInALargeModel(t)
	u = u.restarted()
	u.untilStatus("Restored 1 tab")
	u.runsToItsResult()

	u.Kill()
	testgraph.Must(t, os.WriteFile(path, make([]byte, 5<<20), 0o600))
	u = startUserWith(t, xtest.Options{Width: 1280, Height: 720, Home: u.Home})
	u.untilShown("From large.onnx: w")
	u.press("Cancel")
	u.untilShown("large.onnx has changed or gone")
	u.shoot("model-changed-since-autosave")
}

func TestAnAutosaveTakesTheWeightsOfAModelThatIsDeleted(t *testing.T) {
	u, path := movedInALargeModel(t)
	testgraph.Must(t, os.Remove(path))
	u.WaitFor("a copy of the weights", func() bool {
		states, _ := filepath.Glob(filepath.Join(u.Home, "*/*/gradwire/autosave/*/state"))
		for _, state := range states {
			if text, _ := os.ReadFile(state); !strings.Contains(string(text), "locations") {
				return true
			}
		}
		return false
	})
	u.restarted().runsToItsResult()
}
