package app

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui"
)

// action is an entry of a menu and of the command palette. The zero action is a separator.
type action struct {
	label string
	key   key
	do    func()
}

func (a action) tip() string {
	label := strings.TrimSuffix(a.label, "…")
	if a.key.name == "" {
		return label
	}
	return label + "  (" + a.key.String() + ")"
}

type key struct {
	held fyne.KeyModifier
	name fyne.KeyName
}

const (
	ctrl  = fyne.KeyModifierShortcutDefault
	shift = fyne.KeyModifierShift
	alt   = fyne.KeyModifierAlt
)

// keyNames has the keys that Fyne does not call what is printed on them.
var keyNames = map[fyne.KeyName]string{fyne.KeyPageUp: "Page Up", fyne.KeyPageDown: "Page Down", fyne.KeyReturn: "Enter"}

func (k key) String() (text string) {
	switch {
	case k.held&ctrl != 0 && runtime.GOOS == "darwin":
		text = "Cmd+"
	case k.held&ctrl != 0:
		text = "Ctrl+"
	}
	if k.held&alt != 0 {
		text += "Alt+"
	}
	if k.held&shift != 0 {
		text += "Shift+"
	}
	return text + cmp.Or(keyNames[k.name], string(k.name))
}

// menu is some actions of the menu with a title.
type menu struct {
	title   string
	actions []action
	// submenu, if set, is the label under which the actions lie. ticked is the label of one to mark.
	submenu, ticked string
}

// menuOrder places the menus. The empty title stands for all that are not listed.
var menuOrder = []string{"File", "Edit", "View", "Graph", "Run", "", "Window", "Help"}

func menuRank(m menu) int {
	if rank := slices.Index(menuOrder, m.title); rank >= 0 {
		return rank
	}
	return slices.Index(menuOrder, "")
}

// menus returns the window's own actions and those of the document in front, in the order of the menu bar.
func (s *shell) menus() []menu {
	menus := slices.Concat(s.openingMenus(), s.windowMenus(), s.helpMenus())
	if s.active != nil {
		for _, f := range s.active.features {
			menus = append(menus, f.menus...)
		}
	}
	menus = append(menus, s.closingMenu(), s.aboutMenu())
	slices.SortStableFunc(menus, func(a, b menu) int { return cmp.Compare(menuRank(a), menuRank(b)) })
	return menus
}

// refreshMenus builds the menu bar again, for another tab or another list of recent files.
func (s *shell) refreshMenus() {
	bar := fyne.NewMainMenu()
	s.plainKeys = map[key]func(){}
	for _, m := range s.menus() {
		items := s.menuItems(m.actions)
		for i, a := range m.actions {
			items[i].Checked = a.do != nil && a.label == m.ticked
			// Keys without Ctrl or Alt never fire as a menu's shortcuts, though the menu shows them. Shift+A and . are the canvas's own.
			if a.key.name != "" && a.key.held&(ctrl|alt) == 0 && a.key != (key{shift, fyne.KeyA}) && a.key != (key{0, fyne.KeyPeriod}) {
				s.plainKeys[a.key] = s.guarded(a.do)
			}
		}
		if m.submenu != "" {
			items = []*fyne.MenuItem{{Label: m.submenu, ChildMenu: fyne.NewMenu("", items...), Disabled: len(items) == 0}}
		}
		index := slices.IndexFunc(bar.Items, func(other *fyne.Menu) bool { return other.Label == m.title })
		if index < 0 {
			bar.Items = append(bar.Items, fyne.NewMenu(m.title, items...))
			continue
		}
		whole := bar.Items[index]
		if m.submenu == "" {
			whole.Items = append(whole.Items, fyne.NewMenuItemSeparator())
		}
		whole.Items = append(whole.Items, items...)
	}
	s.window.SetMainMenu(bar)
}

// guarded returns do for a menu or button. Fyne fires those under a dialog,
// and while a field holds an edit that they should see.
func (s *shell) guarded(do func()) func() {
	return func() {
		if !ui.ModalOpen(s.window.Canvas()) {
			s.commitField()
			panics.Guard(do)
		}
	}
}

func (e *editor) guarded(do func()) func() { return e.shell.guarded(do) }

func (e *editor) menuItems(actions []action) []*fyne.MenuItem { return e.shell.menuItems(actions) }

