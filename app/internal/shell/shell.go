// Package shell is the window: its tabs, its menu bar and its start page, with the preferences and the recovery of work that they share.
package shell

import (
	"slices"
	"sync"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/workspace"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
)

// Shell is the window: its tabs, and all that they share.
type Shell struct {
	window   fyne.Window
	folders  Folders
	features []host.NewFeature
	prefs    *prefs.Store
	colors   *theme.Colors
	// spawn runs work off the UI thread, and then what it returns back on it.
	spawn func(work func() (done func()))

	tabs []*workspace.Tab
	// active is the tab in front, or nil while the start page is.
	active *workspace.Tab
	start  *startPage
	strip  *ui.Strip
	stack  *fyne.Container
	tips   *ui.TipLayer
	// plainKeys has the actions whose keys Fyne does not treat as shortcuts.
	plainKeys map[host.Key]func()

	// closedSlots are the autosaves of closed tabs, which may still be on their way out.
	closedSlots []*autosave.Slot
	// reported holds the faults that have had their dialog.
	reported map[string]bool
	ended    bool
	// turn is held while onUIThread calls something, and for good once Fyne's loop has ended.
	turn sync.Mutex
}

// New fills window with no tabs. Call Activate or open a tab next.
func New(window fyne.Window, where Folders, features []host.NewFeature) *Shell {
	s := &Shell{
		window: window, folders: where, features: features, prefs: prefs.Open(where.Settings), strip: ui.NewStrip(),
		reported: map[string]bool{},
	}
	s.spawn = func(work func() func()) { go func() { s.onUIThread(work()) }() }
	panics.Report, panics.OnUIThread = s.reportPanic, fyne.Do
	s.applyTheme()
	fyne.CurrentApp().Settings().AddListener(func(fyne.Settings) { s.applyTheme() })

	s.start = newStartPage(s)
	s.stack = container.NewStack(s.start.content)
	s.strip.OnNew = s.guarded(s.newFile)
	s.strip.OnClose = func(index int) { s.guarded(func() { s.askClose(s.tabs[index]) })() }
	s.strip.OnSelect = func(index int) { s.guarded(func() { s.activateAt(index) })() }
	s.strip.OnMove = func(to int) { s.guarded(func() { s.moveTab(to) })() }
	s.tips = ui.NewTipLayer(container.NewBorder(s.strip, nil, nil, nil, s.stack))
	window.SetPadded(false)
	window.SetContent(s.tips)
	window.Resize(fyne.NewSize(s.prefs.Width, s.prefs.Height))
	window.SetCloseIntercept(func() { panics.Guard(s.quit) })
	window.SetOnDropped(func(at fyne.Position, files []fyne.URI) { s.guarded(func() { s.DropFiles(at, files) })() })
	s.connectKeys()
	return s
}

// onUIThread is fyne.Do, which after the end of its loop would call do at once, beside the work of ending.
func (s *Shell) onUIThread(do func()) {
	fyne.Do(func() {
		s.turn.Lock()
		defer s.turn.Unlock()
		do()
	})
}

// OpenTab implements host.Shell.
func (s *Shell) OpenTab(doc *model.Document, stem string) host.Host {
	return s.add(document.File{Doc: doc, Name: s.freeName(stem)})
}

// add opens a tab on a document.
func (s *Shell) add(file document.File) *workspace.Tab {
	tab := workspace.New(s, s.window.Canvas(), s.colors, autosave.NewSlot(s.autosaveFolder()), s.features)
	ui.CommitField(s.window.Canvas())
	tab.Content.Resize(s.stack.Size())
	tab.Load(file)
	s.tabs = append(s.tabs, tab)
	s.stack.Add(tab.Content)
	s.Activate(tab)
	return tab
}

// Tabs implements host.Shell.
func (s *Shell) Tabs() (tabs []host.Host) {
	for _, tab := range s.tabs {
		tabs = append(tabs, tab)
	}
	return tabs
}

// Front implements host.Shell.
func (s *Shell) Front() host.Host {
	if s.active == nil {
		return nil
	}
	return s.active
}

func (s *Shell) guarded(do func()) func() { return ui.Guarded(s.window.Canvas(), do) }

