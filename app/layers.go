package app

import (
	"errors"
	"math"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

const (
	addLayerText = "Add a layer…"
	// layerSuffix tells a layer from the op of the same name.
	layerSuffix   = " layer"
	layersFamily  = "Layers"
	samplesFamily = "Sample data"
)

var errNotAtTop = errors.New("layers and data sets belong in the main graph: Page Up leads there")

func layersFeature(e *editor) feature {
	layers := paletteSource{
		items: layerItems(), collapsed: []string{layersFamily}, takes: layerTakes, addAfter: e.addLayer, addOnWire: e.addLayerOnWire,
		add: func(item ui.Item, at render.Point) { e.addLayer(item, at, model.Ref{}) },
	}
	samples := paletteSource{add: e.addSample, collapsed: []string{samplesFamily}}
	for _, s := range dataset.Samples() {
		samples.items = append(samples.items, ui.Item{Name: s.Name, Family: samplesFamily, Help: s.Help, Aliases: []string{"dataset"}})
	}
	return feature{
		menus:   []menu{{title: "Train", actions: []action{{addLayerText, key{ctrl | shift, fyne.KeyN}, func() { e.askLayer(e.selectedBox()) }}}}},
		palette: []paletteSource{layers, samples},
		amend:   e.refitted, formSection: e.layerSection, nodeMenu: e.layerActions,
	}
}

func layerItems() (items []ui.Item) {
	for _, def := range layer.Defs() {
		items = append(items, ui.Item{Name: layerTitle(def), Family: layersFamily, Help: def.Help, Aliases: def.Aliases})
	}
	return items
}

// askLayer searches for one to add. If after is not nil, the layer stands to the right of that box and takes its result.
func (e *editor) askLayer(after *diagram.Box) {
	at, from, title := e.canvas.Centre(), model.Ref{}, "Add a layer"
	window := e.canvas.WindowAt(at)
	if after != nil {
		drawn := e.scene().Node(after.ID)
		at, from = drawn.Pos.Add(render.Point{X: sizeOf(*drawn).X + layout.ColumnGap}), after.Result()
		title += " after " + from.Node
	}
	ui.ShowSearch(e.window.Canvas(), window, title, layerItems(), func(item ui.Item) { e.addLayer(item, at, from) })
}

func layerTitle(def *layer.Def) string {
	if _, err := ops.Lookup(def.Name); err == nil {
		return def.Name + layerSuffix
	}
	return def.Name
}

func layerOf(item ui.Item) *layer.Def {
	defs := layer.Defs()
	return defs[slices.IndexFunc(defs, func(def *layer.Def) bool { return layerTitle(def) == item.Name })]
}

// layerTakes tries a layer on a small value of the same kind, since building one draws its weights.
func layerTakes(item ui.Item, value ops.Type) bool {
	const probeSize = 8
	shape := slices.Clone(value.Shape)
	for axis, size := range shape {
		if size < 0 || size > probeSize {
			shape[axis] = probeSize
		}
	}
	g := ops.NewGraph()
	return value.Stack == 0 && layer.NewBuilder(g).Layer(layerOf(item).Name, "probe", g.Input("x", value.DType, shape...), nil).Err() == nil
}

func (e *editor) refitted(doc *model.Document) *model.Document {
	if len(layer.All(doc)) == 0 {
		return doc
	}
	return layer.Refit(e.checked.Recheck(doc, e.options()), e.options()).Document
}

// withLayer returns the document with a layer that is wired to from, unless that is zero.
func (e *editor) withLayer(item ui.Item, at render.Point, from model.Ref) (doc *model.Document, id string, err error) {
	doc, id, err = layer.Add(e.doc, layerOf(item).Name, nil, model.Position{X: math.Round(at.X), Y: math.Round(at.Y)})
	if err == nil && from.Node != "" {
		l, _ := layer.Holding(doc, id)
		doc = edit.Connect(doc, nil, from, l.Input.ID, 0)
	}
	return doc, id, err
}

func (e *editor) addLayer(item ui.Item, at render.Point, from model.Ref) {
	doc, id, err := e.withLayer(item, e.freeSpot(at, render.NodeSize(1, 1)), from)
	if err == nil && len(e.place) == 0 {
		doc = withOutputPassedOn(e.doc, doc, from, id)
	}
	e.added(id, doc, err)
}

func (e *editor) addLayerOnWire(item ui.Item, at render.Point, wire render.Wire) {
	doc, id, err := e.withLayer(item, at, e.refTo(wire.From))
	inputs := e.inputsAt(wire.To)
	if len(inputs) == 0 {
		err = errSharedPort
	}
	if err == nil && len(e.place) == 0 {
		for _, input := range inputs {
			doc = edit.Wire(doc, nil, model.Ref{Node: id}, input)
		}
		doc = diagram.MakeRoom(diagram.Placed(doc), nil, id)
	}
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

func (e *editor) layerActions(box *diagram.Box, _ *model.Entry) (actions []action) {
	if len(e.place) == 0 {
		actions = []action{{label: addLayerText, do: func() { e.askLayer(box) }}}
	}
	owner := e.groupParameters(box.Group)
	if box.Group == "" || len(owner.choice().Parameters(e.doc)) == 0 {
		return actions
	}
	frozen := owner.choice().Frozen(e.doc)
	freeze := action{label: "Freeze " + box.Group, do: func() { e.freeze(owner, !frozen) }}
	if frozen {
		freeze.label = "Thaw " + box.Group
	}
	return append(actions, freeze, action{label: reinitializeText + " " + box.Group, do: func() { e.reinitialize(owner) }})
}

// layerEndingIn returns the layer whose result n is.
func (e *editor) layerEndingIn(n *model.Node) (layer.Layer, bool) {
	l, found := layer.Holding(e.doc, n.ID)
	return l, found && l.Result == n
}
