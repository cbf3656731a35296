package app

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

const (
	causeTab     = "Cause"
	findNaNText  = "Find where the NaN started"
	findInfText  = "Find where the Inf started"
	hidePathText = "Hide the path"
)

func causeFeature(e *editor) host.Feature {
	list := ui.NewRowList("Select a node that holds a NaN or Inf, and press F12 to find where that started.",
		ui.Column{Title: "node", Width: 180}, ui.Column{Title: "what happened"})
	var clicks []func()
	list.OnTapped = func(row int) { e.Guarded(clicks[row])() }
	refresh := func() {
		var rows []ui.Row
		rows, clicks = e.causeRows()
		list.SetRows(rows)
	}
	height := func() int {
		const fewest, most = 4, 7
		rows, _ := e.causeRows()
		return min(max(len(rows), fewest), most)
	}
	findSuspect := func() { e.findCauseIn(e.run.suspect) }
	return host.Feature{
		Menus: []host.Menu{{Title: "Run", Actions: []host.Action{{Label: "Find where a NaN or Inf started", Key: host.Plain(fyne.KeyF12), Do: e.findAnyCause}}}},
		Offers: []host.Offer{
			{Text: findNaNText, Applies: func() bool { return e.run.suspectFlaw() == "NaN" }, Do: findSuspect},
			{Text: findInfText, Applies: func() bool { return e.run.suspectFlaw() == "Inf" }, Do: findSuspect},
			{Text: hidePathText, Applies: func() bool { return e.run.cause != nil }, Do: func() {
				e.run.cause = nil
				e.Refresh()
			}},
		},
		Pages:    []host.Page{{Title: causeTab, Content: list, Rows: height, AboveFooters: true, Refresh: refresh}},
		Decorate: e.decorateCause,
		NodeMenu: func(box *diagram.Box, _ *model.Entry) []host.Action {
			for _, member := range box.Members {
				if has := e.run.flaws[e.doc.Place().NodeID(member.ID)]; has != (flaws{}) {
					text := map[bool]string{true: findNaNText, false: findInfText}[has.nan]
					return []host.Action{{Label: text, Do: func() { e.findCauseIn(e.doc.Scope().Resolve(member.ID)) }}}
				}
			}
			return nil
		},
	}
}

// causeRows lists the faults and then their operands, and says what a click on each row does.
func (e *editor) causeRows() (rows []ui.Row, clicks []func()) {
	cause := e.run.cause
	if cause == nil {
		return nil, nil
	}
	add := func(row ui.Row, click func()) { rows, clicks = append(rows, row), append(clicks, click) }
	// The body that a node is in would fill the column, and a click goes there.
	addFault := func(fault debugger.Fault, lead string) {
		add(ui.Row{Cells: []string{fault.Entry.Node.ID + debugger.PassText(fault.Passes), lead + fault.String()}, Color: ui.Colors.Problem},
			func() { e.seekFault(fault, func() { e.showFault(fault) }) })
		if forward := fault.Forward; forward != nil {
			about := "the forward node: the fault is in the gradient of this " + forward.Node.Op
			add(ui.Row{Cells: []string{forward.Node.ID + debugger.PassText(fault.ForwardPasses), about}}, func() { e.showForward(fault) })
		}
	}
	for _, fault := range cause.Faults {
		addFault(fault, "")
	}
	for _, fault := range cause.Faults {
		for _, operand := range fault.Operands {
			if from := operand.From; from != nil {
				gave := fmt.Sprintf("gave %s %s%s", fault.Entry.Node.ID, humanize.Number(operand.Value), debugger.AtIndex(operand.Index))
				add(ui.Row{Cells: []string{from.Node.ID, gave}}, func() { e.seekFault(fault, func() { e.showElement(from, operand.Index) }) })
			}
		}
	}
	add(ui.Row{Cells: []string{"path", cause.PathText()}, Color: ui.Colors.Muted}, func() { e.view.GoTo(cause.Asked) })
	for _, fault := range cause.Others {
		addFault(fault, "behind other elements: ")
	}
	return rows, clicks
}

// placeOf leaves out the name of a part of a gradient, which is not one that the user gave.
func placeOf(fault debugger.Fault) string {
	if fault.Forward != nil {
		return fault.InGradient()
	}
	return "at " + fault.Entry.Title() + debugger.PassText(fault.Passes)
}

func (e *editor) decorateCause(b *view.Marks) {
	run := &e.run
	if flaw := run.suspectFlaw(); flaw != "" && run.at.At == nil {
		b.Decor.Banner = fmt.Sprintf("%s holds %s. Press F12 to find where that started", run.suspect.Title(), flaw)
	}
	if run.cause == nil {
		return
	}
	first := run.cause.Faults[0]
	b.Decor.Banner = fmt.Sprintf("The %s in %s starts %s", run.cause.Flaw, run.cause.Asked.Title(), placeOf(first))
	if run.cause.Asked == first.Entry {
		b.Decor.Banner = fmt.Sprintf("The %s starts %s", run.cause.Flaw, placeOf(first))
	}
	lit := map[string]bool{}
	light := func(entry *model.Entry) {
		if box := b.BoxAround(entry); box != nil {
			lit[box.ID] = true
		}
	}
	for _, entry := range run.cause.Path {
		light(entry)
	}
	for _, operand := range first.Operands {
		light(operand.From)
	}
	if light(first.Forward); len(lit) > 0 {
		b.Decor.Path = lit
	}
	if fault := run.fault; fault != nil {
		b.CallOut(fault.Entry, render.Problem, strings.TrimPrefix(placeOf(*fault), "at ")+": "+fault.String())
	}
}
