// Package problems lists what is wrong with a graph, and offers fixes.
package problems

import (
	"image/color"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/model"
)

type problems struct {
	host.Host
	doc  *document.Controller
	view *view.View
}

// New adds the Problems page.
func New(h host.Host) host.Feature {
	const fewRows = 3
	p := &problems{Host: h, doc: h.Document(), view: h.View()}
	list := host.NewNodeList(h, "No problems.", host.NodeColumn, ui.Column{Title: "message"})
	list.OnNode = p.goToProblem
	list.OnNoNode = func(row host.NodeRow) {
		for _, problem := range h.Problems() {
			if problem.Title == row.Cells[0] && problem.Open != nil {
				problem.Open()
				return
			}
		}
		p.askDropLostOutputs()
	}
	next := host.Action{Label: "Go to the next problem", Key: host.CtrlShift(fyne.KeyM), Do: p.goToNextProblem}
	return host.Feature{
		Menus: []host.Menu{{Title: "Graph", Actions: []host.Action{next}}},
		Pages: []host.Page{{
			Title: "Problems", Content: list.RowList, Rows: func() int { return fewRows }, Count: p.count,
			Refresh: func() { list.SetNodes(append(p.problemRows(), p.noteRows()...)) },
		}},
	}
}

func (p *problems) count() int {
	return len(p.doc.Checked().Problems) + len(p.doc.Checked().Warnings) + len(p.doc.Unfed()) + len(p.Problems())
}

// rowFor has the title of the entry, or else the one given.
func rowFor(entry *model.Entry, title, message string, ink color.NRGBA) host.NodeRow {
	if entry != nil {
		title = entry.Title()
	}
	return host.NodeRow{Entry: entry, Row: ui.Row{Cells: []string{title, message}, Color: ink}}
}

// problemRows lists the first of each kind. Making a row of every one would slow each edit of a large graph.
func (p *problems) problemRows() (rows []host.NodeRow) {
	const mostOfAKind = 500
	for _, problem := range p.Problems() {
		rows = append(rows, rowFor(problem.Entry, problem.Title, problem.Message, ui.Colors.Problem))
	}
	for kind, problems := range [][]*model.Problem{p.doc.Checked().Problems, p.doc.Checked().Warnings} {
		ink := [...]color.NRGBA{ui.Colors.Problem, ui.Colors.Paused}[kind]
		for _, problem := range problems[:min(len(problems), mostOfAKind)] {
			rows = append(rows, rowFor(problem.Entry, "output "+problem.ID, problem.Message, ink))
		}
	}
	unfed := p.doc.Unfed()
	for _, entry := range unfed[:min(len(unfed), mostOfAKind)] {
		rows = append(rows, rowFor(entry, "", "has no data yet: give it a value or feed it a file", ui.Colors.Paused))
	}
	return rows
}

// noteRows lists what was skipped or assumed in reading each variable's files. A note is no problem, and is not counted as one.
func (p *problems) noteRows() (rows []host.NodeRow) {
	for _, entry := range p.doc.WithFiles() {
		n, shown := entry.Node, map[string]bool{}
		notes := slices.Concat(p.doc.Feeds.ReadingOf(n).Notes, p.doc.Feeds.RowNotes)
		for _, f := range []*model.Feed{n.Feed, n.TrainingData, n.ValidationData} {
			for _, note := range notes {
				if f != nil && document.IsAbout(note, f) && !shown[note] {
					shown[note] = true
					rows = append(rows, rowFor(entry, "", document.ShortenPath(note, f.Path), ui.Colors.Muted))
				}
			}
		}
	}
	return rows
}

func (p *problems) goToNextProblem() {
	rows := slices.DeleteFunc(p.problemRows(), func(row host.NodeRow) bool { return row.Entry == nil })
	if len(rows) == 0 {
		p.Tell("No node has a problem")
		return
	}
	selected := p.view.Selected()
	last := -1
	for i, row := range rows {
		if row.Entry == selected {
			last = i
		}
	}
	p.goToProblem(rows[(last+1)%len(rows)].Entry)
}

// goToProblem comes near enough for the node's message and fixes to show.
func (p *problems) goToProblem(entry *model.Entry) {
	if p.view.GoTo(entry); entry.Cause != nil {
		p.view.RevealCallout(entry)
	}
}

// askDropLostOutputs mends the one kind of problem that has no node to go to.
func (p *problems) askDropLostOutputs() {
	ui.Dialog{
		Title: "Remove the faulty outputs?", OK: "Remove",
		Content: ui.NewLabel("The graph lists outputs that name no value, or that share a name.").Wrapped(),
		OnOK: func() error {
			p.doc.Apply("remove faulty outputs", p.doc.Current().Edit(nil, func(top *model.Body) {
				top.Outputs = slices.DeleteFunc(top.Outputs, func(r model.Ref) bool {
					return slices.ContainsFunc(p.doc.Checked().Problems,
						func(found *model.Problem) bool { return found.Entry == nil && found.ID == r.Label() })
				})
			}))
			return nil
		},
	}.Show(p.Window())
}
