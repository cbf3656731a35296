package nodepage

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
