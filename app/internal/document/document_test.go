package document

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/ondisk"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
)

// rig is a controller and a front end with no widgets, whose background work waits until settle.
type rig struct {
	*Controller
	t         *testing.T
	autosaves string
	pending   []func() func()
	selection []string
}

func (r *rig) Background(work func() func())  { r.pending = append(r.pending, work) }
func (r *rig) Refresh()                       {}
func (r *rig) RefreshSelecting(ids ...string) { r.selection = ids }
func (r *rig) RefreshControls()               {}
func (r *rig) RefreshIndicators()             {}
func (r *rig) ViewState() edit.State          { return edit.State{Selection: r.selection} }
func (r *rig) Restore(state edit.State)       { r.selection = state.Selection }
func (r *rig) AutosaveFailed(err error)       { r.t.Error(err) }

const oneNode = `"nodes": [{"id": "x", "op": "variable", "value": 1}]`

func writeGraph(t *testing.T, path, members string) {
	t.Helper()
	testgraph.Must(t, os.WriteFile(path, []byte(`{"format": "gradwire", "version": 1, `+members+`}`), 0o600))
}

func newRig(t *testing.T, members string) *rig {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	r, path := &rig{t: t, autosaves: t.TempDir()}, filepath.Join(t.TempDir(), "graph.json")
	writeGraph(t, path, members)
	testgraph.Must(t, os.WriteFile(filepath.Join(filepath.Dir(path), "rows.csv"), []byte("1.5,2.5\n3.5,4.5\n"), 0o600))
	file, err := Read(t.Context(), path, nil)
	testgraph.Must(t, err)
	r.Controller = New(r, autosave.NewSlot(r.autosaves))
	r.Load(file)
	t.Cleanup(r.Slot().Discard)
	return r
}

func (r *rig) settle() {
	for ; len(r.pending) > 0; r.pending = r.pending[1:] {
		r.pending[0]()()
	}
}

// with returns the document with one more node, which has its op as its id.
func (r *rig) with(op string) *model.Document {
	doc, _ := edit.Add(r.Current(), nil, op, model.Position{})
	return doc
}

func (r *rig) wantNodes(ids ...string) {
	r.t.Helper()
	var got []string
	for _, entry := range r.Checked().Top.Entries {
		got = append(got, entry.Node.ID)
	}
	if slices.Sort(got); !slices.Equal(got, ids) || r.Checked().Document != r.Current() {
		r.t.Errorf("the check has %q, not %q, or is of another document", got, ids)
	}
}

func (r *rig) wantStatus(part string) {
	r.t.Helper()
	if !strings.Contains(r.Status.Text, part) {
		r.t.Errorf("%q is not in the status %q", part, r.Status.Text)
	}
}

func TestAnEditIsOneStepToUndoWithItsSelection(t *testing.T) {
	r := newRig(t, oneNode)
	r.selection = []string{"x"}
	r.ApplySelecting("add neg", r.with("neg"), "neg")
	if r.wantNodes("neg", "x"); r.Title() != "graph.json •" {
		t.Errorf("the title is %q", r.Title())
	}
	r.Undo()
	r.wantStatus("Undid: add neg")
	if r.wantNodes("x"); r.Unsaved() || !slices.Equal(r.selection, []string{"x"}) {
		t.Errorf("unsaved: %v, selected: %q", r.Unsaved(), r.selection)
	}
	r.Undo()
	r.wantStatus("Nothing to undo")
	r.Redo()
	r.wantNodes("neg", "x")
}

func TestObserversHearOfAnEditInOrder(t *testing.T) {
	r := newRig(t, oneNode)
	var heard []string
	hear := func(what string) func() { return func() { heard = append(heard, what) } }
	r.Observe(Observer{Outdating: hear("outdating"), Checked: hear("checked"), Changed: hear("changed"), Closing: hear("closing")})
	for _, c := range []struct {
		do   func()
		want string
	}{
		{func() { r.Apply("add", r.with("neg")) }, "outdating checked changed"},
		{func() { r.ApplyToView("add", r.with("exp")) }, "checked changed"},
		{r.Recheck, "checked"},
		{r.Undo, "outdating checked changed"},
		{r.Close, "closing"},
	} {
		heard = nil
		if c.do(); strings.Join(heard, " ") != c.want {
			t.Errorf("heard %q, want %q", heard, c.want)
		}
	}
}

func TestAmendmentsAndPreviewsJoinTheirEdit(t *testing.T) {
	r := newRig(t, oneNode)
	r.Observe(Observer{Amend: func(doc *model.Document) *model.Document {
		doc, _ = edit.Add(doc, nil, "abs", model.Position{})
		return doc
	}})
	before := r.Current()
	r.Preview(r.with("exp"))
	r.wantNodes("exp", "x")
	r.Commit("drag", before, r.with("neg"))
	r.wantNodes("abs", "exp", "neg", "x")
	if r.Undo(); r.Current() != before {
		t.Error("one undo did not lead back")
	}
}

func TestThePlaceLeavesABodyThatHasGone(t *testing.T) {
	r := newRig(t, oneNode)
	r.Apply("add", r.with("while"))
	r.SetPlace(r.Scope().Resolve("while").Bodies[0].Place)
	if r.Undo(); len(r.Place()) > 0 || r.Diagram().Box("x") == nil {
		t.Errorf("the place is %v", r.Place())
	}
}

