package canvas

import (
	"image/color"
	"slices"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"
	fynetheme "fyne.io/fyne/v2/theme"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/model"
)

// shown has two nodes that the document folds into one box, and a note.
func shown(t *testing.T) *Canvas {
	test.NewTempApp(t)
	doc := &model.Document{Body: model.Body{
		Nodes: []*model.Node{{ID: "x", Op: "variable", Group: "g"}, {ID: "y", Op: "neg", Inputs: []model.Ref{{Node: "x"}}, Group: "g"}},
	}}
	doc.Folding = model.Folding{Groups: []string{"g"}}
	doc.Notes = []model.Note{{Text: "a note", Position: model.Position{Y: 200}}}
	c := New(doc)
	test.NewTempWindow(t, c).Resize(fyne.NewSize(800, 600))
	return c
}

func TestEveryNodeIsInViewAndOnlyNodesAreReported(t *testing.T) {
	c := shown(t)
	for _, id := range []string{"x", "y"} {
		at, exists := c.board.NodePosition(id)
		if _, inside := c.board.WorldAt(at); !exists || !inside {
			t.Errorf("%s is not in view", id)
		}
	}
	var told []string
	c.OnSelect = func(ids []string) { told = ids }
	if c.board.TypedShortcut(&fyne.ShortcutSelectAll{}); !slices.Equal(told, []string{"x", "y"}) {
		t.Errorf("was told of %q", told)
	}
	if c.SetDocument(&model.Document{Body: model.Body{Nodes: []*model.Node{{ID: "y", Op: "variable"}}}}); !slices.Equal(c.Selection(),
		[]string{"y"}) {
		t.Errorf("%q are selected in the next document", c.Selection())
	}
	if c.SetDocument(nil); len(c.Selection()) > 0 {
		t.Errorf("%q are selected in no document", c.Selection())
	}
}

func TestADragOnANodeOrAPortPans(t *testing.T) {
	c := shown(t)
	for _, grip := range []func() (fyne.Position, bool){
		func() (fyne.Position, bool) { return c.board.NodePosition("x") },
		func() (fyne.Position, bool) {
			middle, exists := c.board.NodePosition("x")
			var source render.Node
			toPort := source.OutputPos(0).Sub(source.Box().Centre()).Mul(c.board.Viewport().Zoom)
			return middle.AddXY(float32(toPort.X), float32(toPort.Y)), exists
		},
	} {
		event := func(at fyne.Position) *desktop.MouseEvent {
			corner := c.board.WindowAt(c.board.Viewport().Origin)
			return &desktop.MouseEvent{PointEvent: fyne.PointEvent{Position: at.Subtract(corner)}, Button: desktop.MouseButtonPrimary}
		}
		from, _ := grip()
		c.board.MouseDown(event(from))
		c.board.MouseUp(event(from.AddXY(30, 40)))
		if to, _ := grip(); to != from.AddXY(30, 40) {
			t.Errorf("it went from %v to %v", from, to)
		}
	}
}

type fixedVariant struct {
	fyne.Theme
	variant fyne.ThemeVariant
}

func (f fixedVariant) Color(name fyne.ThemeColorName, _ fyne.ThemeVariant) color.Color {
	return f.Theme.Color(name, f.variant)
}

func TestItFollowsTheTheme(t *testing.T) {
	c := shown(t)
	for variant, want := range map[fyne.ThemeVariant]*theme.Colors{fynetheme.VariantLight: theme.Light, fynetheme.VariantDark: theme.Dark} {
		test.ApplyTheme(t, fixedVariant{fynetheme.DefaultTheme(), variant})
		if c.Refresh(); c.colors != want {
			t.Errorf("variant %d has the other's colours", variant)
		}
	}
}
