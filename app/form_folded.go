package app

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// The parts of the form that lead to nodes with no box of their own.

// hiding is what folding has to do with one node.
type hiding struct {
	isHeld bool
	group  string
	// whole says that the group was selected, and the node only stands for it.
	whole bool
	holds []diagram.Holding
}

func (f *nodeForm) folded(entry *model.Entry) hiding {
	if entry.Scope != f.scope() {
		return hiding{}
	}
	box := f.diagram.Box(entry.Node.ID)
	if box == nil {
		return hiding{isHeld: true, holds: f.diagram.Holdings([]*model.Node{entry.Node}, "")}
	}
	if nodes := f.pickedOut(); nodes != nil {
		return hiding{group: box.Group, holds: f.diagram.Holdings(nodes, entry.Node.Group)}
	}
	return hiding{group: box.Group, whole: box.Group != "" && f.peek == "" && f.operatorBox(entry) == nil, holds: f.diagram.Holdings(box.Members, box.Group)}
}

func (f *nodeForm) foldedSection(entry *model.Entry) (parts []fyne.CanvasObject) {
	const mostListed = 12
	h := f.folded(entry)
	if len(h.holds) > 0 {
		parts = append(parts, ui.NewMuted("inputs with no box of their own"))
	}
	for _, held := range h.holds[:min(len(h.holds), mostListed)] {
		link := ui.NewLink(held.Name, f.guarded(func() { f.choose(held.ID) })).WithTip(held.ID)
		kind := ui.NewMono("")
		f.updates = append(f.updates, func(*model.Entry) { kind.SetText(diagram.Outputs(f.scope().Resolve(held.ID))[0].Type) })
		parts = append(parts, container.NewHBox(link, kind))
	}
	if h.isHeld {
		parts = append(parts, container.NewHBox(f.button("Show as a node", func() { f.showHeld(f.entry.Node.ID) })))
	} else if h.group != "" {
		unfold := f.button("Unfold", func() {
			box := f.diagram.Box(f.entry.Node.ID)
			f.unfold(box, box.Group)
		})
		parts = append(parts, container.NewHBox(unfold.WithTip("This node is in the folded group "+h.group)))
	}
	return parts
}

// groupSection stands in place of the op and attributes of a folded group's result, and leads to those.
func (f *nodeForm) groupSection(group string, result *model.Node) []fyne.CanvasObject {
	about := ui.NewMuted("")
	f.updates = append(f.updates, func(entry *model.Entry) {
		about.SetText("A group of " + humanize.Count(len(f.diagram.Box(entry.Node.ID).Members), "node") + ".")
	})
	link := ui.NewLink("Attributes of its last "+result.Op, f.guarded(func() { f.choose(f.entry.Node.ID) }))
	return []fyne.CanvasObject{ui.NewHeading(group).Wrapped(), about, container.NewHBox(link)}
}

// operatorBox returns the folded box of the imported operator that entry is a part of, or nil.
func (f *nodeForm) operatorBox(entry *model.Entry) *diagram.Box {
	box := f.diagram.Box(entry.Node.ID)
	if entry.Scope != f.scope() || box == nil || box.Group == "" || box.Group != entry.Node.Group || !isImported(entry.Node) {
		return nil
	}
	return box
}

// principal returns the node whose op and attributes the form shows. For the result of an imported
// operator, which may only add a bias, that is the one that does the work. For any other it is entry.
func (f *nodeForm) principal(entry *model.Entry) *model.Entry {
	box := f.operatorBox(entry)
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
func (f *nodeForm) operatorSection(entry *model.Entry) []fyne.CanvasObject {
	const mostRows = 4
	box := f.operatorBox(entry)
	if box == nil {
		return nil
	}
	about := fmt.Sprintf("ONNX's %s is %s here.", entry.Node.Origin.Operator, humanize.Count(len(box.Members), "node"))
	parts, principal := []fyne.CanvasObject{ui.NewMuted(about).Wrapped()}, f.principal(entry).Node
	for _, n := range box.Members {
		if len(parts) < mostRows && n != entry.Node && n != principal && len(n.Attrs) > 0 && len(n.Inputs) > 0 {
			parts = append(parts, container.NewHBox(ui.NewLink("Attributes of its "+n.Op, f.guarded(func() { f.choose(n.ID) }))))
		}
	}
	return parts
}