func TestInterposePutsAStepBeforeTheLastEdit(t *testing.T) {
	r := newRig(t, oneNode)
	base, trained := r.Current(), r.with("exp")
	r.Apply("add", r.with("neg"))
	r.Interpose("train", base, trained, func() *model.Document { return r.with("exp") })
	r.wantNodes("exp", "neg", "x")
	r.Undo()
	r.wantNodes("exp", "x")
	r.Undo()
	r.wantStatus("Undid: train")
	r.wantNodes("x")
}

func TestASlowEditIsGivenUpIfTheGraphChanges(t *testing.T) {
	r := newRig(t, oneNode)
	start := func() {
		doc := r.with("exp")
		r.StartTask("Adding", func(context.Context) (func(), error) { return func() { r.Apply("add", doc) }, nil })
	}
	start()
	r.CancelTask()
	r.settle()
	r.wantNodes("x")
	start()
	r.Apply("add", r.with("neg"))
	r.settle()
	r.wantStatus("adding was given up")
	start()
	r.settle()
	r.wantNodes("exp", "neg", "x")
}

func TestAnEditDuringASaveStaysUnsaved(t *testing.T) {
	r := newRig(t, oneNode)
	r.Apply("add", r.with("neg"))
	r.Save(func(_ ondisk.Stamp, err error) { testgraph.Must(t, err) })
	r.Apply("add", r.with("exp"))
	r.settle()
	written, err := model.Open(r.Path())
	if testgraph.Must(t, err); len(written.Nodes) != 2 || !r.Unsaved() {
		t.Errorf("the file has %d nodes, and unsaved is %v", len(written.Nodes), r.Unsaved())
	}
	if r.Undo(); r.Unsaved() {
		t.Error("what the file holds counts as unsaved")
	}
}

func TestSavingReplacesOnlyTheVersionThatWasAgreedTo(t *testing.T) {
	r := newRig(t, oneNode)
	writeGraph(t, r.Path(), `"nodes": []`)
	var found ondisk.Stamp
	var failure error
	done := func(version ondisk.Stamp, err error) { found, failure = version, err }
	r.Save(done)
	if r.settle(); !errors.Is(failure, ErrChangedOnDisk) || found != ondisk.Stat(r.Path()) || !r.Unsaved() {
		t.Fatalf("the save ended with %v", failure)
	}
	r.SaveAs(r.Path(), &found, done)
	if r.settle(); failure != nil || r.Unsaved() {
		t.Errorf("overwriting ended with %v", failure)
	}
}

func TestAFileThatChangesIsReloadedAsOneStep(t *testing.T) {
	r := newRig(t, oneNode)
	writeGraph(t, r.Path(), `"nodes": [{"id": "other", "op": "variable"}]`)
	r.CheckDisk(r.Reload)
	r.settle()
	if r.wantNodes("other"); r.Unsaved() {
		t.Error("the reloaded file counts as unsaved")
	}
	r.Undo()
	r.wantNodes("x")

	r.Redo()
	testgraph.Must(t, os.Remove(r.Path()))
	r.CheckDisk(r.Reload)
	r.settle()
	if r.wantStatus("no longer on disk"); !r.Unsaved() {
		t.Error("a document whose file has gone counts as saved")
	}
}

func TestAFeedIsReadOnceAndInTheBackground(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "x", "op": "variable", "attrs": {"shape": [2, 2]}}], "feeds": {"x": {"path": "rows.csv"}}`)
	reads := 0
	if r.Observe(Observer{DataRead: func() { reads++ }}); !r.Feeds.Reading() || len(r.Checked().Feeds) > 0 {
		t.Fatal("the file was read at once")
	}
	r.settle()
	r.Apply("add", r.with("neg"))
	r.settle()
	if data := r.Checked().Feeds[r.Scope().Resolve("x").Output(0)]; reads != 1 || data == nil || data.Float(3) != 4.5 {
		t.Errorf("after %d readings x is %v", reads, data)
	}
}

func TestRandomDataIsNoEdit(t *testing.T) {
	r := newRig(t, `"nodes": [{"id": "x", "op": "variable", "attrs": {"shape": [3]}}]`)
	if len(r.Unfed()) != 1 {
		t.Fatalf("%d inputs lack data", len(r.Unfed()))
	}
	if r.FillInputs(); len(r.Unfed()) > 0 || r.Unsaved() {
		t.Errorf("%d inputs lack data, and unsaved is %v", len(r.Unfed()), r.Unsaved())
	}
}

func TestAutosavedIsSaidOnlyOfTheDocumentThatWasWritten(t *testing.T) {
	r := newRig(t, oneNode)
	r.Apply("add", r.with("neg"))
	if r.Autosave(); r.AutosaveSummary() != "" {
		t.Errorf("before the writing it says %q", r.AutosaveSummary())
	}
	if r.settle(); r.AutosaveSummary() != "autosaved" {
		t.Errorf("after it, it says %q", r.AutosaveSummary())
	}
	if r.Apply("add", r.with("exp")); r.AutosaveSummary() != "" {
		t.Errorf("after another edit it says %q", r.AutosaveSummary())
	}
}
