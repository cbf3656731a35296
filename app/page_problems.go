package app

import (
	"slices"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/model"
)

func problemsFeature(e *editor) feature {
	list := newNodeList(e, "No problems.", nodeColumn, ui.Column{Title: "message"})
	list.onNoNode = e.askDropLostOutputs
	return feature{pages: []page{{title: "Problems", content: list.RowList, refresh: func() { list.show(e.problemRows()) }, count: e.problemCount}}}
}

func (e *editor) lacksData(entry *model.Entry) bool {
	return entry.Node.Feed == nil && feed.Unfed(e.checked, entry)
}

func (e *editor) problemCount() int {
	count := len(e.checked.Problems) + len(e.checked.Warnings)
	if e.run.failure != nil {
		count++
	}
	for _, entry := range e.checked.Entries {
		if e.lacksData(entry) {
			count++
		}
	}
	return count
}

func (e *editor) problemRows() (rows []nodeRow) {
	if f := e.run.failure; f != nil {
		rows = append(rows, nodeRow{f.entry, ui.Row{Cells: []string{f.entry.Title(), f.message}, Color: ui.Colors.Problem}})
	}
	for i, problem := range slices.Concat(e.checked.Problems, e.checked.Warnings) {
		row := ui.Row{Cells: []string{"output " + problem.ID, problem.Message}, Color: ui.Colors.Problem}
		if problem.Entry != nil {
			row.Cells[0] = problem.Entry.Title()
		}
		if i >= len(e.checked.Problems) {
			row.Color = ui.Colors.Paused
		}
		rows = append(rows, nodeRow{problem.Entry, row})
	}
	for _, entry := range e.checked.Entries {
		if e.lacksData(entry) {
			rows = append(rows, nodeRow{entry, ui.Row{Cells: []string{entry.Title(), "has no data yet: give it a value or feed it a file"}, Color: ui.Colors.Paused}})
		}
	}
	return rows
}

// askDropLostOutputs mends the one kind of problem that has no node to go to.
func (e *editor) askDropLostOutputs() {
	ui.Dialog{
		Title: "Remove the faulty outputs?", OK: "Remove",
		Content: ui.NewLabel("The graph lists outputs that name no value, or that share a name.").Wrapped(),
		OnOK: func() error {
			e.apply("remove faulty outputs", e.doc.Edit(nil, func(top *model.Body) {
				top.Outputs = slices.DeleteFunc(top.Outputs, func(r model.Ref) bool {
					return slices.ContainsFunc(e.checked.Problems, func(p *model.Problem) bool { return p.Entry == nil && p.ID == r.Label() })
				})
			}))
			return nil
		},
	}.Show(e.window.Canvas())
}
