package app

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

const notCarriedText = "is not carried"

// wrapInLoop asks which results of the selection are carried, and for how many passes.
func (e *editor) wrapInLoop() {
	const mostRowsInView, rowHeight = 6, 36
	ids := e.selection()
	w, err := edit.NewWrapping(e.scope(), e.doc, e.withOwnHeld(ids)...)
	if e.report(err) {
		return
	}
	carries, asked := w.Proposal(), e.doc
	var rows []fyne.CanvasObject
	for _, result := range w.Results {
		rows = append(rows, ui.NewLabel(e.withType(result)), carryList(w.Choices(result), carries, result))
	}
	results, passes := container.NewVScroll(ui.NewForm(rows...)), ui.NewEntry("1", nil)
	results.SetMinSize(fyne.NewSize(0, float32(rowHeight*min(len(w.Results), mostRowsInView))))
	ui.Dialog{
		Title: "Wrap " + subject(ids) + " in a loop", OK: "Wrap", Focus: passes,
		Content: container.NewVBox(
			ui.NewForm(ui.NewMuted("passes"), passes),
			ui.Inset(0, 6, ui.NewMuted("A result that is carried replaces one of the inputs in the next pass. The other inputs stay the same.").Wrapped()),
			results,
		),
		OnOK: func() error {
			count, err := strconv.Atoi(strings.TrimSpace(passes.Text()))
			if err != nil {
				return errors.New("the number of passes must be a whole number")
			}
			if e.doc != asked {
				return errors.New("the graph has changed meanwhile: cancel, and wrap the selection again")
			}
			doc, id, err := w.Wrap(carries, count)
			if err == nil {
				e.applySelecting("wrap "+subject(ids)+" in a loop", doc, id)
				e.tell("Double-click %s to look inside, or to change its passes", id)
			}
			return err
		},
	}.Show(e.window.Canvas())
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

func (e *editor) withType(ref model.Ref) string {
	return valueName(ref) + "   " + e.scope().Resolve(ref.Node).Output(ref.Output).Type().String()
}
