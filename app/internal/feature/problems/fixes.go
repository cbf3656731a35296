package problems

import (
	"errors"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit/quickfix"
	"github.com/gradwire/gradwire/model"
)

// fixer offers fixes for the selected box's problem. Finding them takes many checks, so it is done in the background.
type fixer struct {
	host.Host
	doc  *document.Controller
	view *view.View
	// offered is for problem, in the check of.
	of      *model.Checked
	problem *model.Problem
	offered []quickfix.Fix
	seeking bool
}

// NewFixes offers fixes on the canvas and in the menus.
func NewFixes(h host.Host) host.Feature {
	f := &fixer{Host: h, doc: h.Document(), view: h.View()}
	f.view.Canvas.OnFix = func(_ string, index int) { f.take(index) }
	first := host.Action{Label: "Take the first fix", Key: host.Ctrl(fyne.KeyPeriod), Do: func() { f.take(0) }}
	return host.Feature{
		Menus:    []host.Menu{{Title: "Graph", Actions: []host.Action{first}}},
		Selected: f.seek, Refresh: f.seek, Decorate: f.decorate, NodeMenu: f.menu, Tip: f.caveat,
	}
}

// selectedProblem returns the first problem that shows on the selected box, or nil.
func (f *fixer) selectedProblem() *model.Problem {
	box := f.view.SelectedBox()
	if box == nil || len(f.doc.Checked().Problems) == 0 {
		return nil
	}
	for _, member := range box.Members {
		cause := f.doc.Scope().Resolve(member.ID).Cause
		if cause != nil && cause.Entry != nil && cause.Entry.Scope == f.doc.Scope() && f.doc.Diagram().Showing(cause.ID) == box {
			return cause
		}
	}
	return nil
}

// current returns the fixes, unless the document or the selection has changed since they were found.
func (f *fixer) current() []quickfix.Fix {
	if len(f.offered) == 0 || f.of != f.doc.Checked() || f.problem != f.selectedProblem() {
		return nil
	}
	return f.offered
}

// seek starts one search at a time, and looks again when that ends.
func (f *fixer) seek() {
	checked, problem := f.doc.Checked(), f.selectedProblem()
	if f.seeking || f.doc.Closed() || problem == f.problem && checked == f.of {
		return
	}
	if f.of, f.problem, f.offered = checked, problem, nil; problem == nil {
		return
	}
	f.seeking = true
	f.Background(func() func() {
		var fixes []quickfix.Fix
		err := panics.Attempt(func() error {
			fixes = quickfix.For(checked, problem)
			return nil
		})
		return func() {
			f.seeking, f.offered = false, fixes
			f.Report(err)
			if f.seek(); len(f.current()) > 0 {
				f.view.Redraw()
				f.bringIntoView()
			}
		}
	})
}

func (f *fixer) take(index int) {
	fixes := f.current()
	if index >= len(fixes) {
		f.Complain(errors.New("no fix is on offer: select a node that has a problem"))
		return
	}
	chosen := fixes[index]
	f.doc.Apply(strings.ToLower(chosen.Label[:1])+chosen.Label[1:], chosen.Document)
	f.Tell("%s", chosen.Caveat)
}

func (f *fixer) caveat(over render.Hit) string {
	if fixes := f.current(); over.Part == render.FixButton && over.Index < len(fixes) {
		return fixes[over.Index].Caveat
	}
	return ""
}

func (f *fixer) labels() (labels []string) {
	for _, one := range f.current() {
		labels = append(labels, one.Label)
	}
	return labels
}

func (f *fixer) decorate(b *view.Marks) {
	if labels, selected := f.labels(), f.view.SelectedBox(); len(labels) > 0 {
		b.EachBox(func(n *render.Node, box *diagram.Box) {
			if box == selected {
				n.Fixes = labels
			}
		})
	}
}

func (f *fixer) menu(*diagram.Box, *model.Entry) (actions []host.Action) {
	for i, label := range f.labels() {
		actions = append(actions, host.Action{Label: label, Do: func() { f.take(i) }})
	}
	return actions
}

// bringIntoView pans if the buttons have made the callout reach over the top or the bottom of the canvas.
func (f *fixer) bringIntoView() {
	const margin = 8
	bounds, _ := f.view.Scene().Bounds(f.view.Canvas.Selection()...)
	view := f.view.Canvas.Viewport()
	top, bottom := view.ToWorld(render.Point{Y: margin}).Y, view.ToWorld(render.Point{Y: float64(f.view.Canvas.Size().Height) - margin}).Y
	if bounds.Min.Y < bottom && bounds.Max.Y > top && !f.view.Canvas.Pressed() {
		if by := min(max(bounds.Max.Y-bottom, 0), bounds.Min.Y-top); by != 0 {
			view.Origin.Y += by
			f.view.Canvas.SetViewport(view)
		}
	}
}
