package surgery

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

const cutHelp = "The part between these values opens in a new tab. Write one on each line, and press Ctrl+Enter. " +
	"With none, it starts at the graph's inputs or ends at its outputs."

// askCut proposes to start at the selected values that lead to other selected ones, and to end at the rest.
func (s *surgeon) askCut() {
	var starts, ends []string
	selected := slices.DeleteFunc(s.view.Canvas.Selection(), func(id string) bool { return s.doc.Diagram().Box(id) == nil })
	for _, id := range selected {
		below, name := s.doc.Diagram().Trace(true, id), valueName(s.doc.Diagram().Box(id).Result())
		if slices.ContainsFunc(selected, func(other string) bool { return other != id && below[other] }) {
			starts = append(starts, name)
		} else {
			ends = append(ends, name)
		}
	}
	from, to := ui.NewMultiLineEntry(strings.Join(starts, "\n"), 3, nil), ui.NewMultiLineEntry(strings.Join(ends, "\n"), 3, nil)
	ui.Dialog{
		Title: "Extract between values", OK: "Extract", Focus: from,
		Content: container.NewVBox(ui.NewForm(ui.NewMuted("from"), from, ui.NewMuted("to"), to), ui.NewMuted(cutHelp).Wrapped()),
		OnOK:    func() error { return s.cut(from.Text(), to.Text()) },
	}.Show(s.Window())
}

func (s *surgeon) cut(from, to string) error {
	checked := s.latest()
	inputs, err := s.find(from)
	if err != nil {
		return err
	}
	outputs, err := s.find(to)
	if err != nil {
		return err
	} else if len(outputs) == 0 {
		outputs = checked.Outputs()
	}
	part, err := edit.Cut(checked, inputs, outputs)
	if err != nil {
		return err
	}
	tab := s.Shell().OpenTab(part.Document, "extract")
	tab.Document().MarkSaved(nil)
	if tab.Refresh(); len(inputs) > 0 && part.Note() != "" {
		tab.Tell("Extracted, and %s", part.Note())
	}
	return nil
}

// find returns the value on each line. An id in sight of the body on the canvas comes before any other meaning.
func (s *surgeon) find(lines string) (targets []model.Target, err error) {
	for line := range strings.Lines(lines) {
		id := strings.TrimSpace(line)
		if id == "" {
			continue
		}
		t := model.Target{Entry: s.doc.Scope().Resolve(id)}
		if t.Entry == nil {
			if t, err = s.doc.Checked().Find(id); err != nil {
				return nil, err
			}
		}
		targets = append(targets, t)
	}
	return targets, nil
}
