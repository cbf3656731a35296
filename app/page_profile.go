package app

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/human"
)

const profileTab = "Profile"

func profileFeature(e *editor) feature {
	list := newNodeList(e, "Run or profile the graph to see each node's time.", nodeColumn, opColumn,
		ui.Column{Title: "time", Width: 76}, ui.Column{Title: "calls", Width: 60}, ui.Column{Title: "GFLOP/s", Width: 76}, ui.Column{Title: "memory", Width: 86})
	profile := action{"Profile", key{0, fyne.KeyF7}, e.profile}
	button := e.button("◷ Profile", profile)
	return feature{
		menus:          []menu{{title: "Run", actions: []action{profile}}},
		buttons:        []fyne.CanvasObject{button},
		refreshButtons: func() { button.SetEnabled(!e.run.busy()) },
		pages:          []page{{title: profileTab, content: list.RowList, refresh: func() { list.show(e.timeRows()) }}},
	}
}

func (e *editor) timeRows() (rows []nodeRow) {
	times := slices.SortedFunc(maps.Values(e.run.times), func(a, b nodeTime) int {
		return cmp.Or(cmp.Compare(b.Median, a.Median), cmp.Compare(a.entry.Node.ID, b.entry.Node.ID))
	})
	for _, t := range times {
		rows = append(rows, nodeRow{t.entry, ui.Row{
			Cells: []string{t.entry.Title(), t.entry.Node.Op, human.Duration(t.Median), strconv.Itoa(t.Calls), human.Rate(t.Operations(), t.Median), human.Bytes(t.Bytes())},
			Bar:   float64(t.Median) / float64(max(times[0].Median, 1)),
		}})
	}
	return rows
}
