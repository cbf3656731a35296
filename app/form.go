package app

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// nodeForm edits the selected node. It is built again only when it needs other
// fields, so that the keyboard stays where Tab has put it after an edit.
type nodeForm struct {
	*editor
	content fyne.CanvasObject
	column  *fyne.Container
	scroll  *container.Scroll

	entry *model.Entry
	// builtFor says which node and which fields the column is for.
	builtFor string
	// added has the features' sections, and addedFor their keys.
	added    []formSection
	addedFor string
	// updates put the entry's state into the fields. They do not count as the user's edits.
	updates  []func(*model.Entry)
	updating bool
	fields   []*ui.Entry
	problem  *ui.Label
}

func newNodeForm(e *editor) *nodeForm {
	f := &nodeForm{editor: e, column: container.NewVBox()}
	f.scroll = container.NewVScroll(ui.Inset(ui.Margin, 10, f.column))
	f.content = f.scroll
	return f
}

// fieldsFor differs for two nodes that need different fields.
func (f *nodeForm) fieldsFor(entry *model.Entry) string {
	n, principal := entry.Node, f.principal(entry).Node
	return fmt.Sprint(f.folded(entry), n.Op, len(n.Bodies), n.Feed != nil, principal.Op, strayAttrs(principal))
}

func (f *nodeForm) show(entry *model.Entry) {
	wanted := fmt.Sprint(len(f.canvas.Selection()), len(f.place), slices.Sorted(maps.Keys(f.checked.Sizes)))
	if entry != nil {
		wanted = fmt.Sprintf("%#v%s", entry.ID(), f.fieldsFor(entry))
	}
	group := f.selectedGroup()
	addedFor := group
	f.added = nil
	for _, feature := range f.features {
		if feature.formSection == nil {
			continue
		}
		if section := feature.formSection(entry, group); section.build != nil {
			f.added, addedFor = append(f.added, section), addedFor+"\x00"+section.key
		}
	}
	if wanted != f.builtFor || addedFor != f.addedFor {
		f.dropFocus()
		f.addedFor = addedFor
		f.builtFor, f.entry, f.updates, f.fields = wanted, entry, nil, nil
		f.column.Objects = f.build(entry)
		f.scroll.ScrollToTop()
	}
	f.entry, f.updating = entry, true
	for _, update := range f.updates {
		update(entry)
	}
	f.updating = false
	f.column.Refresh()
	f.scroll.Refresh()
}

// dropFocus takes the keyboard from a field that is about to go, without committing it.
func (f *nodeForm) dropFocus() {
	focused := f.window.Canvas().Focused()
	_, isCheck := focused.(*ui.Check)
	if f.updating = true; isCheck || slices.Contains(f.fields, ui.FocusedEntry(f.window.Canvas())) {
		f.window.Canvas().Focus(f.canvas)
	}
	f.updating = false
}

func (f *nodeForm) focusName() {
	f.shell.showPanel(rightPanel)
	f.window.Canvas().Focus(f.fields[0])
	f.fields[0].SelectAll()
}

func (f *nodeForm) build(entry *model.Entry) []fyne.CanvasObject {
	if entry == nil {
		hint := "Select a node to edit its attributes."
		if count := len(f.selection()); count > 1 {
			hint = humanize.Count(count, "node") + " are selected. Select one to edit its attributes."
		}
		return slices.Concat([]fyne.CanvasObject{ui.NewMuted(hint).Wrapped()}, f.addedSections(), f.outsideSection(), f.dimsSection(), []fyne.CanvasObject{f.problemLabel()})
	}
	name := []fyne.CanvasObject{ui.NewMuted("name"), f.field(func(e *model.Entry) string { return e.Node.ID }, f.setName)}
	var parts []fyne.CanvasObject
	isLayer := slices.ContainsFunc(f.added, func(s formSection) bool { return s.whole })
	if isLayer {
		parts = append(f.addedSections(), ui.Inset(0, 6, ui.NewForm(name...)))
	} else if h := f.folded(entry); h.whole {
		name[0] = ui.NewMuted("result")
		parts = slices.Concat(f.groupSection(h.group, entry.Node), []fyne.CanvasObject{ui.Inset(0, 6, ui.NewForm(name...))}, f.addedSections())
	} else {
		parts = slices.Concat(f.opSection(f.principal(entry).Node, name), f.addedSections(), f.operatorSection(entry))
	}
	if parts = append(parts, f.foldedSection(entry)...); !isLayer {
		parts = append(parts, f.bodySection(entry)...)
	}
	return slices.Concat(parts, f.gradientSection(entry), f.flags(entry), []fyne.CanvasObject{f.problemLabel()})
}

