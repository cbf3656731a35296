package render

import (
	"math"
	"slices"
)

// Content is what a scene is made from. It holds little for each node, so that a large graph is cheap to show again after an edit.
type Content struct {
	Outlines []Outline
	// Links must name nodes and ports that exist.
	Links []Link
	// Index returns the place in Outlines of the node with an id.
	Index func(id string) (int, bool)
	// Describe returns the whole of a node, which must agree with its outline.
	Describe func(index int) Node

	Groups []Group
	Notes  []Note
}

// Outline is what is known of a node before it is described.
type Outline struct {
	ID, Family                        string
	Pos                               Point
	Inputs, Outputs                   int
	IsGradient, HasProblem, IsBlocked bool
}

// Link is a wire between nodes that are known by their index.
type Link struct{ From, Output, To, Input int }

// Box returns the node's rectangle in the world.
func (o Outline) Box() Rect {
	size := NodeSize(o.Inputs, o.Outputs)
	return sized(Point{finite(o.Pos.X), finite(o.Pos.Y)}, size.X, size.Y)
}

func (n *Node) outline() Outline {
	wrong := slices.ContainsFunc(n.Inputs, func(in Input) bool { return in.Wrong })
	return Outline{n.ID, n.Family, n.Pos, len(n.Inputs), len(n.Outputs), n.IsGradient, n.State == Problem || wrong, n.State == Blocked}
}

// With returns c with more nodes, which it keeps, and wires. Wires that name a missing node or port are left out.
func (c Content) With(nodes []Node, wires []Wire) Content {
	old, first, index := c, len(c.Outlines), make(map[string]int, len(nodes))
	c.Outlines, c.Links = slices.Clip(c.Outlines), slices.Clip(c.Links)
	for i := range nodes {
		index[nodes[i].ID], c.Outlines = first+i, append(c.Outlines, nodes[i].outline())
	}
	c.Index = func(id string) (int, bool) {
		if i, ok := index[id]; ok || old.Index == nil {
			return i, ok
		}
		return old.Index(id)
	}
	c.Describe = func(i int) Node {
		if i < first {
			return old.Describe(i)
		}
		return nodes[i-first]
	}
	for _, w := range wires {
		from, hasFrom := c.Index(w.From.Node)
		to, hasTo := c.Index(w.To.Node)
		if hasFrom && hasTo && within(w.From.Index, c.Outlines[from].Outputs) && within(w.To.Index, c.Outlines[to].Inputs) {
			c.Links = append(c.Links, Link{from, w.From.Index, to, w.To.Index})
		}
	}
	return c
}

// Scene indexes c, which it keeps.
func (c Content) Scene() *Scene {
	s := &structure{Content: c}
	s.boxes = newRectList(len(c.Outlines), func(i int) Rect { return c.Outlines[i].Box() })
	s.spans = newRectList(len(c.Links), func(k int) Rect {
		from, to := s.boxes.rects[c.Links[k].From].Max.X, s.boxes.rects[c.Links[k].To].Min.X
		return Span(Point{from, math.Inf(-1)}, Point{to, math.Inf(1)}).grown(steepHandle)
	})
	s.frames = framesRound(c.Groups, s.boxes.rects)
	parts := slices.Concat(s.boxes.chunks, s.frames)
	for _, note := range c.Notes {
		parts = append(parts, note.Box())
	}
	s.bounds = around(parts)
	return &Scene{structure: s}
}

// Inherit takes over the wires' routes from an earlier scene, which may be nil, if nothing has moved since.
func (s *Scene) Inherit(old *Scene) {
	if old != nil && slices.Equal(s.Links, old.Links) && slices.Equal(s.boxes.rects, old.boxes.rects) {
		s.lanes, s.courses = old.lanes, old.courses
	}
}

// around returns the least rectangle that holds them all.
func around(rects []Rect) (all Rect) {
	for i, r := range rects {
		if i == 0 {
			all = r
		}
		all = all.union(r)
	}
	return all
}

// rectList finds rectangles by place. Neighbours in a graph's order tend to be
// neighbours on the page, so bounds round each run of them rule most out.
type rectList struct{ rects, chunks []Rect }

const chunkSize = 64

func newRectList(count int, rect func(int) Rect) rectList {
	l := rectList{rects: make([]Rect, count)}
	for i := range l.rects {
		l.rects[i] = rect(i)
	}
	for chunk := range slices.Chunk(l.rects, chunkSize) {
		l.chunks = append(l.chunks, around(chunk))
	}
	return l
}

// each visits, in order, those that overlap an area.
func (l *rectList) each(area Rect, visit func(int)) {
	for c := range l.chunks {
		if !l.chunks[c].overlaps(area) {
			continue
		}
		for i := c * chunkSize; i < min((c+1)*chunkSize, len(l.rects)); i++ {
			if l.rects[i].overlaps(area) {
				visit(i)
			}
		}
	}
}
