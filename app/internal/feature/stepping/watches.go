package stepping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

const watchesTab = "Watches"

// watchList is the page that summarises each watched value at the present step.
type watchList struct {
	*tab
	list *host.NodeList
	// asked is the moment for which rows are, or are being, worked out.
	asked watchMoment
	rows  []host.NodeRow
}

type watchMoment struct {
	client   api.Client
	revision int
	doc      *model.Document
	// ink tells the theme, since the rows hold colours.
	ink color.NRGBA
}

// NewWatches follows values from step to step.
func NewWatches(h host.Host) host.Feature {
	e := newTab(h)
	w := &watchList{tab: e, list: host.NewNodeList(e, "To follow a value from step to step, select its node and press Shift+F9.",
		host.NodeColumn, ui.Column{Title: "type", Width: 116}, ui.Column{Title: "value"})}
	mark := nodeMark{e, "watch", func(n *model.Node) bool { return n.Watched }, func(n *model.Node) { n.Watched = false }}
	toggle := host.Action{Label: "Toggle watch", Key: host.Shift(fyne.KeyF9), Do: e.onSelected("select a node to watch", e.toggleWatch)}
	return host.Feature{
		Menus: []host.Menu{{Title: "Run", Actions: []host.Action{toggle}}},
		Pages: []host.Page{mark.page(watchesTab, w.list, w.rowsFor)},
		NodeMenu: func(_ *diagram.Box, entry *model.Entry) []host.Action {
			label := map[bool]string{false: "Watch", true: "Stop watching"}[entry.Node.Watched]
			return []host.Action{{Label: label, Do: func() { e.toggleWatch(entry) }}}
		},
	}
}

func (e *tab) toggleWatch(entry *model.Entry) {
	on := !entry.Node.Watched
	doc := edit.Change(e.doc.Current(), entry.Scope.Place, func(n *model.Node) { n.Watched = on }, entry.Node.ID)
	e.run.ApplyMark("watch "+entry.Node.ID, doc)
	if on {
		e.ShowPage(watchesTab)
	}
}

// rowsFor returns the latest rows, and has them brought up to date in the background if the run has moved.
func (w *watchList) rowsFor(watched []*model.Entry) []host.NodeRow {
	now := watchMoment{w.run.Client(), w.run.Stop().Revision, w.doc.Current(), ui.Colors.Text}
	if now == w.asked || w.run.Moving() && now.doc == w.asked.doc {
		return w.rows
	}
	var rows []host.NodeRow
	values := map[int]api.ValueID{}
	for _, entry := range watched {
		outputs := diagram.Outputs(entry)
		for i, output := range outputs {
			title := entry.Title()
			if len(outputs) > 1 {
				title += fmt.Sprintf(":%d", i)
			}
			if own := w.run.Entry(entry.ID()); own != nil && own.Op != nil && entry.Err() == nil {
				values[len(rows)] = api.ValueID{Node: entry.ID(), Output: i}
			}
			row := ui.Row{Cells: []string{title, output.Type, "has not run yet"}, Color: ui.Colors.Muted}
			rows = append(rows, host.NodeRow{Entry: entry, Row: row})
		}
	}
	// The old numbers stay until the new are known, so that the page does not flicker at each step.
	if len(values) == 0 || now.doc != w.asked.doc {
		w.rows = slices.Clone(rows)
	}
	if w.asked = now; len(values) == 0 {
		return w.rows
	}
	w.Background(func() func() {
		readings := make(map[int]watchReading, len(values))
		for row, v := range values {
			readings[row] = readWatch(now.client, v)
		}
		return func() {
			if now == w.asked {
				w.show(rows, readings)
			}
		}
	})
	return w.rows
}

type watchReading struct {
	text         string
	read, flawed bool
}

func readWatch(client api.Client, id api.ValueID) watchReading {
	const mostWrittenOut = 4
	answer, err := client.Inspect(context.Background(), id, api.Query{Summary: true, Runs: []api.Run{{Count: mostWrittenOut}}})
	var value *tensor.Tensor
	if err == nil {
		value, err = answer.Elements.Unpack()
	}
	if errors.Is(err, exec.ErrNotComputed) {
		return watchReading{text: "has not run yet"}
	} else if err != nil {
		return watchReading{text: err.Error()}
	}
	summary := answer.Summary
	reading := watchReading{summary.String(), true, summary.NaNs+summary.Infs > 0}
	if answer.Shape.Size() <= mostWrittenOut {
		elements := make([]string, value.Len())
		for i := range elements {
			if elements[i] = api.ElementText(value, i); value.DType().IsFloat() {
				elements[i] = humanize.Number(value.Float(i))
			}
		}
		reading.text = cmp.Or(strings.Join(elements, ", "), "empty")
	}
	return reading
}

func (w *watchList) show(rows []host.NodeRow, readings map[int]watchReading) {
	for i, reading := range readings {
		rows[i].Cells = []string{rows[i].Cells[0], rows[i].Cells[1], reading.text}
		if reading.flawed {
			rows[i].Color = ui.Colors.NaN
		} else if reading.read {
			rows[i].Color = ui.Colors.Text
		}
	}
	w.rows = rows
	w.list.SetNodes(rows)
}
