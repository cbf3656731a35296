package profileview

import (
	"slices"
	"sort"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/ui/paint"
	"github.com/gradwire/gradwire/internal/debug/profiletable"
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
	{profiletable.Name, 170}, {profiletable.Median, 68}, {profiletable.Share, 100}, {profiletable.Fate, 190}, {profiletable.Op, 90},
	{profiletable.Rate, 70},
	{profiletable.Limit, 84}, {profiletable.Bytes, 76}, {profiletable.Calls, 56}, {profiletable.Spread, 64},
}

// table lists the rows of one view. A click on a heading sorts by it, and another turns the order round.
// A click on a group shows or hides those inside it.
type table struct {
	widget.BaseWidget
	list   ui.DrawnList
	report *profiler.Report
	view   profiletable.View
	// all has the view's rows in order, and lines those that no shut group hides. open has the groups by name.
	all   []profiler.Row
	lines []line
	open  map[string]bool
	// longest is the greatest share of the run that a row of nodes has.
	longest float64

	by       *profiletable.Column
	reversed bool
	// filled has the columns that some row says something in, and columns those of them that fit.
	filled, columns []column
}

// line is a row on screen. Under a group, label leaves out that group's name.
type line struct {
	profiler.Row
	label    string
	branches bool
}

func newTable(pick func([]*ops.Node)) *table {
	t := &table{by: profiletable.Median, open: map[string]bool{}}
	t.ExtendBaseWidget(t)
	t.list = ui.NewDrawnList(rowHeight, t.drawRow, func(row int) {
		chosen := t.lines[row]
		if pick(chosen.Nodes); chosen.branches {
			t.open[chosen.Name] = !t.open[chosen.Name]
			t.unfold()
			last := row
			for last+1 < len(t.lines) && t.lines[last+1].Depth > chosen.Depth {
				last++
			}
			t.list.Select(last) // to bring what it holds into view
		}
		t.list.Select(row) // of several rows that cover the selection, this is the one
	})
	return t
}

func (t *table) show(report *profiler.Report, view profiletable.View) {
	t.report, t.view, t.longest = report, view, 0
	t.all = profiletable.Sort(report, view.Rows(report), t.by, t.reversed)
	for _, row := range t.all {
		t.longest = max(t.longest, profiletable.ShareOfRun(report, row))
	}
	if len(t.all) > 0 {
		t.all = append(t.all, report.Overheads...)
	}
	t.filled = slices.DeleteFunc(slices.Clone(byImportance), func(c column) bool {
		return !slices.ContainsFunc(t.all, func(row profiler.Row) bool { return row.Nodes != nil && c.Text(report, row) != "" })
	})
	t.unfold()
	t.Refresh()
}

// unfold lists the rows that show. A group with none beside it starts open.
func (t *table) unfold() {
	inside := map[int]int{}
	var around []int
	parents := make([]int, len(t.all))
	for i, row := range t.all {
		around, parents[i] = around[:min(row.Depth, len(around))], -1
		if len(around) > 0 {
			parents[i] = around[len(around)-1]
		}
		if around = append(around, i); row.Nodes != nil {
			inside[parents[i]]++
		}
	}
	t.lines = t.lines[:0]
	shows := make([]bool, len(t.all))
	for i, row := range t.all {
		label, parent := row.Name, parents[i]
		if _, chosen := t.open[row.Name]; !chosen && inside[i] > 0 {
			t.open[row.Name] = inside[parent] == 1
		}
		if parent >= 0 {
			label = strings.TrimLeft(strings.TrimPrefix(label, t.all[parent].Name), "/› ")
		}
		if shows[i] = parent < 0 || shows[parent] && t.open[t.all[parent].Name]; shows[i] {
			t.lines = append(t.lines, line{row, label, inside[i] > 0})
		}
	}
	t.list.Restart(len(t.lines), "This graph has no groups, loops or cases.")
}

// highlight picks the row that covers most of the nodes, and of those the narrowest and then the slowest.
func (t *table) highlight(nodes map[*ops.Node]bool) {
	best, bestRank := -1, []int64{1}
	for i, row := range t.lines {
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
		return c.Column == profiletable.Name || c.Column == profiletable.Fate || c.Column == profiletable.Share ||
			c.Column == profiletable.Op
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
	headings := box.CutTop(headingHeight).Inset(ui.Margin, 0)
	t.arrange(headings.W)
	for _, c := range t.columns {
		title, ink := c.Title, colors.Muted
		if c.Column == profiletable.Name {
			title = string(t.view)
		}
		if c.Column == t.by {
			title, ink = title+map[bool]string{true: "▾", false: "▴"}[t.reversed == (c.Number == nil)], colors.Text
		}
		if cell := cutCell(&headings, c); c.Number == nil || c.Column == profiletable.Share {
			p.Text(cell, title, paint.SmallMono, ink)
		} else {
			p.TextRight(cell, title, paint.SmallMono, ink)
		}
	}
	p.Place(t.list.Widget(), box)
}

func cutCell(box *paint.Box, c column) paint.Box {
	cell := box.CutLeft(c.width)
	if c.Column == profiletable.Share || c.Column == profiletable.Fate {
		cell.CutLeft(columnGap)
	}
	cell.CutRight(columnGap)
	return cell
}

func (t *table) drawRow(p *paint.Painter, index int, box paint.Box) {
	shown := t.lines[index]
	row := shown.Row
	for _, c := range t.columns {
		cell, text, ink := cutCell(&box, c), c.Text(t.report, row), colors.Text
		if row.Nodes == nil || row.Calls == 0 || c.Column == profiletable.Op || c.Column == profiletable.Fate {
			ink = colors.Muted
		}
		switch {
		case c.Column == profiletable.Name:
			cell.CutLeft(min(float32(row.Depth*indent), cell.W/2))
			if text = shown.label; t.view == profiletable.ByGroup {
				if mark := cell.CutLeft(indent); shown.branches {
					p.Text(mark, map[bool]string{true: "▾", false: "▸"}[t.open[row.Name]], paint.Small, colors.Muted)
				}
			}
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
