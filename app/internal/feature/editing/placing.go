package editing

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/layout/graphviz"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

func (e *editing) arrange() { e.arrangeBoxes() }

func (e *editing) arrangeSelection() {
	if len(e.view.Canvas.Selection()) < 2 {
		e.Complain(errors.New("select two or more nodes to arrange"))
		return
	}
	e.arrangeBoxes(e.view.Canvas.Selection()...)
}

// arrangeBoxes arranges several boxes where they are, or else all.
func (e *editing) arrangeBoxes(ids ...string) {
	doc, place, boxes := e.doc.Current(), e.doc.Place(), e.doc.Diagram()
	if len(boxes.Boxes) == 0 {
		return
	}
	e.doc.StartTask("Arranging", func(ctx context.Context) (func(), error) {
		positions, err := boxes.Arrange(ctx, graphviz.Positions, ids...)
		if err != nil {
			return nil, err
		}
		arranged := doc.Edit(place, func(b *model.Body) { boxes.SetPositions(b, positions) })
		return func() {
			e.doc.ApplyToView("arrange", arranged)
			e.view.PlaceGhostsAgain()
			e.view.Canvas.Frame(ids...)
		}, nil
	})
}

func (e *editing) alignActions() (actions []host.Action) {
	for _, how := range edit.Alignments {
		actions = append(actions, host.Action{Label: how.String(), Do: func() { e.align(how) }})
	}
	return actions
}

func (e *editing) align(how edit.Alignment) {
	var boxes []edit.Box
	scene := e.view.Scene()
	for _, id := range slices.DeleteFunc(e.view.Canvas.Selection(), view.IsGhost) {
		box, _ := scene.Place(id)
		size := box.Max.Sub(box.Min)
		boxes = append(boxes, edit.Box{Selection: e.view.ContentsOf(id), Corner: model.Position(box.Min), Width: size.X, Height: size.Y})
	}
	if len(boxes) < 2 {
		e.Complain(errors.New("select two or more nodes to line up"))
		return
	}
	e.doc.ApplyToView(strings.ToLower(how.String()), edit.Align(e.doc.Current(), e.doc.Place(), how, boxes))
}

func (e *editing) goToNextOutput() {
	outputs := slices.DeleteFunc(e.doc.Checked().Outputs(), func(t model.Target) bool { return len(t.Entry.Node.Inputs) == 0 })
	outputs = slices.CompactFunc(outputs, func(a, b model.Target) bool { return a.Entry == b.Entry })
	if len(outputs) == 0 {
		e.Complain(errors.New("the graph has no outputs yet"))
		return
	}
	selected := e.view.Selected()
	next := (slices.IndexFunc(outputs, func(t model.Target) bool { return t.Entry == selected }) + 1) % len(outputs)
	e.view.GoTo(outputs[next].Entry)
	e.Tell("Output %d of %d: %s", next+1, len(outputs), outputs[next].Name)
}
