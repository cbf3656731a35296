package app

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/inspect"
	"github.com/gradwire/gradwire/app/internal/shell"
	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/workspace"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// How the tests reach what the window keeps to itself. They all lie in this package, since each test binary takes long to link.

// private returns the address of an unexported field, by the names that lead to it. It panics if there is none of that type.
func private[T any](from any, names ...string) *T {
	field := reflect.ValueOf(from)
	for _, name := range names {
		field = reflect.Indirect(field).FieldByName(name)
	}
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Interface().(*T)
}

// widgetsIn lists those of one type within an object, whether they are hidden or not.
func widgetsIn[T any](object fyne.CanvasObject) (found []T) {
	var children []fyne.CanvasObject
	switch o := object.(type) {
	case T:
		return []T{o}
	case *fyne.Container:
		children = o.Objects
	case fyne.Widget:
		children = test.WidgetRenderer(o).Objects()
	}
	for _, child := range children {
		found = append(found, widgetsIn[T](child)...)
	}
	return found
}

func only[T any](object fyne.CanvasObject) T { return widgetsIn[T](object)[0] }

func windowOf(s *shell.Shell) *fyne.Window { return private[fyne.Window](s, "window") }

func tipsOf(s *shell.Shell) *ui.TipLayer { return (*windowOf(s)).Content().(*ui.TipLayer) }

func setSpawn(s *shell.Shell, spawn func(work func() func())) {
	*private[func(func() func())](s, "spawn") = spawn
}

func statusOf(tab host.Host) *ui.StatusBar { return *private[*ui.StatusBar](tab, "statusBar") }

func isTraining(tab host.Host) bool {
	return *private[context.CancelFunc](tab.Document().Training, "interrupt") != nil
}

type trainingState struct {
	job     *trainrun.Run
	report  trainrun.Report
	trouble error
}

func (r *rig) training() trainingState {
	t := r.doc.Training
	return trainingState{*private[*trainrun.Run](t, "job"), *private[trainrun.Report](t, "report"), *private[error](t, "trouble")}
}

// setting returns the field of the Training page that has that caption.
func (r *rig) setting(caption string) fyne.CanvasObject {
	for _, row := range (*private[*fyne.Container](r.doc.Training, "page", "settings", "rows")).Objects {
		if cells := row.(*fyne.Container).Objects; textsIn(cells[0], fyne.Position{})[0].Text == caption {
			return cells[1].(*fyne.Container).Objects[0]
		}
	}
	r.t.Fatalf("there is no setting called %s", caption)
	return nil
}

func (r *rig) saved() *model.Document { return *private[*model.Document](r.doc, "saved") }

func (r *rig) form() *host.Form { return *private[*host.Form](r.tab, "form", "Form") }

func (r *rig) palette() *ui.Palette { return *private[*ui.Palette](r.tab, "palette") }

// panel takes "side" or "bottom".
func (r *rig) panel(which string) fyne.CanvasObject {
	return *private[fyne.CanvasObject](r.tab, which, "content")
}

func (r *rig) bottomSplit() *ui.Split {
	return private[[workspace.PanelCount]*ui.Split](r.tab, "splits")[workspace.BottomPanel]
}

func (r *rig) pages() []host.Page { return *private[[]host.Page](r.tab, "bottom", "list") }

func (r *rig) frontPage() host.Page {
	return r.pages()[(*private[*ui.Tabs](r.tab, "bottom", "tabs")).Selected()]
}

func (r *rig) problemCount() int { return r.pages()[0].Count() }

func (r *rig) noteRows() []ui.Row {
	page := r.pages()[0]
	page.Refresh()
	return slices.DeleteFunc(slices.Clone(page.Content.(*ui.RowList).Rows()), func(row ui.Row) bool { return row.Color != ui.Colors.Muted })
}

// traced returns the boxes that a trace has lit, or nil.
func (r *rig) traced() map[string]bool { return private[render.Decor](r.view.Scene(), "decor").Path }

// What the debugger's features show, by which the tests know them.
const (
	runText       = "▶ Run"
	continueText  = "▶ Continue"
	onNaNText     = "Break on NaN"
	conditionText = "Break on a condition…"
	optimizedText = "Step the optimised plan"
	findNaNText   = "Find where the NaN started"
	findInfText   = "Find where the Inf started"
	gradientPage  = "Gradient"
)

// timeline returns the bar under the bottom panel's pages.
func (r *rig) timeline() fyne.CanvasObject {
	all := *private[[]host.Feature](r.tab, "features")
	return all[slices.IndexFunc(all, func(f host.Feature) bool { return f.Footer != nil })].Footer
}

// frontRows returns those of the table on the bottom panel's page.
func (r *rig) frontRows() []ui.Row {
	return widgetsIn[*ui.RowList](r.frontPage().Content)[0].Rows()
}

func (r *rig) valuePanel() *inspect.Panel { return widgetsIn[*inspect.Panel](r.tab.Content)[0] }

// shownValue reads all of the value in the Value panel.
func (r *rig) shownValue() string {
	var whole *tensor.Tensor
	if value := r.valuePanel().Value(); value != nil {
		var err error
		whole, err = api.Download(r.t.Context(), value.Source())
		testgraph.Must(r.t, err)
	}
	return fmt.Sprint(whole)
}

// flaws lists the nodes that hold a NaN or an infinity.
func (r *rig) flaws() (nodes []model.NodeID) {
	for id := range r.run.Info().Nodes {
		if r.run.Node(id).Flaw() != "" {
			nodes = append(nodes, id)
		}
	}
	return nodes
}

func (r *rig) hasCause() bool {
	cause, _ := r.run.Cause()
	return cause != nil
}
