// Package nodepage is the first page of the side panel: a form that edits the selected node, with the sections that features add.
package nodepage

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/help"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// Page edits the selected node. It is built again only when it needs other
// fields, so that the keyboard stays where Tab has put it after an edit.
type Page struct {
	host.Host
	*host.Form
	Content *container.Scroll

	doc      *document.Controller
	view     *view.View
	sections func(entry *model.Entry, group string) []host.FormSection
	// builtFor says which node and which fields the column is for.
	builtFor string
	// added has the features' sections, and addedFor their keys.
	added    []host.FormSection
	addedFor string
}

// New returns a page that asks sections what the features add.
func New(h host.Host, sections func(entry *model.Entry, group string) []host.FormSection) *Page {
	f := &Page{Host: h, Form: host.NewForm(h), doc: h.Document(), view: h.View(), sections: sections}
	f.Content = container.NewVScroll(ui.Inset(ui.Margin, 10, f.Column))
	return f
}

// fieldsFor differs for two nodes that need different fields.
func (f *Page) fieldsFor(entry *model.Entry) string {
	n, principal := entry.Node, f.principal(entry).Node
	return fmt.Sprint(f.view.Folding(entry), n.Op, len(n.Bodies), n.Feed != nil, principal.Op, strayAttrs(principal))
}

// Show brings the page up to date with the selection.
func (f *Page) Show() {
	entry, group := f.view.Selected(), f.view.SelectedGroup()
	wanted := fmt.Sprint(len(f.view.Canvas.Selection()), len(f.doc.Place()), slices.Sorted(maps.Keys(f.doc.Checked().Sizes)))
	if entry != nil {
		wanted = fmt.Sprintf("%#v%s", entry.ID(), f.fieldsFor(entry))
	}
	f.added = f.sections(entry, group)
	addedFor := group
	for _, section := range f.added {
		addedFor += "\x00" + section.Key
	}
	if wanted != f.builtFor || addedFor != f.addedFor {
		f.dropFocus()
		f.builtFor, f.addedFor = wanted, addedFor
		f.Reset(entry)
		f.Column.Objects = f.build(entry)
		f.Content.ScrollToTop()
	}
	f.Update(entry)
	f.Content.Refresh()
}

// dropFocus takes the keyboard from a field that is about to go, without committing it.
func (f *Page) dropFocus() {
	focused := f.Window().Focused()
	_, isCheck := focused.(*ui.Check)
	if f.Updating = true; isCheck || slices.Contains(f.Fields, ui.FocusedEntry(f.Window())) {
		f.view.Focus()
	}
	f.Updating = false
}

// FocusName gives the keyboard to the field of the node's name.
func (f *Page) FocusName() {
	f.Window().Focus(f.Fields[0])
	f.Fields[0].SelectAll()
}

func (f *Page) build(entry *model.Entry) []fyne.CanvasObject {
	if entry == nil {
		hint := "Select a node to edit its attributes."
		if count := len(f.view.Selection()); count > 1 {
			hint = humanize.Count(count, "node") + " are selected. Select one to edit its attributes."
		}
		return slices.Concat([]fyne.CanvasObject{ui.NewMuted(hint).Wrapped()}, f.addedIn(host.Middle), f.addedIn(host.End), f.dimsSection(),
			[]fyne.CanvasObject{f.problemLabel()})
	}
	name := []fyne.CanvasObject{ui.NewMuted("name"), f.Field(func(e *model.Entry) string { return e.Node.ID }, f.setName)}
	var parts []fyne.CanvasObject
	isLayer := slices.ContainsFunc(f.added, func(s host.FormSection) bool { return s.Whole })
	if isLayer {
		parts = append(f.addedIn(host.Middle), ui.Inset(0, 6, ui.NewForm(name...)))
	} else if h := f.view.Folding(entry); h.Whole {
		name[0] = ui.NewMuted("result")
		parts = slices.Concat(f.groupSection(h.Group, entry.Node),
			[]fyne.CanvasObject{ui.Inset(0, 6, ui.NewForm(name...))}, f.addedIn(host.Middle))
	} else {
		parts = slices.Concat(f.opSection(f.principal(entry).Node, name), f.addedIn(host.Middle), f.operatorSection(entry))
	}
	if parts = append(parts, f.foldedSection(entry)...); !isLayer {
		parts = append(parts, f.bodySection(entry)...)
	}
	return slices.Concat(parts, f.addedIn(host.End), f.flags(entry), []fyne.CanvasObject{f.problemLabel()})
}

