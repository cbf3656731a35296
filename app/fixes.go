package app

import (
	"errors"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit/quickfix"
	"github.com/gradwire/gradwire/model"
)

// fixer offers fixes for the selected box's problem. Finding them takes many checks, so it is done in the background.
type fixer struct {
	*editor
	// offered is for problem, in the check of.
	of      *model.Checked
	problem *model.Problem
	offered []quickfix.Fix
	seeking bool
}

func fixFeature(e *editor) feature {
	f := &fixer{editor: e}
	e.fixes = f
	return feature{
		menus:    []menu{{title: "Graph", actions: []action{{"Take the first fix", key{ctrl, fyne.KeyPeriod}, func() { f.take(0) }}}}},
		selected: f.seek, refresh: f.seek, decorate: f.decorate, nodeMenu: f.menu,
	}
}

// selectedProblem returns the first problem that shows on the selected box, or nil.
func (f *fixer) selectedProblem() *model.Problem {
	box := f.selectedBox()
	if box == nil || len(f.checked.Problems) == 0 {
		return nil
	}
	for _, member := range box.Members {
		cause := f.scope().Resolve(member.ID).Cause
		if cause != nil && cause.Entry != nil && cause.Entry.Scope == f.scope() && f.diagram.Showing(cause.ID) == box {
			return cause
		}
	}
	return nil
}

// current returns the fixes, unless the document or the selection has changed since they were found.
func (f *fixer) current() []quickfix.Fix {
	if len(f.offered) == 0 || f.of != f.checked || f.problem != f.selectedProblem() {
		return nil
	}
	return f.offered
}

// seek starts one search at a time, and looks again when that ends.
func (f *fixer) seek() {
	checked, problem := f.checked, f.selectedProblem()
	if f.seeking || f.closed || problem == f.problem && checked == f.of {
		return
	}
	if f.of, f.problem, f.offered = checked, problem, nil; problem == nil {
		return
	}
	f.seeking = true
	f.background(func() func() {
		var fixes []quickfix.Fix
		err := attempt(func() error {
			fixes = quickfix.For(checked, problem)
			return nil
		})
		return func() {
			f.seeking, f.offered = false, fixes
			f.report(err)
			if f.seek(); len(f.current()) > 0 {
				f.redraw()
				f.bringIntoView()
			}
		}
	})
}

func (f *fixer) take(index int) {
	fixes := f.current()
	if index >= len(fixes) {
		f.complain(errors.New("no fix is on offer: select a node that has a problem"))
		return
	}
	chosen := fixes[index]
	f.apply(strings.ToLower(chosen.Label[:1])+chosen.Label[1:], chosen.Document)
	f.tell("%s", chosen.Caveat)
}

func (f *fixer) caveat(index int) string {
	if fixes := f.current(); index < len(fixes) {
		return fixes[index].Caveat
	}
	return ""
}

func (f *fixer) labels() (labels []string) {
	for _, one := range f.current() {
		labels = append(labels, one.Label)
	}
	return labels
}

func (f *fixer) decorate(b *sceneBuilder) {
	if labels, selected := f.labels(), f.selectedBox(); len(labels) > 0 {
		b.eachBox(func(n *render.Node, box *diagram.Box) {
			if box == selected {
				n.Fixes = labels
			}
		})
	}
}

func (f *fixer) menu(*diagram.Box, *model.Entry) (actions []action) {
	for i, label := range f.labels() {
		actions = append(actions, action{label: label, do: func() { f.take(i) }})
	}
	return actions
}

// bringIntoView pans if the buttons have made the callout reach over the top or the bottom of the canvas.
func (f *fixer) bringIntoView() {
	const margin = 8
	bounds, _ := f.scene().Bounds(f.canvas.Selection()...)
	view := f.canvas.Viewport()
	top, bottom := view.ToWorld(render.Point{Y: margin}).Y, view.ToWorld(render.Point{Y: float64(f.canvas.Size().Height) - margin}).Y
	if bounds.Min.Y < bottom && bounds.Max.Y > top && !f.canvas.Pressed() {
		if by := min(max(bounds.Max.Y-bottom, 0), bounds.Min.Y-top); by != 0 {
			view.Origin.Y += by
			f.canvas.SetViewport(view)
		}
	}
}
