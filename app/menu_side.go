package app

import "fyne.io/fyne/v2"

func sideFeature(e *editor) feature {
	e.side = newSidePanel(e)
	showing := func(tab int) func() {
		return func() {
			e.shell.showPanel(rightPanel)
			e.side.tabs.Select(tab)
		}
	}
	return feature{menus: []menu{{title: "View", actions: []action{
		{"Node panel", key{ctrl, fyne.Key1}, showing(nodeTab)},
		{"Value panel", key{ctrl, fyne.Key2}, showing(valueTab)},
		{"Gradient panel", key{ctrl, fyne.Key3}, showing(gradientTab)},
	}}}}
}
