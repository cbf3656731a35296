package editing

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

const (
	notCarriedText = "is not carried"
	carriedHelp    = "A result that is carried replaces one of the inputs in the next pass. The other inputs stay the same."
)

// wrapInLoop asks which results of the selection are carried, and for how many passes.
func (e *editing) wrapInLoop() {
	const mostRowsInView, rowHeight = 6, 36
	ids := e.view.Selection()
	w, err := edit.NewWrapping(e.doc.Scope(), e.doc.Current(), e.view.WithOwnHeld(ids)...)
	if e.Report(err) {
		return
	}
	carries, asked := w.Proposal(), e.doc.Current()
	var rows []fyne.CanvasObject
	for _, result := range w.Results {
		rows = append(rows, ui.NewLabel(e.withType(result)), carryList(w.Choices(result), carries, result))
	}
	results, passes := container.NewVScroll(ui.NewForm(rows...)), ui.NewEntry("1", nil)
	results.SetMinSize(fyne.NewSize(0, float32(rowHeight*min(len(w.Results), mostRowsInView))))
	ui.Dialog{
		Title: "Wrap " + view.Subject(ids) + " in a loop", OK: "Wrap", Focus: passes,
		Content: container.NewVBox(
			ui.NewForm(ui.NewMuted("passes"), passes),
			ui.Inset(0, 6, ui.NewMuted(carriedHelp).Wrapped()),
			results,
		),
		OnOK: func() error {
			count, err := strconv.Atoi(strings.TrimSpace(passes.Text()))
			if err != nil {
				return errors.New("the number of passes must be a whole number")
			}
			if e.doc.Current() != asked {
				return errors.New("the graph has changed meanwhile: cancel, and wrap the selection again")
			}
			doc, id, err := w.Wrap(carries, count)
			if err == nil {
				e.doc.ApplySelecting("wrap "+view.Subject(ids)+" in a loop", doc, id)
				e.Tell("Double-click %s to look inside, or to change its passes", id)
			}
			return err
		},
	}.Show(e.Window())
}

// carryList chooses the input that a result is carried into, and keeps the choice in carries.
func carryList(choices []model.Ref, carries edit.Carries, result model.Ref) *ui.Select {
	options := []string{notCarriedText}
	for _, input := range choices {
		options = append(options, "replaces "+valueName(input))
	}
	return ui.NewSelect(options, options[slices.Index(choices, carries[result])+1], func(option string) {
		if delete(carries, result); option != notCarriedText {
			carries[result] = choices[slices.Index(options, option)-1]
		}
	})
}

func valueName(ref model.Ref) string {
	if ref.Output == 0 {
		return ref.Node
	}
	return fmt.Sprintf("%s:%d", ref.Node, ref.Output)
}

func (e *editing) withType(ref model.Ref) string {
	return valueName(ref) + "   " + e.doc.Scope().Resolve(ref.Node).Output(ref.Output).Type().String()
}

// outsideSection says how a body gets and gives values, which an empty one does not show.
func (e *editing) outsideSection(entry *model.Entry, _ string) host.FormSection {
	if entry != nil || len(e.doc.Place()) == 0 {
		return host.FormSection{}
	}
	return host.FormSection{Slot: host.End, Build: func(f *host.Form) []fyne.CanvasObject {
		return []fyne.CanvasObject{
			ui.Inset(0, 6, ui.NewMuted("Wire what this body gives back to results. Page Up leaves it.").Wrapped()),
			container.NewHBox(f.Button(captureText, e.askCapture)),
		}
	}}
}

const captureText = "Use a value from outside…"

func (e *editing) askCapture() {
	if len(e.doc.Place()) == 0 {
		e.Complain(errors.New("only a loop's body or a branch has an outside: double-click one to enter it"))
		return
	}
	var items []ui.Item
	for _, entry := range e.view.InSight() {
		items = append(items, ui.Item{
			Name: entry.Node.ID, Family: diagram.Outline(entry.Node).Family, Help: entry.Node.Op + "  " + diagram.Outputs(entry)[0].Type,
		})
	}
	at, _ := e.view.Canvas.Pointer()
	ui.ShowSearch(e.Window(), e.view.Canvas.WindowAt(at), "Use a value from outside", items, func(item ui.Item) {
		id := view.GhostOf(item.Name)
		e.view.Ghosts[e.doc.Place().NodeID(id)] = model.Position(e.view.FreeSpot(at, render.NodeSize(0, 1)))
		e.view.SelectionChanged()
		e.view.Choose(id)
	})
}
