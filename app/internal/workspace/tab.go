// Package workspace is one tab of the window: a document's canvas, with the toolbar, the panels and the status
// bar round it. It fills those with what the features give, and is their host.
package workspace

import (
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/autosave"
	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/nodepage"
	"github.com/gradwire/gradwire/app/internal/prefs"
	"github.com/gradwire/gradwire/app/internal/run"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/theme"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/ops"
)

// Shell is the window that a tab is in.
type Shell interface {
	host.Shell
	// Background runs work off the UI thread, and then what it returns back on it. If either panics, abandon is called.
	Background(work func() (done func()), abandon func())
	RefreshTabs()
	ChangePanel(which Panel, change func(*prefs.Panel))
	MenuItems(actions []host.Action) []*fyne.MenuItem
	TypedKey(event *fyne.KeyEvent, held fyne.KeyModifier)
	AutosaveFailed(error)
}

// Tab is a document, its run and its view, and the widgets that show them. It implements host.Host and document.Frontend.
type Tab struct {
	*document.Status
	Content fyne.CanvasObject

	shell  Shell
	window fyne.Canvas
	doc    *document.Controller
	run    *run.Controller
	view   *view.View

	features     []host.Feature
	statusBar    *ui.StatusBar
	toolbar      *toolbar
	breadcrumb   *ui.Breadcrumb
	palette      *ui.Palette
	form         *nodepage.Page
	side, bottom *pages
	footers      *fyne.Container
	splits       [PanelCount]*ui.Split
}

// New makes a tab, which needs Load before any other use.
func New(shell Shell, window fyne.Canvas, colors *theme.Colors, slot *autosave.Slot, features []host.NewFeature) *Tab {
	t := &Tab{shell: shell, window: window, statusBar: ui.NewStatusBar()}
	t.doc = document.New(t, slot)
	t.Status, t.doc.Status.OnChanged = t.doc.Status, t.refreshStatus
	t.view = view.New(t.doc, colors, view.Owner{
		Window: window, Refresh: t.Refresh, Decorate: t.decorate,
		Selected: func() { t.notify(func(f host.Feature) func() { return f.Selected }) },
		Redrawn:  func() { t.side.refresh() },
	})
	t.run = run.New(t.doc, t, int64(shell.Prefs().BudgetMB)<<20)
	for _, newFeature := range features {
		f := newFeature(t)
		t.features = append(t.features, f)
		t.doc.Observe(f.Observer)
	}
	t.connectCanvas()
	t.layOut()
	return t
}

// Load shows a document.
func (t *Tab) Load(file document.File) {
	t.doc.Load(file)
	t.view.Choose()
	t.view.FrameStart()
}

// Document implements host.Host.
func (t *Tab) Document() *document.Controller { return t.doc }

// Run implements host.Host.
func (t *Tab) Run() *run.Controller { return t.run }

// View implements host.Host.
func (t *Tab) View() *view.View { return t.view }

// Shell implements host.Host.
func (t *Tab) Shell() host.Shell { return t.shell }

// Window implements host.Host.
func (t *Tab) Window() fyne.Canvas { return t.window }

// Alert implements host.Host.
func (t *Tab) Alert(title, message string) { ui.Alert(t.window, title, message) }

// Guarded implements host.Host.
func (t *Tab) Guarded(do func()) func() { return ui.Guarded(t.window, do) }

// Background implements host.Host. It keeps the tab from waiting for ever on work that has panicked.
func (t *Tab) Background(work func() (done func())) {
	t.shell.Background(work, func() {
		t.doc.Outdate()
		t.Refresh()
	})
}

// RefreshSelecting implements document.Frontend.
func (t *Tab) RefreshSelecting(ids ...string) { t.view.RefreshSelecting(ids...) }

// ViewState implements document.Frontend.
func (t *Tab) ViewState() edit.State { return t.view.State() }

// Restore implements document.Frontend.
func (t *Tab) Restore(state edit.State) { t.view.Restore(state) }

// AutosaveFailed implements document.Frontend.
func (t *Tab) AutosaveFailed(err error) { t.shell.AutosaveFailed(err) }

// Refresh implements host.Host.
func (t *Tab) Refresh() {
	if t.doc.Closed() {
		return
	}
	crumbs, place := []string{t.doc.Title(), "main graph"}, t.doc.Place()
	for depth, turn := range place {
		crumb := turn.ID
		if t.doc.Checked().At(place[:depth+1]).Owner.Node.Is(ops.Branch) {
			crumb += fmt.Sprintf(", branch %d", turn.Body)
		}
		crumbs = append(crumbs, crumb)
	}
	t.breadcrumb.SetCrumbs(crumbs...)
	t.RefreshControls()
	t.RefreshIndicators()
	t.RefreshBottom()
	t.view.SelectionChanged()
	t.notify(func(f host.Feature) func() { return f.Refresh })
}

// RefreshControls implements host.Host.
func (t *Tab) RefreshControls() {
	buttons, footers := countVisible(t.toolbar.buttons), countVisible(t.footers)
	t.notify(func(f host.Feature) func() { return f.RefreshButtons })
	// Fyne does not lay a container out again when one of its objects is hidden or shown.
	if countVisible(t.toolbar.buttons) != buttons {
		t.toolbar.buttons.Refresh()
	}
	if countVisible(t.footers) != footers {
		t.bottom.content.Refresh()
	}
	t.toolbar.refreshOffer(t)
	t.refreshStatus()
}

func countVisible(c *fyne.Container) (count int) {
	for _, object := range c.Objects {
		if object.Visible() {
			count++
		}
	}
	return count
}

func (t *Tab) refreshStatus() {
	parts, failed := []string{t.doc.TaskSummary(), t.doc.Status.Text}, t.doc.Status.Text != "" && t.doc.Status.IsError
	for _, f := range t.features {
		if f.Status != nil {
			text, itFailed := f.Status()
			parts, failed = append(parts, text), failed || itFailed
		}
	}
	parts = append(parts, humanize.Count(len(t.doc.Checked().Entries), "node"))
	if count := len(t.doc.Checked().Problems); count > 0 {
		parts = append(parts, humanize.Count(count, "problem"))
	}
	if failed {
		t.statusBar.SetError(joined(parts))
	} else {
		t.statusBar.SetMessage(joined(parts))
	}
}

// RefreshIndicators implements host.Host.
func (t *Tab) RefreshIndicators() {
	t.shell.RefreshTabs()
	t.refreshCorner()
}

// refreshCorner updates the right end of the status bar.
func (t *Tab) refreshCorner() {
	var parts []string
	for _, f := range t.features {
		if f.Indicator != nil {
			parts = append(parts, f.Indicator())
		}
	}
	t.statusBar.SetRight(joined(append(parts, t.doc.AutosaveSummary(), fmt.Sprintf("%.0f%%", 100*t.view.Canvas.Viewport().Zoom))))
}

func joined(parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ·  ")
}
