package app

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/debug/debugger"
)

// rig is a window with no display, whose background work waits until settle.
// Its editor is the one that was last in front. A panic fails the test.
type rig struct {
	*editor
	shell   *shell
	window  fyne.Window
	t       *testing.T
	pending []func() func()
	// mayPanic lets a test cause panics on purpose.
	mayPanic bool
}

// newRig opens a graph file that has the given members.
func newRig(t *testing.T, nodes string) *rig {
	t.Helper()
	r := newEmptyRig(t, folders{t.TempDir(), t.TempDir()})
	r.open(writeFile(t, "graph.json", graphText(nodes)))
	r.settle()
	return r
}

func graphText(members string) string { return `{"format": "gradwire", "version": 1, ` + members + `}` }

func newEmptyRig(t *testing.T, where folders) *rig {
	t.Helper()
	r := newBareRig(t, where)
	r.t = t
	return r
}

// newBareRig also serves benchmarks, which must not use the methods that can fail.
func newBareRig(t testing.TB, where folders) *rig {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	test.NewTempApp(t)
	r := &rig{window: test.NewWindow(nil)}
	r.shell = newShell(r.window, where)
	r.shell.spawn = func(work func() func()) { r.pending = append(r.pending, work) }
	r.shell.tips.Later = func(show func()) { r.shell.spawn(func() func() { return show }) }
	panics.Report = func(caught *panics.Panic) {
		if r.shell.reportPanic(caught); !r.mayPanic {
			t.Errorf("panic: %s\n%s", caught.Cause, caught.Stack)
		}
	}
	return r
}

func (r *rig) open(path string) { r.shell.open(path) }

func (r *rig) settle() {
	for len(r.pending) > 0 {
		work := r.pending[0]
		r.pending = r.pending[1:]
		work()()
	}
	if r.shell.active != nil {
		r.editor = r.shell.active
	}
}

// tick lets a second go by.
func (r *rig) tick() {
	for _, e := range r.shell.editors {
		e.backup.notBefore = time.Time{}
	}
	r.shell.tick()
	r.settle()
}

// find returns the middle of the text on screen.
func (r *rig) find(text string) fyne.Position {
	r.t.Helper()
	seen := observeWindow(r.shell)
	at, found := seen.find(text)
	if !found {
		r.t.Fatalf("%q is not among %v", text, seen.Texts)
	}
	return at
}

// press clicks on a text.
func (r *rig) press(text string) {
	r.t.Helper()
	test.TapCanvas(r.window.Canvas(), r.find(text))
	r.settle()
}

// pickFromMenu chooses the item of the menu bar that has the label.
func (r *rig) pickFromMenu(label string) {
	r.t.Helper()
	for menus := slices.Clone(r.window.MainMenu().Items); len(menus) > 0; menus = menus[1:] {
		for _, item := range menus[0].Items {
			if item.ChildMenu != nil {
				menus = append(menus, item.ChildMenu)
			} else if item.Label == label {
				item.Action()
				r.settle()
				return
			}
		}
	}
	r.t.Fatalf("no menu has %q", label)
}

func (r *rig) runToEnd() {
	r.move(debugger.Continue)
	r.settle()
}

func (r *rig) valueOf(id string) string {
	r.side.tabs.Select(valueTab)
	r.choose(id)
	r.settle()
	return fmt.Sprint(r.side.value.Value())
}

func (r *rig) pressEnter() {
	r.window.Canvas().Focused().TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn})
	r.settle()
}

func (r *rig) closeDialogs() {
	for overlays := r.window.Canvas().Overlays(); overlays.Top() != nil; {
		overlays.Remove(overlays.Top())
	}
}

func (r *rig) wantShown(part string) {
	r.t.Helper()
	if seen := observeWindow(r.shell); !seen.shows(part) {
		r.t.Fatalf("%q is not among %v", part, seen.Texts)
	}
}

// typeInto commits text in the form's field number i.
func (r *rig) typeInto(i int, text string) {
	r.side.tabs.Select(nodeTab)
	field := r.side.form.fields[i]
	field.Entry.Text = text
	field.Commit()
}
