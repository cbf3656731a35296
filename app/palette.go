package app

import (
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

// makePalette joins the features' entries. Those of a source with its own add are kept from the ops' gestures.
func (e *editor) makePalette() {
	var sources []paletteSource
	var items []ui.Item
	for _, f := range e.features {
		for _, source := range f.palette {
			sources, items = append(sources, source), append(items, source.items...)
		}
	}
	e.palette = ui.NewPalette(items)
	e.connectPalette()
	for _, source := range sources {
		for _, family := range source.collapsed {
			e.palette.SetCollapsed(family, true)
		}
		if source.add != nil {
			e.divertPalette(source)
		}
	}
}

func (s paletteSource) owns(item ui.Item) bool {
	return slices.ContainsFunc(s.items, func(own ui.Item) bool { return own.Name == item.Name && own.Family == item.Family })
}

// sourcesBesideOps returns those that a search offers: none inside a body, and for a dropped wire only those that take it.
func (e *editor) sourcesBesideOps(from model.Ref) (sources []paletteSource) {
	for _, f := range e.features {
		for _, source := range f.palette {
			if len(e.place) == 0 && source.add != nil && (from.Node == "" || source.addAfter != nil) {
				sources = append(sources, source)
			}
		}
	}
	return sources
}

// itemsTaking returns those of a source that accept a value, or all if its type is not known.
func (e *editor) itemsTaking(source paletteSource, from model.Ref) []ui.Item {
	entry := e.scope().Resolve(from.Node)
	if entry == nil || entry.Op == nil || source.takes == nil || entry.Output(from.Output).Err() != nil {
		return source.items
	}
	value := entry.Output(from.Output).Type()
	return slices.DeleteFunc(slices.Clone(source.items), func(item ui.Item) bool { return !source.takes(item, value) })
}

func (e *editor) divertPalette(source paletteSource) {
	add := func(item ui.Item, at render.Point) { e.guarded(func() { source.add(item, at) })() }
	picked, dropped := e.palette.OnPicked, e.palette.OnDrop
	e.palette.OnPicked = func(item ui.Item) {
		if source.owns(item) {
			add(item, e.canvas.Centre())
		} else {
			picked(item)
		}
	}
	e.palette.OnDrop = func(item ui.Item, pointer fyne.Position) {
		if !source.owns(item) {
			dropped(item, pointer)
			return
		}
		ghost := e.heldNode(item, pointer)
		wire, onWire := e.canvas.ShowDrop(ghost)
		if e.canvas.ShowDrop(nil); onWire && source.addOnWire != nil {
			e.guarded(func() { source.addOnWire(item, ghost.Pos, wire) })()
		} else if ghost != nil {
			add(item, ghost.Pos)
		}
	}
}
