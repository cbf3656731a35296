package ui

import (
	"slices"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/internal/draw/doubleclick"
)

func TestMain(m *testing.M) {
	stopped := time.Now()
	doubleclick.Now = func() time.Time { return stopped }
	m.Run()
}

// newCanvas starts an application and shows what build returns, since widgets measure text when made.
func newCanvas(t *testing.T, build func() fyne.CanvasObject) fyne.Canvas {
	t.Helper()
	test.NewTempApp(t).Settings().SetTheme(Theme())
	window := test.NewTempWindow(t, build())
	window.SetPadded(false)
	window.Resize(fyne.NewSize(800, 600))
	return window.Canvas()
}

func blankCanvas(t *testing.T) fyne.Canvas {
	t.Helper()
	return newCanvas(t, func() fyne.CanvasObject { return NewLabel("") })
}

func press(c fyne.Canvas, keys ...fyne.KeyName) {
	for _, key := range keys {
		c.Focused().TypedKey(&fyne.KeyEvent{Name: key})
	}
}

func typeText(c fyne.Canvas, text string) {
	for _, r := range text {
		c.Focused().TypedRune(r)
	}
}

// texts returns what is written on screen within object.
func texts(object fyne.CanvasObject) (found []string) {
	var children []fyne.CanvasObject
	switch object := object.(type) {
	case *canvas.Text:
		return []string{object.Text}
	case *fyne.Container:
		children = object.Objects
	case fyne.Widget:
		children = test.WidgetRenderer(object).Objects()
	}
	for _, child := range children {
		found = append(found, texts(child)...)
	}
	return found
}

func tapRow(l *list, row int) { test.TapAt(l, fyne.NewPos(40, (float32(row)+0.5)*l.rowHeight)) }

func expect[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
