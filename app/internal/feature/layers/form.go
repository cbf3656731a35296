package layers

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/edits"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

const reinitializeText, rebuildText = "Re-initialise", "Rebuild anyway"

// layerForm builds the sections.
type layerForm struct {
	*layers
	*host.Form
}

// layerSection is the part of the Node panel for a layer, for one parameter, or for a group or an operator that has some.
func (ls *layers) layerSection(entry *model.Entry, group string) host.FormSection {
	if entry != nil && (layer.Trainable(entry.Node) || entry.Node.Frozen) && (group == "" || ls.view.Peek() != "") {
		return host.FormSection{Key: "parameter", Build: func(f *host.Form) []fyne.CanvasObject {
			return layerForm{ls, f}.initializerSection()
		}}
	}
	l, owner := ls.parametersInPanel(entry, group)
	count := 0
	if owner.Name != "" {
		count = len(owner.Choice().Parameters(ls.doc.Current()))
	}
	if l.Def == nil && count == 0 {
		return host.FormSection{}
	}
	whole := entry != nil && group != "" && l.Def != nil
	key := fmt.Sprint(owner.Name, count, whole)
	if l.Def != nil {
		key += l.Def.Name
	}
	return host.FormSection{Key: key, Whole: whole, Build: func(form *host.Form) (parts []fyne.CanvasObject) {
		f := layerForm{ls, form}
		if l.Def != nil {
			parts = []fyne.CanvasObject{
				ui.NewHeading(l.Def.Name + layerSuffix), ui.NewMuted(l.Def.Help).Wrapped(), f.layerSettings(l.Def, l.Result.ID),
				f.misfitNotice(l.Result.ID),
			}
		}
		if count > 0 {
			parts = append(parts, f.parametersSection(owner, count)...)
		}
		return parts
	}}
}

// parametersInPanel returns whose parameters the Node panel shows, if anyone's, and the layer if they are a layer's.
func (ls *layers) parametersInPanel(entry *model.Entry, group string) (layer.Layer, edits.ParameterOwner) {
	picked := ls.view.PickedOut()
	if len(ls.doc.Place()) == 0 {
		layers := layer.All(ls.doc.Current())
		for _, l := range layers {
			isShown := entry != nil && entry.Node == l.Result && (group == "" || picked != nil)
			inSameGroup := func(other layer.Layer) bool {
				return other.Result != l.Result && view.InGroup(other.Result.Group, group)
			}
			if isShown || group != "" && picked == nil && group == l.Result.Group && !slices.ContainsFunc(layers, inSameGroup) {
				return l, ls.layerParameters(l.Result.ID)
			}
		}
	}
	switch {
	case picked != nil, entry != nil && entry.Scope == ls.doc.Scope() && view.IsImported(entry.Node) &&
		len(ls.view.Selection()) == len(ls.operatorAt(entry.Node.ID)):
		return layer.Layer{}, ls.operatorParameters(entry.Node.ID)
	case group != "":
		return layer.Layer{}, ls.groupParameters(group)
	}
	return layer.Layer{}, edits.ParameterOwner{}
}

// settingsForm has a field for each setting. written returns them as they stand.
func (f layerForm) settingsForm(
	defs setting.Defs, written func() map[string]json.RawMessage, set func(name string, value ops.Attr) error,
) fyne.CanvasObject {
	newText := func(get func() string, set func(string) error) *ui.Entry {
		return f.Field(func(*model.Entry) string { return get() }, set)
	}
	var rows []fyne.CanvasObject
	for _, def := range defs {
		field := dialogs.NewSettingField(f, def, newText, func(value ops.Attr) error { return set(def.Name, value) })
		f.OnUpdate(func(*model.Entry) { field.Show(written()[def.Name]) })
		rows = append(rows, dialogs.SettingCaption(def), field.CanvasObject)
	}
	return ui.Inset(0, 6, ui.NewForm(rows...))
}

func (f layerForm) layerSettings(def *layer.Def, id string) fyne.CanvasObject {
	written := func() map[string]json.RawMessage { return f.doc.Checked().Top.Resolve(id).Node.Origin.Settings }
	return f.settingsForm(def.Settings, written, func(name string, value ops.Attr) error {
		doc, err := layer.Set(f.doc.Checked(), id, ops.Attrs{name: value})
		label := fmt.Sprintf("set %s of %s", name, id)
		if conflict, found := errors.AsType[*layer.Conflict](err); found {
			f.askToLose(conflict, label)
			return nil
		}
		if err == nil {
			f.doc.ApplySelecting(label, doc, id)
		}
		return err
	})
}

// askToLose makes a change to a layer only if the user gives up the edits that stand in its way.
func (ls *layers) askToLose(conflict *layer.Conflict, label string) {
	const mostListed = 6
	text := "The change would undo what you have done in " + conflict.Layer + ". This would be lost:"
	for _, lost := range conflict.Lost[:min(len(conflict.Lost), mostListed)] {
		text += "\n•  " + lost
	}
	if more := len(conflict.Lost) - mostListed; more > 0 {
		text += "\n•  " + humanize.Count(more, "more edit")
	}
	ui.Dialog{
		Title: "Rebuild the layer?", OK: rebuildText, Content: ui.NewLabel(text).Wrapped(), OnCancel: ls.Refresh,
		OnOK: func() error {
			ls.doc.ApplySelecting(label, conflict.Without, conflict.Layer)
			return nil
		},
	}.Show(ls.Window())
}

