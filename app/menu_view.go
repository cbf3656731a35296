package app

import "fyne.io/fyne/v2"

func viewFeature(e *editor) feature {
	arrange := action{"Arrange", key{ctrl, fyne.KeyL}, e.arrange}
	return feature{
		menus: []menu{{title: "View", actions: []action{
			{"Frame all", key{0, fyne.KeyHome}, e.canvas.FrameAll},
			{"Frame the selection", key{0, fyne.KeyPeriod}, func() { e.canvas.Frame(e.canvas.Selection()...) }},
			{"Go to the next output", key{0, fyne.KeyEnd}, e.goToNextOutput},
			arrange,
			{label: "Arrange the selection", do: e.arrangeSelection},
			{"Fold the selected node's group", key{0, fyne.KeyF4}, e.foldSelection},
			{"Fold or unfold all groups", key{shift, fyne.KeyF4}, e.foldAll},
			{label: "Fold or unfold the weights and shapes", do: e.toggleWeights},
			{"Leave this loop or branch", key{0, fyne.KeyPageUp}, func() { e.leave(len(e.place) - 1) }},
			{},
			{"Search the palette", key{ctrl, fyne.KeyK}, func() {
				e.shell.showPanel(palettePanel)
				e.palette.Focus()
			}},
		}}},
		buttons: []fyne.CanvasObject{e.button("▦ Arrange", arrange)},
	}
}
