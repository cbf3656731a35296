package app

import (
	"slices"
	"sync"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
)

// shell is the window: its tabs, each with an editor, and all that they share.
type shell struct {
	window  fyne.Window
	folders folders
	prefs   *prefs.Store
	colors  *theme.Colors
	// spawn runs work off the UI thread, and then what it returns back on it.
	spawn func(work func() (done func()))

	editors []*editor
	// active is the editor in front, or nil while the start page is.
	active *editor
	start  *startPage
	strip  *ui.Strip
	stack  *fyne.Container
	tips   *ui.TipLayer
	// plainKeys has the actions whose keys Fyne does not treat as shortcuts.
	plainKeys map[key]func()

	// closedSlots are the autosaves of closed tabs, which may still be on their way out.
	closedSlots []*autosave.Slot
	// reported holds the faults that have had their dialog.
	reported map[string]bool
	ended    bool
	// turn is held while onUIThread calls something, and for good once Fyne's loop has ended.
	turn sync.Mutex
}

// newShell fills window with no tabs. Call activate or add next.
func newShell(window fyne.Window, where folders) *shell {
	s := &shell{window: window, folders: where, prefs: prefs.Open(where.settings), strip: ui.NewStrip(), reported: map[string]bool{}}
	s.spawn = func(work func() func()) { go func() { s.onUIThread(work()) }() }
	panics.Report = s.reportPanic
	s.applyTheme()
	fyne.CurrentApp().Settings().AddListener(func(fyne.Settings) { s.applyTheme() })

	s.start = newStartPage(s)
	s.stack = container.NewStack(s.start.content)
	s.strip.OnNew = s.guarded(s.newFile)
	s.strip.OnClose = func(index int) { s.guarded(func() { s.askClose(s.editors[index]) })() }
	s.strip.OnSelect = func(index int) { s.guarded(func() { s.activateAt(index) })() }
	s.strip.OnMove = func(to int) { s.guarded(func() { s.moveTab(to) })() }
	s.tips = ui.NewTipLayer(container.NewBorder(s.strip, nil, nil, nil, s.stack))
	window.SetPadded(false)
	window.SetContent(s.tips)
	window.Resize(fyne.NewSize(s.prefs.Width, s.prefs.Height))
	window.SetCloseIntercept(func() { panics.Guard(s.quit) })
	window.SetOnDropped(func(at fyne.Position, files []fyne.URI) { s.guarded(func() { s.dropFiles(at, files) })() })
	s.connectKeys()
	return s
}

// onUIThread is fyne.Do, which after the end of its loop would call do at once, beside the work of ending.
func (s *shell) onUIThread(do func()) {
	fyne.Do(func() {
		s.turn.Lock()
		defer s.turn.Unlock()
		do()
	})
}

// add opens a tab on a document. path is empty for one that has no file, and name is then its title.
func (s *shell) add(doc *model.Document, path, name string) *editor {
	return s.adopt(newEditor(s), doc, path, name)
}

// adopt gives a new editor its document and a tab.
func (s *shell) adopt(e *editor, doc *model.Document, path, name string) *editor {
	s.commitField()
	e.content.Resize(s.stack.Size())
	e.show(doc, path, name)
	s.editors = append(s.editors, e)
	s.stack.Add(e.content)
	s.activate(e)
	return e
}

// activate brings an editor to the front, or the start page if it is nil.
func (s *shell) activate(e *editor) {
	s.commitField()
	ui.HideTip(s.window.Canvas())
	if s.active = e; e == nil {
		s.start.refresh()
		showOnly(s.stack, s.start.content)
		s.window.Canvas().Focus(s.start.content)
	} else {
		showOnly(s.stack, e.content)
		s.window.Canvas().Focus(e.canvas)
		e.refresh()
	}
	s.refreshMenus()
	s.refreshTabs()
}

func (s *shell) activateAt(index int) {
	if index < 0 {
		s.activate(nil)
	} else {
		s.activate(s.editors[index])
	}
}

