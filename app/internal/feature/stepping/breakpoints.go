package stepping

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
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
	*tab
	// name is in the singular.
	name   string
	has    func(*model.Node) bool
	remove func(*model.Node)
}

func (m nodeMark) entries() []*model.Entry {
	var entries []*model.Entry
	for _, entry := range m.doc.Checked().Entries {
		if m.has(entry.Node) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// page returns a list of the marked nodes, beside the buttons that remove the marks.
func (m nodeMark) page(title string, list *host.NodeList, rows func([]*model.Entry) []host.NodeRow) host.Page {
	removeFrom := func(label string, entries ...*model.Entry) {
		doc := m.doc.Current()
		for _, entry := range entries {
			doc = edit.Change(doc, entry.Scope.Place, m.remove, entry.Node.ID)
		}
		m.doc.ApplyToView(label, doc)
	}
	one := ui.NewLink("Remove", m.Guarded(func() {
		if entry := m.view.Selected(); entry != nil && m.has(entry.Node) {
			removeFrom("remove the "+m.name+" at "+entry.Node.ID, entry)
		} else {
			m.Complain(errors.New("choose a " + m.name + " in the list first"))
		}
	})).WithTip("Remove the selected node's " + m.name)
	all := ui.NewLink("Remove all", m.Guarded(func() { removeFrom("remove every "+m.name, m.entries()...) }))
	buttons := ui.Inset(ui.Margin, 2, container.NewVBox(one, all))
	content := container.NewBorder(nil, nil, nil, buttons, list.RowList)
	return host.Page{Title: title, Content: content, Count: func() int { return len(m.entries()) }, Refresh: func() {
		entries := m.entries()
		if list.SetNodes(rows(entries)); buttons.Hidden != (len(entries) == 0) {
			buttons.Hidden = len(entries) == 0
			content.Refresh()
		}
	}}
}

// NewBreakpoints sets and lists breakpoints.
func NewBreakpoints(h host.Host) host.Feature {
	e := newTab(h)
	list := host.NewNodeList(e, "To stop before a node, select it and press F9. Its Node panel then takes a condition.",
		host.NodeColumn, ui.Column{Title: "skip", Width: 70}, ui.Column{Title: "hits", Width: 80}, ui.Column{Title: "stops"})
	has := func(n *model.Node) bool { return n.Breakpoint != nil }
	mark := nodeMark{e, "breakpoint", has, func(n *model.Node) { n.Breakpoint = nil }}
	e.view.Canvas.OnBreakpoint = func(id string) { e.toggleBreakpoint(id) }
	var conditionField *ui.Entry
	askCondition := func(entry *model.Entry) {
		if entry.Node.Breakpoint == nil {
			e.changeBreakpoint(entry, func(*model.Breakpoint) {})
		}
		e.ShowPage(host.NodePage)
		e.view.GoTo(entry)
		if e.SelectPage(host.NodePage); conditionField != nil {
			e.Window().Focus(conditionField)
		}
	}
	return host.Feature{
		Menus: []host.Menu{{Title: "Run", Actions: []host.Action{
			{Label: "Toggle breakpoint", Key: host.Plain(fyne.KeyF9), Do: e.toggleBreakpointInFocus},
			{Label: conditionText, Key: host.Ctrl(fyne.KeyF9), Do: e.onSelected("select a node to stop at", askCondition)},
			{Label: breakOnNaNText + ", or not", Do: func() { e.run.SetBreakOnNaN(!e.run.BreaksOnNaN()) }},
		}}},
		Pages: []host.Page{mark.page("Breakpoints", list, e.breakpointRows)},
		NodeMenu: func(_ *diagram.Box, entry *model.Entry) []host.Action {
			return []host.Action{
				{Label: "Toggle breakpoint", Do: func() { e.toggleBreakpoint(e.view.Canvas.Selection()...) }, Rank: host.Stopping},
				{Label: conditionText, Do: func() { askCondition(entry) }},
			}
		},
		FormSection: func(entry *model.Entry, _ string) host.FormSection {
			if entry == nil || entry.Node.Breakpoint == nil {
				return host.FormSection{}
			}
			return host.FormSection{Key: "breakpoint", Build: func(f *host.Form) (parts []fyne.CanvasObject) {
				parts, conditionField = e.breakpointSection(f)
				return parts
			}}
		},
	}
}

// onSelected returns an action on the selected node, which complains if there is none.
func (e *tab) onSelected(otherwise string, do func(*model.Entry)) func() {
	return func() {
		if entry := e.view.Selected(); entry != nil {
			do(entry)
		} else {
			e.Complain(errors.New(otherwise))
		}
	}
}

func (e *tab) breakpointRows(entries []*model.Entry) (rows []host.NodeRow) {
	for _, entry := range entries {
		b := entry.Node.Breakpoint
		row := ui.Row{Cells: []string{entry.Title(), humanize.Whole(b.Skip), humanize.Whole(e.run.Hits(entry.ID())), "before it runs"}}
		if b.Condition != "" {
			row.Cells[3] = "after it, if " + b.Condition
		}
		if err := checkCondition(entry, b.Condition); err != nil {
			row.Cells[3], row.Color = "never: "+err.Error(), ui.Colors.Problem
		} else if hit := e.run.Stop().Hit; e.run.Paused() && hit != nil && hit.Breakpoint != nil && hit.Breakpoint.Node == entry.ID() {
			row.Color = ui.Colors.Paused
		}
		rows = append(rows, host.NodeRow{Entry: entry, Row: row})
	}
	return rows
}

func checkCondition(entry *model.Entry, text string) error {
	return debugger.CheckCondition(entry, strings.TrimSpace(text))
}

func (e *tab) breakpointSection(f *host.Form) (parts []fyne.CanvasObject, condition *ui.Entry) {
	saved := func(entry *model.Entry) *model.Breakpoint { return cmp.Or(entry.Node.Breakpoint, &model.Breakpoint{}) }
	condition = f.Field(func(entry *model.Entry) string { return saved(entry).Condition }, func(text string) error {
		err := checkCondition(f.Entry, text)
		if err == nil {
			e.changeBreakpoint(f.Entry, func(b *model.Breakpoint) { b.Condition = strings.TrimSpace(text) })
		}
		return err
	})
	verdict := ui.NewMuted(conditionHelp).Wrapped()
	condition.PlaceHolder = "always"
	condition.OnChanged = func(text string) {
		message, ink := conditionHelp, &ui.Colors.Muted
		if err := checkCondition(f.Entry, text); err != nil {
			message, ink = err.Error(), &ui.Colors.Problem
		} else if strings.TrimSpace(text) != "" {
			message = "It stops just after the node, when this holds."
		}
		verdict.SetColor(ink)
		verdict.SetText(message)
		f.Column.Refresh()
	}
	skip := f.Field(func(entry *model.Entry) string { return strconv.Itoa(saved(entry).Skip) }, func(text string) error {
		count, err := strconv.Atoi(cmp.Or(strings.TrimSpace(text), "0"))
		if err != nil || count < 0 {
			return fmt.Errorf("%q is not a number of hits to skip", text)
		}
		e.changeBreakpoint(f.Entry, func(b *model.Breakpoint) { b.Skip = count })
		return nil
	})
	hits := ui.NewMuted("")
	f.OnUpdate(func(entry *model.Entry) { hits.SetText(humanize.Count(e.run.Hits(entry.ID()), "hit") + " so far") })
	rows := ui.NewForm(ui.NewMuted("break if"), condition, ui.NewMuted(""), verdict, ui.NewMuted("skip hits"), skip, ui.NewMuted(""), hits)
	return []fyne.CanvasObject{ui.Inset(0, 6, rows)}, condition
}

// changeBreakpoint adds one if the node has none.
func (e *tab) changeBreakpoint(entry *model.Entry, change func(*model.Breakpoint)) {
	e.run.ApplyMark("breakpoint at "+entry.Node.ID, edit.Change(e.doc.Current(), entry.Scope.Place, func(n *model.Node) {
		changed := *cmp.Or(n.Breakpoint, &model.Breakpoint{})
		change(&changed)
		n.Breakpoint = &changed
	}, entry.Node.ID))
}

func (e *tab) toggleBreakpointInFocus() {
	if e.view.PickedOut() == nil {
		e.toggleBreakpoint(e.view.Canvas.Selection()...)
		return
	}
	toggle := func(n *model.Node) { n.Breakpoint = document.BreakpointIf(n.Breakpoint == nil) }
	e.doc.ApplyToView("breakpoint at "+e.view.Peek(), edit.Change(e.doc.Current(), e.doc.Place(), toggle, e.view.Peek()))
}

// toggleBreakpoint takes the ids of boxes. A group's breakpoint is on its first node.
func (e *tab) toggleBreakpoint(boxes ...string) {
	var all, firsts []string
	for _, id := range boxes {
		if members := e.doc.Diagram().Members(id); len(members) > 0 {
			all, firsts = append(all, members...), append(firsts, members[0])
		}
	}
	if len(all) == 0 {
		e.Complain(errors.New("select a node to stop at"))
		return
	}
	set := !slices.ContainsFunc(all, func(id string) bool { return e.doc.Scope().Resolve(id).Node.Breakpoint != nil })
	if set {
		all = firsts
	}
	toggle := func(n *model.Node) { n.Breakpoint = document.BreakpointIf(set) }
	e.doc.ApplyToView("breakpoint at "+view.Subject(firsts), edit.Change(e.doc.Current(), e.doc.Place(), toggle, all...))
}
