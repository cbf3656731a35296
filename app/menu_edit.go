package app

import (
	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
)

const extractText = "Extract the selection as a graph"

func editFeature(e *editor) feature {
	hideTip := func() { ui.HideTip(e.window.Canvas()) }
	return feature{
		menus: []menu{
			{title: "Edit", actions: []action{
				{"Undo", key{ctrl, fyne.KeyZ}, e.undo},
				{"Redo", key{ctrl | shift, fyne.KeyZ}, e.redo},
				{},
				{"Cut", key{ctrl, fyne.KeyX}, e.cutSelection},
				{"Copy", key{ctrl, fyne.KeyC}, e.copySelection},
				{"Paste", key{ctrl, fyne.KeyV}, e.pasteAtPointer},
				{"Duplicate", key{ctrl, fyne.KeyD}, e.duplicate},
				{"Select all", key{ctrl, fyne.KeyA}, e.selectAll},
				{},
				{"Add a node…", key{shift, fyne.KeyA}, e.searchAtPointer},
				{"Add an expression…", key{ctrl | shift, fyne.KeyA}, e.askExpression},
				{"Add a note…", key{ctrl | shift, fyne.KeyT}, e.addNoteAtPointer},
				{"Rename", key{0, fyne.KeyF2}, e.rename},
				{"Delete", key{0, fyne.KeyDelete}, e.deleteSelection},
				{"Delete and rejoin", key{ctrl, fyne.KeyDelete}, e.deleteAndRejoin},
				{},
				{"Group", key{ctrl, fyne.KeyG}, e.groupSelection},
				{"Ungroup", key{ctrl | alt, fyne.KeyG}, e.ungroupSelection},
				{label: extractText, do: e.extract},
			}},
			{title: "Edit", submenu: "Line up", actions: e.alignActions()},
		},
		offers:   []offer{{"Cancel", func() bool { return e.task.activity != "" }, e.cancelTask}},
		selected: hideTip,
		changed:  hideTip,
	}
}
