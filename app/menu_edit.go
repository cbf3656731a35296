package app

import "fyne.io/fyne/v2"

func editFeature(e *editor) feature {
	return feature{menus: []menu{{title: "Edit", actions: []action{
		{"Undo", key{ctrl, fyne.KeyZ}, e.undo},
		{"Redo", key{ctrl | shift, fyne.KeyZ}, e.redo},
		{},
		{"Add a node…", key{shift, fyne.KeyA}, e.searchAtPointer},
		{"Rename", key{0, fyne.KeyF2}, e.rename},
		{"Delete", key{0, fyne.KeyDelete}, e.deleteSelection},
	}}}}
}
