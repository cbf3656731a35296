package board

import (
	"maps"
	"math"
	"slices"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/draw/render"
)

// nodeDrag drags the selection by one of its nodes or notes, or by the title of a frame.
type nodeDrag struct {
	*Board
	held render.Hit
	// ids is what the held thing stands for: itself, or the nodes in a frame.
	ids         []string
	start, by   render.Point
	adding      bool
	wasSelected bool
	into        render.Wire
}

func (c *Board) beginMove(held render.Hit, start render.Point, adding bool) gesture {
	m := &nodeDrag{Board: c, held: held, ids: []string{held.Node}, start: start, adding: adding}
	if held.Part == render.GroupTitle {
		m.ids = c.scene.GroupNodes(held.Node)
	}
	m.wasSelected = c.allSelected(m.ids)
	// Toggling a breakpoint leaves the selection alone.
	if held.Part != render.Corner {
		c.include(adding, m.ids...)
	}
	return m
}

func (c *Board) allSelected(ids []string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !c.selected[id] })
}

// include makes sure that some nodes are selected.
func (c *Board) include(adding bool, ids ...string) {
	switch {
	case c.allSelected(ids):
	case adding:
		c.choose(append(c.Selection(), ids...)...)
	default:
		c.choose(ids...)
	}
}

func (m *nodeDrag) drag() {
	if m.OnMove == nil {
		m.pin(m.start, m.pointer, m.view.Zoom)
		return
	}
	m.include(m.adding, m.ids...)
	m.by = rounded(m.view.ToWorld(m.pointer).Sub(m.start), 1)
	if m.keys.modifiers()&fyne.KeyModifierControl != 0 {
		box, _ := m.scene.Place(m.ids[0])
		m.by = rounded(rounded(box.Min.Add(m.by), render.GridStep).Sub(box.Min), 1)
	}
	m.into = render.Wire{}
	if in, out := m.scene.WiresOf(m.held.Node); m.OnInsert != nil && len(m.selected) == 1 && len(in)+len(out) == 0 {
		m.into = m.wireUnder(m.scene.Node(m.held.Node), m.by)
	}
}

func rounded(p render.Point, step float64) render.Point {
	// Adding 0 turns -0 into 0.
	return render.Point{X: math.Round(p.X/step)*step + 0, Y: math.Round(p.Y/step)*step + 0}
}

// wireUnder returns the wire that a node, which may be nil, would go into if it were moved so far.
func (c *Board) wireUnder(node *render.Node, by render.Point) render.Wire {
	if node == nil || node.Ghost || len(node.Inputs) == 0 || len(node.Outputs) == 0 || c.view.Zoom < leastWireZoom {
		return render.Wire{}
	}
	box := node.Box()
	wire, _ := c.scene.WireThrough(render.Span(box.Min.Add(by), box.Max.Add(by)), c.view.Zoom)
	return wire
}

func (m *nodeDrag) show(o *render.Overlay) { o.Moved, o.Splice = m.by, m.into }

func (m *nodeDrag) drop() {
	switch {
	case m.into != render.Wire{}:
		m.OnInsert(m.held.Node, m.by, m.into)
	case m.by != render.Point{}:
		m.OnMove(m.Selection(), m.by)
	}
}

func (m *nodeDrag) click() {
	id := m.held.Node
	switch {
	case m.held.Part == render.Corner:
		if m.OnBreakpoint != nil {
			m.OnBreakpoint(id)
		}
	case !m.adding:
		m.choose(m.ids...)
		switch {
		case !m.doubleClicked(id):
		case m.held.Part == render.GroupTitle:
			m.fold(id)
		case m.OnOpen != nil:
			afterEvent(func() { m.OnOpen(id) })
		}
	case m.wasSelected:
		kept := maps.Clone(m.selected)
		for _, id := range m.ids {
			delete(kept, id)
		}
		m.choose(slices.Collect(maps.Keys(kept))...)
	}
}

func (m *nodeDrag) fits(scene *render.Scene) bool {
	_, exists := scene.Rank(m.ids[0])
	return exists
}

func (c *Board) fold(id string) {
	if c.OnFold != nil {
		c.OnFold(id)
	}
}

// stretch drags the corner of a note.
type stretch struct {
	*Board
	note      string
	start, by render.Point
}

func (s *stretch) drag() { s.by = rounded(s.view.ToWorld(s.pointer).Sub(s.start), 1) }

func (s *stretch) show(o *render.Overlay) { o.Stretch = s.by }

func (s *stretch) drop() {
	box, _ := s.scene.Place(s.note)
	s.OnResize(s.note, render.NoteSize(box.Max.Sub(box.Min).Add(s.by)))
}

func (s *stretch) click() {}

func (s *stretch) fits(scene *render.Scene) bool {
	_, exists := scene.Rank(s.note)
	return exists
}