// cycle goes to the next tab or the one before, round the ends.
func (s *shell) cycle(step int) {
	if count := len(s.editors); s.active == nil && step < 0 {
		s.activateAt(count - 1)
	} else if count > 0 {
		s.activateAt((slices.Index(s.editors, s.active) + step + count) % count)
	}
}

// moveTab gives the tab in front another place, or the nearest that there is.
func (s *shell) moveTab(to int) {
	if from := slices.Index(s.editors, s.active); from >= 0 {
		others := slices.Delete(s.editors, from, from+1)
		s.editors = slices.Insert(others, max(min(to, len(others)), 0), s.active)
		s.refreshTabs()
	}
}

func (s *shell) shiftTab(step int) { s.moveTab(slices.Index(s.editors, s.active) + step) }

func (s *shell) refreshTabs() {
	tabs := make([]ui.StripTab, len(s.editors))
	for i, e := range s.editors {
		tabs[i] = ui.StripTab{Title: e.fileName(), Tip: e.path, Unsaved: e.unsaved()}
	}
	s.strip.SetTabs(tabs, slices.Index(s.editors, s.active))
	title := appName
	if s.active != nil {
		title = s.active.title() + " — " + appName
	}
	if title != s.window.Title() {
		s.window.SetTitle(title)
	}
}

func (s *shell) closingMenu() menu {
	m := menu{title: "File", actions: []action{{"Quit", key{ctrl, fyne.KeyQ}, s.quit}}}
	if e := s.active; e != nil {
		m.actions = slices.Insert(m.actions, 0, action{"Close tab", key{ctrl, fyne.KeyW}, func() { s.askClose(e) }})
	}
	return m
}

func (s *shell) askClose(e *editor) { e.keepingWork(func() { s.close(e) }) }

// close drops a tab and its autosave, without asking.
func (s *shell) close(e *editor) {
	index := slices.Index(s.editors, e)
	if index < 0 {
		return
	}
	s.editors = slices.Delete(s.editors, index, index+1)
	if e == s.active {
		s.activateAt(min(index, len(s.editors)-1))
	}
	e.end()
	s.stack.Remove(e.content)
	s.discard(e.backup.slot)
	s.refreshTabs()
}

// quit asks about each tab with unsaved changes. All stay open until the last has been answered.
func (s *shell) quit() {
	s.commitField()
	s.quitAfter(map[*model.Document]bool{})
}

// quitAfter takes the documents that the user has already let go. Any edit since is asked about again.
func (s *shell) quitAfter(settled map[*model.Document]bool) {
	for _, e := range s.editors {
		if !settled[e.doc] {
			e.keepingWork(func() {
				settled[e.doc] = true
				s.quitAfter(settled)
			})
			return
		}
	}
	s.ended = true
	s.rememberSize()
	for _, e := range s.editors {
		e.end()
		e.backup.slot.Discard()
	}
	for _, slot := range s.closedSlots {
		slot.Discard()
	}
	s.window.Close()
}

// tick does what is due every second.
func (s *shell) tick() {
	if s.ended {
		return
	}
	s.rememberSize()
	for _, e := range s.editors {
		e.autosave()
		e.lookAtFile()
	}
}

// commitField finishes the edit in whichever field has the keyboard.
func (s *shell) commitField() {
	if field := ui.FocusedEntry(s.window.Canvas()); field != nil {
		field.Commit()
	}
}

// alert shows what the user must not miss.
func (s *shell) alert(title, message string) {
	ui.Dialog{Title: title, Content: ui.NewLabel(message).Wrapped()}.Show(s.window.Canvas())
}

// complain shows a small fault in the status bar of whatever is in front.
func (s *shell) complain(err error) {
	if s.active != nil {
		s.active.complain(err)
	} else {
		s.start.status.SetError(err.Error())
	}
}

// choice makes a dialog's button of a function that cannot fail.
func choice(do func()) func() error {
	return func() error {
		do()
		return nil
	}
}
