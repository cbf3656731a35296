package app

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"github.com/gradwire/gradwire/app/internal/ui"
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

func causeFeature(e *editor) feature {
	list := ui.NewRowList("Select a node that holds a NaN or Inf, and press F12 to find where that started.",
		ui.Column{Title: "node", Width: 180}, ui.Column{Title: "what happened"})
	var clicks []func()
	list.OnTapped = func(row int) { e.guarded(clicks[row])() }
	refresh := func() {
		var rows []ui.Row
		rows, clicks = e.causeRows()
		list.SetRows(rows)
	}
	height := func() float32 {
		const fewest, most = 4, 7
		rows, _ := e.causeRows()
		return e.bottom.heightFor(min(max(len(rows), fewest), most)) + e.bottom.footers.MinSize().Height + theme.Padding()
	}
	findSuspect := func() { e.findCauseIn(e.run.suspect) }
	return feature{
		menus: []menu{{title: "Run", actions: []action{{"Find where a NaN or Inf started", key{0, fyne.KeyF12}, e.findAnyCause}}}},
		offers: []offer{
			{findNaNText, func() bool { return e.run.suspectFlaw() == "NaN" }, findSuspect},
			{findInfText, func() bool { return e.run.suspectFlaw() == "Inf" }, findSuspect},
			{hidePathText, func() bool { return e.run.cause != nil }, func() {
				e.run.cause = nil
				e.refresh()
			}},
		},
		pages:    []page{{title: causeTab, content: list, height: height, refresh: refresh}},
		decorate: decorateCause,
		nodeMenu: func(box *diagram.Box, _ *model.Entry) []action {
			for _, member := range box.Members {
				if has := e.run.flaws[e.place.NodeID(member.ID)]; has != (flaws{}) {
					text := map[bool]string{true: findNaNText, false: findInfText}[has.nan]
					return []action{{label: text, do: func() { e.findCauseIn(e.scope().Resolve(member.ID)) }}}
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
	add(ui.Row{Cells: []string{"path", cause.PathText()}, Color: ui.Colors.Muted}, func() { e.goTo(cause.Asked) })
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

func decorateCause(b *sceneBuilder) {
	run := &b.run
	if flaw := run.suspectFlaw(); flaw != "" && run.at.At == nil {
		b.decor.Banner = fmt.Sprintf("%s holds %s. Press F12 to find where that started", run.suspect.Title(), flaw)
	}
	if run.cause == nil {
		return
	}
	first := run.cause.Faults[0]
	b.decor.Banner = fmt.Sprintf("The %s in %s starts %s", run.cause.Flaw, run.cause.Asked.Title(), placeOf(first))
	if run.cause.Asked == first.Entry {
		b.decor.Banner = fmt.Sprintf("The %s starts %s", run.cause.Flaw, placeOf(first))
	}
	lit := map[string]bool{}
	light := func(entry *model.Entry) {
		if box := b.boxAround(entry); box != nil {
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
		b.decor.Path = lit
	}
	if fault := run.fault; fault != nil {
		b.callOut(fault.Entry, render.Problem, strings.TrimPrefix(placeOf(*fault), "at ")+": "+fault.String())
	}
}
