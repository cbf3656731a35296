package app

import (
	"slices"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/run"
	"github.com/gradwire/gradwire/app/internal/shell"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/app/internal/workspace"
	"github.com/gradwire/gradwire/internal/debug/api"
)

// rig is a window with no display, whose background work waits until settle.
// Its tab is the one that was last in front. A panic fails the test.
type rig struct {
	host.Host
	doc     *document.Controller
	view    *view.View
	run     *run.Controller
	tab     *workspace.Tab
	folders shell.Folders
	shell   *shell.Shell
	window  fyne.Window
	t       *testing.T
	pending []func() func()
	// mayPanic lets a test cause panics on purpose.
	mayPanic bool
}

// newRig opens a graph file that has the given members.
func newRig(t *testing.T, nodes string) *rig {
	t.Helper()
	r := newEmptyRig(t, tempFolders(t))
	r.open(writeFile(t, "graph.json", graphText(nodes)))
	r.settle()
	return r
}

func graphText(members string) string { return `{"format": "gradwire", "version": 1, ` + members + `}` }

func tempFolders(t testing.TB) shell.Folders {
	return shell.Folders{Settings: t.TempDir(), State: t.TempDir()}
}

// newEmptyRig gives its tabs any more features after the usual.
func newEmptyRig(t *testing.T, where shell.Folders, more ...host.NewFeature) *rig {
	t.Helper()
	r := newBareRig(t, where, more...)
	r.t = t
	return r
}

// newBareRig also serves benchmarks, which must not use the methods that can fail.
func newBareRig(t testing.TB, where shell.Folders, more ...host.NewFeature) *rig {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	test.NewTempApp(t)
	r := &rig{window: test.NewWindow(nil), folders: where}
	r.shell = shell.New(r.window, where, slices.Concat(features, more))
	spawn := func(work func() func()) { r.pending = append(r.pending, work) }
	setSpawn(r.shell, spawn)
	tipsOf(r.shell).Later = func(show func()) { spawn(func() func() { return show }) }
	report := panics.Report
	panics.Report = func(caught *panics.Panic) {
		if report(caught); !r.mayPanic {
			t.Errorf("panic: %s\n%s", caught.Cause, caught.Stack)
		}
	}
	return r
}

func (r *rig) open(path string) { r.shell.Open(path) }

func (r *rig) settle() {
	for len(r.pending) > 0 {
		work := r.pending[0]
		r.pending = r.pending[1:]
		work()()
	}
	r.follow()
}

// follow takes the tab in front as the rig's.
func (r *rig) follow() {
	if tab, isOpen := r.shell.Front().(*workspace.Tab); isOpen {
		r.Host, r.tab, r.doc, r.view, r.run = tab, tab, tab.Document(), tab.View(), tab.Run()
	}
}

// tick lets a second go by.
func (r *rig) tick() {
	for _, tab := range r.shell.Tabs() {
		*private[time.Time](tab.Document(), "backup", "notBefore") = time.Time{}
	}
	r.shell.Tick()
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
	r.do(label)
	r.settle()
}

// do is pickFromMenu that leaves the background work waiting.
func (r *rig) do(label string) {
	r.t.Helper()
	items := r.menuItems()
	at := slices.IndexFunc(items, func(item *fyne.MenuItem) bool { return item.Label == label })
	if at < 0 {
		r.t.Fatalf("no menu has %q", label)
	}
	items[at].Action()
}

func (r *rig) action(label string) func() { return func() { r.do(label) } }

func (r *rig) menuItems() (items []*fyne.MenuItem) {
	if r.window.MainMenu() == nil {
		r.shell.Activate(nil)
	}
	for menus := slices.Clone(r.window.MainMenu().Items); len(menus) > 0; menus = menus[1:] {
		for _, item := range menus[0].Items {
			if item.ChildMenu != nil {
				menus = append(menus, item.ChildMenu)
			} else if !item.IsSeparator {
				items = append(items, item)
			}
		}
	}
	return items
}

func (r *rig) runToEnd() {
	r.run.Move(api.Continue)
	r.settle()
}

func (r *rig) valueOf(id string) string {
	r.SelectPage(host.ValuePage)
	r.view.Choose(id)
	r.settle()
	return r.shownValue()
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
	r.SelectPage(host.NodePage)
	field := r.form().Fields[i]
	field.Entry.Text = text
	field.Commit()
}

// keyedActions lists the entries of the menu bar that have a key.
func (r *rig) keyedActions() (actions []host.Action) {
	for _, item := range r.menuItems() {
		if shortcut, hasKey := item.Shortcut.(fyne.KeyboardShortcut); hasKey {
			actions = append(actions, host.Action{Label: item.Label, Key: host.Key{Held: shortcut.Mod(), Name: shortcut.Key()}})
		}
	}
	return actions
}