// misfitNotice shows only while the user's edits keep a layer from being fitted to its input.
func (f layerForm) misfitNotice(id string) fyne.CanvasObject {
	var conflict *layer.Conflict
	var judged *model.Checked
	why := ui.NewLabel("").Wrapped()
	why.SetColor(&ui.Colors.Problem)
	notice := container.NewVBox(why, container.NewHBox(f.Button("Fit it…", func() { f.askToLose(conflict, "fit "+id) })))
	f.OnUpdate(func(*model.Entry) {
		if l, found := layer.Holding(f.doc.Current(), id); found && judged != f.doc.Checked() {
			judged, conflict = f.doc.Checked(), l.Misfit(f.doc.Checked())
		}
		if notice.Hidden = conflict == nil; conflict != nil {
			why.SetText("It has not been fitted to its new input, since " + conflict.Error() + ".")
		}
	})
	return notice
}

func (f layerForm) parametersSection(owner edits.ParameterOwner, count int) []fyne.CanvasObject {
	const mostListed = 8
	total := ui.NewMuted("").Wrapped()
	frozen := ui.NewCheck("Frozen", false, func(on bool) {
		if !f.Updating {
			f.freeze(owner, on)
		}
	})
	var cells []fyne.CanvasObject
	var names, shapes []*ui.Label
	if f.Entry != nil && len(f.view.Folding(f.Entry).Holds) >= count {
		count = 0 // they are listed with the inputs that hold them
	}
	for range min(count, mostListed) {
		name, shape := ui.NewMono(""), ui.NewMono("")
		names, shapes, cells = append(names, name), append(shapes, shape), append(cells, name, shape)
	}
	f.OnUpdate(func(*model.Entry) {
		numbers, chosen := 0, owner.Choice()
		for i, n := range chosen.Parameters(f.doc.Current()) {
			dtype, dims := n.Declared()
			shape := dims.Resolve(f.doc.Checked().Sizes)
			if shape.Known() {
				numbers += shape.Size()
			}
			if i < len(names) {
				names[i].SetText(diagram.ShortName(strings.TrimPrefix(n.ID, owner.Name+"/")))
				shapes[i].SetText(dtype.Short() + shape.String())
			}
		}
		total.SetText(humanize.Count(numbers, "parameter") + " in " + owner.Name)
		frozen.SetChecked(chosen.Frozen(f.doc.Current()))
	})
	redraw := f.Button(reinitializeText, func() { edits.Reinitialize(f, owner) })
	return []fyne.CanvasObject{total, ui.NewForm(cells...), ui.Inset(0, 4, container.NewHBox(redraw, frozen))}
}

// initializerSection draws a parameter anew whenever a setting of its initialiser changes.
func (f layerForm) initializerSection() []fyne.CanvasObject {
	draw := func(changes ops.Attrs) error {
		n, err := layer.Initialize(f.Entry.Node, changes, f.doc.Checked().Sizes)
		if err == nil {
			f.doc.Apply("initialise "+n.ID,
				edit.Change(f.doc.Current(), f.Entry.Scope.Place, func(own *model.Node) { own.Init, own.Value = n.Init, n.Value }, n.ID))
		}
		return err
	}
	form := f.settingsForm(layer.InitSettings, func() map[string]json.RawMessage { return layer.InitOf(f.Entry.Node) },
		func(name string, value ops.Attr) error { return draw(ops.Attrs{name: value}) })
	again := f.Button(reinitializeText, func() {
		changes := ops.Attrs{}
		if init := f.Entry.Node.Init; init != nil {
			changes["seed"] = ops.Int(max(init.Seed+1, 0))
		}
		f.Report(draw(changes))
	})
	return []fyne.CanvasObject{form, container.NewHBox(again)}
}

func (ls *layers) layerParameters(id string) edits.ParameterOwner {
	return edits.ParameterOwner{Name: id, Choice: func() layer.Choice {
		l, _ := layer.Holding(ls.doc.Current(), id)
		return layer.Among(l.Members)
	}}
}

// groupParameters is for a group of the body on the canvas. Another body may have one of the same name.
func (ls *layers) groupParameters(group string) edits.ParameterOwner {
	return edits.ParameterOwner{Name: group, Choice: func() layer.Choice {
		return layer.Among(slices.DeleteFunc(slices.Clone(ls.doc.Scope().Body.Nodes),
			func(n *model.Node) bool { return !view.InGroup(n.Group, group) }))
	}}
}

// operatorParameters are the variables that a node reads, or that the imported operator reads which it is a part of.
func (ls *layers) operatorParameters(id string) edits.ParameterOwner {
	return edits.ParameterOwner{Name: id, Choice: func() layer.Choice {
		nodes := ls.operatorAt(id)
		for _, ref := range edit.Captures(&model.Body{Nodes: nodes}) {
			source := ls.doc.Scope().Resolve(ref.Node)
			// An exporter gives a weight that several operators share another name for each.
			if source != nil && source.Node.Op == "identity" && view.IsImported(source.Node) && len(source.Node.Inputs) == 1 {
				source = source.Scope.Resolve(source.Node.Inputs[0].Node)
			}
			if source != nil && source.Node.Op == "variable" {
				nodes = append(nodes, source.Node)
			}
		}
		return layer.Among(nodes)
	}}
}

func (ls *layers) operatorAt(id string) []*model.Node {
	return view.OperatorOf(ls.doc.Scope().Resolve(id).Node, ls.doc.Scope().Body.Nodes)
}

func (ls *layers) freeze(owner edits.ParameterOwner, frozen bool) {
	verb := "thaw "
	if frozen {
		verb = "freeze "
	}
	ls.doc.Apply(verb+owner.Name, owner.Choice().Freeze(ls.doc.Current(), frozen))
}
