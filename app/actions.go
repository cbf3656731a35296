package app

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/assets"
	"github.com/gradwire/gradwire/internal/debugger"
)

// action is an entry of a menu. The zero action is a separator.
type action struct {
	label string
	key   key
	do    func()
}

type key struct {
	held fyne.KeyModifier
	name fyne.KeyName
}

const (
	ctrl  = fyne.KeyModifierShortcutDefault
	shift = fyne.KeyModifierShift
)

type menu struct {
	title   string
	actions []action
}

var (
	undoKey = key{ctrl, fyne.KeyZ}
	redoKey = key{ctrl | shift, fyne.KeyZ}
)

func (e *editor) menus() []menu {
	file := []action{
		{"New", key{ctrl, fyne.KeyN}, e.newFile},
		{"Open…", key{ctrl, fyne.KeyO}, e.askOpen},
		{},
		{"Save", key{ctrl, fyne.KeyS}, func() { e.save(nil) }},
		{"Save as…", key{ctrl | shift, fyne.KeyS}, func() { e.askSave(nil) }},
		{"Export JSON…", key{ctrl, fyne.KeyE}, e.exporting("Export as one JSON file, with every value and type", ".json")},
		{"Export ONNX…", key{ctrl | shift, fyne.KeyE}, e.exporting("Export as an ONNX model", ".onnx")},
		{label: "Export a picture…", do: e.exporting("Export as SVG, PNG or DOT", ".svg", ".png", ".dot")},
		{},
	}
	for _, name := range exampleNames() {
		file = append(file, action{label: "Example: " + name, do: func() { e.keepingWork(func() { e.openExample(name) }) }})
	}
	return []menu{
		{"File", append(file, action{}, action{"Quit", key{ctrl, fyne.KeyQ}, e.quit})},
		{"Edit", []action{
			{"Undo", undoKey, e.undo},
			{"Redo", redoKey, e.redo},
			{},
			{"Add a node…", key{shift, fyne.KeyA}, e.searchAtPointer},
			{"Rename", key{0, fyne.KeyF2}, e.rename},
			{"Delete", key{0, fyne.KeyDelete}, e.deleteSelection},
		}},
		{"View", []action{
			{"Frame all", key{0, fyne.KeyHome}, e.canvas.FrameAll},
			{"Arrange", key{ctrl, fyne.KeyL}, e.arrange},
			{"Fold the selected node's group", key{0, fyne.KeyF4}, e.foldSelection},
			{label: "Fold or unfold the weights", do: e.toggleWeights},
			{"Leave this loop or branch", key{0, fyne.KeyPageUp}, func() { e.leave(len(e.place) - 1) }},
			{},
			{"Search the palette", key{ctrl, fyne.KeyK}, e.palette.Focus},
			{"Node panel", key{ctrl, fyne.Key1}, func() { e.side.tabs.Select(nodeTab) }},
			{"Value panel", key{ctrl, fyne.Key2}, func() { e.side.tabs.Select(valueTab) }},
			{"Gradient panel", key{ctrl, fyne.Key3}, func() { e.side.tabs.Select(gradientTab) }},
		}},
		{"Graph", []action{
			{"Gradient…", key{ctrl | shift, fyne.KeyG}, e.askGradient},
			{"Derive gradients again", key{ctrl, fyne.KeyR}, e.deriveAgain},
			{"Check gradient…", key{ctrl | shift, fyne.KeyK}, e.askGradcheck},
			{},
			{"Wrap selection in a loop", key{ctrl | shift, fyne.KeyL}, e.wrapInLoop},
			{label: captureText, do: e.askCapture},
			{},
			{label: fillText, do: e.fillInputs},
		}},
		{"Run", []action{
			{"Run or continue", key{0, fyne.KeyF5}, e.moving(debugger.Continue)},
			{"Pause", key{0, fyne.KeyF6}, e.pause},
			{"Stop", key{shift, fyne.KeyF5}, e.stop},
			{},
			{"Step over", key{0, fyne.KeyF10}, e.moving(debugger.Over)},
			{"Step into", key{0, fyne.KeyF11}, e.moving(debugger.Into)},
			{"Step out", key{shift, fyne.KeyF11}, e.moving(debugger.Out)},
			{"Step back", key{shift, fyne.KeyF10}, e.moving(debugger.Back)},
			{},
			{"Toggle breakpoint", key{0, fyne.KeyF9}, func() { e.toggleBreakpoint(e.canvas.Selection()...) }},
			{"Profile", key{0, fyne.KeyF7}, e.profile},
		}},
		{"Help", []action{
			{"Mouse and keys", key{0, fyne.KeyF1}, e.showGestures},
			{label: "About Gradwire", do: func() {
				e.alert(fmt.Sprintf("%s %s", appName, assets.Version), "An editor and debugger for tensor graphs, under the MIT licence.")
			}},
		}},
	}
}

