package app

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/shell"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/model"
)

// killed returns a new program that finds the autosaves of r as a kill would leave them: there, and unlocked.
func (r *rig) killed() *rig {
	r.t.Helper()
	where := shell.Folders{Settings: r.folders.Settings, State: r.t.TempDir()}
	if err := os.CopyFS(where.State, os.DirFS(r.folders.State)); err != nil {
		r.t.Fatal(err)
	}
	return newEmptyRig(r.t, where)
}

func (r *rig) restore() {
	r.shell.Restore()
	r.settle()
}

// rewrite changes a file as another program would, a moment later.
func rewrite(t *testing.T, path, text string) {
	t.Helper()
	later := time.Now()
	if info, err := os.Stat(path); err == nil {
		later = info.ModTime().Add(time.Second)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, later, later); err != nil {
		t.Fatal(err)
	}
}

func TestEveryKindOfTabIsRestored(t *testing.T) {
	r := newRig(t, twoNodes)
	r.open(writeFile(t, "edited.json", graphText(`"nodes": [{"id": "w", "op": "variable", "attrs": {"shape": [100, 100]}}]`)))
	r.settle()
	r.view.Choose("w")
	r.randomize()
	r.open(absolute(t, "../onnx/testdata/external.onnx"))
	r.settle()
	r.closeDialogs()
	r.addConstant()
	r.press("+")
	r.addConstant()
	r.press("+")
	r.addConstant()
	r.tick()
	r.wantShown("autosaved")
	r.pickFromMenu("Close tab")
	r.press("Discard")

	other := newEmptyRig(t, r.folders)
	other.restore()
	other.wantTabs()

	after := r.killed()
	after.restore()
	after.wantTabs("graph.json", "edited.json •", "external.onnx •", "graph-2.json •")
	after.wantShown("Restored 4 tabs")
	imported := func(tab host.Host) bool { return *private[bool](tab.Document(), "imported") }
	for i, e := range after.shell.Tabs() {
		if was := r.shell.Tabs()[i]; !bytes.Equal(e.Document().Current().Encode(), was.Document().Current().Encode()) ||
			e.Document().Path() != was.Document().Path() || imported(e) != imported(was) {
			t.Errorf("%s came back as %.300s", was.Document().Title(), e.Document().Current().Encode())
		}
	}

	after.pickFromMenu("Quit")
	for range 3 {
		after.press("Discard")
	}
	if left, _ := os.ReadDir(filepath.Join(after.folders.State, "autosave")); len(left) > 0 {
		t.Errorf("quitting left %v", left)
	}
}

func TestRestoredWorkTakesThePlaceOfItsFileAndKnowsThatItChanged(t *testing.T) {
	r := newRig(t, twoNodes)
	r.addConstant()
	r.tick()
	rewrite(t, r.doc.Path(), graphText(`"nodes": []`))
	after := r.killed()
	after.open(r.doc.Path())
	after.settle()
	after.restore()
	after.wantTabs("graph.json •")
	after.tick()
	after.wantShown("graph.json has changed on disk")
}

func TestADamagedAutosaveIsReportedOnce(t *testing.T) {
	r := newRig(t, twoNodes)
	r.addConstant()
	r.tick()
	after := r.killed()
	states, _ := filepath.Glob(filepath.Join(filepath.Join(after.folders.State, "autosave"), "*", "state"))
	if err := os.Truncate(states[0], 300); err != nil {
		t.Fatal(err)
	}
	after.restore()
	after.wantShown("1 tab could not be restored")
	after.closeDialogs()
	if after.restore(); after.window.Canvas().Overlays().Top() != nil {
		t.Error("it was reported again")
	}
}

func TestAnAutosaveThatFailsSaysSoAndTriesAgain(t *testing.T) {
	obstacle := writeFile(t, "state", "")
	r := newEmptyRig(t, shell.Folders{Settings: t.TempDir(), State: obstacle})
	r.do("New")
	r.settle()
	r.addConstant()
	r.tick()
	r.wantShown("Autosave is not working")
	r.pressEnter()
	r.tick()
	r.wantShown("autosave failed")
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	r.tick()
	r.wantShown("autosaved")
}

