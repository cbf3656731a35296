package app

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/model"
)

// bottomPanel holds the features' pages, under the canvas.
type bottomPanel struct {
	content, footers fyne.CanvasObject
	tabs             *pageTabs
}

// pageTabs knows the pages by their titles.
type pageTabs struct {
	shell *shell
	row   *ui.Tabs
	pages []page
}

func newBottomPanel(e *editor) *bottomPanel {
	t := &pageTabs{shell: e.shell}
	var titles []string
	var contents []fyne.CanvasObject
	footers := container.NewVBox()
	for _, f := range e.features {
		if f.footer != nil {
			footers.Add(f.footer)
		}
		for _, p := range f.pages {
			t.pages, titles, contents = append(t.pages, p), append(titles, p.title), append(contents, p.content)
		}
	}
	t.row = ui.NewTabs(titles...)
	t.row.Slack = t.row.Gap / 2
	p := &bottomPanel{tabs: t, footers: footers}
	p.content = container.NewBorder(nil, footers, nil, nil, paged(t.row, contents, func() {
		e.layOutPanels()
		p.refresh()
	}))
	return p
}

// Select brings a page to the front, and shows the panel if it was hidden.
func (t *pageTabs) Select(title string) {
	t.shell.showPanel(lowerPanel)
	t.row.Select(slices.IndexFunc(t.pages, func(p page) bool { return p.title == title }))
}

// height is what suits the page in front.
func (p *bottomPanel) height() float32 {
	const usual = 200
	if height := p.tabs.pages[p.tabs.row.Selected()].height; height != nil {
		return height()
	}
	return usual
}

// heightFor is the height at which a table shows so many rows, with no footer.
func (p *bottomPanel) heightFor(rows int) float32 {
	return p.tabs.row.MinSize().Height + 2*tabsMargin + ui.RowListHeight(rows) + theme.Padding()
}

func (p *bottomPanel) refresh() {
	if !p.content.Visible() {
		return
	}
	for i, shown := range p.tabs.pages {
		panics.Guard(func() {
			title := shown.title
			if shown.count != nil {
				if count := shown.count(); count > 0 {
					title = fmt.Sprintf("%s (%d)", title, count)
				}
			}
			if p.tabs.row.SetTitle(i, title); i == p.tabs.row.Selected() && shown.refresh != nil {
				shown.refresh()
			}
		})
	}
}

const tabsMargin = 2

// paged puts tabs over the page that they select. selected may be nil, and a page may serve several tabs.
func paged(tabs *ui.Tabs, pages []fyne.CanvasObject, selected func()) fyne.CanvasObject {
	// Hidden pages stay in the window, where a change of theme reaches them.
	stack := container.NewStack()
	for _, p := range pages {
		if !slices.Contains(stack.Objects, p) {
			stack.Add(p)
		}
	}
	showOnly(stack, pages[0])
	tabs.OnSelected = func(index int) {
		if showOnly(stack, pages[index]); selected != nil {
			selected()
		}
		stack.Refresh()
	}
	return container.NewBorder(ui.Inset(ui.Margin, tabsMargin, tabs), nil, nil, nil, stack)
}

func showOnly(stack *fyne.Container, wanted fyne.CanvasObject) {
	for _, object := range stack.Objects {
		if object != wanted {
			object.Hide()
		}
	}
	wanted.Show()
}

var nodeColumn = ui.Column{Title: "node", Width: 170}

// nodeList is a table for a page, in which a click on a row leads to its node.
type nodeList struct {
	*ui.RowList
	rows []nodeRow
	// onNode answers a click on a row, and onNoNode one on a row that has no node.
	onNode   func(*model.Entry)
	onNoNode func(nodeRow)
}

type nodeRow struct {
	entry *model.Entry
	ui.Row
}

func newNodeList(e *editor, empty string, columns ...ui.Column) *nodeList {
	l := &nodeList{RowList: ui.NewRowList(empty, columns...), onNode: e.goTo}
	l.OnTapped = func(row int) {
		if entry := l.rows[row].entry; entry != nil {
			l.onNode(entry)
		} else if l.onNoNode != nil {
			l.onNoNode(l.rows[row])
		}
	}
	return l
}

func (l *nodeList) show(rows []nodeRow) {
	plain := make([]ui.Row, len(rows))
	for i, row := range rows {
		plain[i] = row.Row
	}
	l.rows = rows
	l.SetRows(plain)
}
