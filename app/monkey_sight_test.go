package app

import (
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/feature/training"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/shell"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/app/internal/workspace"
	"github.com/gradwire/gradwire/internal/draw/render"
)

// sight is what the monkey has to aim at, and what has gone wrong since it last looked.
type sight struct {
	Window, Canvas area
	// Texts, Controls and Fields are those of the top dialog or menu if there is one, which Covered says.
	Texts            []shownText
	Controls, Fields []area
	Covered          bool
	// Nodes, Inputs and Outputs are those in view.
	Nodes           []area
	Inputs, Outputs []fyne.Position
	Commands        []command
	Tabs            int
	// Busy says that a run or training is under way in some tab.
	Busy    bool
	Status  string
	Reached []string
	Panics  []panics.Panic
}

type area struct{ Min, Max fyne.Position }

func (a area) holds(p fyne.Position) bool {
	return p.X >= a.Min.X && p.Y >= a.Min.Y && p.X < a.Max.X && p.Y < a.Max.Y
}

func (a area) within(b area) area {
	return area{fyne.NewPos(max(a.Min.X, b.Min.X), max(a.Min.Y, b.Min.Y)), fyne.NewPos(min(a.Max.X, b.Max.X), min(a.Max.Y, b.Max.Y))}
}

func (a area) empty() bool { return !a.holds(a.Min) }

// command is an item of the menu bar.
type command struct {
	// Name is as the command palette has it.
	Name string
	// Path counts the menus to its left, and then the items above it in its menu and submenu.
	Path []int
	Held fyne.KeyModifier
	Key  fyne.KeyName
}

// watchedWindow stands between a shell and its window, to note commands and panics. It never closes.
type watchedWindow struct {
	fyne.Window
	shell    *shell.Shell
	commands []command
	actions  map[string]func()
	reached  map[string]bool
	panics   []panics.Panic
}

func watch(s *shell.Shell) *watchedWindow {
	w := &watchedWindow{Window: *windowOf(s), shell: s, reached: map[string]bool{}}
	*windowOf(s) = w
	report := panics.Report
	training.DebianFolder, _ = os.Getwd() // the one path that a dialog would propose outside the playground
	panics.Report = func(caught *panics.Panic) {
		w.panics = append(w.panics, *caught)
		report(caught)
	}
	s.Activate(s.Front()) // which builds the menus again
	return w
}

// Close goes back to the start page, should a stray click get as far as quitting.
func (w *watchedWindow) Close() {
	s := w.shell
	for _, tab := range s.Tabs() {
		(*private[*fyne.Container](s, "stack")).Remove(tab.(*workspace.Tab).Content)
	}
	*private[[]*workspace.Tab](s, "tabs"), *private[[]*autosave.Slot](s, "closedSlots"), *private[bool](s, "ended") = nil, nil, false
	s.Activate(nil)
}

func (w *watchedWindow) SetMainMenu(bar *fyne.MainMenu) {
	w.commands, w.actions = nil, map[string]func(){}
	for i, m := range bar.Items {
		w.watchMenu(m, "", []int{i})
	}
	w.Window.SetMainMenu(bar)
}

func (w *watchedWindow) watchMenu(m *fyne.Menu, prefix string, path []int) {
	above := 0
	for _, item := range m.Items {
		if item.IsSeparator || item.Disabled {
			continue
		}
		c := command{Name: prefix + item.Label, Path: append(slices.Clone(path), above)}
		if above++; item.ChildMenu != nil {
			w.watchMenu(item.ChildMenu, c.Name+": ", c.Path)
			continue
		} else if item.IsQuit {
			continue
		}
		if shortcut, ok := item.Shortcut.(fyne.KeyboardShortcut); ok {
			c.Held, c.Key = shortcut.Mod(), shortcut.Key()
		}
		item.Action = w.noting(c.Name, item.Action)
		plainKeys := *private[map[host.Key]func()](w.shell, "plainKeys")
		if plain := (host.Key{Held: c.Held, Name: c.Key}); plainKeys[plain] != nil {
			plainKeys[plain] = w.noting(c.Name, plainKeys[plain])
		}
		w.commands, w.actions[c.Name] = append(w.commands, c), item.Action
	}
}

func (w *watchedWindow) noting(name string, do func()) func() {
	return func() {
		if !ui.ModalOpen(w.Canvas()) {
			w.reached[name] = true
		}
		do()
	}
}