// opSection has the op, and under the given rows its attributes.
func (f *nodeForm) opSection(n *model.Node, rows []fyne.CanvasObject) []fyne.CanvasObject {
	help := ui.NewLink("Help", f.guarded(func() { f.shell.showOpHelp(n.Op) }))
	parts := []fyne.CanvasObject{container.NewBorder(nil, nil, nil, help, ui.NewHeading(n.Op))}
	if def, err := ops.Lookup(n.Op); err == nil {
		parts = append(parts, ui.NewMuted(def.Help).Wrapped())
		for _, attr := range def.Attrs {
			rows = append(rows, ui.NewMuted(attr.Name), f.attrField(attr))
			if attr.Help != "" {
				rows = append(rows, ui.NewMuted(""), ui.NewMuted(attr.Help).Wrapped())
			}
		}
	} else {
		rows = append(rows, ui.NewMuted("op"), f.field(func(e *model.Entry) string { return e.Node.Op }, func(op string) error {
			f.edit("change the op", func(n *model.Node) { n.Op = strings.TrimSpace(op) })
			return nil
		}))
	}
	for _, name := range strayAttrs(n) {
		rows = append(rows, ui.NewMuted(name), f.strayField(name))
	}
	if n == f.entry.Node {
		rows = append(rows, ui.NewMuted("group"), f.groupField())
	}
	parts = append(parts, ui.Inset(0, 6, ui.NewForm(rows...)))
	if n.Is(ops.Source) {
		parts = append(parts, f.valueSection()...)
	}
	if n.Feedable() {
		parts = append(parts, f.feedSection(n.Feed != nil)...)
	}
	return parts
}

func (f *nodeForm) addedSections() (parts []fyne.CanvasObject) {
	for _, section := range f.added {
		parts = append(parts, section.build(f)...)
	}
	return parts
}

// edit changes the form's node, which may lie outside the body on the canvas.
func (f *nodeForm) edit(what string, change func(*model.Node)) { f.editNode(f.entry, what, change) }

func (f *nodeForm) editNode(entry *model.Entry, what string, change func(*model.Node)) {
	if id := entry.Node.ID; !f.updating {
		f.apply(what+" of "+id, edit.Change(f.doc, entry.Scope.Place, change, id))
	}
}

func (f *nodeForm) field(get func(*model.Entry) string, set func(text string) error) *ui.Entry {
	return f.bind(ui.NewEntry("", nil), get, set)
}

// bind keeps a field showing get. What set refuses stays in the field, with the reason under the form.
func (f *nodeForm) bind(field *ui.Entry, get func(*model.Entry) string, set func(text string) error) *ui.Entry {
	field.OnCommit = func(text string) {
		if f.updating || !slices.Contains(f.fields, field) {
			return
		}
		if err := set(text); err != nil {
			f.showProblem(err.Error())
			f.complain(err)
		}
	}
	f.fields = append(f.fields, field)
	f.updates = append(f.updates, func(entry *model.Entry) {
		if !field.Editing() {
			field.SetText(get(entry))
		}
	})
	return field
}

func (f *nodeForm) setName(name string) error {
	entry := f.entry
	if name = strings.TrimSpace(name); name == entry.Node.ID {
		return nil
	}
	doc, err := edit.Rename(f.doc, entry.Scope.Place, entry.Node.ID, name)
	if err != nil {
		return err
	}
	if f.feeds.filled[entry.Node.ID] {
		f.feeds.filled[name] = true
	}
	// The canvas knows nodes by id, so the selection and the form must follow in one step.
	f.builtFor = fmt.Sprintf("%#v%s", entry.Scope.Place.NodeID(name), f.fieldsFor(entry))
	if entry.Scope != f.scope() {
		name = ghostOf(name)
	}
	f.applySelecting("rename "+entry.Node.ID, doc, name)
	return nil
}

func (f *nodeForm) flags(entry *model.Entry) []fyne.CanvasObject {
	stop := ui.NewCheck("Breakpoint", false, func(on bool) {
		if id := f.entry.Node.ID; !f.updating {
			f.applyToView("breakpoint at "+id, edit.Change(f.doc, f.entry.Scope.Place, func(n *model.Node) { n.Breakpoint = breakpointIf(on) }, id))
		}
	})
	output := ui.NewCheck("Output of the graph", false, func(on bool) {
		if id := f.entry.Node.ID; !f.updating {
			f.applyToView("output "+id, edit.SetOutput(f.doc, id, on))
		}
	})
	f.updates = append(f.updates, func(entry *model.Entry) {
		stop.SetChecked(entry.Node.Breakpoint != nil)
		output.SetChecked(isListedOutput(f.doc, entry.Node.ID))
	})
	output.Hidden = entry.Scope.Owner != nil
	return []fyne.CanvasObject{ui.Inset(0, 6, container.NewHBox(stop, output))}
}

func (f *nodeForm) problemLabel() fyne.CanvasObject {
	f.problem = ui.NewLabel("").Wrapped()
	f.problem.SetColor(&ui.Colors.Problem)
	f.updates = append(f.updates, func(entry *model.Entry) {
		var drawn *render.Node
		if box := f.selectedBox(); box != nil && entry != nil && entry.Blocked() && f.diagram.Showing(entry.Cause.ID) == box {
			drawn = f.diagram.Scene(f.scope()).Node(box.ID)
		}
		switch {
		case entry == nil || entry.Cause == nil:
			f.showProblem("")
		case drawn != nil && drawn.State == render.Problem:
			f.showProblem(drawn.Message) // the fault is within the same box
		case entry.Blocked():
			f.showProblem("Waiting on " + entry.Cause.Error())
		default:
			f.showProblem(entry.Cause.Message)
		}
	})
	return f.problem
}

func (f *nodeForm) showProblem(message string) {
	f.problem.SetText(message)
	f.column.Refresh()
}
