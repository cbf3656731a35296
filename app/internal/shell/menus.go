package shell

import (
	"cmp"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/app/internal/help"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/workspace"
	"github.com/gradwire/gradwire/assets"
)

// menuOrder places the menus. The empty title stands for all that are not listed.
var menuOrder = []string{"File", "Edit", "View", "Graph", "Run", "", "Window", "Help"}

func menuRank(m host.Menu) int {
	if rank := slices.Index(menuOrder, m.Title); rank >= 0 {
		return rank
	}
	return slices.Index(menuOrder, "")
}

// menus returns the window's own actions and those of the document in front, in the order of the menu bar.
func (s *Shell) menus() []host.Menu {
	menus := slices.Concat(s.openingMenus(), s.windowMenus(), s.helpMenus())
	if s.active != nil {
		menus = append(append(menus, s.active.Menus()...), s.opHelpMenu())
	}
	menus = append(menus, s.closingMenu(), s.aboutMenu())
	slices.SortStableFunc(menus, func(a, b host.Menu) int { return cmp.Compare(menuRank(a), menuRank(b)) })
	return menus
}

// refreshMenus builds the menu bar again, for another tab or another list of recent files.
func (s *Shell) refreshMenus() {
	bar := fyne.NewMainMenu()
	s.plainKeys = map[host.Key]func(){}
	for _, m := range s.menus() {
		items := s.MenuItems(m.Actions)
		for i, a := range m.Actions {
			items[i].Checked = a.Do != nil && a.Label == m.Ticked
			// Keys without Ctrl or Alt never fire as a menu's shortcuts, though the menu shows them. Shift+A and . are the canvas's own.
			if a.Key.Name != "" && a.Key.Held&^fyne.KeyModifierShift == 0 && a.Key != host.Shift(fyne.KeyA) &&
				a.Key != host.Plain(fyne.KeyPeriod) {
				s.plainKeys[a.Key] = s.guarded(a.Do)
			}
		}
		if m.Submenu != "" {
			items = []*fyne.MenuItem{{Label: m.Submenu, ChildMenu: fyne.NewMenu("", items...), Disabled: len(items) == 0}}
		}
		index := slices.IndexFunc(bar.Items, func(other *fyne.Menu) bool { return other.Label == m.Title })
		if index < 0 {
			bar.Items = append(bar.Items, fyne.NewMenu(m.Title, items...))
			continue
		}
		whole := bar.Items[index]
		if m.Submenu == "" {
			whole.Items = append(whole.Items, fyne.NewMenuItemSeparator())
		}
		whole.Items = append(whole.Items, items...)
	}
	s.window.SetMainMenu(bar)
}

// MenuItems implements workspace.Shell.
func (s *Shell) MenuItems(actions []host.Action) (items []*fyne.MenuItem) {
	for _, a := range actions {
		if a.Do == nil {
			items = append(items, fyne.NewMenuItemSeparator())
			continue
		}
		item := fyne.NewMenuItem(a.Label, s.guarded(a.Do))
		item.IsQuit = a.Label == "Quit"
		if a.Key.Name != "" {
			item.Shortcut = &desktop.CustomShortcut{KeyName: a.Key.Name, Modifier: a.Key.Held}
		}
		if standard := a.Key.Standard(); standard != nil {
			if item.Action = s.inFieldElse(standard, item.Action); a.Key.Held == fyne.KeyModifierShortcutDefault {
				item.Shortcut = standard
			}
		}
		items = append(items, item)
	}
	return items
}

// inFieldElse leaves a shortcut to the field that has the keyboard. One with no edit to undo passes on undo and redo.
func (s *Shell) inFieldElse(shortcut fyne.Shortcut, do func()) func() {
	name := shortcut.ShortcutName()
	return func() {
		if field := ui.FocusedEntry(s.window.Canvas()); field != nil && (field.Editing() || name != "Undo" && name != "Redo") {
			field.TypedShortcut(shortcut)
		} else if other, takes := s.window.Canvas().Focused().(fyne.Shortcutable); takes && name == "Copy" && s.active != nil &&
			other != s.active.View().Canvas {
			other.TypedShortcut(shortcut)
		} else {
			do()
		}
	}
}