func TestASaveThatFailsKeepsTheTabOpen(t *testing.T) {
	r := newRig(t, twoNodes)
	r.addConstant()
	if err := os.Chmod(r.doc.Path(), 0o400); err != nil {
		t.Fatal(err)
	}
	r.pickFromMenu("Close tab")
	r.press("Save")
	r.wantShown("The graph was not saved")
	r.wantShown("read-only")
	r.wantTabs("graph.json •")
}

func TestAFileThatChangesOnDisk(t *testing.T) {
	r := newRig(t, twoNodes)
	named := func(id string) string {
		return graphText(`"nodes": [{"id": "` + id + `", "op": "constant", "value": 1}]`)
	}
	wantFirst := func(doc *model.Document, id string) {
		t.Helper()
		if doc.Nodes[0].ID != id {
			t.Fatalf("the first node is %q, want %q", doc.Nodes[0].ID, id)
		}
	}
	onDisk := func() *model.Document {
		doc, err := model.Open(r.doc.Path())
		if err != nil {
			t.Fatal(err)
		}
		return doc
	}

	rewrite(t, r.doc.Path(), `{"format": "gradw`)
	r.tick()
	r.wantShown("was not reloaded")
	wantFirst(r.doc.Current(), "x")
	rewrite(t, r.doc.Path(), named("a"))
	r.tick()
	wantFirst(r.doc.Current(), "a")
	r.wantTabs("graph.json")

	r.addConstant()
	rewrite(t, r.doc.Path(), named("b"))
	r.tick()
	r.press("Reload")
	wantFirst(r.doc.Current(), "b")
	r.doc.Undo()
	wantFirst(r.doc.Current(), "a")

	rewrite(t, r.doc.Path(), named("c"))
	r.tick()
	r.press("Keep mine")
	r.tick()
	r.pickFromMenu("Save")
	r.press("Cancel")
	wantFirst(onDisk(), "c")

	// A change that comes between two looks, or while the question is open, is not lost either.
	r.pickFromMenu("Save")
	rewrite(t, r.doc.Path(), named("d"))
	r.press("Overwrite")
	wantFirst(onDisk(), "d")
	r.press("Overwrite")
	wantFirst(onDisk(), "a")
	r.tick()
	r.wantTabs("graph.json")

	if err := os.Remove(r.doc.Path()); err != nil {
		t.Fatal(err)
	}
	r.tick()
	r.wantTabs("graph.json •")
	r.pickFromMenu("Save")
	wantFirst(onDisk(), "a")
}

func TestAPanicIsReportedAndTheDocumentSurvives(t *testing.T) {
	for name, cause := range map[string]func(r *rig, fail func()){
		"an action": func(r *rig, fail func()) { r.Guarded(fail)() },
		"a page": func(r *rig, fail func()) {
			r.pages()[0].Refresh = fail
			r.Refresh()
		},
		"a gesture": func(r *rig, _ func()) {
			boxes := private[*diagram.Diagram](r.doc, "diagram")
			kept := *boxes
			*boxes = nil
			r.do("Select all")
			*boxes = kept
		},
		"background work": func(r *rig, fail func()) {
			r.run.Occupy("Running…", func(context.Context) func() { return func() {} })
			r.pending = nil
			r.Background(func() func() { fail(); return nil })
		},
		"drawing the graph": func(r *rig, _ func()) {
			r.view.Canvas.SetColors(nil)
			r.window.Canvas().Capture()
		},
		"its result": func(r *rig, fail func()) { r.Background(func() func() { return fail }) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, twoNodes)
			r.addConstant()
			r.mayPanic = true
			cause(r, func() { panic("on purpose") })
			r.settle()
			r.wantShown("Something went wrong")
			r.pressEnter()
			r.pickFromMenu("Save")
			stack, _ := os.ReadFile(filepath.Join(r.folders.State, "last-fault.txt"))
			if doc, err := model.Open(r.doc.Path()); err != nil || len(doc.Nodes) != 3 || r.run.Busy() ||
				!bytes.Contains(stack, []byte("recovery_test.go")) {
				t.Errorf("saved: %v, run: %q, log: %s", err, r.run.Summary(), stack)
			}
		})
	}
}
