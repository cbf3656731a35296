package workspace

import (
	"cmp"
	"slices"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/app/internal/view"
	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/model"
)

// What a tab asks of its features.

// notify calls one hook of every feature that has it. A panic in one does not keep it from the others.
func (t *Tab) notify(hook func(host.Feature) func()) {
	for _, f := range t.features {
		if do := hook(f); do != nil {
			panics.Guard(do)
		}
	}
}

// gather joins one list of every feature.
func gather[T any](t *Tab, list func(host.Feature) []T) (all []T) {
	for _, f := range t.features {
		all = append(all, list(f)...)
	}
	return all
}

// Menus returns the tab's part of the menu bar.
func (t *Tab) Menus() []host.Menu {
	side := host.Menu{Title: "View"}
	for i, p := range t.side.list {
		key := host.Ctrl(fyne.KeyName(strconv.Itoa(i + 1)))
		side.Actions = append(side.Actions, host.Action{Label: p.Title + " panel", Key: key, Do: func() { t.ShowPage(p.Title) }})
	}
	return append(gather(t, func(f host.Feature) []host.Menu { return f.Menus }), side)
}

// PaletteSources implements host.Host.
func (t *Tab) PaletteSources() []host.PaletteSource {
	return gather(t, func(f host.Feature) []host.PaletteSource { return f.PaletteSources })
}

// Problems implements host.Host.
func (t *Tab) Problems() (problems []host.Problem) {
	for _, f := range t.features {
		if f.Problems != nil {
			problems = append(problems, f.Problems()...)
		}
	}
	return problems
}

// Tick does what is due every second.
func (t *Tab) Tick() {
	t.doc.Autosave()
	t.notify(func(f host.Feature) func() { return f.Tick })
}

// AskToClose calls then once every feature has agreed.
func (t *Tab) AskToClose(then func()) {
	for _, f := range slices.Backward(t.features) {
		if next := then; f.AskToClose != nil {
			then = func() { f.AskToClose(next) }
		}
	}
	then()
}

// Drop passes on a file that was dropped on the window.
func (t *Tab) Drop(at fyne.Position, path string) {
	for _, f := range t.features {
		if f.Dropped != nil {
			f.Dropped(at, path)
		}
	}
}

func (t *Tab) decorate(marks *view.Marks) {
	for _, f := range t.features {
		if f.Decorate != nil {
			panics.Guard(func() { f.Decorate(marks) })
		}
	}
}

func (t *Tab) formSections(entry *model.Entry, group string) (sections []host.FormSection) {
	for _, f := range t.features {
		if f.FormSection == nil {
			continue
		}
		if section := f.FormSection(entry, group); section.Build != nil {
			sections = append(sections, section)
		}
	}
	return sections
}

// connectCanvas sets the callbacks that no one feature owns, and guards all.
func (t *Tab) connectCanvas() {
	c := t.view.Canvas
	c.OnMenu, c.OnKey = t.showMenu, t.shell.TypedKey
	c.OnViewport = func(render.Viewport) { t.refreshCorner() }
	c.OnHover = func(over render.Hit, pointer fyne.Position) {
		const belowPointer = 14
		text := ""
		for _, f := range t.features {
			if f.Tip != nil && text == "" {
				text = f.Tip(over)
			}
		}
		ui.ShowTip(t.window, pointer.AddXY(0, belowPointer), text)
	}
	panics.GuardCallbacks(c)
	ui.GuardRasters(c)
}

// showMenu opens the menu of a box, a frame or a note, or else of the canvas.
func (t *Tab) showMenu(id string, world render.Point, window fyne.Position) {
	box := t.doc.Diagram().Box(id)
	actions := gather(t, func(f host.Feature) []host.Action {
		if box != nil && f.NodeMenu != nil {
			return f.NodeMenu(box, t.doc.Scope().Resolve(box.Result().Node))
		} else if box == nil && f.CanvasMenu != nil {
			return f.CanvasMenu(id, world, window)
		}
		return nil
	})
	slices.SortStableFunc(actions, func(a, b host.Action) int { return cmp.Compare(a.Rank, b.Rank) })
	ui.ShowTip(t.window, window, "")
	widget.ShowPopUpMenuAtPosition(fyne.NewMenu("", t.shell.MenuItems(actions)...), t.window, window)
}

// makePalette joins the features' entries, and leads each gesture to the source of its item.
func (t *Tab) makePalette() {
	var items []ui.Item
	sources, canvas := t.PaletteSources(), t.view.Canvas
	for _, source := range sources {
		items = append(items, source.Items...)
	}
	t.palette = ui.NewPalette(items)
	for _, source := range sources {
		for _, family := range source.Collapsed {
			t.palette.SetCollapsed(family, true)
		}
	}
	sourceOf := func(item ui.Item) host.PaletteSource {
		return sources[slices.IndexFunc(sources, func(s host.PaletteSource) bool { return s.Owns(item) })]
	}
	// held is the node that a dragged item would make, with its middle under the pointer. It is nil off the canvas.
	held := func(item ui.Item, pointer fyne.Position) *render.Node {
		world, inside := canvas.WorldAt(pointer)
		if !inside {
			return nil
		}
		node := view.NewNodeOutline(item.Name)
		if outline := sourceOf(item).Outline; outline != nil {
			node = outline(item)
		}
		node.Pos = world.Sub(view.SizeOf(node).Mul(0.5))
		return &node
	}
	add := func(item ui.Item, at render.Point) { t.Guarded(func() { sourceOf(item).Add(item, at, model.Ref{}) })() }
	t.palette.OnPicked = func(item ui.Item) { add(item, canvas.Centre()) }
	t.palette.OnDrag = func(item ui.Item, pointer fyne.Position) { canvas.ShowDrop(held(item, pointer)) }
	t.palette.OnDrop = func(item ui.Item, pointer fyne.Position) {
		node, insert := held(item, pointer), sourceOf(item).AddOnWire
		wire, onWire := canvas.ShowDrop(node)
		if canvas.ShowDrop(nil); onWire && insert != nil {
			t.Guarded(func() { insert(item, node.Pos, wire) })()
		} else if node != nil {
			add(item, node.Pos)
		}
	}
	t.palette.OnHover = func(item ui.Item) {
		if t.refreshStatus(); item.Name != "" {
			t.statusBar.SetMessage(item.Name + ": " + item.Help)
		}
	}
	panics.GuardCallbacks(t.palette)
}
