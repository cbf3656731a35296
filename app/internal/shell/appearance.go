package shell

import (
	"fmt"

	"fyne.io/fyne/v2"
	fynetheme "fyne.io/fyne/v2/theme"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/workspace"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

var themeLabels = map[prefs.Theme]string{prefs.System: "As the system", prefs.Light: "Light", prefs.Dark: "Dark"}

func (s *Shell) windowMenus() []host.Menu {
	toggling := func(which workspace.Panel) func() {
		return func() {
			hidden := !which.In(&s.prefs.Prefs).Hidden
			s.ChangePanel(which, func(p *prefs.Panel) { p.Hidden = hidden })
		}
	}
	themes := host.Menu{Title: "Window", Submenu: "Theme", Ticked: themeLabels[s.prefs.Theme]}
	for _, choice := range []prefs.Theme{prefs.System, prefs.Light, prefs.Dark} {
		themes.Actions = append(themes.Actions, host.Action{Label: themeLabels[choice], Do: func() { s.setTheme(choice) }})
	}
	return []host.Menu{
		{Title: "Window", Actions: []host.Action{
			{Label: "Start page", Key: host.Ctrl(fyne.KeyT), Do: func() { s.Activate(nil) }},
			{Label: "Next tab", Key: host.Ctrl(fyne.KeyPageDown), Do: func() { s.cycle(1) }},
			{Label: "Previous tab", Key: host.Ctrl(fyne.KeyPageUp), Do: func() { s.cycle(-1) }},
			{Label: "Move the tab right", Key: host.CtrlShift(fyne.KeyPageDown), Do: func() { s.shiftTab(1) }},
			{Label: "Move the tab left", Key: host.CtrlShift(fyne.KeyPageUp), Do: func() { s.shiftTab(-1) }},
			{},
			{Label: "Show or hide the palette", Key: host.Ctrl(fyne.KeyB), Do: toggling(workspace.PalettePanel)},
			{Label: "Show or hide the side panel", Key: host.CtrlShift(fyne.KeyB), Do: toggling(workspace.SidePanel)},
			{Label: "Show or hide the bottom panel", Key: host.Ctrl(fyne.KeyJ), Do: toggling(workspace.BottomPanel)},
			{Label: "Reset the panels", Do: s.resetPanels},
		}},
		themes,
	}
}

func (s *Shell) rememberSize() {
	if size := s.window.Canvas().Size(); !s.window.FullScreen() && (size.Width != s.prefs.Width || size.Height != s.prefs.Height) {
		s.remember(func(p *prefs.Prefs) { p.Width, p.Height = size.Width, size.Height })
	}
}

func (s *Shell) setTheme(choice prefs.Theme) {
	s.remember(func(p *prefs.Prefs) { p.Theme = choice })
	s.applyTheme()
	s.refreshMenus()
}

// applyTheme is also called whenever the system's settings change.
func (s *Shell) applyTheme() {
	wanted := theme.Dark
	systemIsLight := fyne.CurrentApp().Settings().ThemeVariant() == fynetheme.VariantLight
	if choice := s.prefs.Theme; choice == prefs.Light || choice == prefs.System && systemIsLight {
		wanted = theme.Light
	}
	if wanted == s.colors {
		return
	}
	s.colors = wanted
	ui.SetColors(wanted)
	for _, tab := range s.tabs {
		tab.View().Canvas.SetColors(wanted)
	}
	if s.active != nil {
		s.active.Refresh()
	} else if s.start != nil {
		s.start.refresh()
	}
}

// ChangePanel implements workspace.Shell.
func (s *Shell) ChangePanel(which workspace.Panel, change func(*prefs.Panel)) {
	s.remember(func(all *prefs.Prefs) { change(which.In(all)) })
	for _, tab := range s.tabs {
		tab.LayOutPanels()
	}
	if tab := s.active; tab != nil {
		if which.In(&s.prefs.Prefs).Hidden {
			s.window.Canvas().Focus(tab.View().Canvas) // a field in the panel may have had the keyboard
		}
		tab.RefreshBottom()
	}
}

func (s *Shell) resetPanels() {
	usual := prefs.Default()
	for which := range workspace.PanelCount {
		s.ChangePanel(which, func(p *prefs.Panel) { *p = *which.In(&usual) })
	}
}

// Prefs implements host.Shell.
func (s *Shell) Prefs() prefs.Prefs { return s.prefs.Prefs }

// remember is ChangePrefs for what no menu shows.
func (s *Shell) remember(change func(*prefs.Prefs)) {
	if err := s.prefs.Change(change); err != nil {
		s.complain(fmt.Errorf("the preferences were not saved: %w", err))
	}
}