// opSection has the op, and under the given rows its attributes.
func (f *Page) opSection(n *model.Node, rows []fyne.CanvasObject) []fyne.CanvasObject {
	link := ui.NewLink("Help", f.Guarded(func() { help.ShowOp(f.Window(), n.Op) }))
	parts := []fyne.CanvasObject{container.NewBorder(nil, nil, nil, link, ui.NewHeading(n.Op))}
	if def, err := ops.Lookup(n.Op); err == nil {
		parts = append(parts, ui.NewMuted(def.Help).Wrapped())
		for _, attr := range def.Attrs {
			rows = append(rows, ui.NewMuted(attr.Name), f.attrField(attr))
			if attr.Help != "" {
				rows = append(rows, ui.NewMuted(""), ui.NewMuted(attr.Help).Wrapped())
			}
		}
	} else {
		rows = append(rows, ui.NewMuted("op"), f.Field(func(e *model.Entry) string { return e.Node.Op }, func(op string) error {
			f.Edit("change the op", func(n *model.Node) { n.Op = strings.TrimSpace(op) })
			return nil
		}))
	}
	for _, name := range strayAttrs(n) {
		rows = append(rows, ui.NewMuted(name), f.strayField(name))
	}
	if n == f.Entry.Node {
		rows = append(rows, ui.NewMuted("group"), f.groupField())
	}
	parts = append(parts, ui.Inset(0, 6, ui.NewForm(rows...)))
	if n.Is(ops.Source) {
		parts = append(parts, f.valueSection()...)
	}
	return append(parts, f.addedIn(host.WithAttributes)...)
}

func (f *Page) addedIn(slot host.Slot) (parts []fyne.CanvasObject) {
	for _, section := range f.added {
		if section.Slot == slot {
			parts = append(parts, section.Build(f.Form)...)
		}
	}
	return parts
}

func (f *Page) setName(name string) error {
	entry := f.Entry
	if name = strings.TrimSpace(name); name == entry.Node.ID {
		return nil
	}
	doc, err := edit.Rename(f.doc.Current(), entry.Scope.Place, entry.Node.ID, name)
	if err != nil {
		return err
	}
	f.doc.Feeds.Renamed(entry.Node.ID, name)
	// The canvas knows nodes by id, so the selection and the form must follow in one step.
	f.builtFor = fmt.Sprintf("%#v%s", entry.Scope.Place.NodeID(name), f.fieldsFor(entry))
	if entry.Scope != f.doc.Scope() {
		name = view.GhostOf(name)
	}
	f.doc.ApplySelecting("rename "+entry.Node.ID, doc, name)
	return nil
}

func (f *Page) flags(entry *model.Entry) []fyne.CanvasObject {
	stop := ui.NewCheck("Breakpoint", false, func(on bool) {
		if id := f.Entry.Node.ID; !f.Updating {
			f.doc.ApplyToView("breakpoint at "+id,
				edit.Change(f.doc.Current(), f.Entry.Scope.Place, func(n *model.Node) { n.Breakpoint = document.BreakpointIf(on) }, id))
		}
	})
	output := ui.NewCheck("Output of the graph", false, func(on bool) {
		if id := f.Entry.Node.ID; !f.Updating {
			f.doc.ApplyToView("output "+id, edit.SetOutput(f.doc.Current(), id, on))
		}
	})
	f.OnUpdate(func(entry *model.Entry) {
		stop.SetChecked(entry.Node.Breakpoint != nil)
		output.SetChecked(document.IsListedOutput(f.doc.Current(), entry.Node.ID))
	})
	output.Hidden = entry.Scope.Owner != nil
	return []fyne.CanvasObject{ui.Inset(0, 6, container.NewHBox(stop, output))}
}

