package app

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// showMenu opens the menu of a box, a frame or a note, or else of the canvas.
func (e *editor) showMenu(id string, world render.Point, window fyne.Position) {
	var actions []action
	group, isGroup := diagram.GroupOf(id)
	note, isNote := diagram.NoteOf(id)
	switch box := e.diagram.Box(id); {
	case box != nil:
		actions = e.boxActions(box)
	case isGroup:
		actions = append([]action{
			{label: "Fold", do: func() { e.fold(group) }},
			{label: "Ungroup", do: func() { e.ungroup(group) }},
			{label: "Arrange the selection", do: e.arrangeSelection},
		}, e.selectionActions()...)
	case isNote:
		actions = []action{
			{label: "Edit the note…", do: func() { e.askNoteText(note) }},
			{label: "Duplicate", do: e.duplicate},
			{label: "Delete", do: e.deleteSelection},
		}
	default:
		actions = []action{
			{label: "Add a node…", do: func() { e.search(world, window, model.Ref{}) }},
			{label: "Add a note…", do: func() { e.askNewNote(world) }},
			{label: "Paste", do: func() { e.paste(world) }},
			{label: "Arrange", do: e.arrange},
			{label: "Frame all", do: e.canvas.FrameAll},
		}
		if len(e.place) > 0 {
			actions = append(actions, action{label: captureText, do: e.askCapture})
		}
	}
	e.showTip(window, "")
	widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", e.menuItems(actions)...), e.window.Canvas(), window)
}

func (e *editor) boxActions(box *diagram.Box) []action {
	entry := e.scope().Resolve(box.Result().Node)
	actions := []action{{label: "Show value", do: func() { e.goTo(entry); e.side.tabs.Select(valueTab) }}}
	for _, body := range entry.Bodies {
		actions = append(actions, action{label: enterText(body), do: func() { e.enter(body.Place) }})
	}
	if entry.Node.Feedable() {
		actions = append(actions, action{label: feedText, do: func() { e.askFeedFile(entry) }})
	}
	if box.Group != "" {
		actions = append(actions, action{label: "Unfold", do: func() { e.unfold(box, box.Group) }}, action{label: "Ungroup", do: e.ungroupSelection})
	}
	for _, group := range enclosingGroups(box) {
		actions = append(actions, action{label: "Fold " + group, do: func() { e.fold(group) }})
	}
	actions = append(actions, action{label: "Toggle breakpoint", do: func() { e.toggleBreakpoint(e.canvas.Selection()...) }})
	for _, f := range e.features {
		if f.nodeMenu != nil {
			actions = append(actions, f.nodeMenu(box, entry)...)
		}
	}
	return slices.Concat(actions, []action{
		{},
		{label: "Trace upstream", do: func() { e.finder.trace(false) }},
		{label: "Trace downstream", do: func() { e.finder.trace(true) }},
	}, e.selectionActions())
}

func (e *editor) selectionActions() []action {
	return []action{
		{},
		{label: "Rename", do: e.rename},
		{label: "Copy", do: e.copySelection},
		{label: "Duplicate", do: e.duplicate},
		{label: "Group", do: e.groupSelection},
		{label: "Wrap selection in a loop", do: e.wrapInLoop},
		{label: extractText, do: e.extract},
		{label: "Delete and rejoin", do: e.deleteAndRejoin},
		{label: "Delete", do: e.deleteSelection},
	}
}

func enterText(body *model.Scope) string {
	if body.Owner.Node.Is(ops.Branch) {
		return fmt.Sprintf("Enter branch %d", body.Place[len(body.Place)-1].Body)
	}
	return "Enter the body"
}
