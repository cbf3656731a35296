package app

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/model"
)

func problemsFeature(e *editor) feature {
	const fewRows = 3
	list := newNodeList(e, "No problems.", nodeColumn, ui.Column{Title: "message"})
	list.onNode = e.goToProblem
	list.onNoNode = func(row nodeRow) {
		if row.Cells[0] == trainingTab {
			e.training.page.open("")
		} else {
			e.askDropLostOutputs()
		}
	}
	return feature{
		menus: []menu{{title: "Graph", actions: []action{{"Go to the next problem", key{ctrl | shift, fyne.KeyM}, e.goToNextProblem}}}},
		pages: []page{{title: "Problems", content: list.RowList, height: func() float32 { return e.bottom.heightFor(fewRows) }, refresh: func() { list.show(append(e.problemRows(), e.noteRows()...)) }, count: e.problemCount}},
	}
}

// findings is what takes a walk over a check to find, so that refreshing takes none.
type findings struct {
	of               *model.Checked
	unfed, withFiles []*model.Entry
	stale            bool
}

func (e *editor) findings() findings {
	if e.found.of != e.checked {
		e.found = findings{of: e.checked}
		for _, entry := range e.checked.Entries {
			if e.found.stale = e.found.stale || entry.Stale; lacksData(e.checked, entry) {
				e.found.unfed = append(e.found.unfed, entry)
			}
			if n := entry.Node; n.Feed != nil || n.TrainingData != nil || n.ValidationData != nil {
				e.found.withFiles = append(e.found.withFiles, entry)
			}
		}
	}
	return e.found
}

// unfed lists the variables that have no value and no file. The caller must not change the list.
func (e *editor) unfed() []*model.Entry { return e.findings().unfed }

func lacksData(checked *model.Checked, entry *model.Entry) bool {
	return feed.Unfed(checked, entry) && entry.Node.Feed == nil
}

func (e *editor) problemCount() int {
	count := len(e.checked.Problems) + len(e.checked.Warnings) + len(e.unfed())
	if e.run.failure != nil {
		count++
	}
	if e.training.refusal() != "" {
		count++
	}
	return count
}

// problemRows lists the first of each kind. Making a row of every one would slow each edit of a large graph.
func (e *editor) problemRows() (rows []nodeRow) {
	const mostOfAKind = 500
	if f := e.run.failure; f != nil {
		rows = append(rows, nodeRow{f.entry, ui.Row{Cells: []string{f.entry.Title(), f.message}, Color: ui.Colors.Problem}})
	}
	if refusal := e.training.refusal(); refusal != "" {
		row := nodeRow{entry: e.training.culprit(), Row: ui.Row{Cells: []string{trainingTab, refusal}, Color: ui.Colors.Problem}}
		if row.entry != nil {
			row.Cells[0] = row.entry.Title()
		}
		rows = append(rows, row)
	}
	for kind, problems := range [][]*model.Problem{e.checked.Problems, e.checked.Warnings} {
		for _, problem := range problems[:min(len(problems), mostOfAKind)] {
			row := ui.Row{Cells: []string{"output " + problem.ID, problem.Message}, Color: ui.Colors.Problem}
			if problem.Entry != nil {
				row.Cells[0] = problem.Entry.Title()
			}
			if kind > 0 {
				row.Color = ui.Colors.Paused
			}
			rows = append(rows, nodeRow{problem.Entry, row})
		}
	}
	unfed := e.unfed()
	for _, entry := range unfed[:min(len(unfed), mostOfAKind)] {
		rows = append(rows, nodeRow{entry, ui.Row{Cells: []string{entry.Title(), "has no data yet: give it a value or feed it a file"}, Color: ui.Colors.Paused}})
	}
	return rows
}

// noteRows lists what was skipped or assumed in reading each variable's files. A note is no problem, and is not counted as one.
func (e *editor) noteRows() (rows []nodeRow) {
	for _, entry := range e.findings().withFiles {
		n, shown := entry.Node, map[string]bool{}
		notes := slices.Concat(e.feeds.readingOf(n).Notes, e.feeds.rowNotes)
		for _, f := range []*model.Feed{n.Feed, n.TrainingData, n.ValidationData} {
			for _, note := range notes {
				if f != nil && isAbout(note, f) && !shown[note] {
					shown[note] = true
					rows = append(rows, nodeRow{entry, ui.Row{Cells: []string{entry.Title(), shortened(note, f.Path)}, Color: ui.Colors.Muted}})
				}
			}
		}
	}
	return rows
}

func isAbout(note string, f *model.Feed) bool { return strings.HasPrefix(note, f.Path+": ") }

func (e *editor) goToNextProblem() {
	rows := slices.DeleteFunc(e.problemRows(), func(row nodeRow) bool { return row.entry == nil })
	if len(rows) == 0 {
		e.tell("No node has a problem")
		return
	}
	selected := e.selected()
	last := -1
	for i, row := range rows {
		if row.entry == selected {
			last = i
		}
	}
	e.goToProblem(rows[(last+1)%len(rows)].entry)
}

// goToProblem comes near enough for the node's message and fixes to show.
func (e *editor) goToProblem(entry *model.Entry) {
	if e.goTo(entry); entry.Cause != nil {
		e.revealCallout(entry)
	}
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
