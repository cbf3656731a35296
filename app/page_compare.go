package app

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/compare"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

const (
	compareTab = "Compare"
	// heatDecades is how far the canvas's colours reach on each side of the tolerance.
	heatDecades = 2
)

// comparison is a report, ready to be shown.
type comparison struct {
	*compare.Report
	against string
	// worst has the greatest difference at each node, and for a loop or case in all that it holds.
	worst map[model.NodeID]compare.Difference
}

func newComparison(report *compare.Report, against string) *comparison {
	c := &comparison{report, against, map[model.NodeID]compare.Difference{}}
	for _, d := range report.Nodes {
		for entry := d.Entry; entry != nil; entry = entry.Scope.Owner {
			if old, known := c.worst[entry.ID()]; !known || d.Excess > old.Excess {
				c.worst[entry.ID()] = d
			}
		}
	}
	return c
}

func heatOf(d compare.Difference) float64 {
	return min(max((math.Log10(d.Excess)+heatDecades)/(2*heatDecades), 0), 1)
}

func compareFeature(e *editor) host.Feature {
	list := host.NewNodeList(e, "Run › Compare… finds the first node that differs from another precision, device, run or file.",
		ui.Column{Title: "node", Width: 200},
		ui.Column{Title: "greatest error", Width: 116}, ui.Column{Title: "beyond", Width: 70}, ui.Column{Title: "worst element"})
	var listed *comparison
	ink := ui.Colors.Text // the rows hold colours, which a change of theme outdates
	refresh := func() {
		if listed != e.run.comparison || ink != ui.Colors.Text {
			listed, ink = e.run.comparison, ui.Colors.Text
			list.SetNodes(listed.rows())
		}
	}
	capture := &captureOpener{editor: e}
	return host.Feature{
		Menus: []host.Menu{{Title: "Run", Actions: []host.Action{
			{Label: "Compare…", Key: host.Shift(fyne.KeyF12), Do: e.askCompare},
			{Label: "Keep this run to compare with", Do: e.keepRun},
		}}},
		Offers: []host.Offer{{Text: "Hide the comparison", Applies: func() bool { return e.run.comparison != nil }, Do: func() {
			e.run.comparison = nil
			e.Refresh()
		}}},
		Pages:    []host.Page{{Title: compareTab, Content: list.RowList, Refresh: refresh}},
		Decorate: e.decorateComparison,
		Observer: document.Observer{Changed: capture.lookOnce},
	}
}

// showComparison selects the first node to differ. If that is in a loop, the run goes to just after it in that pass.
func (e *editor) showComparison(found *comparison) {
	e.run.comparison, e.run.cause = found, nil
	e.ShowPage(compareTab)
	first := found.Culprit()
	show := func(error) { // the comparison stands, wherever the run has got to
		if first != nil {
			e.view.GoTo(first.Entry)
			e.SelectPage(host.ValuePage)
			e.view.RevealCallout(first.Entry)
		}
		e.Tell("%s", found.headline())
	}
	if first == nil {
		show(nil)
	} else {
		e.goToPass(first.Entry, first.Passes, show)
	}
}

func (c *comparison) headline() string {
	if first := c.Culprit(); first != nil {
		return fmt.Sprintf("%s is the first to differ from %s", first.Title(), c.against)
	}
	return c.Tally(c.against)
}

// rows has the first node to differ, the others that do, and then the rest, each in the order of the run.
func (c *comparison) rows() (rows []host.NodeRow) {
	if c == nil {
		return nil
	}
	var agreeing []host.NodeRow
	listed := c.Nodes
	if first := c.First; first != nil {
		others := slices.DeleteFunc(slices.Clone(listed), func(d compare.Difference) bool { return d.Entry == first.Entry && d.Output == first.Output })
		listed = append([]compare.Difference{*first}, others...)
	}
	for _, d := range listed {
		row := host.NodeRow{Entry: d.Entry, Row: ui.Row{Cells: []string{d.Title(), humanize.Number(d.Error), humanize.Whole(d.Beyond), d.String()}}}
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

func (e *editor) decorateComparison(b *view.Marks) {
	c := e.run.comparison
	if c == nil || e.run.cause != nil {
		return
	}
	if e.run.suspectFlaw() == "" {
		b.Decor.Banner = c.Tally(c.against)
	}
	b.Decor.Legend = render.Legend{Title: "error ÷ tolerance", Low: fmt.Sprint(math.Pow10(-heatDecades)), High: fmt.Sprint(math.Pow10(heatDecades))}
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
		findings := c.Findings(c.against)
		if c.First != nil && c.Overflow != nil && c.First.Title() == c.Overflow.Title() {
			findings = findings[1:] // the overflow explains the difference
		}
		b.CallOut(first.Entry, render.Problem, strings.Join(findings, ". "))
	}
}
