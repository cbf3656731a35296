package app

import (
	"image/color"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/internal/test/xtest"
)

func (u *user) untilTitle(want string) {
	u.t.Helper()
	u.WaitFor("the title "+want, func() bool { return u.Title() == want })
}

func (u *user) untilTheme(colors *theme.Colors) {
	u.t.Helper()
	u.until("the theme", func(screen) bool { return color.NRGBA(u.Screen().RGBAAt(2, 400)) == colors.Panel })
}

// command runs an action from the command palette.
func (u *user) command(query string) {
	u.t.Helper()
	u.Key("ctrl+shift+p")
	u.untilShown("Search every action")
	u.submit(query)
}

// TestTabsFromAStartPageOutliveAKill uses the start page, tabs and themes, kills the program and starts it again.
func TestTabsFromAStartPageOutliveAKill(t *testing.T) {
	u := startUser(t, 1280, 720)
	u.untilShown("Recent files")
	u.shoot("start-1-dark")
	u.press("Newton's method")
	u.untilStatus("Ran ")
	tip := u.text("↓ Into")
	u.Move(int(tip.X), int(tip.Y))
	u.untilShown("Step into  (F11)")
	u.shoot("start-2-tip")

	u.Key("ctrl+o")
	u.untilShown("Open a graph")
	u.submit(writeFile(t, "sine.json", sineGraph))
	u.pick("wave")
	u.Key("shift+F1")
	u.untilShown("sin  ·  Trigonometry")
	u.shoot("start-2-help")
	u.Key("Escape", "Delete")
	u.untilTitle("sine.json • — Gradwire")
	u.untilShown("autosaved")

	u.press("+")
	u.untilTitle("graph.json — Gradwire")
	u.add("variable", "kept", 200, 100)
	u.command("theme: light")
	u.untilTheme(theme.Light)
	u.untilShown("autosaved")
	u.Key("ctrl+Prior")
	u.untilTitle("sine.json • — Gradwire")
	u.shoot("start-3-light")
	u.Kill()

	u = startUserWith(t, xtest.Options{Width: 1280, Height: 720, Home: u.Home})
	u.untilStatus("Restored 3 tabs")
	u.untilTheme(theme.Light)
	u.node("kept")
	u.press("sine.json")
	u.until("the edit to be back", func(s screen) bool { return strings.Contains(s.Status, "4 nodes") })
	u.press("⌂ Start")
	u.untilShown("Recent files")
	u.shoot("start-4-light")

	u.Key("ctrl+q")
	for _, name := range []string{"sine.json", "graph.json"} {
		u.untilShown(name + " has changes")
		u.press("Discard")
	}
	waitForExit(t, u)
	if output := u.Output(); output != "" {
		t.Errorf("the program wrote %q", output)
	}
}

// TestExampleFromAStartPageAtDoubleScale aims the pointer by the window's own units, which are two pixels each.
func TestExampleFromAStartPageAtDoubleScale(t *testing.T) {
	u := startUserWith(t, xtest.Options{Width: 1280, Height: 720, Scale: 2})
	u.untilShown("Recent files")
	u.shoot("double-1-start")
	u.press("Linear classifier")
	u.untilStatus("Ran 8 steps")
	u.pick("logits")
	u.shoot("double-2-dark")
	if shot := u.Screen(); color.NRGBA(shot.RGBAAt(2558, 1438)) != theme.Dark.Bar || u.observe().Canvas.X != 200 {
		t.Errorf("the window does not fill %v", shot.Bounds())
	}
	u.command("theme: light")
	u.untilTheme(theme.Light)
	u.shoot("double-3-light")
}
