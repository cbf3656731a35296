package app

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/test/xtest"
)

// screenshotsTo names a folder for a picture of each stage of the tests that drive the window.
const screenshotsTo = "GRADWIRE_SCREENSHOTS"

// user drives the program under Xvfb. Each feature has its own file of such tests,
// with "FromA" in their names so that -run and -skip can pick them out.
type user struct {
	*xtest.Program
	t         *testing.T
	questions *os.File
	answers   *json.Decoder
}

func program(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command(self, args...)
	command.Env = append(os.Environ(), asProgram+"=1")
	return command
}

func pipe(t *testing.T) (read, write *os.File) {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = read.Close(), write.Close() })
	return read, write
}

func startUser(t *testing.T, width, height int, args ...string) *user {
	t.Helper()
	return startUserWith(t, xtest.Options{Width: width, Height: height}, args...)
}

func startUserWith(t *testing.T, options xtest.Options, args ...string) *user {
	t.Helper()
	asked, questions := pipe(t)
	answers, answered := pipe(t)
	command := program(t, args...)
	command.Dir, command.ExtraFiles = t.TempDir(), []*os.File{asked, answered}
	u := &user{xtest.StartWith(t, options, command), t, questions, json.NewDecoder(answers)}
	// With these closed here, the program's death ends a read instead of hanging it.
	_, _ = asked.Close(), answered.Close()
	u.CatchUp = func() { _ = u.tryAsking(new(json.RawMessage)) } // the input may have ended the program
	return u
}

func (u *user) observe() (seen screen) {
	u.t.Helper()
	u.ask(&seen)
	return seen
}

// ask decodes the probe's answer into what seen points to.
func (u *user) ask(seen any) {
	u.t.Helper()
	if err := u.tryAsking(seen); err != nil {
		u.t.Fatal("the program has gone:", err)
	}
}

func (u *user) tryAsking(seen any) error {
	if _, err := u.questions.Write([]byte{0}); err != nil {
		return err
	}
	return u.answers.Decode(seen)
}

func (u *user) until(what string, holds func(screen) bool) (seen screen) {
	u.t.Helper()
	defer func() {
		if u.t.Failed() {
			u.t.Logf("the screen held %+v", seen)
			u.shoot("failure")
		}
	}()
	u.WaitFor(what, func() bool {
		seen = u.observe()
		return holds(seen)
	})
	return seen
}

func (u *user) untilShown(part string) {
	u.t.Helper()
	u.until(fmt.Sprintf("%q to show", part), func(s screen) bool { return s.shows(part) })
}

func (u *user) untilStatus(part string) {
	u.t.Helper()
	u.until(fmt.Sprintf("the status to say %q", part), func(s screen) bool { return strings.Contains(s.Status, part) })
}

func (u *user) untilType(id, want string) {
	u.t.Helper()
	u.until(id+" to be "+want, func(s screen) bool { return s.Nodes[id].Type == want })
}

func (u *user) shoot(name string) {
	if dir := os.Getenv(screenshotsTo); dir != "" {
		u.Settle()
		u.Screenshot(filepath.Join(dir, name+".png"))
	}
}

func (u *user) text(text string) fyne.Position {
	u.t.Helper()
	var at fyne.Position
	u.until(fmt.Sprintf("%q to show", text), func(s screen) (found bool) {
		at, found = s.find(text)
		return found
	})
	return at
}

func (u *user) node(id string) shownNode {
	u.t.Helper()
	return u.until("the node "+id, func(s screen) bool { return s.Nodes[id].Header != fyne.Position{} }).Nodes[id]
}

func (u *user) clickAt(at fyne.Position) { u.Click(int(at.X), int(at.Y)) }

func (u *user) drag(from, to fyne.Position) { u.Drag(int(from.X), int(from.Y), int(to.X), int(to.Y)) }

func (u *user) press(text string) {
	u.t.Helper()
	u.clickAt(u.text(text))
}

func (u *user) pick(id string) {
	u.t.Helper()
	u.clickAt(u.node(id).Header)
	u.until(id+" to be selected", func(s screen) bool { return slices.Equal(s.Selected, []string{id}) })
}

func (u *user) open(id string) {
	u.t.Helper()
	at := u.node(id).Header
	u.DoubleClick(int(at.X), int(at.Y))
}

// fill replaces the text in the field beside a caption.
func (u *user) fill(caption, text string) {
	u.t.Helper()
	u.clickAt(u.text(caption).AddXY(150, 0))
	u.Key("ctrl+a")
	u.Type(text)
}

// add searches the palette for op, drags it to a place on the canvas, and names it.
func (u *user) add(op, name string, x, y float32) {
	u.t.Helper()
	search := u.text("Search operations")
	u.clickAt(search)
	u.Type(op)
	var item fyne.Position
	corner := u.until(op+" to be found", func(s screen) bool {
		i := slices.IndexFunc(s.Texts, func(t shownText) bool {
			return t.Text == op && t.Centre.X < s.Canvas.X && t.Centre.Y > search.Y+10 && t.Centre.Y < search.Y+60
		})
		if i >= 0 {
			item = s.Texts[i].Centre
		}
		return i >= 0
	}).Canvas
	u.drag(item, corner.AddXY(x, y))
	u.node(op)
	u.Key("F2")
	u.submit(name)
	u.node(name)
}

func (u *user) wire(from, to string, port int) {
	u.t.Helper()
	u.drag(u.node(from).Outputs[0], u.node(to).Inputs[port])
}

func waitForExit(t *testing.T, u *user) {
	t.Helper()
	u.WaitFor("the program to end", u.Exited)
}

func (u *user) submit(text string) {
	u.t.Helper()
	u.Type(text)
	u.Key("Return")
}
