package app

import (
	"errors"
	"slices"


	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/dataset"
	"github.com/gradwire/gradwire/internal/diagram"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/layer"
	"github.com/gradwire/gradwire/internal/render"
	"github.com/gradwire/gradwire/internal/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// layerSuffix tells a layer from the op of the same name.
const layerSuffix = " layer"

var errNotAtTop = errors.New("layers and data sets belong in the main graph: Page Up leads there")

func layersFeature(e *editor) feature {
	layers, samples := paletteSource{add: e.addLayer}, paletteSource{add: e.addSample}
	for _, def := range layer.Defs() {
		layers.items = append(layers.items, ui.Item{Name: layerTitle(def), Family: "Layers", Help: def.Help, Aliases: def.Aliases})
	}
	for _, s := range dataset.Samples() {
		samples.items = append(samples.items, ui.Item{Name: s.Name, Family: "Sample data", Help: s.Help, Aliases: []string{"dataset"}})
	}
	return feature{palette: []paletteSource{layers, samples}, amend: e.refitted, formSection: e.layerSection, nodeMenu: e.groupActions}
}

func layerTitle(def *layer.Def) string {
	if _, err := ops.Lookup(def.Name); err == nil {
		return def.Name + layerSuffix
	}
	return def.Name
}

func (e *editor) refitted(doc *model.Document) *model.Document {
	if len(layer.All(doc)) == 0 {
		return doc
	}
	return layer.Refit(e.checked.Recheck(doc, e.options()), e.options()).Document
}

func (e *editor) addLayer(item ui.Item, at render.Point) {
	defs := layer.Defs()
	def := defs[slices.IndexFunc(defs, func(def *layer.Def) bool { return layerTitle(def) == item.Name })]
	doc, id, err := layer.Add(e.doc, def.Name, nil, model.Position(e.freeSpot(at, render.NodeSize(1, 1))))
	e.added(id, doc, err)
}

// addSample also gives a graph with no settings of training some that validate.
func (e *editor) addSample(item ui.Item, at render.Point) {
	sample, err := dataset.Find(item.Name)
	if err != nil {
		e.complain(err)
		return
	}
	size := render.NodeSize(0, 1)
	size.Y += dataset.Gap
	doc, id, _ := sample.Add(e.doc, model.Position(e.freeSpot(at, size)))
	if len(doc.Training) == 0 {
		doc, err = setting.SetTraining(setting.Started(doc), ops.Attrs{"holdout": ops.Float(0.2)})
	}
	e.added(id, doc, err)
}

func (e *editor) added(id string, doc *model.Document, err error) {
	if len(e.place) > 0 {
		err = errNotAtTop
	}
	if err != nil {
		e.complain(err)
		return
	}
	e.applySelecting("add "+id, doc, id)
	e.reveal(id)
	e.side.tabs.Select(nodeTab)
	e.window.Canvas().Focus(e.canvas)
}

func (e *editor) groupActions(box *diagram.Box, _ *model.Entry) []action {
	if box.Group == "" || len(layer.Parameters(e.doc, box.Group)) == 0 {
		return nil
	}
	frozen := layer.Frozen(e.doc, box.Group)
	freeze := action{label: "Freeze", do: func() { e.freeze(box.Group, !frozen) }}
	if frozen {
		freeze.label = "Thaw"
	}
	return []action{freeze, {label: reinitializeText, do: func() { e.reinitialize(box.Group) }}}
}

func (e *editor) freeze(group string, frozen bool) {
	verb := "thaw "
	if frozen {
		verb = "freeze "
	}
	e.apply(verb+group, layer.Freeze(e.doc, group, frozen))
}

// reinitialize draws other numbers each time. The empty group is the whole graph.
func (e *editor) reinitialize(group string) {
	doc, err := layer.Reinitialize(e.doc, group, e.freshSeed())
	if err != nil {
		e.complain(err)
		return
	}
	e.apply("re-initialise", doc)
	e.tell("Drew new weights")
}

func (e *editor) freshSeed() int64 { return int64(e.nextRun().Number) + 1 }

// modeSwitch shows whether a run is in training or in inference mode, for a graph in which they differ.
type modeSwitch struct {
	e      *editor
	action action
	button *ui.Button
}

const inferenceText, trainingModeText = "◐ Inference", "◑ Training"

func newModeSwitch(e *editor) *modeSwitch {
	m := &modeSwitch{e: e}
	m.action = action{label: "Switch between training and inference mode", do: m.toggle}
	m.button = e.button(inferenceText, m.action)
	m.button.Hide()
	return m
}

// state returns the id of the mode's variable, or nothing, and whether it says training.
func (m *modeSwitch) state() (id string, training bool) {
	for _, n := range m.e.doc.Nodes {
		if n.Mode && n.Value != nil {
			value, err := n.Value.Tensor(tensor.Bool)
			return n.ID, err == nil && value.Len() == 1 && value.Float(0) != 0
		}
	}
	return "", false
}

func (m *modeSwitch) toggle() {
	id, training := m.state()
	if id == "" {
		m.e.tell("The modes differ only in a graph with a dropout or batchNorm layer")
		return
	}
	m.e.apply("switch the mode", edit.Change(m.e.doc, nil, func(n *model.Node) { n.Value = model.TensorLiteral(tensor.Scalar(!training)) }, id))
}

func (m *modeSwitch) refresh() {
	id, training := m.state()
	if m.button.SetText(inferenceText); training {
		m.button.SetText(trainingModeText)
	}
	if hidden := id == ""; hidden != m.button.Hidden {
		m.button.Hidden = hidden
		m.e.toolbar.content.Refresh()
	}
}
