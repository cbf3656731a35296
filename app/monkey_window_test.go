package app

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/internal/test/xtest"
)

// With forMonkey set, the program's probe answers with a sight.
const forMonkey = "GRADWIRE_TEST_FOR_MONKEY"

// make soak runs this for ten minutes under the race detector.
func TestRandomInputFromAUser(t *testing.T) {
	home := newPlayground(t)
	t.Setenv(forMonkey, "1")
	t.Setenv("TMPDIR", t.TempDir())
	asked, questions := pipe(t)
	answers, answered := pipe(t)
	command := program(t)
	command.Dir, command.ExtraFiles = home, []*os.File{asked, answered}
	u := &user{xtest.StartWith(t, xtest.Options{Width: 1200, Height: 760, Home: home}, command), t, questions, json.NewDecoder(answers)}
	_, _ = asked.Close(), answered.Close()

	m := newMonkey(t, &realHands{u, u.Burst()})
	m.play(30, func() {
		if strings.Contains(u.Output(), "DATA RACE") {
			m.fault("a data race", "The program's output, below, has the report.")
		}
	})
	u.shoot("soak")
}

// serveMonkey is serveProbe for the monkey. It ends the program if the UI thread hangs.
func serveMonkey(w *watchedWindow, questions, answers *os.File) {
	for {
		if _, err := questions.Read(make([]byte, 1)); err != nil {
			return
		}
		var seen sight
		unlessHung(func() { afterInput(func() { seen = w.observe() }) }, nil)
		if json.NewEncoder(answers).Encode(seen) != nil {
			return
		}
	}
}

// realHands send input through the X server.
type realHands struct {
	user  *user
	burst *xtest.Burst
}

// keysyms has the keys that X and Fyne name differently, other than letters.
var keysyms = map[fyne.KeyName]string{
	desktop.KeyControlLeft: "ctrl", desktop.KeyShiftLeft: "shift", desktop.KeyAltLeft: "alt", fyne.KeySpace: "space",
	fyne.KeyMinus: "minus", fyne.KeyEqual: "equal", fyne.KeyPlus: "plus", fyne.KeyComma: "comma", fyne.KeyPeriod: "period",
	fyne.KeySlash: "slash", fyne.KeyBackslash: "backslash", fyne.KeyLeftBracket: "bracketleft", fyne.KeyRightBracket: "bracketright",
	fyne.KeySemicolon: "semicolon", fyne.KeyApostrophe: "apostrophe", fyne.KeyBackTick: "grave",
}

var xButtons = map[desktop.MouseButton]xtest.Button{
	desktop.MouseButtonPrimary: xtest.Left, desktop.MouseButtonSecondary: xtest.Right, desktop.MouseButtonTertiary: xtest.Middle,
}

func (h *realHands) move(to fyne.Position) { h.burst.Move(int(to.X), int(to.Y)) }

func (h *realHands) button(which desktop.MouseButton, down bool) {
	h.burst.Button(xButtons[which], down)
}

func (h *realHands) scroll(notches int) { h.burst.Scroll(notches) }

func (h *realHands) write(text string) { h.burst.Type(text) }

func (h *realHands) key(name fyne.KeyName, down bool) {
	keysym := cmp.Or(keysyms[name], string(name))
	if len(keysym) == 1 {
		keysym = strings.ToLower(keysym)
	}
	h.burst.Key(keysym, down)
}

// fromMenuBar opens the bar with Alt, and walks to the command with the arrow keys.
func (h *realHands) fromMenuBar(c command) {
	tap := func(name fyne.KeyName, times int) {
		for range times {
			h.key(name, true)
			h.key(name, false)
		}
	}
	tap(desktop.KeyAltLeft, 1)
	tap(fyne.KeyRight, c.Path[0])
	tap(fyne.KeyDown, c.Path[1]+1)
	for _, above := range c.Path[2:] {
		tap(fyne.KeyRight, 1)
		tap(fyne.KeyDown, above)
	}
	tap(fyne.KeyReturn, 1)
}

func (h *realHands) observe(bool) (seen sight) {
	h.burst.Send()
	h.user.ask(&seen)
	return seen
}
