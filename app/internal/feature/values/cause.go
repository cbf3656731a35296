package values

import (
	"cmp"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

const (
	causeTab     = "Cause"
	hidePathText = "Hide the path"
)

func (p *sidePanel) causeFeature() host.Feature {
	list := ui.NewRowList("Select a node that holds a NaN, an Inf or stray zeros, and press F12 to find where that started.",
		ui.Column{Title: "node", Width: 180}, ui.Column{Title: "what happened"})
	var clicks []func()
	list.OnTapped = func(row int) { p.Guarded(clicks[row])() }
	refresh := func() {
		var rows []ui.Row
		rows, clicks = p.causeRows()
		list.SetRows(rows)
	}
	height := func() int {
		const fewest, most = 4, 8
		rows, _ := p.causeRows()
		return min(max(len(rows), fewest), most)
	}
	findSuspect := func() { p.run.FindCauseIn(p.run.Suspect(), p.showCause) }
	findAny := func() { p.run.FindAnyCause(p.view.Selected, p.showCause) }
	explained := func() bool {
		cause, _ := p.run.Cause()
		return cause != nil
	}
	return host.Feature{
		Menus: []host.Menu{{Title: "Run", Actions: []host.Action{
			{Label: "Find where a NaN or Inf started", Key: host.Plain(fyne.KeyF12), Do: findAny},
		}}},
		Offers: []host.Offer{
			{Text: findText("NaN"), Applies: func() bool { return p.run.SuspectFlaw() == "NaN" }, Do: findSuspect},
			{Text: findText("Inf"), Applies: func() bool { return p.run.SuspectFlaw() == "Inf" }, Do: findSuspect},
			{Text: findText(api.Zero), Applies: func() bool { return p.run.SuspectFlaw() == api.Zero }, Do: findSuspect},
			{Text: hidePathText, Applies: explained, Do: p.run.HideCause},
		},
		Pages:    []host.Page{{Title: causeTab, Content: list, Rows: height, AboveFooters: true, Refresh: refresh}},
		Decorate: p.decorateCause,
		NodeMenu: func(box *diagram.Box, _ *model.Entry) []host.Action {
			for _, member := range box.Members {
				id := p.doc.Place().NodeID(member.ID)
				if flaw := p.run.Node(id).Flaw(); flaw != "" {
					return []host.Action{{Label: findText(flaw), Do: func() { p.run.FindCauseIn(id, p.showCause) }}}
				}
			}
			return nil
		},
	}
}

// causeRows lists the faults and then their operands, and says what a click on each row does.
func (p *sidePanel) causeRows() (rows []ui.Row, clicks []func()) {
	cause, _ := p.run.Cause()
	if cause == nil {
		return nil, nil
	}
	add := func(row ui.Row, click func()) { rows, clicks = append(rows, row), append(clicks, click) }
	// The body that a node is in would fill the column, and a click goes there.
	addFault := func(fault api.Fault, lead string) {
		name := fault.Node.Name + api.PassText(fault.Passes)
		for _, clause := range fault.Clauses() { // the end of one long row would be cut off
			add(ui.Row{Cells: []string{name, lead + clause}, Color: ui.Colors.Problem},
				func() { p.run.SeekFault(fault, func() { p.showFault(fault) }) })
			name, lead = "", ""
		}
		if forward := p.run.Entry(fault.Forward); forward != nil {
			about := "the forward node: the fault is in the gradient of this " + forward.Node.Op
			add(ui.Row{Cells: []string{forward.Node.ID + api.PassText(fault.ForwardPasses), about}}, func() { p.showForward(fault) })
		}
	}
	for _, fault := range cause.Faults {
		addFault(fault, "")
	}
	for _, fault := range cause.Zeros {
		addFault(fault, "behind a zero: ")
	}
	for _, fault := range cause.Faults {
		for _, operand := range fault.Operands {
			if from := p.run.Entry(operand.From); from != nil {
				gave := fmt.Sprintf("gave %s %s%s", fault.Node.Name, operand.Text, api.AtIndex(operand.Index))
				add(ui.Row{Cells: []string{from.Node.ID, gave}},
					func() { p.run.SeekFault(fault, func() { p.showElement(from, operand.Index) }) })
			}
		}
	}
	add(ui.Row{Cells: []string{"path", cause.PathText()}, Color: ui.Colors.Muted}, func() { p.view.GoToID(cause.Asked) })
	for _, fault := range cause.Others {
		addFault(fault, "behind other elements: ")
	}
	return rows, clicks
}

// placeOf leaves out the name of a part of a gradient, which is not one that the user gave.
func placeOf(fault api.Fault) string {
	if !fault.Forward.IsZero() {
		return fault.InGradient()
	}
	return "at " + cmp.Or(fault.Title, fault.Node.String()) + api.PassText(fault.Passes)
}

func (p *sidePanel) decorateCause(b *view.Marks) {
	run := p.run
	if flaw := run.SuspectFlaw(); flaw == api.Zero && run.Stop().Ended() {
		b.Decor.Banner = fmt.Sprintf("%s holds zeros, perhaps from an overflow. Press F12 to find out", run.Suspect())
	} else if flaw != "" && run.Stop().Ended() {
		b.Decor.Banner = fmt.Sprintf("%s holds %s. Press F12 to find where that started", run.Suspect(), flaw)
	}
	cause, fault := run.Cause()
	if cause == nil {
		return
	}
	first := cause.Faults[0]
	switch asked := cmp.Or(cause.Titles[cause.Asked], cause.Asked.String()); {
	case cause.Asked == first.Node:
		b.Decor.Banner = fmt.Sprintf("The %s starts %s", cause.Flaw, placeOf(first))
	case cause.Flaw == api.Overflow:
		b.Decor.Banner = fmt.Sprintf("%s is finite, but an overflow %s fed it", asked, placeOf(first))
	default:
		b.Decor.Banner = fmt.Sprintf("The %s in %s starts %s", cause.Flaw, asked, placeOf(first))
	}
	lit := map[string]bool{}
	light := func(node model.NodeID) {
		if box := b.BoxAround(run.Entry(node)); box != nil {
			lit[box.ID] = true
		}
	}
	for _, node := range cause.Path {
		light(node)
	}
	for _, operand := range first.Operands {
		light(operand.From)
	}
	if light(first.Forward); len(lit) > 0 {
		b.Decor.Path = lit
	}
	b.CallOut(run.Entry(fault.Node), render.Problem, strings.TrimPrefix(placeOf(*fault), "at ")+": "+fault.String())
}

func findText(flaw string) string { return "Find where the " + flaw + " started" }

func (p *sidePanel) showCause(first api.Fault) {
	p.ShowPage(causeTab)
	p.showFault(first)
}

func (p *sidePanel) showFault(fault api.Fault) {
	if entry := p.run.Entry(fault.Node); entry != nil {
		p.showElement(entry, fault.Index)
		p.view.RevealCallout(entry)
	}
}

// showElement selects a node of the run, and in the Value panel one of its elements. A node with several results is only selected.
func (p *sidePanel) showElement(entry *model.Entry, index []int) {
	p.view.GoTo(entry)
	p.SelectPage(host.ValuePage)
	if shape := entry.Output(0).Type().Shape; len(index) > 0 && len(entry.Op.Outputs()) == 1 && shape.Known() {
		if offset, err := api.Offset(shape, index); err == nil {
			p.visit(element{api.ValueID{Node: entry.ID()}, offset})
		}
	}
}

// showForward goes to the forward node of a part of a gradient, in the pass that the fault belongs to.
func (p *sidePanel) showForward(fault api.Fault) {
	p.run.SeekAfter(fault.Forward, fault.ForwardPasses, func(err error) {
		p.view.GoToID(fault.Forward)
		p.Report(err)
	})
}
