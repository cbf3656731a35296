package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

const reinitializeText, rebuildText = "Re-initialise", "Rebuild anyway"

// layerSection is the part of the Node panel for a layer, for one parameter, or for a group or an operator that has some.
func (e *editor) layerSection(entry *model.Entry, group string) formSection {
	if entry != nil && (layer.Trainable(entry.Node) || entry.Node.Frozen) && (group == "" || e.peek != "") {
		return formSection{key: "parameter", build: (*nodeForm).initializerSection}
	}
	l, owner := e.parametersInPanel(entry, group)
	count := 0
	if owner.name != "" {
		count = len(owner.choice().Parameters(e.doc))
	}
	if l.Def == nil && count == 0 {
		return formSection{}
	}
	whole := entry != nil && group != "" && l.Def != nil
	key := fmt.Sprint(owner.name, count, whole)
	if l.Def != nil {
		key += l.Def.Name
	}
	return formSection{key: key, whole: whole, build: func(f *nodeForm) (parts []fyne.CanvasObject) {
		if l.Def != nil {
			parts = []fyne.CanvasObject{
				ui.NewHeading(l.Def.Name + layerSuffix), ui.NewMuted(l.Def.Help).Wrapped(), f.layerSettings(l.Def, l.Result.ID), f.misfitNotice(l.Result.ID),
			}
		}
		if count > 0 {
			parts = append(parts, f.parametersSection(owner, count)...)
		}
		return parts
	}}
}

// parametersInPanel returns whose parameters the Node panel shows, if anyone's, and the layer if they are a layer's.
func (e *editor) parametersInPanel(entry *model.Entry, group string) (layer.Layer, parameterOwner) {
	picked := e.pickedOut()
	if len(e.place) == 0 {
		layers := layer.All(e.doc)
		for _, l := range layers {
			isShown := entry != nil && entry.Node == l.Result && (group == "" || picked != nil)
			inSameGroup := func(other layer.Layer) bool { return other.Result != l.Result && inGroup(other.Result.Group, group) }
			if isShown || group != "" && picked == nil && group == l.Result.Group && !slices.ContainsFunc(layers, inSameGroup) {
				return l, e.layerParameters(l.Result.ID)
			}
		}
	}
	switch {
	case picked != nil, entry != nil && entry.Scope == e.scope() && isImported(entry.Node) && len(e.selection()) == len(e.operatorAt(entry.Node.ID)):
		return layer.Layer{}, e.operatorParameters(entry.Node.ID)
	case group != "":
		return layer.Layer{}, e.groupParameters(group)
	}
	return layer.Layer{}, parameterOwner{}
}

// settingsForm has a field for each setting. written returns them as they stand.
func (f *nodeForm) settingsForm(defs setting.Defs, written func() map[string]json.RawMessage, set func(name string, value ops.Attr) error) fyne.CanvasObject {
	newText := func(get func() string, set func(string) error) *ui.Entry {
		return f.field(func(*model.Entry) string { return get() }, set)
	}
	var rows []fyne.CanvasObject
	for _, def := range defs {
		field := f.newSettingField(def, newText, func(value ops.Attr) error { return set(def.Name, value) })
		f.updates = append(f.updates, func(*model.Entry) { field.show(written()[def.Name]) })
		rows = append(rows, settingCaption(def), field.CanvasObject)
	}
	return ui.Inset(0, 6, ui.NewForm(rows...))
}

func (f *nodeForm) layerSettings(def *layer.Def, id string) fyne.CanvasObject {
	written := func() map[string]json.RawMessage { return f.checked.Top.Resolve(id).Node.Origin.Settings }
	return f.settingsForm(def.Settings, written, func(name string, value ops.Attr) error {
		doc, err := layer.Set(f.checked, id, ops.Attrs{name: value})
		label := fmt.Sprintf("set %s of %s", name, id)
		if conflict, found := errors.AsType[*layer.Conflict](err); found {
			f.askToLose(conflict, label)
			return nil
		}
		if err == nil {
			f.applySelecting(label, doc, id)
		}
		return err
	})
}

