package app

import (
	"encoding/json"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	fynecanvas "fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/shell"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/cli"
	"github.com/gradwire/gradwire/internal/draw/doubleclick"
	"github.com/gradwire/gradwire/internal/draw/layout/graphviz"
	"github.com/gradwire/gradwire/internal/draw/render"
)

// With asProgram set, the test binary is the program itself. Its one addition
// is a probe that only looks: it tells a test what is on the screen and where,
// so that the test can aim real mouse and key events without fixed coordinates.
const asProgram = "GRADWIRE_TEST_AS_PROGRAM"

// clickTime stands still but for a minute at each question to the probe. So two clicks make a double click unless a question parts them.
var clickTime = time.Now()

func TestMain(m *testing.M) {
	graphviz.Serve()
	// No outcome may depend on how fast the machine is.
	document.LiveOptions.Patience, shell.ShortLife = time.Hour, time.Hour
	doubleclick.Now = func() time.Time { return clickTime }
	if os.Getenv(asProgram) == "" {
		os.Exit(m.Run())
	}
	cli.Main(func(path string) error {
		s, err := shell.Launch(path, features)
		if err != nil {
			return err
		}
		questions, answers := os.NewFile(3, "questions"), os.NewFile(4, "answers")
		if os.Getenv(forMonkey) != "" {
			go serveMonkey(watch(s), questions, answers)
		} else {
			go serveProbe(s, questions, answers)
		}
		return s.Run()
	})
}

func serveProbe(s *shell.Shell, questions, answers *os.File) {
	for {
		if _, err := questions.Read(make([]byte, 1)); err != nil {
			return
		}
		var seen screen
		afterInput(func() { seen = observeWindow(s) })
		if json.NewEncoder(answers).Encode(seen) != nil {
			return
		}
	}
}

// afterInput calls do on the UI thread, once the window has handled all the input that has been sent to it.
func afterInput(do func()) {
	awaitFrame()
	awaitFrame() // the first may have read its input before the question came
	fyne.DoAndWait(func() {
		clickTime = clickTime.Add(time.Minute)
		do()
	})
}

// awaitFrame relies on Fyne's reading all waiting input before it ticks animations.
func awaitFrame() {
	ticked := make(chan struct{})
	once := sync.OnceFunc(func() { close(ticked) })
	fyne.Do(fyne.NewAnimation(time.Millisecond, func(float32) { once() }).Start)
	<-ticked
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

// shows finds part wherever its lines were broken. It ignores spaces, and joins each text to the one before if it lies just below that.
func (s screen) shows(part string) bool {
	const tallestLine = 19
	var all strings.Builder
	all.WriteString(s.Status) // whole, since the status bar cuts a long path short
	for i, shown := range s.Texts {
		if drop := shown.Centre.Y - s.Texts[max(i-1, 0)].Centre.Y; drop <= 0 || drop > tallestLine {
			all.WriteByte('\n')
		}
		all.WriteString(shown.Text)
	}
	return strings.Contains(strings.ReplaceAll(all.String(), " ", ""), strings.ReplaceAll(part, " ", ""))
}

func TestATextIsFoundHoweverItWraps(t *testing.T) {
	test.NewTempApp(t)
	label := ui.NewLabel("/a/folder/with/no/spaces/broken.json: line 3, column 11").Wrapped()
	for width := float32(30); width < 400; width += 7 {
		label.Resize(fyne.NewSize(width, 500))
		if seen := (screen{Texts: textsIn(label, fyne.Position{})}); !seen.shows("broken.json: line 3") || seen.shows("line 4") {
			t.Errorf("at a width of %v the lines are %v", width, seen.Texts)
		}
	}
}

func observeWindow(s *shell.Shell) screen {
	if s.Front() != nil {
		return observe(s.Front())
	}
	return screen{Texts: topTexts(*windowOf(s)), Status: (*private[*ui.StatusBar](s, "start", "status")).Message()}
}

func topTexts(window fyne.Window) []shownText {
	root := window.Canvas().Overlays().Top()
	if root == nil {
		root = window.Content()
	}
	return textsIn(root, fyne.Position{})
}

func observe(e host.Host) screen {
	seen := screen{
		Nodes: map[string]shownNode{}, Selected: e.View().Selection(), Status: statusOf(e).Message(),
		Canvas: e.View().Canvas.WindowAt(e.View().Canvas.Viewport().Origin),
	}
	seen.Texts = topTexts(*windowOf(e.Shell().(*shell.Shell)))
	for _, n := range e.View().Scene().Nodes() {
		shown := shownNode{
			Header:  e.View().Canvas.WindowAt(n.Pos.Add(render.Point{X: 70, Y: 14})),
			Message: n.Message, Fixes: n.Fixes, Time: n.Time, Wrong: n.State == render.Problem, Paused: n.Paused, Stale: n.Stale,
		}
		for i := range n.Inputs {
			shown.Inputs = append(shown.Inputs, e.View().Canvas.WindowAt(n.InputPos(i)))
		}
		for i := range n.Outputs {
			shown.Outputs, shown.Type = append(shown.Outputs, e.View().Canvas.WindowAt(n.OutputPos(i))), n.Outputs[0].Type
		}
		seen.Nodes[strings.Replace(n.ID, view.ResultsID, "ghost:", 1)] = shown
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
