package editing

import (
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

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