// guarded returns do for a menu or button. Fyne fires those under a dialog,
// and while a field holds an edit that they should see.
func (e *editor) guarded(do func()) func() {
	return func() {
		if !ui.ModalOpen(e.window.Canvas()) {
			e.commitField()
			do()
		}
	}
}

func (e *editor) menuItems(actions []action) (items []*fyne.MenuItem) {
	for _, a := range actions {
		if a.do == nil {
			items = append(items, fyne.NewMenuItemSeparator())
			continue
		}
		item := fyne.NewMenuItem(a.label, e.guarded(a.do))
		item.IsQuit = a.label == "Quit"
		switch a.key {
		case key{}:
		case undoKey:
			item.Shortcut, item.Action = &fyne.ShortcutUndo{}, e.inFieldElse(&fyne.ShortcutUndo{}, item.Action)
		case redoKey:
			item.Action = e.inFieldElse(&fyne.ShortcutRedo{}, item.Action)
			fallthrough
		default:
			item.Shortcut = &desktop.CustomShortcut{KeyName: a.key.name, Modifier: a.key.held}
		}
		items = append(items, item)
	}
	return items
}

// inFieldElse lets a field that is being typed in undo its own text.
func (e *editor) inFieldElse(shortcut fyne.Shortcut, do func()) func() {
	return func() {
		if field := ui.FocusedEntry(e.window.Canvas()); field != nil && field.Editing() {
			field.TypedShortcut(shortcut)
		} else {
			do()
		}
	}
}

func (e *editor) connectActions() {
	main := fyne.NewMainMenu()
	// Keys without Ctrl never fire as a menu's shortcuts, though the menu shows them.
	plainKeys := map[key]func(){{0, fyne.KeyBackspace}: e.guarded(e.deleteSelection)}
	for _, m := range e.menus() {
		main.Items = append(main.Items, fyne.NewMenu(m.title, e.menuItems(m.actions)...))
		for _, a := range m.actions {
			if a.key.name != "" && a.key.held&ctrl == 0 && a.key.name != fyne.KeyA {
				plainKeys[a.key] = e.guarded(a.do)
			}
		}
	}
	e.window.SetMainMenu(main)
	e.canvas.OnKey = func(event *fyne.KeyEvent, held fyne.KeyModifier) {
		if do := plainKeys[key{held, event.Name}]; do != nil {
			do()
		}
	}
	e.canvas.OnShortcut = func(shortcut fyne.Shortcut) {
		if _, isRedo := shortcut.(*fyne.ShortcutRedo); isRedo {
			e.guarded(e.redo)()
		}
	}
	e.window.Canvas().SetOnTypedKey(func(event *fyne.KeyEvent) {
		var held fyne.KeyModifier
		if driver, ok := fyne.CurrentApp().Driver().(desktop.Driver); ok {
			held = driver.CurrentKeyModifiers()
		}
		e.canvas.OnKey(event, held)
	})
	// The canvas's own keys also work while nothing has the keyboard, as at first and after a click on a button.
	e.window.Canvas().SetOnTypedRune(func(r rune) { e.guarded(func() { e.canvas.TypedRune(r) })() })
	selectAll := &fyne.ShortcutSelectAll{}
	e.window.Canvas().AddShortcut(selectAll, func(fyne.Shortcut) { e.guarded(func() { e.canvas.TypedShortcut(selectAll) })() })
}

func (e *editor) showGestures() {
	var rows []fyne.CanvasObject
	for _, row := range [][2]string{
		{"Add a node", "Drag it from the palette, double-click the canvas, or Shift+A"},
		{"Wire", "Drag from a port. Drop on empty space to add a node there"},
		{"Unwire", "Drag the wire off its input, or Alt+click it"},
		{"Select", "Click, Shift+click, drag a box, or Ctrl+A"},
		{"Pan", "Drag with the middle or right button, or with Space held"},
		{"Zoom", "The wheel. Home frames all, and . the selection"},
		{"Breakpoint", "Click a node's top left corner, or F9"},
		{"See a value", "Double-click a node after a run"},
		{"Unfold a group", "Double-click it. F4 folds it again"},
		{"Enter a loop", "Double-click it. The path above the canvas leads back"},
	} {
		rows = append(rows, ui.NewMuted(row[0]), ui.NewLabel(row[1]))
	}
	ui.Dialog{Title: "Mouse and keys", Width: 600, Content: container.NewVBox(
		ui.NewForm(rows...), ui.NewMuted("The menus show the other keys."),
	)}.Show(e.window.Canvas())
}
