// Package layers adds layers and sample data to a graph, and edits their settings and parameters.
package layers

import (
	"errors"
	"math"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/edits"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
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

type layers struct {
	host.Host
	doc  *document.Controller
	view *view.View
}

// New puts layers and sample data into the palette, and fits layers to their inputs after each edit.
func New(h host.Host) host.Feature {
	ls := &layers{Host: h, doc: h.Document(), view: h.View()}
	source := host.PaletteSource{
		Items: layerItems(), Collapsed: []string{layersFamily}, Takes: layerTakes, Add: ls.addLayer, AddOnWire: ls.addLayerOnWire,
		Outline: func(item ui.Item) render.Node {
			outline := view.NewNodeOutline(item.Name)
			outline.Family, outline.Inputs = "Network", make([]render.Input, 1)
			return outline
		},
	}
	samples := host.PaletteSource{Add: ls.addSample, Collapsed: []string{samplesFamily}}
	for _, s := range dataset.Samples() {
		samples.Items = append(samples.Items, ui.Item{Name: s.Name, Family: samplesFamily, Help: s.Help, Aliases: []string{"dataset"}})
	}
	add := host.Action{Label: addLayerText, Key: host.CtrlShift(fyne.KeyN), Do: func() { ls.askLayer(ls.view.SelectedBox()) }}
	return host.Feature{
		Menus:          []host.Menu{{Title: "Train", Actions: []host.Action{add}}},
		PaletteSources: []host.PaletteSource{source, samples},
		Observer:       document.Observer{Amend: ls.refitted}, FormSection: ls.layerSection, NodeMenu: ls.layerActions,
	}
}

func layerItems() (items []ui.Item) {
	for _, def := range layer.Defs() {
		items = append(items, ui.Item{Name: layerTitle(def), Family: layersFamily, Help: def.Help, Aliases: def.Aliases})
	}
	return items
}

// askLayer searches for one to add. If after is not nil, the layer stands to the right of that box and takes its result.
func (ls *layers) askLayer(after *diagram.Box) {
	at, from, title := ls.view.Canvas.Centre(), model.Ref{}, "Add a layer"
	window := ls.view.Canvas.WindowAt(at)
	if after != nil {
		drawn := ls.view.Scene().Node(after.ID)
		at, from = drawn.Pos.Add(render.Point{X: view.SizeOf(*drawn).X + layout.ColumnGap}), after.Result()
		title += " after " + from.Node
	}
	ui.ShowSearch(ls.Window(), window, title, layerItems(), func(item ui.Item) { ls.addLayer(item, at, from) })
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

func (ls *layers) refitted(doc *model.Document) *model.Document {
	if len(layer.All(doc)) == 0 {
		return doc
	}
	return layer.Refit(ls.doc.Checked().Recheck(doc, ls.doc.Options()), ls.doc.Options()).Document
}

// withLayer returns the document with a layer that is wired to from, unless that is zero.
func (ls *layers) withLayer(item ui.Item, at render.Point, from model.Ref) (doc *model.Document, id string, err error) {
	doc, id, err = layer.Add(ls.doc.Current(), layerOf(item).Name, nil, model.Position{X: math.Round(at.X), Y: math.Round(at.Y)})
	if err == nil && from.Node != "" {
		l, _ := layer.Holding(doc, id)
		doc = edit.Connect(doc, nil, from, l.Input.ID, 0)
	}
	return doc, id, err
}

func (ls *layers) addLayer(item ui.Item, at render.Point, from model.Ref) {
	doc, id, err := ls.withLayer(item, ls.view.FreeSpot(at, render.NodeSize(1, 1)), from)
	if err == nil && len(ls.doc.Place()) == 0 {
		doc = document.WithOutputPassedOn(ls.doc.Current(), doc, from, id)
	}
	ls.added(id, doc, err)
}

func (ls *layers) addLayerOnWire(item ui.Item, at render.Point, wire render.Wire) {
	doc, id, err := ls.withLayer(item, at, ls.view.RefTo(wire.From))
	inputs := ls.view.InputsAt(wire.To)
	if len(inputs) == 0 {
		err = view.ErrSharedPort
	}
	if err == nil && len(ls.doc.Place()) == 0 {
		for _, input := range inputs {
			doc = edit.Wire(doc, nil, model.Ref{Node: id}, input)
		}
		doc = diagram.MakeRoom(diagram.Placed(doc), nil, id)
	}
	ls.added(id, doc, err)
}

// addSample also gives a graph with no settings of training some that validate.
func (ls *layers) addSample(item ui.Item, at render.Point, _ model.Ref) {
	sample, err := dataset.Find(item.Name)
	if ls.Report(err) {
		return
	}
	size := render.NodeSize(0, 1)
	size.Y += dataset.Gap
	doc, id, _ := sample.Add(ls.doc.Current(), model.Position(ls.view.FreeSpot(at, size)))
	if len(doc.Training) == 0 {
		doc, err = setting.SetTraining(setting.Started(doc), ops.Attrs{"holdout": ops.Float(0.2)})
	}
	ls.added(id, doc, err)
}

func (ls *layers) added(id string, doc *model.Document, err error) {
	if len(ls.doc.Place()) > 0 {
		err = errNotAtTop
	}
	if !ls.Report(err) {
		edits.ShowAdded(ls, "add "+id, doc, id)
		ls.view.Reveal(id)
	}
}

func (ls *layers) layerActions(box *diagram.Box, _ *model.Entry) (actions []host.Action) {
	if len(ls.doc.Place()) == 0 {
		actions = []host.Action{{Label: addLayerText, Do: func() { ls.askLayer(box) }}}
	}
	owner := ls.groupParameters(box.Group)
	if box.Group == "" || len(owner.Choice().Parameters(ls.doc.Current())) == 0 {
		return actions
	}
	frozen := owner.Choice().Frozen(ls.doc.Current())
	freeze := host.Action{Label: "Freeze " + box.Group, Do: func() { ls.freeze(owner, !frozen) }}
	if frozen {
		freeze.Label = "Thaw " + box.Group
	}
	return append(actions, freeze, host.Action{Label: reinitializeText + " " + box.Group, Do: func() { edits.Reinitialize(ls, owner) }})
}
