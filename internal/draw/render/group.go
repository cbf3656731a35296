package render

import (
	"image/color"
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/theme"
)

// Group is a titled frame behind some nodes. It, or a group within it, must hold a node.
type Group struct {
	ID, Title string
	layout.Group
}

const titleHeight = 22

var groupStyle = style{bold, 11}

func titleBar(frame Rect) Rect { return sized(frame.Min, frame.size().X, titleHeight) }

// framesRound returns the rectangle of each group.
func framesRound(groups []Group, boxes []Rect) []Rect {
	// At the sides, frames close up so that two nests of any depth fit between neighbouring columns.
	const widest = layout.ColumnGap/2 - 2
	frames, margins, begun := make([]Rect, len(groups)), make([]float64, len(groups)), make([]bool, len(groups))
	add := func(i int, r Rect) {
		if !begun[i] {
			frames[i], begun[i] = r, true
		}
		frames[i] = frames[i].union(r)
	}
	for i, g := range slices.Backward(groups) {
		for _, n := range g.Nodes {
			add(i, boxes[n])
		}
		margin := margins[i] + (widest-margins[i])*0.42
		frames[i].Min.Y, frames[i].Max.Y = frames[i].Min.Y-layout.FrameTop, frames[i].Max.Y+layout.FrameBottom
		if g.Parent >= 0 {
			add(g.Parent, frames[i])
			margins[g.Parent] = max(margins[g.Parent], margin)
		}
		frames[i].Min.X, frames[i].Max.X = frames[i].Min.X-margin, frames[i].Max.X+margin
	}
	return frames
}

// GroupAt returns the id of the innermost frame round a world position, or "". Of frames that overlap, it takes the smallest.
func (s *Scene) GroupAt(at Point) (id string) {
	least := math.Inf(1)
	for i, frame := range s.frames {
		if area := frame.size().X * frame.size().Y; frame.Contains(at) && area <= least {
			id, least = s.Groups[i].ID, area
		}
	}
	return id
}

// GroupNodes returns the ids of the nodes in a group, at any depth.
func (s *Scene) GroupNodes(id string) (ids []string) {
	inside := make([]bool, len(s.Groups))
	for i, g := range s.Groups {
		if inside[i] = g.ID == id || g.Parent >= 0 && inside[g.Parent]; inside[i] {
			for _, n := range g.Nodes {
				ids = append(ids, s.Outlines[n].ID)
			}
		}
	}
	return ids
}

// partlySelected says of each group whether it holds a node that is not selected.
func (f *frame) partlySelected() []bool {
	partly := make([]bool, len(f.scene.Groups))
	for i, g := range slices.Backward(f.scene.Groups) {
		partly[i] = partly[i] || slices.ContainsFunc(g.Nodes, func(n int) bool { return !f.marked[n] })
		if partly[i] && g.Parent >= 0 {
			partly[g.Parent] = true
		}
	}
	return partly
}

// groupTitle is a frame in view.
type groupTitle struct {
	*Group
	frame    Rect
	fill     color.NRGBA
	selected bool
}

// drawGroups draws the frames, and returns their titles, which go over the wires.
func (f *frame) drawGroups() (shown []groupTitle) {
	frames, partly := f.scene.frames, f.partlySelected()
	if f.Moved != (Point{}) {
		frames = framesRound(f.scene.Groups, f.boxes)
	}
	depths := make([]int, len(frames))
	for i := range f.scene.Groups {
		g := &f.scene.Groups[i]
		if g.Parent >= 0 {
			depths[i] = depths[g.Parent] + 1
		}
		if frames[i].overlaps(f.window) && frames[i].size().X*f.view.Zoom >= 12 {
			// The fill is opaque, which is many times faster than a blend, and a shade deeper for each level.
			fill := theme.Mix(f.colors.Canvas, f.colors.Border, 0.1*float64(min(depths[i]+1, 4)))
			f.roundRect(f.toPixels(frames[i]), nodeRadius*f.pixels, fill)
			shown = append(shown, groupTitle{g, frames[i], fill, !partly[i]})
		}
	}
	// Borders come after every fill, so that groups that overlap stay in sight.
	for _, g := range shown {
		border := f.colors.Border
		if g.selected {
			border = f.colors.Accent
		}
		f.outline(f.toPixels(g.frame), nodeRadius*f.pixels, f.thickness(1), 0, border)
	}
	return shown
}

func (f *frame) drawGroupTitles(groups []groupTitle) {
	for _, g := range groups {
		f.drawGroupTitle(g)
	}
}

func (f *frame) drawGroupTitle(g groupTitle) {
	c, bar := f.colors.Muted, titleBar(g.frame)
	if f.Hover.Node == g.ID && (f.Hover.Part == GroupTitle || f.Hover.Part == GroupFold) {
		c = f.colors.Text
	}
	// The title of a long frame slides along to stay in view.
	slide := func(left float64, title label) float64 {
		return max(left, min(f.window.Min.X+8/f.view.Zoom, bar.Max.X-title.width-6))
	}
	if f.detail == blocks {
		// From afar, the outermost frames are the only landmarks.
		if size := groupStyle.size / f.view.Zoom; g.Parent < 0 && bar.size().X > 4*size {
			title := style{bold, size}.fitName(g.Title, bar.size().X)
			f.writeOn(faded(f.colors.Canvas, 0.85), title, Point{slide(bar.Min.X, title), bar.Min.Y - 0.8*size}, c)
		}
		return
	}
	title := style{bold, max(groupStyle.size, min(8/f.view.Zoom, 24))}.fitName(g.Title, bar.size().X-titleHeight-8)
	at := Point{slide(bar.Min.X+titleHeight+2, title), bar.Min.Y + 4 + 0.8*title.size}
	f.mark(turned(0, 1), f.toPixel(Point{bar.Min.X + 13, at.Y - 1}), 3.6*f.pixels, c)
	f.writeOn(g.fill, title, at, c)
}

// writeOn is write on a patch that hides what lies behind.
func (f *frame) writeOn(patch color.NRGBA, l label, at Point, c color.NRGBA) {
	f.fillRect(f.toPixels(sized(at.Sub(Point{3, 0.7 * l.size}), l.width+6, 1.4*l.size)), patch)
	f.write(l, at, c)
}