// Activate brings a tab to the front, or the start page if it is nil.
func (s *Shell) Activate(front host.Host) {
	tab, _ := front.(*workspace.Tab)
	ui.CommitField(s.window.Canvas())
	ui.HideTip(s.window.Canvas())
	if s.active = tab; tab == nil {
		s.start.refresh()
		ui.ShowOnly(s.stack, s.start.content)
		s.window.Canvas().Focus(s.start.content)
	} else {
		ui.ShowOnly(s.stack, tab.Content)
		s.window.Canvas().Focus(tab.View().Canvas)
		tab.Refresh()
	}
	s.refreshMenus()
	s.RefreshTabs()
}

func (s *Shell) activateAt(index int) {
	if index < 0 {
		s.Activate(nil)
	} else {
		s.Activate(s.tabs[index])
	}
}

// cycle goes to the next tab or the one before, round the ends.
func (s *Shell) cycle(step int) {
	if count := len(s.tabs); s.active == nil && step < 0 {
		s.activateAt(count - 1)
	} else if count > 0 {
		s.activateAt((slices.Index(s.tabs, s.active) + step + count) % count)
	}
}

// moveTab gives the tab in front another place, or the nearest that there is.
func (s *Shell) moveTab(to int) {
	if from := slices.Index(s.tabs, s.active); from >= 0 {
		others := slices.Delete(s.tabs, from, from+1)
		s.tabs = slices.Insert(others, max(min(to, len(others)), 0), s.active)
		s.RefreshTabs()
	}
}

func (s *Shell) shiftTab(step int) { s.moveTab(slices.Index(s.tabs, s.active) + step) }

// RefreshTabs brings the row of tabs and the window's title up to date.
func (s *Shell) RefreshTabs() {
	tabs := make([]ui.StripTab, len(s.tabs))
	for i, tab := range s.tabs {
		tabs[i] = ui.StripTab{Title: tab.Document().FileName(), Tip: tab.Document().Path(), Unsaved: tab.Document().Unsaved()}
	}
	s.strip.SetTabs(tabs, slices.Index(s.tabs, s.active))
	title := appName
	if s.active != nil {
		title = s.active.Document().Title() + " — " + appName
	}
	if title != s.window.Title() {
		s.window.SetTitle(title)
	}
}

func (s *Shell) closingMenu() host.Menu {
	m := host.Menu{Title: "File", Actions: []host.Action{{Label: "Quit", Key: host.Ctrl(fyne.KeyQ), Do: s.quit}}}
	if tab := s.active; tab != nil {
		m.Actions = slices.Insert(m.Actions, 0, host.Action{Label: "Close tab", Key: host.Ctrl(fyne.KeyW), Do: func() { s.askClose(tab) }})
	}
	return m
}

func (s *Shell) askClose(tab *workspace.Tab) { tab.AskToClose(func() { s.close(tab) }) }

// close drops a tab and its autosave, without asking.
func (s *Shell) close(tab *workspace.Tab) {
	index := slices.Index(s.tabs, tab)
	if index < 0 {
		return
	}
	s.tabs = slices.Delete(s.tabs, index, index+1)
	if tab == s.active {
		s.activateAt(min(index, len(s.tabs)-1))
	}
	tab.Document().Close()
	s.stack.Remove(tab.Content)
	s.discard(tab.Document().Slot())
	s.RefreshTabs()
}

// quit asks about each tab with unsaved changes. All stay open until the last has been answered.
func (s *Shell) quit() {
	ui.CommitField(s.window.Canvas())
	s.quitAfter(map[*model.Document]bool{})
}

// quitAfter takes the documents that the user has already let go. Any edit since is asked about again.
func (s *Shell) quitAfter(settled map[*model.Document]bool) {
	for _, tab := range s.tabs {
		if !settled[tab.Document().Current()] {
			tab.AskToClose(func() {
				settled[tab.Document().Current()] = true
				s.quitAfter(settled)
			})
			return
		}
	}
	s.ended = true
	s.rememberSize()
	for _, tab := range s.tabs {
		tab.Document().Close()
		tab.Document().Slot().Discard()
	}
	for _, slot := range s.closedSlots {
		slot.Discard()
	}
	s.window.Close()
}

// Tick does what is due every second.
func (s *Shell) Tick() {
	if s.ended {
		return
	}
	s.rememberSize()
	for _, tab := range s.tabs {
		tab.Tick()
	}
}

// complain shows a small fault in the status bar of whatever is in front.
func (s *Shell) complain(err error) {
	if s.active != nil {
		s.active.Complain(err)
	} else {
		s.start.status.SetError(err.Error())
	}
}

const appName = "Gradwire"

// Folders are where the program keeps its own files: preferences in Settings, and autosaves in State.
type Folders struct{ Settings, State string }
