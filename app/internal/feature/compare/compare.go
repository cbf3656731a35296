// Package compare finds the first node that differs from another precision, device, run or file, and shows how far each does.
package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/run"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

const (
	compareTab = "Compare"
	// heatDecades is how far the canvas's colours reach on each side of the tolerance.
	heatDecades = 2
)

// comparison is the run's last, ready to be shown.
type comparison struct {
	*run.Comparison
	// worst has the greatest difference at each node, and for a loop or case in all that it holds.
	worst map[model.NodeID]api.Difference
}

// current returns the run's comparison, or nil.
func (e *tab) current() *comparison {
	found := e.run.Comparison()
	if found == nil {
		e.shown = nil
	} else if e.shown == nil || e.shown.Comparison != found {
		e.shown = &comparison{found, map[model.NodeID]api.Difference{}}
		for _, d := range found.Nodes {
			for id := d.Node; !id.IsZero(); id = id.Owner() {
				if old, known := e.shown.worst[id]; !known || d.Excess > old.Excess {
					e.shown.worst[id] = d
				}
			}
		}
	}
	return e.shown
}

func heatOf(d api.Difference) float64 {
	return min(max((math.Log10(d.Excess)+heatDecades)/(2*heatDecades), 0), 1)
}

// New gives the Compare dialog and page.
func New(h host.Host) host.Feature {
	e := newTab(h)
	list := host.NewNodeList(e, "Run › Compare… finds the first node that differs from another precision, device, run or file.",
		ui.Column{Title: "node", Width: 200},
		ui.Column{Title: "greatest error", Width: 116}, ui.Column{Title: "beyond", Width: 70}, ui.Column{Title: "worst element"})
	var listed *comparison
	ink := ui.Colors.Text // the rows hold colours, which a change of theme outdates
	refresh := func() {
		if listed != e.current() || ink != ui.Colors.Text {
			listed, ink = e.current(), ui.Colors.Text
			list.SetNodes(listed.rows(e.run.Entry))
		}
	}
	capture := &captureOpener{tab: e}
	return host.Feature{
		Menus: []host.Menu{{Title: "Run", Actions: []host.Action{
			{Label: "Compare…", Key: host.Shift(fyne.KeyF12), Do: e.askCompare},
			{Label: "Keep this run to compare with", Do: func() {
				e.run.Keep(func() { e.Tell("Kept. After your edits, compare with %s", run.KeptRun) })
			}},
		}}},
		Offers:   []host.Offer{{Text: "Hide the comparison", Applies: func() bool { return e.current() != nil }, Do: e.run.HideComparison}},
		Pages:    []host.Page{{Title: compareTab, Content: list.RowList, Refresh: refresh}},
		Decorate: e.decorateComparison,
		Observer: document.Observer{Changed: capture.lookOnce},
	}
}

// compareWith selects the first node to differ. If that is in a loop, the run goes to just after it in that pass.
func (e *tab) compareWith(against reference, tolerance api.Tolerance) {
	e.run.Compare(against.name, against.Reference, tolerance, func(err error) {
		if err != nil {
			e.Alert("The comparison failed", err.Error())
			return
		}
		e.ShowPage(compareTab)
		found := e.run.Comparison()
		first := found.Culprit()
		if first == nil {
			e.Tell("%s", found.Tally(found.Against))
			return
		}
		e.run.SeekAfter(first.Node, first.Passes, func(error) { // the comparison stands, wherever the run has got to
			entry := e.run.Entry(first.Node)
			e.view.GoTo(entry)
			e.SelectPage(host.ValuePage)
			e.view.RevealCallout(entry)
			e.Tell("%s is the first to differ from %s", first.Title(), found.Against)
		})
	})
}

// rows has the first node to differ, the others that do, and then the rest, each in the order of the run.
func (c *comparison) rows(entryOf func(model.NodeID) *model.Entry) (rows []host.NodeRow) {
	if c == nil {
		return nil
	}
	var agreeing []host.NodeRow
	listed := c.Nodes
	if first := c.First; first != nil {
		others := slices.DeleteFunc(slices.Clone(listed), func(d api.Difference) bool { return d.ValueID == first.ValueID })
		listed = append([]api.Difference{*first}, others...)
	}
	for _, d := range listed {
		cells := []string{d.Title(), humanize.Number(d.Error), humanize.Whole(d.Beyond), d.String()}
		row := host.NodeRow{Entry: entryOf(d.Node), Row: ui.Row{Cells: cells}}
		if d.Differs() {
			row.Color = ui.Colors.Problem
			rows = append(rows, row)
		} else {
			agreeing = append(agreeing, row)
		}
	}
	for _, note := range c.Notes {
		agreeing = append(agreeing, host.NodeRow{Entry: nil, Row: ui.Row{Cells: []string{"note", "", "", note}, Color: ui.Colors.Muted}})
	}
	return slices.Concat(rows, agreeing)
}

func (e *tab) decorateComparison(b *view.Marks) {
	c := e.current()
	if cause, _ := e.run.Cause(); c == nil || cause != nil {
		return
	}
	if e.run.SuspectFlaw() == "" {
		b.Decor.Banner = c.Tally(c.Against)
	}
	b.Decor.Legend = render.Legend{
		Title: "error ÷ tolerance", Low: fmt.Sprint(math.Pow10(-heatDecades)), High: fmt.Sprint(math.Pow10(heatDecades)),
	}
	b.EachBox(func(n *render.Node, box *diagram.Box) {
		greatest := -1.0
		n.Heat, n.Badge = 0, ""
		for _, member := range box.Members {
			if d, compared := c.worst[b.Scope.Place.NodeID(member.ID)]; compared && d.Excess > greatest {
				greatest, n.Heat, n.Badge = d.Excess, heatOf(d), strings.Replace(fmt.Sprintf("Δ %.2g", d.Error), "+Inf", "∞", 1)
			}
		}
	})
	if first := c.Culprit(); first != nil {
		findings := c.Findings()
		if c.First != nil && c.Overflow != nil && c.First.Title() == c.Overflow.Title() {
			findings = findings[1:] // the overflow explains the difference
		}
		b.CallOut(e.run.Entry(first.Node), render.Problem, strings.Join(findings, ". "))
	}
}

// tab is what the package's parts share.
type tab struct {
	host.Host
	doc   *document.Controller
	view  *view.View
	run   *run.Controller
	shown *comparison
}

func newTab(h host.Host) *tab { return &tab{h, h.Document(), h.View(), h.Run(), nil} }
