package app

import (
	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/model"
)

func breakpointsFeature(e *editor) feature {
	list := newNodeList(e, "To stop before a node, select it and press F9.", nodeColumn, opColumn)
	marked := func() (entries []*model.Entry) {
		for _, entry := range e.checked.Entries {
			if entry.Node.Breakpoint != nil {
				entries = append(entries, entry)
			}
		}
		return entries
	}
	refresh := func() {
		var rows []nodeRow
		for _, entry := range marked() {
			rows = append(rows, nodeRow{entry, ui.Row{Cells: []string{entry.Title(), entry.Node.Op}}})
		}
		list.show(rows)
	}
	return feature{
		menus: []menu{{title: "Run", actions: []action{
			{"Toggle breakpoint", key{0, fyne.KeyF9}, func() { e.toggleBreakpoint(e.canvas.Selection()...) }},
		}}},
		pages: []page{{title: "Breakpoints", content: list.RowList, refresh: refresh, count: func() int { return len(marked()) }}},
	}
}