func (w *watchedWindow) observe() sight {
	size := w.Canvas().Size()
	seen := sight{
		Window: area{Max: fyne.NewPos(size.Width, size.Height)}, Covered: w.Canvas().Overlays().Top() != nil,
		Commands: w.commands, Tabs: len(w.shell.Tabs()), Reached: slices.Collect(maps.Keys(w.reached)), Panics: w.panics,
	}
	w.panics = nil
	seen.Texts = slices.DeleteFunc(topTexts(w), func(t shownText) bool { return t.Text == "" || !seen.Window.holds(t.Centre) })
	for _, p := range shownParts(w.Canvas()) {
		switch p.object.(type) {
		case *ui.Entry:
			seen.Fields = append(seen.Fields, p.shown)
		case fyne.Tappable, fyne.Draggable, fyne.Scrollable, desktop.Mouseable:
			seen.Controls = append(seen.Controls, p.shown)
		}
	}
	seen.Busy = slices.ContainsFunc(w.shell.Tabs(), func(tab host.Host) bool { return tab.Run().Busy() || isTraining(tab) })
	if e := w.shell.Front(); e != nil {
		seen.addCanvas(e)
	}
	return seen
}

func (s *sight) addCanvas(e host.Host) {
	corner := e.View().Canvas.WindowAt(e.View().Canvas.Viewport().Origin)
	s.Canvas, s.Status = area{corner, corner.Add(e.View().Canvas.Size())}, statusOf(e).Message()
	inView := func(ports []fyne.Position, at render.Point) []fyne.Position {
		if shown := e.View().Canvas.WindowAt(at); s.Canvas.holds(shown) {
			return append(ports, shown)
		}
		return ports
	}
	for _, n := range e.View().Scene().Nodes() {
		if box := (area{
			e.View().Canvas.WindowAt(n.Pos), e.View().Canvas.WindowAt(n.Pos.Add(view.SizeOf(n))),
		}).within(s.Canvas); !box.empty() {
			s.Nodes = append(s.Nodes, box)
		}
		for i := range n.Inputs {
			s.Inputs = inView(s.Inputs, n.InputPos(i))
		}
		for i := range n.Outputs {
			s.Outputs = inView(s.Outputs, n.OutputPos(i))
		}
	}
}

// faults lists the panics, with those that were made into errors and shown.
func (s *sight) faults() []panics.Panic {
	faults := s.Panics
	for _, shown := range append([]shownText{{Text: s.Status}}, s.Texts...) {
		if slices.ContainsFunc([]string{"panicked", "a fault in " + "Gradwire", "runtime error"},
			func(sign string) bool { return strings.Contains(shown.Text, sign) }) {
			faults = append(faults, panics.Panic{Cause: shown.Text})
		}
	}
	return faults
}

// shownPart is an object on screen: where its corner lies, and how much of it shows.
type shownPart struct {
	object fyne.CanvasObject
	origin fyne.Position
	shown  area
}

// shownParts lists what the top overlay or else the window holds, from back to front.
func shownParts(c fyne.Canvas) (parts []shownPart) {
	var walk func(object fyne.CanvasObject, origin fyne.Position, clip area)
	walk = func(object fyne.CanvasObject, origin fyne.Position, clip area) {
		if !object.Visible() {
			return
		}
		origin = origin.Add(object.Position())
		shown := area{origin, origin.Add(object.Size())}.within(clip)
		if !shown.empty() {
			parts = append(parts, shownPart{object, origin, shown})
		}
		if _, clips := object.(fyne.Scrollable); clips {
			clip = shown
		}
		var children []fyne.CanvasObject
		switch o := object.(type) {
		case *fyne.Container:
			children = o.Objects
		case fyne.Widget:
			children = test.WidgetRenderer(o).Objects()
		}
		for _, child := range children {
			walk(child, origin, clip)
		}
	}
	root := c.Overlays().Top()
	if root == nil {
		root = c.Content()
	}
	walk(root, fyne.Position{}, area{Max: fyne.NewPos(c.Size().Width, c.Size().Height)})
	return parts
}

// hangTime allows for the race detector and software OpenGL on a busy machine.
const hangTime = 5 * time.Minute

// unlessHung ends the process with every goroutine's stack if do does not return. last, if not nil, is called first.
func unlessHung(do, last func()) {
	defer time.AfterFunc(hangTime, func() {
		if last != nil {
			last()
		}
		debug.SetTraceback("all")
		panic("the UI thread has not answered for " + hangTime.String())
	}).Stop()
	do()
}
