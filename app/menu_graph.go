package app

import (
	"fyne.io/fyne/v2"
)

func graphFeature(e *editor) feature {
	gradient := action{"Gradient…", key{ctrl | shift, fyne.KeyG}, e.askGradient}
	stale := func() bool { return e.findings().stale }
	return feature{
		menus: []menu{{title: "Graph", actions: []action{
			gradient,
			{"Derive gradients again", key{ctrl, fyne.KeyR}, e.deriveAgain},
			{"Check gradient…", key{ctrl | shift, fyne.KeyK}, e.askGradcheck},
			{},
			{"Wrap selection in a loop", key{ctrl | shift, fyne.KeyL}, e.wrapInLoop},
			{label: captureText, do: e.askCapture},
			{},
			{label: fillText, do: e.fillInputs},
		}}},
		buttons: []fyne.CanvasObject{e.button("∇ Gradient", gradient)},
		offers: []offer{
			{"Stale gradient: derive again", stale, e.deriveAgain},
			{fillText, func() bool { return len(e.unfed()) > 0 }, e.fillInputs},
		},
	}
}
