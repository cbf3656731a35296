package render

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"
)

// The measures of the minimap, in screen units.
const (
	minimapWidth   = 148
	minimapHeight  = 92 // at most
	minimapLowest  = 28
	minimapMargin  = 8
	minimapPadding = 8
	minimapMaxZoom = 0.12
)

// minimap returns the minimap's place on a screen, and the viewport that puts
// the scene there. An empty scene or a cramped screen has none.
func (s *Scene) minimap(screen Point) (place Rect, view Viewport, shown bool) {
	if s.empty() || screen.X < 2*minimapWidth || screen.Y < 2.5*minimapHeight {
		return Rect{}, Viewport{}, false
	}
	// It is no taller than the scene needs, so that a long model's covers little.
	size, most := s.bounds.size(), min(minimapHeight, screen.Y/5)
	zoom := min((minimapWidth-2*minimapPadding)/size.X, (most-2*minimapPadding)/size.Y, minimapMaxZoom)
	height := max(math.Ceil(size.Y*zoom)+2*minimapPadding, minimapLowest)
	place = sized(screen.Sub(Point{minimapWidth + minimapMargin, height + minimapMargin}), minimapWidth, height)
	return place, Viewport{s.bounds.Centre().Sub(place.Centre().Mul(1 / zoom)), zoom}, true
}

// Minimap returns the minimap's place on a screen of the given size, and whether it shows. With everything in view it does not.
func (s *Scene) Minimap(view Viewport, screen Point) (place Rect, shown bool) {
	place, _, shown = s.minimap(screen)
	seen := Rect{view.Origin, view.ToWorld(screen)}
	return place, shown && (!seen.Contains(s.bounds.Min) || !seen.Contains(s.bounds.Max))
}

// MinimapAt returns the world position that the minimap shows nearest to a position on a screen of the given size.
func (s *Scene) MinimapAt(at, screen Point) (world Point) {
	place, view, shown := s.minimap(screen)
	if !shown {
		return s.bounds.Centre()
	}
	return view.ToWorld(place.nearest(at))
}

// Reveal returns a view, at the same zoom, in which a box is whole and clear of the minimap and the banner.
// One that is partly in view already moves only as far as it must, and any other goes to the centre.
func (s *Scene) Reveal(box Rect, view Viewport, screen Point) Viewport {
	const margin = 24
	seen := Rect{view.Origin, view.ToWorld(screen)}
	if !seen.Contains(box.Min) || !seen.Contains(box.Max) {
		room := seen.grown(-margin / view.Zoom)
		view.Origin = view.Origin.Add(box.Max.Sub(room.nearest(box.Max))).Add(box.Min.Sub(room.nearest(box.Min)))
	}
	onScreen := Rect{view.ToScreen(box.Min), view.ToScreen(box.Max)}
	whole := Rect{Max: screen}
	place, shown := s.Minimap(view, screen)
	if !box.overlaps(seen) || shown && onScreen.overlaps(place) || s.underBanner(box, view, screen) || !whole.Contains(onScreen.Min) ||
		!whole.Contains(onScreen.Max) {
		view.Origin = box.Centre().Sub(screen.Mul(0.5 / view.Zoom))
	}
	return view
}

// Frame is like Fit on the Bounds of the named nodes, but leaves none of them
// under the minimap or the banner. With no node to frame, it shows the origin at 100%.
func (s *Scene) Frame(screen Point, ids ...string) Viewport {
	bounds, found := s.Bounds(ids...)
	if !found {
		return Viewport{Zoom: 1}
	}
	fit := func(room Point) Viewport {
		view := Fit(bounds, room)
		if !s.underBanner(bounds, view, screen) {
			return view
		}
		banner, _ := layOutStrip(s.decor.Banner, false, screen)
		view = Fit(bounds, room.Sub(Point{Y: banner.Max.Y}))
		view.Origin.Y -= banner.Max.Y / view.Zoom
		return view
	}
	view := fit(screen)
	place, shown := s.Minimap(view, screen)
	covered := Rect{view.ToWorld(place.Min), view.ToWorld(place.Max)}
	hidden := func(box Rect) bool { return box.overlaps(covered) && box.overlaps(bounds) }
	if !shown || !slices.ContainsFunc(s.boxes.rects, hidden) {
		return view
	}
	above, beside := fit(Point{screen.X, place.Min.Y}), fit(Point{place.Min.X, screen.Y})
	if beside.Zoom > above.Zoom {
		return beside
	}
	return above
}

// overview is the inside of the minimap, which is drawn once for each structure.
type overview struct {
	of    *structure
	area  image.Rectangle
	image *image.RGBA
}

func (f *frame) drawMinimap() {
	if _, shown := f.scene.Minimap(f.view, f.screen()); !shown || !f.Minimap {
		return
	}
	place, view, _ := f.scene.minimap(f.screen())
	inner := place.grown(-3)
	onMap := func(world Rect) Rect {
		return Rect{inner.nearest(view.ToScreen(world.Min)).Mul(f.scale), inner.nearest(view.ToScreen(world.Max)).Mul(f.scale)}
	}
	panel, line := snap(Rect{place.Min.Mul(f.scale), place.Max.Mul(f.scale)}), max(round(f.scale), 1)
	f.roundRect(panel, 5*f.scale, f.colors.Panel)
	f.outline(panel, 5*f.scale, line, 0, f.colors.Border)
	area := panel.Inset(2 * line)
	if o := &f.overview; o.of != f.scene.structure || o.area != area {
		*o = overview{f.scene.structure, area, image.NewRGBA(image.Rectangle{Max: area.Size()})}
		f.drawOverview(newSurface(o.image), func(world Rect) image.Rectangle { return snap(onMap(world)).Sub(area.Min) })
	}
	draw.Draw(f.image, area.Add(f.image.Rect.Min), f.overview.image, image.Point{}, draw.Src)
	for _, id := range f.scene.decor.Flagged {
		if i, ok := f.scene.Index(id); ok {
			if c, alert := f.alert(f.scene.node(i)); alert {
				f.fillRect(snap(onMap(f.boxes[i])).Inset(-line), c)
			}
		}
	}
	seen := snap(onMap(f.window)).Inset(-line)
	f.fillRect(seen, faded(f.colors.Text, 0.08))
	f.outline(seen, 2*f.scale, line, 0, faded(f.colors.Text, 0.7))
}

func (f *frame) drawOverview(s surface, onMap func(Rect) image.Rectangle) {
	s.fill(0, 0, s.width, s.height, inkOf(f.colors.Panel))
	for _, note := range f.scene.Notes {
		s.fillRect(onMap(note.Box()), f.colors.Border)
	}
	var last image.Rectangle
	for i, box := range f.scene.boxes.rects {
		if place := onMap(box); place != last {
			s.fillRect(place, f.outlineColor(&f.scene.Outlines[i]))
			last = place
		}
	}
	for i, box := range f.scene.boxes.rects {
		if f.scene.Outlines[i].HasProblem {
			s.fillRect(onMap(box).Inset(-max(round(f.scale), 1)), f.colors.Problem)
		}
	}
}

func (f *frame) outlineColor(o *Outline) color.NRGBA {
	if o.IsGradient {
		return f.colors.Gradient
	}
	return f.colors.Family(o.Family)
}