// TypedKey does the action of a key that Fyne does not treat as a shortcut.
func (s *Shell) TypedKey(event *fyne.KeyEvent, held fyne.KeyModifier) {
	pressed := host.Key{Held: held, Name: event.Name}
	if pressed == host.Plain(fyne.KeyBackspace) {
		pressed.Name = fyne.KeyDelete
	}
	if do := s.plainKeys[pressed]; do != nil {
		do()
	}
}

// canvasKeys give the canvas the keyboard if nothing has it, as after Escape in a field.
var canvasKeys = []fyne.KeyName{fyne.KeyLeft, fyne.KeyRight, fyne.KeyUp, fyne.KeyDown, fyne.KeyW, desktop.KeyMenu}

// connectKeys makes the canvas's keys work while nothing has the keyboard, as after a click on a button.
func (s *Shell) connectKeys() {
	toCanvas := func(do func(tab *workspace.Tab)) {
		if tab := s.active; tab != nil {
			s.guarded(func() { do(tab) })()
		}
	}
	c := s.window.Canvas()
	c.SetOnTypedKey(func(event *fyne.KeyEvent) {
		var held fyne.KeyModifier
		if driver, ok := fyne.CurrentApp().Driver().(desktop.Driver); ok {
			held = driver.CurrentKeyModifiers()
		}
		if slices.Contains(canvasKeys, event.Name) && c.Focused() == nil {
			toCanvas(func(tab *workspace.Tab) {
				c.Focus(tab.View().Canvas)
				tab.View().Canvas.TypedKey(event)
			})
			return
		}
		s.TypedKey(event, held)
	})
	c.SetOnTypedRune(func(r rune) { toCanvas(func(tab *workspace.Tab) { tab.View().Canvas.TypedRune(r) }) })
	c.AddShortcut(&fyne.ShortcutSelectAll{}, func(all fyne.Shortcut) {
		toCanvas(func(tab *workspace.Tab) { tab.View().Canvas.TypedShortcut(all) })
	})
}

const commandsText = "Search every action…"

// showCommands opens the command palette.
func (s *Shell) showCommands() {
	var items []ui.Item
	actions := map[[2]string]func(){}
	for _, m := range s.menus() {
		for _, a := range m.Actions {
			if a.Do == nil || a.Label == commandsText {
				continue
			}
			item := ui.Item{Name: a.Label, Family: m.Title, Key: a.Key.String()}
			if m.Submenu != "" {
				item.Name = m.Submenu + ": " + a.Label
			}
			items, actions[[2]string{item.Family, item.Name}] = append(items, item), a.Do
		}
	}
	ui.ShowCommands(s.window.Canvas(), items, func(item ui.Item) { s.guarded(actions[[2]string{item.Family, item.Name}])() })
}

const aboutText = "An editor and debugger for tensor graphs"

func (s *Shell) helpMenus() []host.Menu {
	return []host.Menu{{Title: "Help", Actions: []host.Action{
		{Label: commandsText, Key: host.CtrlShift(fyne.KeyP), Do: s.showCommands},
		{Label: "Mouse and keys", Key: host.Plain(fyne.KeyF1), Do: func() { help.ShowGestures(s.window.Canvas()) }},
		{Label: "Look up an op…", Do: func() { help.AskOp(s.window.Canvas()) }},
	}}}
}

func (s *Shell) aboutMenu() host.Menu {
	return host.Menu{Title: "Help", Actions: []host.Action{{Label: "About Gradwire", Do: func() {
		ui.Alert(s.window.Canvas(), appName+" "+assets.Version, aboutText+", under the MIT licence.")
	}}}}
}

func (s *Shell) opHelpMenu() host.Menu {
	show := func() {
		if entry := s.active.View().Selected(); entry != nil {
			help.ShowOp(s.window.Canvas(), entry.Node.Op)
		} else {
			help.AskOp(s.window.Canvas())
		}
	}
	action := host.Action{Label: "Help for the selected node's op", Key: host.Shift(fyne.KeyF1), Do: show}
	return host.Menu{Title: "Help", Actions: []host.Action{action}}
}
