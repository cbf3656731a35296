package workspace

import (
	"cmp"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	fynetheme "fyne.io/fyne/v2/theme"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/nodepage"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/ui"
)

// Panel is one of the three round the canvas. Its size, and whether it shows, are the same in every tab.
type Panel int

// The panels, and how many there are.
const (
	PalettePanel Panel = iota
	SidePanel
	BottomPanel
	PanelCount
)

// In returns the panel's part of the preferences.
func (p Panel) In(all *prefs.Prefs) *prefs.Panel {
	return [...]*prefs.Panel{PalettePanel: &all.Palette, SidePanel: &all.Side, BottomPanel: &all.Bottom}[p]
}

// layOut makes the toolbar and the panels of what the features have given.
func (t *Tab) layOut() {
	t.makePalette()
	t.breadcrumb = ui.NewBreadcrumb(func(crumb int) { t.view.Leave(max(crumb-1, 0)) })
	panics.GuardCallbacks(t.breadcrumb)
	t.toolbar = newToolbar(t.features, t.breadcrumb)

	t.form = nodepage.New(t, t.formSections)
	node := host.Page{Title: host.NodePage, Content: t.form.Content, Refresh: t.form.Show}
	t.side = newPages(slices.Insert(gather(t, func(f host.Feature) []host.Page { return f.SidePages }), 0, node), func() {
		if ui.CommitField(t.window); ui.FocusedEntry(t.window) != nil {
			t.view.Focus()
		}
	})

	t.bottom = newPages(gather(t, func(f host.Feature) []host.Page { return f.Pages }), t.LayOutPanels)
	t.bottom.tabs.Slack, t.footers = t.bottom.tabs.Gap/2, container.NewVBox()
	for _, f := range t.features {
		if f.Footer != nil {
			t.footers.Add(f.Footer)
		}
	}
	t.bottom.content = container.NewBorder(nil, t.footers, nil, nil, t.bottom.content)

	bottom := ui.NewSplit(ui.Bottom, 0, t.bottom.content, container.NewBorder(t.toolbar.pathRow, nil, nil, nil, t.view.Canvas))
	side := ui.NewSplit(ui.Right, 0, t.side.content, bottom)
	palette := ui.NewSplit(ui.Left, 0, t.palette, side)
	t.splits = [...]*ui.Split{PalettePanel: palette, SidePanel: side, BottomPanel: bottom}
	for which, split := range t.splits {
		split.OnResized = func(extent float32) { t.shell.ChangePanel(Panel(which), func(p *prefs.Panel) { p.Size = extent }) }
	}
	t.LayOutPanels()
	t.Content = container.NewBorder(ui.Inset(12, 4, t.toolbar.buttons), t.statusBar, nil, nil, palette)
}

// LayOutPanels gives the panels the sizes that the preferences have.
func (t *Tab) LayOutPanels() {
	all := t.shell.Prefs()
	for which := range PanelCount {
		p := which.In(&all)
		if which == BottomPanel && p.Size == 0 {
			p.Size = t.bottomHeight()
		}
		t.splits[which].SetPanel(p.Size, p.Hidden)
	}
}

// bottomHeight is what suits the page in front.
func (t *Tab) bottomHeight() float32 {
	const usual = 200
	page := t.bottom.list[t.bottom.tabs.Selected()]
	if page.Rows == nil {
		return cmp.Or(page.Height, usual)
	}
	height := t.bottom.tabs.MinSize().Height + 2*tabsMargin + ui.RowListHeight(page.Rows()) + fynetheme.Padding()
	if page.AboveFooters {
		height += t.footers.MinSize().Height + fynetheme.Padding()
	}
	return height
}

// RefreshBottom brings the bottom panel up to date, unless it is hidden.
func (t *Tab) RefreshBottom() {
	if t.bottom.content.Visible() {
		t.bottom.refresh()
	}
}

// SelectPage implements host.Host.
func (t *Tab) SelectPage(title string) {
	t.side.tabs.Select(t.side.index(title))
	t.bottom.tabs.Select(t.bottom.index(title))
}