func (s *shell) menuItems(actions []action) (items []*fyne.MenuItem) {
	for _, a := range actions {
		if a.do == nil {
			items = append(items, fyne.NewMenuItemSeparator())
			continue
		}
		item := fyne.NewMenuItem(a.label, s.guarded(a.do))
		item.IsQuit = a.label == "Quit"
		if a.key.name != "" {
			item.Shortcut = &desktop.CustomShortcut{KeyName: a.key.name, Modifier: a.key.held}
		}
		if standard := standardShortcut(a.key); standard != nil {
			if item.Action = s.inFieldElse(standard, item.Action); a.key.held == ctrl {
				item.Shortcut = standard
			}
		}
		items = append(items, item)
	}
	return items
}

// standardShortcut returns the form that Fyne gives a key that text fields use too, or nil.
func standardShortcut(k key) fyne.Shortcut {
	switch k {
	case key{ctrl, fyne.KeyZ}:
		return &fyne.ShortcutUndo{}
	case key{ctrl | shift, fyne.KeyZ}:
		return &fyne.ShortcutRedo{}
	case key{ctrl, fyne.KeyX}:
		return &fyne.ShortcutCut{Clipboard: fyne.CurrentApp().Clipboard()}
	case key{ctrl, fyne.KeyC}:
		return &fyne.ShortcutCopy{Clipboard: fyne.CurrentApp().Clipboard()}
	case key{ctrl, fyne.KeyV}:
		return &fyne.ShortcutPaste{Clipboard: fyne.CurrentApp().Clipboard()}
	case key{ctrl, fyne.KeyA}:
		return &fyne.ShortcutSelectAll{}
	case key{ctrl, fyne.KeyDelete}:
		return &desktop.CustomShortcut{KeyName: k.name, Modifier: k.held}
	}
	return nil
}

// inFieldElse leaves a shortcut to the field that has the keyboard. One with no edit to undo passes on undo and redo.
func (s *shell) inFieldElse(shortcut fyne.Shortcut, do func()) func() {
	name := shortcut.ShortcutName()
	return func() {
		if field := ui.FocusedEntry(s.window.Canvas()); field != nil && (field.Editing() || name != "Undo" && name != "Redo") {
			field.TypedShortcut(shortcut)
		} else if other, takes := s.window.Canvas().Focused().(fyne.Shortcutable); takes && name == "Copy" && s.active != nil && other != s.active.canvas {
			other.TypedShortcut(shortcut)
		} else {
			do()
		}
	}
}

func (s *shell) typedKey(event *fyne.KeyEvent, held fyne.KeyModifier) {
	pressed := key{held, event.Name}
	if pressed == (key{0, fyne.KeyBackspace}) {
		pressed.name = fyne.KeyDelete
	}
	if do := s.plainKeys[pressed]; do != nil {
		do()
	}
}

// canvasKeys give the canvas the keyboard if nothing has it, as after Escape in a field.
var canvasKeys = []fyne.KeyName{fyne.KeyLeft, fyne.KeyRight, fyne.KeyUp, fyne.KeyDown, fyne.KeyW, desktop.KeyMenu}

// connectKeys makes the canvas's keys work while nothing has the keyboard, as after a click on a button.
func (s *shell) connectKeys() {
	toCanvas := func(do func(e *editor)) {
		if e := s.active; e != nil {
			s.guarded(func() { do(e) })()
		}
	}
	c := s.window.Canvas()
	c.SetOnTypedKey(func(event *fyne.KeyEvent) {
		var held fyne.KeyModifier
		if driver, ok := fyne.CurrentApp().Driver().(desktop.Driver); ok {
			held = driver.CurrentKeyModifiers()
		}
		if slices.Contains(canvasKeys, event.Name) && c.Focused() == nil {
			toCanvas(func(e *editor) {
				c.Focus(e.canvas)
				e.canvas.TypedKey(event)
			})
			return
		}
		s.typedKey(event, held)
	})
	c.SetOnTypedRune(func(r rune) { toCanvas(func(e *editor) { e.canvas.TypedRune(r) }) })
	c.AddShortcut(&fyne.ShortcutSelectAll{}, func(all fyne.Shortcut) { toCanvas(func(e *editor) { e.canvas.TypedShortcut(all) }) })
}

const commandsText = "Search every action…"

// showCommands opens the command palette.
func (s *shell) showCommands() {
	var items []ui.Item
	actions := map[[2]string]func(){}
	for _, m := range s.menus() {
		for _, a := range m.actions {
			if a.do == nil || a.label == commandsText {
				continue
			}
			item := ui.Item{Name: a.label, Family: m.title, Key: a.key.String()}
			if m.submenu != "" {
				item.Name = m.submenu + ": " + a.label
			}
			items, actions[[2]string{item.Family, item.Name}] = append(items, item), a.do
		}
	}
	ui.ShowCommands(s.window.Canvas(), items, func(item ui.Item) { s.guarded(actions[[2]string{item.Family, item.Name}])() })
}
