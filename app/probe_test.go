package app

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	fynecanvas "fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/cli"
	"github.com/gradwire/gradwire/internal/layout/graphviz"
	"github.com/gradwire/gradwire/internal/render"
)

// With asProgram set, the test binary is the program itself. Its one addition
// is a probe that only looks: it tells a test what is on the screen and where,
// so that the test can aim real mouse and key events without fixed coordinates.
const asProgram = "GRADWIRE_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	graphviz.Serve()
	if os.Getenv(asProgram) == "" {
		os.Exit(m.Run())
	}
	cli.Main(func(path string) error {
		s, err := launch(path)
		if err != nil {
			return err
		}
		questions, answers := os.NewFile(3, "questions"), os.NewFile(4, "answers")
		if os.Getenv(forMonkey) != "" {
			go serveMonkey(watch(s), questions, answers)
		} else {
			go serveProbe(s, questions, answers)
		}
		return s.run()
	})
}

func serveProbe(s *shell, questions, answers *os.File) {
	for {
		if _, err := questions.Read(make([]byte, 1)); err != nil {
			return
		}
		var seen screen
		fyne.DoAndWait(func() { seen = observeWindow(s) })
		if json.NewEncoder(answers).Encode(seen) != nil {
			return
		}
	}
}

// screen is what a user could see.
type screen struct {
	// Texts are those of the top dialog if there is one, and else of the window.
	Texts    []shownText
	Nodes    map[string]shownNode
	Selected []string
	Status   string
	// Canvas is the top left corner of the canvas.
	Canvas fyne.Position
}

type shownText struct {
	Text   string
	Centre fyne.Position
}

type shownNode struct {
	Header          fyne.Position
	Inputs, Outputs []fyne.Position
	Type, Message   string
	Fixes           []string
	Time            string
	Wrong, Paused   bool
	Stale           bool
}

func (s screen) find(text string) (fyne.Position, bool) {
	for _, shown := range s.Texts {
		if shown.Text == text {
			return shown.Centre, true
		}
	}
	return fyne.Position{}, false
}

func (s screen) shows(part string) bool {
	for _, shown := range s.Texts {
		if strings.Contains(shown.Text, part) {
			return true
		}
	}
	return false
}

func observeWindow(s *shell) screen {
	if s.active != nil {
		return observe(s.active)
	}
	return screen{Texts: topTexts(s.window), Status: s.start.status.Message()}
}

func topTexts(window fyne.Window) []shownText {
	root := window.Canvas().Overlays().Top()
	if root == nil {
		root = window.Content()
	}
	return textsIn(root, fyne.Position{})
}

func observe(e *editor) screen {
	seen := screen{Nodes: map[string]shownNode{}, Selected: e.selection(), Status: e.status.Message(), Canvas: e.canvas.WindowAt(e.canvas.Viewport().Origin)}
	seen.Texts = topTexts(e.window)
	for _, n := range e.scene().Nodes() {
		shown := shownNode{
			Header:  e.canvas.WindowAt(n.Pos.Add(render.Point{X: 70, Y: 14})),
			Message: n.Message, Fixes: n.Fixes, Time: n.Time, Wrong: n.State == render.Problem, Paused: n.Paused, Stale: n.Stale,
		}
		for i := range n.Inputs {
			shown.Inputs = append(shown.Inputs, e.canvas.WindowAt(n.InputPos(i)))
		}
		for i := range n.Outputs {
			shown.Outputs, shown.Type = append(shown.Outputs, e.canvas.WindowAt(n.OutputPos(i))), n.Outputs[0].Type
		}
		seen.Nodes[strings.Replace(n.ID, ghostMark, "ghost:", 1)] = shown
	}
	return seen
}

func textsIn(object fyne.CanvasObject, origin fyne.Position) (texts []shownText) {
	if !object.Visible() {
		return nil
	}
	origin = origin.Add(object.Position())
	var children []fyne.CanvasObject
	switch o := object.(type) {
	case *fynecanvas.Text:
		size := o.MinSize()
		return []shownText{{o.Text, origin.AddXY(size.Width/2, max(o.Size().Height, size.Height)/2)}}
	case *fyne.Container:
		children = o.Objects
	case fyne.Widget:
		children = test.WidgetRenderer(o).Objects()
	}
	for _, child := range children {
		texts = append(texts, textsIn(child, origin)...)
	}
	return texts
}
