package editing

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout/graphviz"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

func (e *editing) groupSelection() {
	ids := e.view.Selection()
	// A weight that is kept elsewhere stays there, or it would pull the new group out of its module.
	around := edit.GroupOf(e.doc.Scope().Body, ids...)
	members := slices.DeleteFunc(e.view.WithOwnHeld(ids), func(id string) bool {
		return around != "" && !view.InGroup(e.doc.Scope().Resolve(id).Node.Group, around)
	})
	doc, path, err := edit.Group(e.doc.Current(), e.doc.Place(), members...)
	if !e.Report(err) {
		e.doc.ApplyToViewSelecting("group "+view.Subject(ids), doc, ids...)
		e.Tell("Grouped as %s. F2 renames it, and F4 folds it", path)
	}
}

func (e *editing) ungroupSelection() {
	group := cmp.Or(e.view.SelectedGroup(), edit.GroupOf(e.doc.Scope().Body, e.view.Selection()...))
	if group == "" {
		e.Complain(errors.New("select a group to dissolve"))
		return
	}
	e.ungroup(group)
}

func (e *editing) ungroup(group string) {
	doc := e.doc.Current()
	if e.doc.Diagram().Box(diagram.GroupID(group)) != nil {
		doc = diagram.Unfold(doc, e.doc.Place(), group) // makes room for what was hidden
	}
	e.doc.ApplyToViewSelecting("ungroup "+group, edit.Ungroup(doc, e.doc.Place(), group), e.view.Selection()...)
}

func (e *editing) askGroupName(group string) {
	name := ui.NewEntry(group[strings.LastIndex(group, "/")+1:], nil)
	ui.Dialog{Title: "Rename the group", OK: "Rename", Content: name, Focus: name, OnOK: func() error {
		doc, _, err := edit.RenameGroup(e.doc.Current(), e.doc.Place(), group, name.Text())
		if err == nil && doc != e.doc.Current() {
			e.doc.ApplyToViewSelecting("rename "+group, doc, e.view.Selection()...)
		}
		return err
	}}.Show(e.Window())
	name.SelectAll()
}

// foldAll folds every outermost group that holds several boxes, or if there is none, unfolds those that are folded.
func (e *editing) foldAll() {
	var open, folded []string
	for _, frame := range e.view.Scene().Groups {
		if group, _ := diagram.GroupOf(frame.ID); frame.Parent < 0 {
			open = append(open, group)
		}
	}
	for _, box := range e.doc.Diagram().Boxes {
		if box.Group != "" {
			folded = append(folded, box.Group)
		}
	}
	if len(open)+len(folded) == 0 {
		e.Complain(errors.New("there are no groups here"))
		return
	}
	before, place := e.doc.Current(), e.doc.Place()
	e.Report(e.doc.Perform("Folding", e.doc.IsSmall(), func(context.Context) (func(), error) {
		label, doc := "unfold the groups", before
		if len(open) > 0 {
			label, doc = "fold the groups", diagram.FoldAndArrange(doc, place, open...)
		} else {
			doc = diagram.Unfold(doc, place, folded...)
		}
		return func() {
			e.doc.ApplyToViewSelecting(label, doc, e.view.Selection()...)
			e.view.PlaceGhostsAgain()
			e.view.FrameStart()
		}, nil
	}))
}

func (e *editing) fold(group string) {
	e.doc.ApplyToViewSelecting("fold "+group, diagram.Collapse(e.doc.Current(), e.doc.Place(), group), diagram.GroupID(group))
	e.view.Canvas.Reveal(diagram.GroupID(group))
}

// foldSelection folds the innermost group round the selected box.
func (e *editing) foldSelection() {
	if group := e.view.SelectedGroup(); group != "" && e.view.SelectedBox() == nil {
		e.fold(group)
		return
	}
	if ids := e.view.Canvas.Selection(); len(ids) > 0 && e.doc.Diagram().Box(ids[0]) != nil {
		if groups := enclosingGroups(e.doc.Diagram().Box(ids[0])); len(groups) > 0 {
			e.fold(groups[0])
			return
		}
	}
	e.Complain(errors.New("select a node that is in a group"))
}

// enclosingGroups lists the groups round a box, innermost first.
func enclosingGroups(box *diagram.Box) []string {
	groups := diagram.Groups(box.Members[0])
	if own := slices.Index(groups, box.Group); own >= 0 {
		groups = groups[:own]
	}
	slices.Reverse(groups)
	return groups
}

func (e *editing) toggleWeights() {
	e.doc.ApplyToView("fold or unfold the weights",
		diagram.FoldWeights(e.doc.Current(), e.doc.Place(), !e.doc.Scope().Body.Folding.Weights))
	e.view.PlaceGhostsAgain()
	e.view.FrameStart()
}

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
		positions, err := boxes.Arrange(ctx, graphviz.Arrange, ids...)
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
