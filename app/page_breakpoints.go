package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
)

const (
	breakOnNaNText = "Break on the first NaN or Inf"
	conditionText  = "Break on a condition…"
	conditionHelp  = "Such as nan, max > 10, value[0, 3] < 0 or iteration == 3. With none, it stops before the node runs."
)

// nodeMark is something that the user pins on nodes for the debugger's sake.
type nodeMark struct {
	*editor
	// name is in the singular.
	name   string
	has    func(*model.Node) bool
	remove func(*model.Node)
}

func (m nodeMark) entries() []*model.Entry {
	var entries []*model.Entry
	for _, entry := range m.checked.Entries {
		if m.has(entry.Node) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// page returns a list of the marked nodes, beside the buttons that remove the marks.
func (m nodeMark) page(title string, list *nodeList, rows func([]*model.Entry) []nodeRow) page {
	removeFrom := func(label string, entries ...*model.Entry) {
		doc := m.doc
		for _, entry := range entries {
			doc = edit.Change(doc, entry.Scope.Place, m.remove, entry.Node.ID)
		}
		m.applyToView(label, doc)
	}
	one := ui.NewLink("Remove", m.guarded(func() {
		if entry := m.selected(); entry != nil && m.has(entry.Node) {
			removeFrom("remove the "+m.name+" at "+entry.Node.ID, entry)
		} else {
			m.complain(errors.New("choose a " + m.name + " in the list first"))
		}
	})).WithTip("Remove the selected node's " + m.name)
	all := ui.NewLink("Remove all", m.guarded(func() { removeFrom("remove every "+m.name, m.entries()...) }))
	buttons := ui.Inset(ui.Margin, 2, container.NewVBox(one, all))
	content := container.NewBorder(nil, nil, nil, buttons, list.RowList)
	return page{title: title, content: content, count: func() int { return len(m.entries()) }, refresh: func() {
		entries := m.entries()
		if list.show(rows(entries)); buttons.Hidden != (len(entries) == 0) {
			buttons.Hidden = len(entries) == 0
			content.Refresh()
		}
	}}
}

func breakpointsFeature(e *editor) feature {
	list := newNodeList(e, "To stop before a node, select it and press F9. Its Node panel then takes a condition.",
		nodeColumn, ui.Column{Title: "skip", Width: 70}, ui.Column{Title: "hits", Width: 80}, ui.Column{Title: "stops"})
	mark := nodeMark{e, "breakpoint", func(n *model.Node) bool { return n.Breakpoint != nil }, func(n *model.Node) { n.Breakpoint = nil }}
	var conditionField *ui.Entry
	askCondition := func(entry *model.Entry) {
		if entry.Node.Breakpoint == nil {
			e.changeBreakpoint(entry, func(*model.Breakpoint) {})
		}
		e.shell.showPanel(rightPanel)
		e.goTo(entry)
		if e.side.tabs.Select(nodeTab); conditionField != nil {
			e.window.Canvas().Focus(conditionField)
		}
	}
	return feature{
		menus: []menu{{title: "Run", actions: []action{
			{"Toggle breakpoint", key{0, fyne.KeyF9}, e.toggleBreakpointInFocus},
			{conditionText, key{ctrl, fyne.KeyF9}, e.onSelected("select a node to stop at", askCondition)},
			{label: breakOnNaNText + ", or not", do: func() { e.setBreakOnNaN(!e.breaksOnNaN()) }},
		}}},
		pages: []page{mark.page("Breakpoints", list, e.breakpointRows)},
		nodeMenu: func(_ *diagram.Box, entry *model.Entry) []action {
			return []action{{label: conditionText, do: func() { askCondition(entry) }}}
		},
		formSection: func(entry *model.Entry, _ string) formSection {
			if entry == nil || entry.Node.Breakpoint == nil {
				return formSection{}
			}
			return formSection{key: "breakpoint", build: func(f *nodeForm) (parts []fyne.CanvasObject) {
				parts, conditionField = breakpointSection(f)
				return parts
			}}
		},
	}
}

// onSelected returns an action on the selected node, which complains if there is none.
func (e *editor) onSelected(otherwise string, do func(*model.Entry)) func() {
	return func() {
		if entry := e.selected(); entry != nil {
			do(entry)
		} else {
			e.complain(errors.New(otherwise))
		}
	}
}

func (e *editor) breakpointRows(entries []*model.Entry) (rows []nodeRow) {
	for _, entry := range entries {
		b := entry.Node.Breakpoint
		row := ui.Row{Cells: []string{entry.Title(), humanize.Whole(b.Skip), humanize.Whole(e.run.hits[entry.ID()]), "before it runs"}}
		if b.Condition != "" {
			row.Cells[3] = "after it, if " + b.Condition
		}
		if err := checkCondition(entry, b.Condition); err != nil {
			row.Cells[3], row.Color = "never: "+err.Error(), ui.Colors.Problem
		} else if hit := e.run.at.Hit; e.run.paused() && hit != nil && hit.Breakpoint != nil && hit.Breakpoint.Entry.ID() == entry.ID() {
			row.Color = ui.Colors.Paused
		}
		rows = append(rows, nodeRow{entry, row})
	}
	return rows
}

func checkCondition(entry *model.Entry, text string) error {
	return debugger.Breakpoint{Entry: entry, Condition: strings.TrimSpace(text)}.Check()
}

func breakpointSection(f *nodeForm) (parts []fyne.CanvasObject, condition *ui.Entry) {
	saved := func(entry *model.Entry) *model.Breakpoint { return cmp.Or(entry.Node.Breakpoint, &model.Breakpoint{}) }
	condition = f.field(func(entry *model.Entry) string { return saved(entry).Condition }, func(text string) error {
		err := checkCondition(f.entry, text)
		if err == nil {
			f.changeBreakpoint(f.entry, func(b *model.Breakpoint) { b.Condition = strings.TrimSpace(text) })
		}
		return err
	})
	verdict := ui.NewMuted(conditionHelp).Wrapped()
	condition.PlaceHolder = "always"
	condition.OnChanged = func(text string) {
		message, ink := conditionHelp, &ui.Colors.Muted
		if err := checkCondition(f.entry, text); err != nil {
			message, ink = err.Error(), &ui.Colors.Problem
		} else if strings.TrimSpace(text) != "" {
			message = "It stops just after the node, when this holds."
		}
		verdict.SetColor(ink)
		verdict.SetText(message)
		f.column.Refresh()
	}
	skip := f.field(func(entry *model.Entry) string { return strconv.Itoa(saved(entry).Skip) }, func(text string) error {
		count, err := strconv.Atoi(cmp.Or(strings.TrimSpace(text), "0"))
		if err != nil || count < 0 {
			return fmt.Errorf("%q is not a number of hits to skip", text)
		}
		f.changeBreakpoint(f.entry, func(b *model.Breakpoint) { b.Skip = count })
		return nil
	})
	hits := ui.NewMuted("")
	f.updates = append(f.updates, func(entry *model.Entry) { hits.SetText(humanize.Count(f.run.hits[entry.ID()], "hit") + " so far") })
	rows := ui.NewForm(ui.NewMuted("break if"), condition, ui.NewMuted(""), verdict, ui.NewMuted("skip hits"), skip, ui.NewMuted(""), hits)
	return []fyne.CanvasObject{ui.Inset(0, 6, rows)}, condition
}

// changeBreakpoint adds one if the node has none.
func (e *editor) changeBreakpoint(entry *model.Entry, change func(*model.Breakpoint)) {
	e.applyMark("breakpoint at "+entry.Node.ID, edit.Change(e.doc, entry.Scope.Place, func(n *model.Node) {
		changed := *cmp.Or(n.Breakpoint, &model.Breakpoint{})
		change(&changed)
		n.Breakpoint = &changed
	}, entry.Node.ID))
}

// applyMark saves a watch or a condition. The optimised plan must be compiled again to keep the value that it needs.
func (e *editor) applyMark(label string, doc *model.Document) {
	if session := e.run.session; session != nil && session.Options().Optimized && !e.run.borrowed {
		e.forgetRun()
	}
	e.applyToView(label, doc)
}

func (e *editor) setBreakOnNaN(on bool) {
	if e.run.breakOnNaN = false; on != e.doc.BreakOnNaN {
		doc := *e.doc
		doc.BreakOnNaN = on
		e.applyToView("break on NaN", &doc)
	}
	e.shareBreakpoints()
	e.toolbar.refresh()
}

func (e *editor) toggleBreakpointInFocus() {
	if e.pickedOut() == nil {
		e.toggleBreakpoint(e.canvas.Selection()...)
		return
	}
	e.applyToView("breakpoint at "+e.peek, edit.Change(e.doc, e.place, func(n *model.Node) { n.Breakpoint = breakpointIf(n.Breakpoint == nil) }, e.peek))
}

// toggleBreakpoint takes the ids of boxes. A group's breakpoint is on its first node.
func (e *editor) toggleBreakpoint(boxes ...string) {
	var all, firsts []string
	for _, id := range boxes {
		if members := e.diagram.Members(id); len(members) > 0 {
			all, firsts = append(all, members...), append(firsts, members[0])
		}
	}
	if len(all) == 0 {
		e.complain(errors.New("select a node to stop at"))
		return
	}
	set := !slices.ContainsFunc(all, func(id string) bool { return e.scope().Resolve(id).Node.Breakpoint != nil })
	if set {
		all = firsts
	}
	e.applyToView("breakpoint at "+subject(firsts), edit.Change(e.doc, e.place, func(n *model.Node) { n.Breakpoint = breakpointIf(set) }, all...))
}

func breakpointIf(set bool) *model.Breakpoint {
	if set {
		return &model.Breakpoint{}
	}
	return nil
}

// shareBreakpoints tells the session of the document's breakpoints.
func (e *editor) shareBreakpoints() {
	if e.run.session == nil {
		return
	}
	saved := debugger.Saved(e.checked)
	saved.NaN = saved.NaN || e.run.breakOnNaN
	if err := e.run.session.SetBreakpoints(saved); err != nil {
		e.complain(err)
	}
}