// ShowPage implements host.Host.
func (t *Tab) ShowPage(title string) {
	which, all := PalettePanel, t.shell.Prefs()
	if t.side.index(title) >= 0 {
		which = SidePanel
	} else if t.bottom.index(title) >= 0 {
		which = BottomPanel
	}
	if which.In(&all).Hidden {
		t.shell.ChangePanel(which, func(p *prefs.Panel) { p.Hidden = false })
	}
	t.SelectPage(title)
	t.LayOutPanels() // the page may want more rows than it did
}

// FocusPage implements host.Host.
func (t *Tab) FocusPage(title string) {
	switch t.ShowPage(title); title {
	case host.PalettePage:
		t.palette.Focus()
	case host.NodePage:
		t.form.FocusName()
	}
}

const tabsMargin = 2

// pages is a panel with a row of tabs over the page that they select.
type pages struct {
	content fyne.CanvasObject
	tabs    *ui.Tabs
	list    []host.Page
}

// newPages calls selected when another page has come to the front, before that is refreshed.
func newPages(list []host.Page, selected func()) *pages {
	var titles []string
	// Hidden pages stay in the window, where a change of theme reaches them.
	stack := container.NewStack()
	for _, page := range list {
		if titles = append(titles, page.Title); !slices.Contains(stack.Objects, page.Content) {
			stack.Add(page.Content)
		}
	}
	ui.ShowOnly(stack, list[0].Content)
	p := &pages{tabs: ui.NewTabs(titles...), list: list}
	p.content = container.NewBorder(ui.Inset(ui.Margin, tabsMargin, p.tabs), nil, nil, nil, stack)
	p.tabs.OnSelected = func(index int) {
		ui.ShowOnly(stack, list[index].Content)
		selected()
		p.refresh()
		stack.Refresh()
	}
	return p
}

func (p *pages) index(title string) int {
	return slices.IndexFunc(p.list, func(page host.Page) bool { return page.Title == title })
}

func (p *pages) refresh() {
	for i, page := range p.list {
		panics.Guard(func() {
			title := page.Title
			if page.Count != nil {
				if count := page.Count(); count > 0 {
					title = fmt.Sprintf("%s (%d)", title, count)
				}
			}
			if p.tabs.SetTitle(i, title); i == p.tabs.Selected() && page.Refresh != nil {
				page.Refresh()
			}
		})
	}
}

// toolbar is the features' buttons over the panels, and their offers beside the path over the canvas.
type toolbar struct {
	buttons, pathRow, offerRow *fyne.Container
	offers                     []host.Offer
	offered                    int // the index of the one that shows, or -1
}

func newToolbar(features []host.Feature, path fyne.CanvasObject) *toolbar {
	b := &toolbar{offerRow: container.NewStack(), offered: -1}
	var groups [][]fyne.CanvasObject
	var trailing fyne.CanvasObject
	for _, f := range features {
		if b.offers, trailing = append(b.offers, f.Offers...), cmp.Or(trailing, f.Trailing); len(f.Buttons) > 0 {
			groups = append(groups, f.Buttons)
		}
	}
	b.buttons, b.pathRow = ui.NewToolbar(groups, trailing), container.NewBorder(nil, nil, nil, b.offerRow, path)
	return b
}

func (b *toolbar) refreshOffer(h host.Host) {
	first := slices.IndexFunc(b.offers, func(o host.Offer) bool { return !o.Minor && o.Applies() })
	if first < 0 {
		first = slices.IndexFunc(b.offers, func(o host.Offer) bool { return o.Minor && o.Applies() })
	}
	if first == b.offered {
		return
	}
	b.offered, b.offerRow.Objects = first, nil
	if first >= 0 {
		b.offerRow.Add(ui.Inset(8, 1, ui.NewOutlinedButton(b.offers[first].Text, h.Guarded(b.offers[first].Do))))
	}
	b.pathRow.Refresh()
}
