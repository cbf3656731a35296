package training

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
)

const chooseTrainedText = "Choose what is trained…"

// needsReview reports whether training would change a tensor of an imported model that the user has not been shown.
func (t *training) needsReview() bool {
	return t.loss() != "" && slices.ContainsFunc(t.doc.Checked().Entries, func(entry *model.Entry) bool {
		return layer.Trainable(entry.Node) && layer.Imported(entry.Node) && !t.reviewed[entry.ID()]
	})
}

// parameterList shows the parameters whose names hold what is typed, and freezes or thaws one at a click.
type parameterList struct {
	all, shown []*model.Entry
	// frozen has an entry for each of all, by its key.
	frozen map[model.NodeID]bool
	filter *ui.Entry
	rows   *ui.RowList
	total  *ui.Label
}

func newParameterList(checked *model.Checked) *parameterList {
	l := &parameterList{frozen: map[model.NodeID]bool{}, filter: ui.NewEntry("", nil), total: ui.NewMuted("")}
	for _, entry := range checked.Entries {
		if layer.Trainable(entry.Node) || entry.Node.Frozen {
			l.all, l.frozen[entry.ID()] = append(l.all, entry), entry.Node.Frozen
		}
	}
	l.rows = ui.NewRowList("No parameter has that in its name.",
		ui.Column{Title: "tensor", Width: 270}, ui.Column{Title: "type", Width: 150}, ui.Column{Title: "training"})
	l.rows.OnTapped = func(row int) { l.set(l.shown[row:row+1], !l.frozen[l.shown[row].ID()]) }
	l.filter.PlaceHolder, l.filter.OnChanged = "Filter by name", func(string) { l.refresh() }
	l.refresh()
	return l
}

func (l *parameterList) set(entries []*model.Entry, frozen bool) {
	for _, entry := range entries {
		l.frozen[entry.ID()] = frozen
	}
	l.refresh()
}

func (l *parameterList) trained() (count int) {
	for _, frozen := range l.frozen {
		if !frozen {
			count++
		}
	}
	return count
}

func (l *parameterList) refresh() {
	wanted := strings.ToLower(strings.TrimSpace(l.filter.Text()))
	var rows []ui.Row
	l.shown = nil
	for _, entry := range l.all {
		if !strings.Contains(strings.ToLower(entry.Title()), wanted) {
			continue
		}
		dtype, dims := entry.Node.Declared()
		row := ui.Row{Cells: []string{entry.Title(), dtype.Short() + dims.Resolve(nil).String(), "trained"}}
		if entry.Op != nil {
			row.Cells[1] = fmt.Sprint(entry.Output(0).Type())
		}
		if l.frozen[entry.ID()] {
			row.Cells[2], row.Color = "frozen", ui.Colors.Muted
		}
		l.shown, rows = append(l.shown, entry), append(rows, row)
	}
	l.rows.SetRows(rows)
	l.total.SetText(fmt.Sprintf("%d of %s trained", l.trained(), humanize.Count(len(l.all), "tensor")))
}

// askTrained lets the user freeze and thaw single parameters. then, which may be nil, starts the training that has waited for that.
func (t *training) askTrained(then func()) {
	const width, mostRows = 560, 9
	l := newParameterList(t.doc.Checked())
	if len(l.all) == 0 {
		t.Tell("The graph has no trainable variables")
		return
	}
	about, ok := "Click a tensor to freeze it or to train it again.", ""
	if slices.ContainsFunc(l.all, func(entry *model.Entry) bool { return layer.Imported(entry.Node) }) {
		about = "An ONNX model does not always mark its buffers, such as a mean to subtract or a mask, so some may be listed here. " + about
	}
	if then != nil {
		ok = "Start training"
	}
	links := container.NewHBox(
		ui.NewButton("Train these", func() { l.set(l.shown, false) }), ui.NewButton("Freeze these", func() { l.set(l.shown, true) }))
	room := container.NewGridWrap(fyne.NewSize(0, ui.RowListHeight(min(len(l.all), mostRows))))
	ui.Dialog{
		Title: "What is trained", Width: width, Focus: l.filter, OK: ok,
		Content: container.NewVBox(
			ui.NewLabel(about).Wrapped(), container.NewBorder(nil, nil, nil, links, l.filter), container.NewStack(room, l.rows), l.total),
		OnOK: func() error {
			if then != nil && l.trained() == 0 {
				return errors.New("every tensor is frozen, so there is nothing to train")
			}
			if t.keepChoice(l); then != nil {
				then()
			}
			return nil
		},
	}.Show(t.Window())
}

func (t *training) keepChoice(l *parameterList) {
	changed := false
	t.reviewed = map[model.NodeID]bool{}
	for _, entry := range l.all {
		t.reviewed[entry.ID()], changed = true, changed || l.frozen[entry.ID()] != entry.Node.Frozen
	}
	if changed {
		t.Pause()
		t.doc.Apply("choose what is trained",
			layer.FreezeEach(t.doc.Current(), func(place model.Place, n *model.Node) bool { return l.frozen[place.NodeID(n.ID)] }))
	}
}
