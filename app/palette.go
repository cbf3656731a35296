package app

import (
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/render"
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

func (e *editor) divertPalette(source paletteSource) {
	owns := func(item ui.Item) bool {
		return slices.ContainsFunc(source.items, func(own ui.Item) bool { return own.Name == item.Name && own.Family == item.Family })
	}
	add := func(item ui.Item, at render.Point) { e.guarded(func() { source.add(item, at) })() }
	picked, dropped := e.palette.OnPicked, e.palette.OnDrop
	e.palette.OnPicked = func(item ui.Item) {
		if owns(item) {
			add(item, e.canvas.Centre())
		} else {
			picked(item)
		}
	}
	e.palette.OnDrop = func(item ui.Item, pointer fyne.Position) {
		if !owns(item) {
			dropped(item, pointer)
			return
		}
		e.canvas.ShowDrop(nil)
		if world, inside := e.canvas.WorldAt(pointer); inside {
			add(item, world.Sub(sizeOf(newNodeOutline(item.Name)).Mul(0.5)))
		}
	}
}
