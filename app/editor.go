package app

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// editor is one tab: a document, its history and its run, and the panels that show them.
type editor struct {
	shell      *shell
	window     fyne.Window
	content    fyne.CanvasObject
	splits     [panelCount]*ui.Split
	pathRow    fyne.CanvasObject
	canvas     graphCanvas
	palette    *ui.Palette
	breadcrumb *ui.Breadcrumb
	status     *ui.StatusBar
	toolbar    *toolbar
	bottom     *bottomPanel
	features   []feature
	featureState
	closed bool
	// background runs work off the UI thread, and then what it returns back on it.
	background func(work func() (done func()))

	// saved is what the file holds, or nil if that is not known.
	doc, saved *model.Document
	disk       diskState
	backup     backupState
	// path is empty for a document that has no file yet, and name is then what to propose.
	path, name string
	// imported says that path is an ONNX model, which Save must not replace.
	imported bool
	// afterSave is not nil while a save is being written, and holds what must wait for it.
	afterSave []func()
	history   edit.History
	checked   *model.Checked
	feeds     *feedCache
	found     findings
	wires     *wireJudge
	task      task

	// lastCut is what the clipboard got from the last cut, whose nodes go back into their groups.
	lastCut string

	// place is the body on the canvas.
	place   model.Place
	diagram *diagram.Diagram
	// peek is a node with no box of its own, which the panels show while its box stays selected.
	peek string
	// announced is the selection that the features last heard of.
	announced []string
	ghosts    ghosts
	views     map[model.NodeID]render.Viewport // of the places that have been left

	device exec.Device
	run    runState
	// note is the last thing that the user was told.
	note        string
	noteIsError bool
}

// show gives a new editor its document.
func (e *editor) show(doc *model.Document, path, name string) {
	distinct, renamed := edit.Distinguish(doc)
	e.doc, e.path, e.name = diagram.Placed(distinct), absolute(path), name
	e.saved, e.imported, e.backup.slot = e.doc, graphfile.IsModel(path), autosave.NewSlot(e.shell.autosaveFolder())
	e.ghosts, e.views = ghosts{}, map[model.NodeID]render.Viewport{}
	if len(renamed) > 0 {
		e.saved = doc
		e.note, e.noteIsError = "Nodes that shared an id with another are now "+strings.Join(renamed, ", "), true
	}
	e.recheck()
	e.choose()
	e.frameStart()
}

// end stops all that the editor is doing, for good.
func (e *editor) end() {
	e.closed = true
	e.task.end()
	e.notify(func(f feature) func() { return f.closing })
}

func (e *editor) state() edit.State {
	selection := e.canvas.Selection()
	if box := e.selectedBox(); box != nil && e.diagram.Showing(e.peek) == box {
		selection = []string{e.peek}
	}
	return edit.State{Document: e.doc, Place: e.place, Selection: selection, Ghosts: maps.Clone(e.ghosts)}
}

// apply makes an edit that may change results, so it ends any run. label words it for Undo.
func (e *editor) apply(label string, doc *model.Document) {
	e.forgetRun()
	e.applyToView(label, e.amended(doc))
}

// applyToView makes an edit that changes no result, such as a move.
func (e *editor) applyToView(label string, doc *model.Document) {
	e.history.Record(label, e.state())
	e.doc, e.note = diagram.Placed(doc), ""
	e.recheck()
}

// applySelecting is apply that leaves ids selected, with no moment at which nothing is.
func (e *editor) applySelecting(label string, doc *model.Document, ids ...string) {
	e.forgetRun()
	e.applyToViewSelecting(label, e.amended(doc), ids...)
}

func (e *editor) applyToViewSelecting(label string, doc *model.Document, ids ...string) {
	e.history.Record(label, e.state())
	e.doc, e.note = diagram.Placed(doc), ""
	e.check()
	e.refreshSelecting(ids...)
}

func (e *editor) refreshSelecting(ids ...string) {
	e.canvas.SetScene(e.scene())
	e.selectBoxes(ids)
	e.refresh()
}

func (e *editor) undo() { e.travel("Undid", "undo", e.history.Undo) }

func (e *editor) redo() { e.travel("Redid", "redo", e.history.Redo) }

