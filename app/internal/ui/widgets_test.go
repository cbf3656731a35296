package ui

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
)

func TestButtonKeepsItsWidthAndObeysSetEnabled(t *testing.T) {
	blankCanvas(t)
	taps := 0
	button := NewPrimaryButton("▶ Run", func() { taps++ }).Reserve("▶ Continue")
	size := button.MinSize()
	button.SetText("▶ Continue")
	test.Tap(button)
	button.SetEnabled(false)
	test.Tap(button)
	if button.MinSize() != size || taps != 1 {
		t.Errorf("the size went from %v to %v, and %d taps counted", size, button.MinSize(), taps)
	}
}

func TestTabsReportOnlyChanges(t *testing.T) {
	blankCanvas(t)
	tabs := NewTabs("Problems", "Profile")
	var selected []int
	tabs.OnSelected = func(index int) { selected = append(selected, index) }
	tabs.SetTitle(0, "Problems (1)")
	test.TapAt(tabs, fyne.NewPos(tabs.MinSize().Width-2, 10))
	test.TapAt(tabs, fyne.NewPos(700, 10))
	tabs.Select(1)
	tabs.Select(0)
	expect(t, selected, 1, 0)
	expect(t, texts(tabs), "Problems (1)", "Profile")
}

func TestBreadcrumbElidesOnlyItsLongestCrumb(t *testing.T) {
	var tapped []int
	crumbs := NewBreadcrumb(func(index int) { tapped = append(tapped, index) })
	newCanvas(t, func() fyne.CanvasObject { return crumbs })
	crumbs.SetCrumbs(strings.Repeat("long", 100), "body")
	if shown := texts(crumbs); !strings.HasSuffix(shown[0], "…") || shown[1] != "body" {
		t.Errorf("it shows %q", shown)
	}
	test.TapAt(crumbs, fyne.NewPos(780, 10))
	test.TapAt(crumbs, fyne.NewPos(30, 10))
	expect(t, tapped, 1, 0)
}

func TestStatusBarKeepsItsRightText(t *testing.T) {
	status := NewStatusBar()
	newCanvas(t, func() fyne.CanvasObject { return status })
	status.SetRight("100%")
	status.SetError(strings.Repeat("bad\n", 1000))
	if shown := texts(status); shown[0] != "100%" || !strings.HasSuffix(shown[1], "…") {
		t.Errorf("it shows %q", shown)
	}
}

func TestRowListDrawsOnlyTheRowsInView(t *testing.T) {
	rows := NewRowList("No problems", Column{Title: "node", Width: 100}, Column{Title: "message"})
	newCanvas(t, func() fyne.CanvasObject { return rows })
	expect(t, texts(rows), "No problems")

	many := make([]Row, 100_000)
	for i := range many {
		many[i].Cells = []string{strconv.Itoa(i)}
	}
	rows.SetRows(many)
	rows.Select(len(many) - 1)
	if shown := texts(rows); len(shown) > 30 || !slices.Contains(shown, "99999") {
		t.Errorf("it shows %q", shown)
	}
	var tapped []int
	rows.OnTapped = func(row int) { tapped = append(tapped, row) }
	test.TapAt(rows.list, fyne.NewPos(40, rows.list.Size().Height-2))
	rows.SetRows(many[:2])
	tapRow(rows.list, 1)
	tapRow(rows.list, 2)
	expect(t, tapped, 99999, 1)
}

func TestSplitKeepsItsPanelsSizeUntilDragged(t *testing.T) {
	blankCanvas(t)
	panel, rest := NewLabel("panel"), NewLabel("rest")
	split := NewSplit(Right, 300, panel, rest)
	var widths []float32
	for _, act := range []func(){
		func() { split.Resize(fyne.NewSize(800, 600)) },
		func() { split.Resize(fyne.NewSize(1000, 600)) },
		func() { split.divider.Dragged(&fyne.DragEvent{Dragged: fyne.NewDelta(-40, 0)}) },
		func() { split.divider.Dragged(&fyne.DragEvent{Dragged: fyne.NewDelta(2000, 0)}) },
	} {
		act()
		widths = append(widths, panel.Size().Width)
	}
	expect(t, widths, 300, 300, 340, panel.MinSize().Width)
}

func TestSelectStepsThroughItsOptions(t *testing.T) {
	var changes []string
	choice := NewSelect([]string{"a", "b"}, "a", func(option string) { changes = append(changes, option) })
	c := newCanvas(t, func() fyne.CanvasObject { return choice })
	c.Focus(choice)
	press(c, fyne.KeyDown, fyne.KeyDown, fyne.KeyUp)
	expect(t, changes, "b", "a")
}