func (f *Page) problemLabel() fyne.CanvasObject {
	f.Problem = ui.NewLabel("").Wrapped()
	f.Problem.SetColor(&ui.Colors.Problem)
	f.OnUpdate(func(entry *model.Entry) {
		var drawn *render.Node
		if box := f.view.SelectedBox(); box != nil && entry != nil && entry.Blocked() && f.doc.Diagram().Showing(entry.Cause.ID) == box {
			drawn = f.doc.Diagram().Scene(f.doc.Scope()).Node(box.ID)
		}
		switch {
		case entry == nil || entry.Cause == nil:
			f.ShowProblem("")
		case drawn != nil && drawn.State == render.Problem:
			f.ShowProblem(drawn.Message) // the fault is within the same box
		case entry.Blocked():
			f.ShowProblem("Waiting on " + entry.Cause.Error())
		default:
			f.ShowProblem(entry.Cause.Message)
		}
	})
	return f.Problem
}

func (f *Page) foldedSection(entry *model.Entry) (parts []fyne.CanvasObject) {
	const mostListed = 12
	h := f.view.Folding(entry)
	if len(h.Holds) > 0 {
		parts = append(parts, ui.NewMuted("inputs with no box of their own"))
	}
	for _, held := range h.Holds[:min(len(h.Holds), mostListed)] {
		link := ui.NewLink(held.Name, f.Guarded(func() { f.view.Choose(held.ID) })).WithTip(held.ID)
		kind := ui.NewMono("")
		f.OnUpdate(func(*model.Entry) { kind.SetText(diagram.Outputs(f.doc.Scope().Resolve(held.ID))[0].Type) })
		parts = append(parts, container.NewHBox(link, kind))
	}
	if h.IsHeld {
		parts = append(parts, container.NewHBox(f.Button("Show as a node", func() { f.view.ShowHeld(f.Entry.Node.ID) })))
	} else if h.Group != "" {
		unfold := f.Button("Unfold", func() {
			box := f.doc.Diagram().Box(f.Entry.Node.ID)
			f.view.Unfold(box, box.Group)
		})
		parts = append(parts, container.NewHBox(unfold.WithTip("This node is in the folded group "+h.Group)))
	}
	return parts
}

// groupSection stands in place of the op and attributes of a folded group's result, and leads to those.
func (f *Page) groupSection(group string, result *model.Node) []fyne.CanvasObject {
	about := ui.NewMuted("")
	f.OnUpdate(func(entry *model.Entry) {
		about.SetText("A group of " + humanize.Count(len(f.doc.Diagram().Box(entry.Node.ID).Members), "node") + ".")
	})
	link := ui.NewLink("Attributes of its last "+result.Op, f.Guarded(func() { f.view.Choose(f.Entry.Node.ID) }))
	return []fyne.CanvasObject{ui.NewHeading(group).Wrapped(), about, container.NewHBox(link)}
}

// principal returns the node whose op and attributes the form shows. For the result of an imported
// operator, which may only add a bias, that is the one that does the work. For any other it is entry.
func (f *Page) principal(entry *model.Entry) *model.Entry {
	box := f.view.OperatorBox(entry)
	if box == nil || box.Result().Node != entry.Node.ID {
		return entry
	}
	at := slices.IndexFunc(box.Members, func(n *model.Node) bool {
		def, err := ops.Lookup(n.Op)
		return err == nil && (def.Family == "Network" && len(def.Attrs) > 0 || n.Op == "matmul")
	})
	if at < 0 {
		return entry
	}
	return entry.Scope.Resolve(box.Members[at].ID)
}

// operatorSection names the imported operator that a folded box stands for, and leads to its other nodes that have attributes.
func (f *Page) operatorSection(entry *model.Entry) []fyne.CanvasObject {
	const mostRows = 4
	box := f.view.OperatorBox(entry)
	if box == nil {
		return nil
	}
	about := fmt.Sprintf("ONNX's %s is %s here.", entry.Node.Origin.Operator, humanize.Count(len(box.Members), "node"))
	parts, principal := []fyne.CanvasObject{ui.NewMuted(about).Wrapped()}, f.principal(entry).Node
	for _, n := range box.Members {
		if len(parts) < mostRows && n != entry.Node && n != principal && len(n.Attrs) > 0 && len(n.Inputs) > 0 {
			parts = append(parts, container.NewHBox(ui.NewLink("Attributes of its "+n.Op, f.Guarded(func() { f.view.Choose(n.ID) }))))
		}
	}
	return parts
}