func (e *editor) travel(did, do string, move func(edit.State) (edit.State, string)) {
	state, label := move(e.state())
	if label == "" {
		e.tell("Nothing to %s", do)
		return
	}
	e.forgetRun()
	e.doc, e.ghosts = state.Document, state.Ghosts
	e.check()
	e.enter(state.Place)
	e.refreshSelecting(state.Selection...)
	e.tell("%s: %s", did, label)
}

// options gives a check the data that the last one had. Any goroutine may use what it returns.
func (e *editor) options() model.Options { return e.feeds.options }

func (e *editor) recheck() {
	e.check()
	e.refresh()
}

func (e *editor) check() {
	changed := e.checked == nil || e.checked.Document != e.doc
	e.checked = e.feeds.check(e.doc)
	for e.checked.At(e.place) == nil {
		e.place = e.place[:len(e.place)-1]
	}
	e.diagram = e.diagram.Update(e.scope().Body)
	e.shareBreakpoints()
	if changed {
		e.notify(func(f feature) func() { return f.changed })
	}
}

func (e *editor) scope() *model.Scope { return e.checked.At(e.place) }

// refresh brings everything on screen up to date.
func (e *editor) refresh() {
	if e.closed {
		return
	}
	e.shell.refreshTabs()
	crumbs := []string{e.title(), "main graph"}
	for depth, turn := range e.place {
		crumb := turn.ID
		if e.checked.At(e.place[:depth+1]).Owner.Node.Is(ops.Branch) {
			crumb += fmt.Sprintf(", branch %d", turn.Body)
		}
		crumbs = append(crumbs, crumb)
	}
	e.breadcrumb.SetCrumbs(crumbs...)
	e.toolbar.refresh()
	e.bottom.refresh()
	e.refreshStatus()
	e.refreshCorner()
	e.selectionChanged()
	e.notify(func(f feature) func() { return f.refresh })
}

// enter shows another body.
func (e *editor) enter(place model.Place) {
	if slices.Equal(place, e.place) || e.checked.At(place) == nil {
		return
	}
	e.commitField()
	e.views[e.place.NodeID("")] = e.canvas.Viewport()
	e.place, e.diagram = place, diagram.New(e.checked.At(place).Body)
	e.canvas.Select()
	e.refresh()
	if view, seen := e.views[place.NodeID("")]; seen {
		e.canvas.SetViewport(view)
	} else {
		e.frameStart()
	}
}

// leave goes out to the body that is depth deep, with the loop or case that was left selected.
func (e *editor) leave(depth int) {
	if depth >= 0 && depth < len(e.place) {
		left := e.place[depth].ID
		e.enter(e.place[:depth])
		e.choose(left)
	}
}

// goTo brings a node into view and selects it.
func (e *editor) goTo(entry *model.Entry) {
	e.enter(entry.Scope.Place)
	e.choose(entry.Node.ID)
	e.reveal(entry.Node.ID)
}

// reveal also zooms in, if the view is from too far to make the node out.
func (e *editor) reveal(id string) {
	const leastReadableZoom = 0.25
	switch box := e.diagram.Showing(id); {
	case box == nil:
	case e.canvas.Viewport().Zoom < leastReadableZoom:
		e.canvas.Frame(box.ID)
	default:
		e.canvas.Reveal(box.ID)
	}
}

func (e *editor) commitField() { e.shell.commitField() }

func (e *editor) tell(format string, args ...any) {
	e.note, e.noteIsError = fmt.Sprintf(format, args...), false
	e.refreshStatus()
}

// complain shows a small fault in the status bar.
func (e *editor) complain(err error) {
	e.note, e.noteIsError = err.Error(), true
	e.refreshStatus()
}

func (e *editor) alert(title, message string) { e.shell.alert(title, message) }

func (e *editor) refreshStatus() {
	parts := []string{e.task.summary(), e.note, e.run.summary(), humanize.Count(len(e.checked.Entries), "node")}
	if count := len(e.checked.Problems); count > 0 {
		parts = append(parts, humanize.Count(count, "problem"))
	}
	text := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ·  ")
	if e.note != "" && e.noteIsError || e.run.failure != nil {
		e.status.SetError(text)
	} else {
		e.status.SetMessage(text)
	}
}
