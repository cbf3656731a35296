package surgery

import (
	"errors"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/edits"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/edit/surgery"
	"github.com/gradwire/gradwire/model"
)

var errChanged = errors.New("the graph has changed meanwhile: cancel, and ask again")

func valueName(ref model.Ref) string {
	if ref.Output == 0 {
		return ref.Node
	}
	return fmt.Sprintf("%s:%d", ref.Node, ref.Output)
}

func (s *surgeon) withType(ref model.Ref) string {
	if e := s.doc.Scope().Resolve(ref.Node); e != nil && e.Op != nil && e.Output(ref.Output).Err() == nil {
		return diagram.ShortName(valueName(ref)) + "   " + e.Output(ref.Output).Type().String()
	}
	return diagram.ShortName(valueName(ref))
}

// ask shows a dialog whose answer holds only for the document as it is now.
func (s *surgeon) ask(title, ok string, focus *ui.Entry, help string, rows []fyne.CanvasObject, answered func() error) {
	asked := s.latest().Document
	ui.Dialog{
		Title: title, OK: ok, Focus: focus, Content: container.NewVBox(ui.NewForm(rows...), ui.Inset(0, 6, ui.NewMuted(help).Wrapped())),
		OnOK: func() error {
			if s.doc.Current() != asked {
				return errChanged
			}
			return answered()
		},
	}.Show(s.Window())
}

func (s *surgeon) insertOn(wire render.Wire) {
	if to := s.view.InputsAt(wire.To); len(to) > 0 {
		s.askInsert(s.view.RefTo(wire.From), to, wire.From.Node)
	} else {
		s.Complain(view.ErrSharedPort)
	}
}

func (s *surgeon) insertAfter(t model.Target) {
	from, beside := model.Ref{Node: t.Entry.Node.ID, Output: t.Output}, view.GhostOf(t.Entry.Node.ID)
	if box := s.doc.Diagram().Showing(from.Node); box != nil {
		beside = box.ID
	}
	s.askInsert(from, surgery.Readers(s.doc.Scope().Body, from), beside)
}

// askInsert asks for an expression to put between a value and some inputs, to the right of a box.
func (s *surgeon) askInsert(from model.Ref, to []edit.Input, beside string) {
	box, _ := s.view.Scene().Place(beside)
	at, text := model.Position{X: box.Max.X + layout.ColumnGap, Y: box.Min.Y}, ui.NewEntry("", nil)
	rows := []fyne.CanvasObject{ui.NewMuted("_ is"), ui.NewLabel(s.withType(from)), ui.NewMuted("expression"), text}
	s.ask("Insert an expression", "Insert", text, "Write an op's name, or an expression such as clip(_, 0, 6) * 2.", rows, func() error {
		result, err := surgery.Insert(s.doc.Scope(), s.doc.Checked(), from, to, text.Text(), at)
		if err != nil {
			return err
		}
		edits.ShowAdded(s, "insert "+text.Text(), diagram.MakeRoom(result.Document, s.doc.Place(), result.Nodes...), result.Nodes...)
		if s.view.RevealSelection(); len(result.Variables) > 0 {
			s.Tell("New inputs: %s", strings.Join(result.Variables, ", "))
		}
		return nil
	})
}

func (s *surgeon) askOps() {
	old, op := ui.NewEntry("", nil), ui.NewEntry("", nil)
	focus := old
	if e := s.view.Selected(); e != nil {
		old, focus = ui.NewEntry(e.Node.Op, nil), op
	}
	const help = "Each node keeps its name, its wires and the attributes that the new op has."
	rows := []fyne.CanvasObject{ui.NewMuted("every"), old, ui.NewMuted("becomes"), op}
	s.ask("Replace one op by another", "Replace", focus, help, rows, func() error {
		old, op := strings.TrimSpace(old.Text()), strings.TrimSpace(op.Text())
		doc, count, err := surgery.ReplaceOp(s.doc.Checked(), old, op)
		if err == nil {
			s.doc.Apply("replace "+old+" by "+op, doc)
			s.Tell("Replaced %s by %s in %s", old, op, humanize.Count(count, "node"))
		}
		return err
	})
}

func (s *surgeon) askPattern() {
	pattern, err := surgery.NewPattern(s.latest(), s.doc.Place(), s.view.Selection()...)
	if s.Report(err) {
		return
	}
	const mostListed = 10
	var rows []fyne.CanvasObject
	for i, input := range pattern.Inputs[:min(len(pattern.Inputs), mostListed)] {
		rows = append(rows, ui.NewMuted(pattern.Names[i]+" is"), ui.NewLabel(s.withType(input)))
	}
	text, places := ui.NewEntry("", nil), humanize.Count(pattern.Count(), "place")
	help := "Write an op's name, or an expression of what enters, such as a * sigmoid(a)."
	if more := len(pattern.Inputs) - mostListed; more > 0 {
		help += fmt.Sprintf(" The list leaves out %s.", humanize.Count(more, "input"))
	}
	s.ask("Replace the selected pattern in "+places, "Replace", text, help, append(rows, ui.NewMuted("becomes"), text), func() error {
		doc, err := pattern.Replace(text.Text())
		if err == nil {
			s.doc.Apply("replace a pattern by "+text.Text(), doc)
			s.Tell("Replaced the pattern in %s", places)
		}
		return err
	})
}
