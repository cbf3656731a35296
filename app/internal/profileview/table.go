package profileview

import (
	"slices"
	"sort"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/profiletable"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/profiler"
)

const (
	rowHeight, headingHeight = 19, 18
	columnGap, indent        = 8, 12
)

// column is a column on screen. The name's width is a least one.
type column struct {
	*profiletable.Column
	width float32
}

// byImportance is the order in which columns get room.
var byImportance = []column{
	{profiletable.Name, 170}, {profiletable.Median, 68}, {profiletable.Share, 100}, {profiletable.Fate, 190}, {profiletable.Op, 90}, {profiletable.Rate, 70},
	{profiletable.Limit, 84}, {profiletable.Bytes, 76}, {profiletable.Calls, 56}, {profiletable.Spread, 64},
}

// table lists the rows of one view. A click on a heading sorts by it, and another turns the order round.
type table struct {
	widget.BaseWidget
	list   ui.DrawnList
	report *profiler.Report
	view   profiletable.View
	rows   []profiler.Row
	// longest is the greatest share of the run that a row of nodes has.
	longest float64

	by       *profiletable.Column
	reversed bool
	// filled has the columns that some row says something in, and columns those of them that fit.
	filled, columns []column
}

func newTable(pick func([]*ops.Node)) *table {
	t := &table{by: profiletable.Median}
	t.ExtendBaseWidget(t)
	t.list = ui.NewDrawnList(rowHeight, t.drawRow, func(row int) {
		pick(t.rows[row].Nodes)
		t.list.Select(row) // of several rows that cover the selection, this is the one
	})
	return t
}

func (t *table) show(report *profiler.Report, view profiletable.View) {
	t.report, t.view, t.longest = report, view, 0
	t.rows = profiletable.Sort(report, view.Rows(report), t.by, t.reversed)
	for _, row := range t.rows {
		t.longest = max(t.longest, profiletable.ShareOfRun(report, row))
	}
	if len(t.rows) > 0 {
		t.rows = append(t.rows, report.Overheads...)
	}
	t.filled = slices.DeleteFunc(slices.Clone(byImportance), func(c column) bool {
		return !slices.ContainsFunc(t.rows, func(row profiler.Row) bool { return row.Nodes != nil && c.Text(report, row) != "" })
	})
	t.list.Restart(len(t.rows), "This graph has no groups, loops or cases.")
	t.Refresh()
}

// highlight picks the row that covers most of the nodes, and of those the narrowest and then the slowest.
func (t *table) highlight(nodes map[*ops.Node]bool) {
	best, bestRank := -1, []int64{1}
	for i, row := range t.rows {
		var covered int64
		for _, n := range row.Nodes {
			if nodes[n] {
				covered++
			}
		}
		if rank := []int64{covered, -int64(len(row.Nodes)), int64(row.Median)}; covered > 0 && slices.Compare(rank, bestRank) > 0 {
			best, bestRank = i, rank
		}
	}
	t.list.Select(best)
}

// Tapped sorts by the column under the click.
func (t *table) Tapped(event *fyne.PointEvent) {
	x := event.Position.X - ui.Margin
	for _, c := range t.columns {
		if x -= c.width; x < 0 {
			t.by, t.reversed = c.Column, t.by == c.Column && !t.reversed
			t.show(t.report, t.view)
			t.list.Widget().Refresh()
			return
		}
	}
}

func (t *table) CreateRenderer() fyne.WidgetRenderer {
	return paint.NewRenderer(t, t.draw, func() fyne.Size { return fyne.NewSize(200, 2*rowHeight) })
}

// arrange gives what is left over to the name, the words about the plan, and the bars.
func (t *table) arrange(room float32) {
	t.columns = t.columns[:0]
	for i, c := range t.filled {
		if c.width <= room || i < 2 {
			t.columns, room = append(t.columns, c), room-c.width
		}
	}
	slices.SortFunc(t.columns, func(a, b column) int {
		return slices.Index(profiletable.Columns, a.Column) - slices.Index(profiletable.Columns, b.Column)
	})
	stretches := func(c column) bool {
		return c.Column == profiletable.Name || c.Column == profiletable.Fate || c.Column == profiletable.Share || c.Column == profiletable.Op
	}
	var flexible float32
	for _, c := range t.columns {
		if stretches(c) {
			flexible += c.width
		}
	}
	for i, c := range t.columns {
		if stretches(c) {
			t.columns[i].width += room * c.width / flexible
		}
	}
}

func (t *table) draw(p *paint.Painter, box paint.Box) {
	line := box.CutTop(headingHeight).Inset(ui.Margin, 0)
	t.arrange(line.W)
	for _, c := range t.columns {
		title, ink := c.Title, colors.Muted
		if c.Column == profiletable.Name {
			title = string(t.view)
		}
		if c.Column == t.by {
			title, ink = title+map[bool]string{true: "▾", false: "▴"}[t.reversed == (c.Number == nil)], colors.Text
		}
		if cell := cutCell(&line, c); c.Number == nil || c.Column == profiletable.Share {
			p.Text(cell, title, paint.SmallMono, ink)
		} else {
			p.TextRight(cell, title, paint.SmallMono, ink)
		}
	}
	p.Place(t.list.Widget(), box)
}

func cutCell(line *paint.Box, c column) paint.Box {
	cell := line.CutLeft(c.width)
	if c.Column == profiletable.Share || c.Column == profiletable.Fate {
		cell.CutLeft(columnGap)
	}
	cell.CutRight(columnGap)
	return cell
}

func (t *table) drawRow(p *paint.Painter, index int, line paint.Box) {
	row := t.rows[index]
	for _, c := range t.columns {
		cell, text, ink := cutCell(&line, c), c.Text(t.report, row), colors.Text
		if row.Nodes == nil || row.Calls == 0 || c.Column == profiletable.Op || c.Column == profiletable.Fate {
			ink = colors.Muted
		}
		switch {
		case c.Column == profiletable.Name:
			cell.CutLeft(min(float32(row.Depth*indent), cell.W/2))
			if row.Fate == profiler.Folded && row.Nodes == nil {
				text = paint.Small.Elide("once: "+text, cell.W)
			}
			p.Text(cell, shortened(text, cell.W), paint.Small, ink)
		case c.Column == profiletable.Share:
			p.TextRight(cell.CutRight(38), text, paint.SmallMono, ink)
			if share := profiletable.ShareOfRun(t.report, row); share > 0 {
				cell.W = max((cell.W-2)*float32(min(share/t.longest, 1)), 2)
				p.Fill(cell.Inset(0, 5), 2, colors.Time)
			}
		case c.Number == nil:
			p.Text(cell, text, paint.Small, ink)
		default:
			p.TextRight(cell, text, paint.SmallMono, ink)
		}
	}
}

// shortened fits a node's path into a width. It drops what PyTorch's exporter adds to every
// name, and then the start, since the end is what tells a node from its neighbours.
func shortened(path string, width float32) string {
	const mostRunes = 200 // more fit no column, and measuring is slow
	if module, _, exported := strings.Cut(path, "_output_0"); exported && !strings.Contains(path, "›") {
		path = strings.TrimPrefix(module, "/")
	}
	runes := []rune(path)
	if len(runes) <= mostRunes && paint.Small.Width(path) <= width {
		return path
	}
	runes = runes[max(len(runes)-mostRunes, 0):]
	cut := sort.Search(len(runes), func(i int) bool { return paint.Small.Width("…"+string(runes[i:])) <= width })
	return "…" + string(runes[cut:])
}
