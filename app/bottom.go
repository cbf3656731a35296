package app

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/internal/look"
	"github.com/gradwire/gradwire/model"
)

const (
	problemsTab = iota
	profileTab
	breakpointsTab
)

// bottomPanel lists nodes under the canvas. A click on a row leads to its node.
type bottomPanel struct {
	*editor
	content fyne.CanvasObject
	tabs    *ui.Tabs
	lists   [3]nodeList
}

type nodeList struct {
	*ui.RowList
	rows    []ui.Row
	entries []*model.Entry
}

func (l *nodeList) add(entry *model.Entry, row ui.Row) {
	l.rows, l.entries = append(l.rows, row), append(l.entries, entry)
}

func newBottomPanel(e *editor) *bottomPanel {
	p := &bottomPanel{editor: e, tabs: ui.NewTabs("Problems", "Profile", "Breakpoints")}
	node, op := ui.Column{Title: "node", Width: 170}, ui.Column{Title: "op", Width: 120}
	p.lists[problemsTab].RowList = ui.NewRowList("No problems.", node, ui.Column{Title: "message"})
	p.lists[profileTab].RowList = ui.NewRowList("Run or profile the graph to see each node's time.", node, op,
		ui.Column{Title: "time", Width: 76}, ui.Column{Title: "calls", Width: 60}, ui.Column{Title: "GFLOP/s", Width: 76}, ui.Column{Title: "memory", Width: 86})
	p.lists[breakpointsTab].RowList = ui.NewRowList("To stop before a node, select it and press F9.", node, op)
	var pages []fyne.CanvasObject
	for i := range p.lists {
		list := &p.lists[i]
		list.OnTapped = func(row int) {
			if entry := list.entries[row]; entry != nil {
				e.goTo(entry)
			} else {
				e.askDropLostOutputs()
			}
		}
		pages = append(pages, list.RowList)
	}
	p.content = paged(p.tabs, pages, nil)
	return p
}

// paged puts tabs over the page that they select. selected may be nil.
func paged(tabs *ui.Tabs, pages []fyne.CanvasObject, selected func()) fyne.CanvasObject {
	stack := container.NewStack(pages[0])
	tabs.OnSelected = func(index int) {
		stack.Objects[0] = pages[index]
		if selected != nil {
			selected()
		}
		stack.Refresh()
	}
	return container.NewBorder(ui.Inset(ui.Margin, 2, tabs), nil, nil, nil, stack)
}

func (p *bottomPanel) refresh() {
	for i := range p.lists {
		p.lists[i].rows, p.lists[i].entries = nil, nil
	}
	p.listProblems(&p.lists[problemsTab])
	p.listTimes(&p.lists[profileTab])
	for _, entry := range p.checked.Entries {
		if entry.Node.Breakpoint != nil {
			p.lists[breakpointsTab].add(entry, ui.Row{Cells: []string{entry.Title(), entry.Node.Op}})
		}
	}
	for i := range p.lists {
		p.lists[i].SetRows(p.lists[i].rows)
	}
	for tab, title := range map[int]string{problemsTab: "Problems", breakpointsTab: "Breakpoints"} {
		if count := len(p.lists[tab].rows); count > 0 {
			title = fmt.Sprintf("%s (%d)", title, count)
		}
		p.tabs.SetTitle(tab, title)
	}
}

func (p *bottomPanel) listProblems(list *nodeList) {
	if f := p.run.failure; f != nil {
		list.add(f.entry, ui.Row{Cells: []string{f.entry.Title(), f.message}, Color: look.Dark.Problem})
	}
	for i, problem := range slices.Concat(p.checked.Problems, p.checked.Warnings) {
		row := ui.Row{Cells: []string{"output " + problem.ID, problem.Message}, Color: look.Dark.Problem}
		if problem.Entry != nil {
			row.Cells[0] = problem.Entry.Title()
		}
		if i >= len(p.checked.Problems) {
			row.Color = look.Dark.Paused
		}
		list.add(problem.Entry, row)
	}
	for _, entry := range p.checked.Entries {
		if feed.Unfed(p.checked, entry) && entry.Node.Feed == nil {
			list.add(entry, ui.Row{Cells: []string{entry.Title(), "has no data yet: give it a value or feed it a file"}, Color: look.Dark.Paused})
		}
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

func (p *bottomPanel) listTimes(list *nodeList) {
	times := slices.SortedFunc(maps.Values(p.run.times), func(a, b nodeTime) int {
		return cmp.Or(cmp.Compare(b.Median, a.Median), cmp.Compare(a.entry.Node.ID, b.entry.Node.ID))
	})
	for _, t := range times {
		list.add(t.entry, ui.Row{
			Cells: []string{t.entry.Title(), t.entry.Node.Op, human.Duration(t.Median), strconv.Itoa(t.Calls), human.Rate(t.Operations(), t.Median), human.Bytes(t.Bytes())},
			Bar:   float64(t.Median) / float64(max(times[0].Median, 1)),
		})
	}
}
