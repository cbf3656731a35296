package ui

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"
)

var testItems = []Item{
	{Name: "logSoftmax", Family: "Network"},
	{Name: "matmul", Family: "Maths", Aliases: []string{"dot"}, Help: "Multiplies matrices."},
	{Name: "softmax", Family: "Network"},
	{Name: "log", Family: "Maths"},
	{Name: "mul", Family: "Maths"},
}

func TestSearchRanksExactThenPrefixThenFuzzy(t *testing.T) {
	for query, want := range map[string]string{
		"log": "log logSoftmax", "MUL": "mul matmul", "soft": "softmax logSoftmax", "dot": "matmul",
		"lsm": "logSoftmax", "log soft": "logSoftmax", "matrices": "matmul", "zz": "",
	} {
		var names []string
		for _, item := range Matching(testItems, query) {
			names = append(names, item.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}

func newTestPalette(t *testing.T) (c fyne.Canvas, p *Palette, picked *[]string) {
	t.Helper()
	picked = new([]string)
	c = newCanvas(t, func() fyne.CanvasObject {
		p = NewPalette(testItems)
		return p
	})
	p.OnPicked = func(item Item) { *picked = append(*picked, item.Name) }
	return c, p, picked
}

func TestPaletteFamiliesCollapse(t *testing.T) {
	_, p, _ := newTestPalette(t)
	expect(t, texts(p.list), "▾ Network", "logSoftmax", "softmax", "▾ Maths", "matmul", "log", "mul")
	tapRow(p.list, 0)
	expect(t, texts(p.list), "▸ Network", "▾ Maths", "matmul", "log", "mul")
}

func TestPalettePicksByKeysAndDoubleClick(t *testing.T) {
	c, p, picked := newTestPalette(t)
	p.Focus()
	typeText(c, "zz")
	press(c, fyne.KeyReturn, fyne.KeyEscape)
	p.Focus()
	typeText(c, "log")
	press(c, fyne.KeyDown, fyne.KeyDown, fyne.KeyReturn)
	if p.field.Text() != "" || c.Focused() != nil {
		t.Errorf("picking left the text %q and the focus on %T", p.field.Text(), c.Focused())
	}
	tapRow(p.list, 2)
	press(c, fyne.KeyDown, fyne.KeyReturn) // over a heading
	tapRow(p.list, 6)
	tapRow(p.list, 6)
	expect(t, *picked, "logSoftmax", "matmul", "mul")
}

func TestPaletteReportsHoverDragAndDrop(t *testing.T) {
	c, p, _ := newTestPalette(t)
	var names []string
	var places []fyne.Position
	p.OnHover = func(item Item) { names = append(names, item.Name) }
	p.OnDrag = func(item Item, at fyne.Position) { names, places = append(names, item.Name), append(places, at) }
	p.OnDrop = p.OnDrag

	start := fyne.NewPos(40, 1.5*itemHeight)
	p.list.MouseIn(&desktop.MouseEvent{PointEvent: fyne.PointEvent{Position: start}})
	p.list.MouseOut()
	far := fyne.NewPos(500, 300)
	p.list.Dragged(&fyne.DragEvent{
		PointEvent: fyne.PointEvent{Position: start.AddXY(50, 50), AbsolutePosition: far}, Dragged: fyne.NewDelta(50, 50),
	})
	p.list.DragEnd()
	expect(t, names, "logSoftmax", "", "logSoftmax", "logSoftmax")
	expect(t, places, far, far)
	expect(t, c.Overlays().List())
}

func TestPopUpSearch(t *testing.T) {
	c := blankCanvas(t)
	var picked []string
	show := func() {
		ShowSearch(c, fyne.NewPos(790, 590), "", testItems, func(item Item) { picked = append(picked, item.Name) })
	}
	show()
	if card := c.Overlays().Top().(*searchPopUp).card; card.X+card.W > 800 || card.Y+card.H > 600 {
		t.Errorf("the card %v leaves the window", card)
	}
	press(c, fyne.KeyEscape)
	show()
	test.TapCanvas(c, fyne.NewPos(5, 5))
	show()
	typeText(c, "mul")
	press(c, fyne.KeyDown, fyne.KeyReturn)
	if expect(t, picked, "matmul"); ModalOpen(c) {
		t.Error("a search is still open")
	}
}
