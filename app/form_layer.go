package app

import (
	"encoding/json"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/human"
	"github.com/gradwire/gradwire/internal/layer"
	"github.com/gradwire/gradwire/internal/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

const reinitializeText = "Re-initialise"

// layerSection is the part of the Node panel for a layer, for any other group with parameters, or for one parameter.
func (e *editor) layerSection(entry *model.Entry, group string) formSection {
	if entry != nil && (layer.Trainable(entry.Node) || entry.Node.Frozen) && (group == "" || e.peek != "") {
		return formSection{key: "parameter", build: (*nodeForm).initializerSection}
	}
	var l layer.Layer
	folded := entry != nil && group != ""
	if len(e.place) == 0 {
		for _, other := range layer.All(e.doc) {
			if entry != nil && other.Result == entry.Node || entry == nil && group != "" && other.Result.Group == group {
				l, group = other, other.Result.Group
			}
		}
	}
	parameters := 0
	if group != "" {
		parameters = len(layer.Parameters(e.doc, group))
	}
	if l.Def == nil && parameters == 0 {
		return formSection{}
	}
	whole := folded && l.Def != nil
	key := fmt.Sprint(group, parameters, whole)
	if l.Def != nil {
		key += l.Def.Name + l.Result.ID
	}
	return formSection{key: key, whole: whole, build: func(f *nodeForm) (parts []fyne.CanvasObject) {
		if l.Def != nil {
			parts = []fyne.CanvasObject{ui.NewHeading(l.Def.Name + layerSuffix), ui.NewMuted(l.Def.Help).Wrapped(), f.layerSettings(l.Def, l.Result.ID)}
		}
		if parameters > 0 {
			parts = append(parts, f.parametersSection(group, parameters)...)
		}
		return parts
	}}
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
		if err == nil {
			f.applySelecting(fmt.Sprintf("set %s of %s", name, id), doc, id)
		}
		return err
	})
}

func (f *nodeForm) parametersSection(group string, count int) []fyne.CanvasObject {
	const mostListed = 8
	total := ui.NewMuted("")
	frozen := ui.NewCheck("Frozen", false, func(on bool) {
		if !f.updating {
			f.freeze(group, on)
		}
	})
	var cells []fyne.CanvasObject
	var names, shapes []*ui.Label
	if box := f.selectedBox(); box != nil && len(f.diagram.Holdings(box.Members, group)) >= count {
		count = 0 // they are listed with the inputs that hold them
	}
	for range min(count, mostListed) {
		name, shape := ui.NewMono(""), ui.NewMono("")
		names, shapes, cells = append(names, name), append(shapes, shape), append(cells, name, shape)
	}
	f.updates = append(f.updates, func(*model.Entry) {
		numbers := 0
		for i, n := range layer.Parameters(f.doc, group) {
			dtype, dims := n.Declared()
			shape := dims.Resolve(f.checked.Sizes)
			if shape.Known() {
				numbers += shape.Size()
			}
			if i < len(names) {
				names[i].SetText(diagram.ShortName(strings.TrimPrefix(n.ID, group+"/")))
				shapes[i].SetText(dtype.Short() + shape.String())
			}
		}
		total.SetText(human.Count(numbers, "parameter"))
		frozen.SetChecked(layer.Frozen(f.doc, group))
	})
	redraw := f.button(reinitializeText, func() { f.reinitialize(group) })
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