// askToLose makes a change to a layer only if the user gives up the edits that stand in its way.
func (e *editor) askToLose(conflict *layer.Conflict, label string) {
	const mostListed = 6
	text := "The change would undo what you have done in " + conflict.Layer + ". This would be lost:"
	for _, lost := range conflict.Lost[:min(len(conflict.Lost), mostListed)] {
		text += "\n•  " + lost
	}
	if more := len(conflict.Lost) - mostListed; more > 0 {
		text += "\n•  " + humanize.Count(more, "more edit")
	}
	ui.Dialog{
		Title: "Rebuild the layer?", OK: rebuildText, Content: ui.NewLabel(text).Wrapped(), OnCancel: e.refresh,
		OnOK: func() error {
			e.applySelecting(label, conflict.Without, conflict.Layer)
			return nil
		},
	}.Show(e.window.Canvas())
}

// misfitNotice shows only while the user's edits keep a layer from being fitted to its input.
func (f *nodeForm) misfitNotice(id string) fyne.CanvasObject {
	var conflict *layer.Conflict
	var judged *model.Checked
	why := ui.NewLabel("").Wrapped()
	why.SetColor(&ui.Colors.Problem)
	notice := container.NewVBox(why, container.NewHBox(f.button("Fit it…", func() { f.askToLose(conflict, "fit "+id) })))
	f.updates = append(f.updates, func(*model.Entry) {
		if l, found := layer.Holding(f.doc, id); found && judged != f.checked {
			judged, conflict = f.checked, l.Misfit(f.checked)
		}
		if notice.Hidden = conflict == nil; conflict != nil {
			why.SetText("It has not been fitted to its new input, since " + conflict.Error() + ".")
		}
	})
	return notice
}

func (f *nodeForm) parametersSection(owner parameterOwner, count int) []fyne.CanvasObject {
	const mostListed = 8
	total := ui.NewMuted("").Wrapped()
	frozen := ui.NewCheck("Frozen", false, func(on bool) {
		if !f.updating {
			f.freeze(owner, on)
		}
	})
	var cells []fyne.CanvasObject
	var names, shapes []*ui.Label
	if f.entry != nil && len(f.folded(f.entry).holds) >= count {
		count = 0 // they are listed with the inputs that hold them
	}
	for range min(count, mostListed) {
		name, shape := ui.NewMono(""), ui.NewMono("")
		names, shapes, cells = append(names, name), append(shapes, shape), append(cells, name, shape)
	}
	f.updates = append(f.updates, func(*model.Entry) {
		numbers, chosen := 0, owner.choice()
		for i, n := range chosen.Parameters(f.doc) {
			dtype, dims := n.Declared()
			shape := dims.Resolve(f.checked.Sizes)
			if shape.Known() {
				numbers += shape.Size()
			}
			if i < len(names) {
				names[i].SetText(diagram.ShortName(strings.TrimPrefix(n.ID, owner.name+"/")))
				shapes[i].SetText(dtype.Short() + shape.String())
			}
		}
		total.SetText(humanize.Count(numbers, "parameter") + " in " + owner.name)
		frozen.SetChecked(chosen.Frozen(f.doc))
	})
	redraw := f.button(reinitializeText, func() { f.reinitialize(owner) })
	return []fyne.CanvasObject{total, ui.NewForm(cells...), ui.Inset(0, 4, container.NewHBox(redraw, frozen))}
}

// initializerSection draws a parameter anew whenever a setting of its initialiser changes.
func (f *nodeForm) initializerSection() []fyne.CanvasObject {
	draw := func(changes ops.Attrs) error {
		n, err := layer.Initialize(f.entry.Node, changes, f.checked.Sizes)
		if err == nil {
			f.apply("initialise "+n.ID, edit.Change(f.doc, f.entry.Scope.Place, func(own *model.Node) { own.Init, own.Value = n.Init, n.Value }, n.ID))
		}
		return err
	}
	form := f.settingsForm(layer.InitSettings, func() map[string]json.RawMessage { return layer.InitOf(f.entry.Node) },
		func(name string, value ops.Attr) error { return draw(ops.Attrs{name: value}) })
	again := f.button(reinitializeText, func() {
		changes := ops.Attrs{}
		if init := f.entry.Node.Init; init != nil {
			changes["seed"] = ops.Int(max(init.Seed+1, 0))
		}
		if err := draw(changes); err != nil {
			f.complain(err)
		}
	})
	return []fyne.CanvasObject{form, container.NewHBox(again)}
}
