// Package render draws a graph of nodes and wires into an image, and says what
// lies under a point. It knows neither the window toolkit nor the document.
//
// There are three spaces. World units place nodes. Screen units are world
// units moved and zoomed by a Viewport. Pixels are screen units times the
// display's scale.
//
// A Scene does not change once made. A node's size depends only on its port
// counts. Any text and any coordinate draws safely. Apart from one pass over
// bounding boxes, the cost of a frame follows what is in view.
package render

import (
	"math"
	"slices"
)

// State is the verdict of checking a node.
type State uint8

// The states of a node.
const (
	Normal  State = iota
	Problem       // red outline, and the Message in a red callout
	Blocked       // dimmed, because something upstream is wrong
	Warning       // amber badge, and the Message in an amber callout
)

// Input is a port on the left of a node.
type Input struct {
	Name     string
	Optional bool // hollow
	Captured bool // a diamond
	Wrong    bool // red, and so is its wire
	Held     bool // a square: it holds a weight, which Name describes, in place of a wire
}

// Output is a port on the right of a node.
type Output struct {
	Name string
	Type string // such as "f32[100,10]"; "?" is drawn red
}

// Node is one box in a scene.
type Node struct {
	ID                string // unique in the scene, and not empty
	Title, Op, Family string
	Pos               Point // the top left corner, in world units
	Inputs            []Input
	Outputs           []Output
	State             State
	Message           string // shown for a Problem or a Warning

	IsGradient bool // its accent and its wires take the gradient colour
	Ghost      bool // dashed: it stands in for something outside this graph
	HasBody    bool // a double click enters it
	Stale      bool
	Breakpoint bool
	Paused     bool
	Lit        bool // the partner of the selection
	IsOutput   bool

	Time    string
	Preview []float64 // the first 16 are drawn
}

// Port names an input or an output of a node; its use says which.
type Port struct {
	Node  string
	Index int
}

// Wire runs from an output to an input.
type Wire struct{ From, To Port }

// Scene is a set of nodes and wires, indexed for drawing and hit testing.
// Later nodes lie on top of earlier ones.
type Scene struct {
	// Hint is shown in the middle of a scene that has no nodes.
	Hint string

	nodes  []Node
	boxes  []Rect
	links  []link
	index  map[string]int
	bounds Rect
}

// link is a wire between nodes that are known by their place in the scene.
type link struct{ from, output, to, input int }

// worldLimit keeps coordinates exact, and their pixels within range of an int.
const worldLimit = 1e9

// NewScene indexes nodes, which it keeps: the caller must not change them
// afterwards. Wires that name a missing node or port are left out.
func NewScene(nodes []Node, wires []Wire) *Scene {
	s := &Scene{
		nodes: nodes,
		boxes: make([]Rect, len(nodes)),
		links: make([]link, 0, len(wires)),
		index: make(map[string]int, len(nodes)),
	}
	for i := range nodes {
		s.index[nodes[i].ID] = i
		s.boxes[i] = nodes[i].Box()
		if i == 0 {
			s.bounds = s.boxes[0]
		}
		s.bounds = s.bounds.union(s.boxes[i])
	}
	for _, w := range wires {
		from, hasFrom := s.index[w.From.Node]
		to, hasTo := s.index[w.To.Node]
		if hasFrom && hasTo && within(w.From.Index, len(nodes[from].Outputs)) && within(w.To.Index, len(nodes[to].Inputs)) {
			s.links = append(s.links, link{from, w.From.Index, to, w.To.Index})
		}
	}
	return s
}

// Nodes returns the scene's own nodes, for reading.
func (s *Scene) Nodes() []Node { return s.nodes }

// Node returns the node with the given id, for reading, or nil.
func (s *Scene) Node(id string) *Node {
	if i, ok := s.index[id]; ok {
		return &s.nodes[i]
	}
	return nil
}

// WireInto returns the wire that ends at an input.
func (s *Scene) WireInto(input Port) (Wire, bool) {
	if to, ok := s.index[input.Node]; ok {
		if i := slices.IndexFunc(s.links, func(l link) bool { return l.to == to && l.input == input.Index }); i >= 0 {
			return s.wire(s.links[i]), true
		}
	}
	return Wire{}, false
}

// Bounds returns the world rectangle round the named nodes and their callouts,
// or round every node if none is named. It reports whether it found a node.
func (s *Scene) Bounds(ids ...string) (bounds Rect, found bool) {
	add := func(i int) {
		reach := s.boxes[i]
		if s.nodes[i].hasCallout() {
			callout, _ := s.nodes[i].callout(reach)
			reach = reach.union(callout)
		}
		if !found {
			bounds, found = reach, true
		}
		bounds = bounds.union(reach)
	}
	for _, id := range ids {
		if i, ok := s.index[id]; ok {
			add(i)
		}
	}
	if len(ids) == 0 {
		for i := range s.nodes {
			add(i)
		}
	}
	return bounds, found
}

func (s *Scene) wire(l link) Wire {
	return Wire{Port{s.nodes[l.from].ID, l.output}, Port{s.nodes[l.to].ID, l.input}}
}

func within(index, count int) bool { return index >= 0 && index < count }

// finite brings any number into the world.
func finite(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return clamp(v, -worldLimit, worldLimit)
}
