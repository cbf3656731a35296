package app

import (
	"fmt"

	"fyne.io/fyne/v2"
	fynetheme "fyne.io/fyne/v2/theme"

	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

// panel is one of the three round the canvas. Its size, and whether it shows, are the same in every tab.
type panel int

const (
	palettePanel panel = iota
	rightPanel
	lowerPanel
	panelCount
)

func (p panel) in(all *prefs.Prefs) *prefs.Panel {
	return [...]*prefs.Panel{palettePanel: &all.Palette, rightPanel: &all.Side, lowerPanel: &all.Bottom}[p]
}

var themeLabels = map[prefs.Theme]string{prefs.System: "As the system", prefs.Light: "Light", prefs.Dark: "Dark"}

func (s *shell) windowMenus() []menu {
	toggling := func(which panel) func() {
		return func() {
			hidden := !which.in(&s.prefs.Prefs).Hidden
			s.changePanel(which, func(p *prefs.Panel) { p.Hidden = hidden })
		}
	}
	themes := menu{title: "Window", submenu: "Theme", ticked: themeLabels[s.prefs.Theme]}
	for _, choice := range []prefs.Theme{prefs.System, prefs.Light, prefs.Dark} {
		themes.actions = append(themes.actions, action{label: themeLabels[choice], do: func() { s.setTheme(choice) }})
	}
	return []menu{
		{title: "Window", actions: []action{
			{"Start page", key{ctrl, fyne.KeyT}, func() { s.activate(nil) }},
			{"Next tab", key{ctrl, fyne.KeyPageDown}, func() { s.cycle(1) }},
			{"Previous tab", key{ctrl, fyne.KeyPageUp}, func() { s.cycle(-1) }},
			{"Move the tab right", key{ctrl | shift, fyne.KeyPageDown}, func() { s.shiftTab(1) }},
			{"Move the tab left", key{ctrl | shift, fyne.KeyPageUp}, func() { s.shiftTab(-1) }},
			{},
			{"Show or hide the palette", key{ctrl, fyne.KeyB}, toggling(palettePanel)},
			{"Show or hide the side panel", key{ctrl | shift, fyne.KeyB}, toggling(rightPanel)},
			{"Show or hide the bottom panel", key{ctrl, fyne.KeyJ}, toggling(lowerPanel)},
			{label: "Reset the panels", do: s.resetPanels},
		}},
		themes,
	}
}

// remember changes the preferences. They hold for this run even if they cannot be written.
func (s *shell) remember(change func(*prefs.Prefs)) {
	if err := s.prefs.Change(change); err != nil {
		s.complain(fmt.Errorf("the preferences were not saved: %w", err))
	}
}

func (s *shell) rememberSize() {
	if size := s.window.Canvas().Size(); !s.window.FullScreen() && (size.Width != s.prefs.Width || size.Height != s.prefs.Height) {
		s.remember(func(p *prefs.Prefs) { p.Width, p.Height = size.Width, size.Height })
	}
}

func (s *shell) setTheme(choice prefs.Theme) {
	s.remember(func(p *prefs.Prefs) { p.Theme = choice })
	s.applyTheme()
	s.refreshMenus()
}

// applyTheme is also called whenever the system's settings change.
func (s *shell) applyTheme() {
	wanted := theme.Dark
	if choice := s.prefs.Theme; choice == prefs.Light || choice == prefs.System && fyne.CurrentApp().Settings().ThemeVariant() == fynetheme.VariantLight {
		wanted = theme.Light
	}
	if wanted == s.colors {
		return
	}
	s.colors = wanted
	ui.SetColors(wanted)
	for _, e := range s.editors {
		e.canvas.SetColors(wanted)
	}
	if s.active != nil {
		s.active.refresh()
	} else if s.start != nil {
		s.start.refresh()
	}
}

// showPanel is for an action whose result is in a panel that may be hidden.
func (s *shell) showPanel(which panel) {
	if which.in(&s.prefs.Prefs).Hidden {
		s.changePanel(which, func(p *prefs.Panel) { p.Hidden = false })
	}
}

func (s *shell) changePanel(which panel, change func(*prefs.Panel)) {
	s.remember(func(all *prefs.Prefs) { change(which.in(all)) })
	for _, e := range s.editors {
		e.layOutPanels()
	}
	if e := s.active; e != nil {
		if which.in(&s.prefs.Prefs).Hidden {
			s.window.Canvas().Focus(e.canvas) // a field in the panel may have had the keyboard
		}
		e.bottom.refresh()
	}
}

func (s *shell) resetPanels() {
	usual := prefs.Default()
	for which := range panelCount {
		s.changePanel(which, func(p *prefs.Panel) { *p = *which.in(&usual) })
	}
}

func (e *editor) layOutPanels() {
	for which := range panelCount {
		p := *which.in(&e.shell.prefs.Prefs)
		if which == lowerPanel && p.Size == 0 {
			p.Size = e.bottom.height()
		}
		e.splits[which].SetPanel(p.Size, p.Hidden)
	}
}
