// Package editing changes a graph by hand: adding, wiring, moving, copying, grouping, folding and arranging its nodes.
package editing

import (
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/edits"
	"github.com/gradwire/gradwire/app/internal/help"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

const extractText = "Extract the selection as a graph"

// editing is what the actions of this package work on.
type editing struct {
	host.Host
	doc  *document.Controller
	view *view.View
	// lastCut is what the clipboard got from the last cut, whose nodes go back into their groups.
	lastCut string
}

func newEditing(h host.Host) *editing { return &editing{Host: h, doc: h.Document(), view: h.View()} }

// New adds the Edit menu and the context menus, and answers the canvas's gestures.
func New(h host.Host) host.Feature {
	e, hideTip := newEditing(h), func() { ui.HideTip(h.Window()) }
	ungroupKey := host.Key{Held: fyne.KeyModifierShortcutDefault | fyne.KeyModifierAlt, Name: fyne.KeyG}
	e.connectCanvas()
	return host.Feature{
		Menus: []host.Menu{
			{Title: "Edit", Actions: []host.Action{
				{Label: "Undo", Key: host.Ctrl(fyne.KeyZ), Do: e.doc.Undo},
				{Label: "Redo", Key: host.CtrlShift(fyne.KeyZ), Do: e.doc.Redo},
				{},
				{Label: "Cut", Key: host.Ctrl(fyne.KeyX), Do: e.cutSelection},
				{Label: "Copy", Key: host.Ctrl(fyne.KeyC), Do: e.copySelection},
				{Label: "Paste", Key: host.Ctrl(fyne.KeyV), Do: e.pasteAtPointer},
				{Label: "Duplicate", Key: host.Ctrl(fyne.KeyD), Do: e.duplicate},
				{Label: "Select all", Key: host.Ctrl(fyne.KeyA), Do: e.selectAll},
				{},
				{Label: "Add a node…", Key: host.Shift(fyne.KeyA), Do: e.searchAtPointer},
				{Label: "Add an expression…", Key: host.CtrlShift(fyne.KeyA), Do: e.askExpression},
				{Label: "Add a note…", Key: host.CtrlShift(fyne.KeyT), Do: e.addNoteAtPointer},
				{Label: "Rename", Key: host.Plain(fyne.KeyF2), Do: e.rename},
				{Label: "Delete", Key: host.Plain(fyne.KeyDelete), Do: e.deleteSelection},
				{Label: "Delete and rejoin", Key: host.Ctrl(fyne.KeyDelete), Do: e.deleteAndRejoin},
				{},
				{Label: "Group", Key: host.Ctrl(fyne.KeyG), Do: e.groupSelection},
				{Label: "Ungroup", Key: ungroupKey, Do: e.ungroupSelection},
				{Label: extractText, Do: e.extract},
			}},
			{Title: "Edit", Submenu: "Line up", Actions: e.alignActions()},
		},
		Offers:   []host.Offer{{Text: "Cancel", Applies: func() bool { return e.doc.TaskSummary() != "" }, Do: e.doc.CancelTask}},
		Selected: hideTip,
		Observer: document.Observer{Changed: hideTip},
		Tip:      e.tipFor, NodeMenu: e.boxActions, CanvasMenu: e.canvasActions,
	}
}

// NewNavigation adds framing, arranging and folding to the View menu.
func NewNavigation(h host.Host) host.Feature {
	e, c := newEditing(h), h.View().Canvas
	arrange := host.Action{Label: "Arrange", Key: host.Ctrl(fyne.KeyL), Do: e.arrange}
	return host.Feature{
		Menus: []host.Menu{{Title: "View", Actions: []host.Action{
			{Label: "Frame all", Key: host.Plain(fyne.KeyHome), Do: c.FrameAll},
			{Label: "Frame the selection", Key: host.Plain(fyne.KeyPeriod), Do: func() { c.Frame(c.Selection()...) }},
			{Label: "Go to the next output", Key: host.Plain(fyne.KeyEnd), Do: e.goToNextOutput},
			arrange,
			{Label: "Arrange the selection", Do: e.arrangeSelection},
			{Label: "Fold the selected node's group", Key: host.Plain(fyne.KeyF4), Do: e.foldSelection},
			{Label: "Fold or unfold all groups", Key: host.Shift(fyne.KeyF4), Do: e.foldAll},
			{Label: "Fold or unfold the weights and shapes", Do: e.toggleWeights},
			{Label: "Leave this loop or branch", Key: host.Plain(fyne.KeyPageUp), Do: func() { e.view.Leave(len(e.doc.Place()) - 1) }},
			{},
			{Label: "Search the palette", Key: host.Ctrl(fyne.KeyK), Do: func() { e.FocusPage(host.PalettePage) }},
		}}},
		Buttons: []fyne.CanvasObject{host.Button(e, "▦ Arrange", arrange)},
	}
}

// NewLoops adds the making of loops to the Graph menu.
func NewLoops(h host.Host) host.Feature {
	e := newEditing(h)
	return host.Feature{FormSection: e.outsideSection, Menus: []host.Menu{{Title: "Graph", Actions: []host.Action{
		{Label: "Wrap selection in a loop", Key: host.CtrlShift(fyne.KeyL), Do: e.wrapInLoop},
		{Label: captureText, Do: e.askCapture},
	}}}}
}

// NewOps puts the ops into the palette.
func NewOps(h host.Host) host.Feature {
	return host.Feature{PaletteSources: []host.PaletteSource{{
		Items: help.OpItems(), Collapsed: []string{"Compare", "Trigonometry", "Gradient parts"}, Ops: true,
		Add:       func(item ui.Item, at render.Point, from model.Ref) { edits.AddNode(h, item.Name, at, from, 0) },
		AddOnWire: newEditing(h).addOnWire,
	}}}
}

// canvasActions is the context menu of a frame or a note, or else of the canvas.
func (e *editing) canvasActions(id string, world render.Point, window fyne.Position) []host.Action {
	if group, isGroup := diagram.GroupOf(id); isGroup {
		return append([]host.Action{
			{Label: "Fold", Do: func() { e.fold(group) }},
			{Label: "Ungroup", Do: func() { e.ungroup(group) }},
			{Label: "Arrange the selection", Do: e.arrangeSelection},
		}, e.selectionActions()...)
	}
	if note, isNote := diagram.NoteOf(id); isNote {
		return []host.Action{
			{Label: "Edit the note…", Do: func() { e.askNoteText(note) }},
			{Label: "Duplicate", Do: e.duplicate},
			{Label: "Delete", Do: e.deleteSelection},
		}
	}
	actions := []host.Action{
		{Label: "Add a node…", Do: func() { e.search(world, window, model.Ref{}) }},
		{Label: "Add a note…", Do: func() { e.askNewNote(world) }},
		{Label: "Paste", Do: func() { e.paste(world) }},
		{Label: "Arrange", Do: e.arrange},
		{Label: "Frame all", Do: e.view.Canvas.FrameAll},
	}
	if len(e.doc.Place()) > 0 {
		actions = append(actions, host.Action{Label: captureText, Do: e.askCapture})
	}
	return actions
}

func (e *editing) boxActions(box *diagram.Box, entry *model.Entry) []host.Action {
	opening := []host.Action{{Label: "Show value", Do: func() { e.view.GoTo(entry); e.SelectPage(host.ValuePage) }}}
	for _, body := range entry.Bodies {
		opening = append(opening, host.Action{Label: view.EnterText(body), Do: func() { e.view.Enter(body.Place) }})
	}
	var folding []host.Action
	if box.Group != "" {
		folding = []host.Action{{Label: "Unfold", Do: func() { e.view.Unfold(box, box.Group) }}, {Label: "Ungroup", Do: e.ungroupSelection}}
	}
	for _, group := range enclosingGroups(box) {
		folding = append(folding, host.Action{Label: "Fold " + group, Do: func() { e.fold(group) }})
	}
	return slices.Concat(host.Opening.Holds(opening...), host.Folding.Holds(folding...), host.Editing.Holds(e.selectionActions()...))
}

func (e *editing) selectionActions() []host.Action {
	return []host.Action{
		{},
		{Label: "Rename", Do: e.rename},
		{Label: "Copy", Do: e.copySelection},
		{Label: "Duplicate", Do: e.duplicate},
		{Label: "Group", Do: e.groupSelection},
		{Label: "Wrap selection in a loop", Do: e.wrapInLoop},
		{Label: extractText, Do: e.extract},
		{Label: "Delete and rejoin", Do: e.deleteAndRejoin},
		{Label: "Delete", Do: e.deleteSelection},
	}
}
