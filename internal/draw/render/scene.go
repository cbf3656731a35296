// Package render draws a graph of nodes and wires into an image, and says what
// lies under a point. It knows neither the window toolkit nor the document.
//
// There are three spaces. World units place nodes. Screen units are world
// units moved and zoomed by a Viewport. Pixels are screen units times the
// display's scale.
//
// What a Scene shows does not change once it is made, but it describes nodes
// and routes wires only when they are first needed, so it is not safe for
// concurrent use. A node's size depends only on its port counts. Any text and
// any coordinate draws safely. The cost of a frame follows what is in view.
package render

import (
	"math"
	"slices"

	"github.com/gradwire/gradwire/internal/draw/layout"
	"github.com/gradwire/gradwire/internal/draw/theme"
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
	Type     string     // of what is wired to it, shown on hover
	Kind     theme.Kind // of that type, which colours the port
	Optional bool       // hollow
	Captured bool       // a diamond
	Wrong    bool       // red, and so is its wire
	Held     bool       // a square: it holds a weight, which Name describes, in place of a wire
}

// Output is a port on the right of a node.
type Output struct {
	Name string
	Type string // such as "f32[100,10]"; "?" is drawn red
	Kind theme.Kind
}

// Node is one box in a scene.
type Node struct {
	ID                string // unique in the scene, and not empty
	Title, Op, Family string
	Pos               Point // the top left corner, in world units
	Inputs            []Input
	Outputs           []Output
	State             State
	Message           string   // shown for a Problem or a Warning
	Fixes             []string // a button for each, under the Message
	Number            *Number  // a scalar that can be dragged

	IsGradient bool // its accent and its wires take the gradient colour
	Ghost      bool // dashed: it stands in for something outside this graph
	HasBody    bool // a double click enters it
	Stale      bool
	Breakpoint bool
	Paused     bool
	Lit        bool // the partner of the selection
	IsOutput   bool

	Conditional     bool // its Breakpoint has a condition
	Watched, Frozen bool
	HasNaN, HasInf  bool

	// Heat, from 0 to 1, tints the node. Badge says in a word what it measures, as in "12%".
	Heat  float64
	Badge string

	Time    string
	Preview []float64 // the first 16 are drawn as colours, or a lone one as its number
	Text    string    // a lone string, which has no Preview

	dimmed bool // it is off the lit path
}

// Number is a scalar written on a node.
type Number struct {
	Value float64
	Whole bool // it steps by integers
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

	*structure
	decor Decor
	// described has the nodes that have been asked for, in pages so that a few cost little.
	described []*[chunkSize]*Node
}

// structure is the part of a scene that its decorations share.
type structure struct {
	Content
	boxes rectList
	// spans has the reach of each link from left to right, with no limit up or down.
	spans  rectList
	frames []Rect // round each group
	bounds Rect

	lanes   *layout.Lanes
	courses []course
}

// Decor is what a run or the selection adds to a scene. Changing it costs nothing for nodes out of view.
type Decor struct {
	// Node may change any field of a node but its ID, Pos and numbers of ports. It is
	// asked once about each node that is needed, and must not write into the node's slices.
	Node func(*Node)
	// Flagged lists the nodes that Node makes Paused or a Problem, so that the minimap can mark them.
	Flagged []string
	// Path, unless it is nil, has the nodes that are lit, with the wires between them. The rest is dimmed.
	Path map[string]bool
	// Legend explains the nodes' Heat.
	Legend Legend
	// Banner states something about the whole graph, across the top.
	Banner string
}

// Legend names a scale of Heat, and its values at 0 and 1. With no Title it is not shown.
type Legend struct{ Title, Low, High string }

// worldLimit keeps coordinates exact, and their pixels within range of an int.
const worldLimit = 1e9

// NewScene indexes nodes, which it keeps: the caller must not change them
// afterwards. Wires that name a missing node or port are left out.
func NewScene(nodes []Node, wires []Wire) *Scene { return Content{}.With(nodes, wires).Scene() }

// Decorated returns the same nodes and wires with another Decor.
func (s *Scene) Decorated(decor Decor) *Scene {
	return &Scene{Hint: s.Hint, structure: s.structure, decor: decor}
}

func (s *Scene) node(i int) *Node {
	if s.described == nil {
		s.described = make([]*[chunkSize]*Node, len(s.boxes.chunks))
	}
	if s.described[i/chunkSize] == nil {
		s.described[i/chunkSize] = new([chunkSize]*Node)
	}
	slot := &s.described[i/chunkSize][i%chunkSize]
	if *slot == nil {
		n := s.Describe(i)
		if s.decor.Node != nil {
			s.decor.Node(&n)
		}
		n.dimmed, *slot = s.offPath(i), &n
	}
	return *slot
}

func (s *Scene) offPath(i int) bool { return s.decor.Path != nil && !s.decor.Path[s.Outlines[i].ID] }

// Nodes describes every node. Outlines is far cheaper.
func (s *Scene) Nodes() []Node {
	nodes := make([]Node, len(s.Outlines))
	for i := range nodes {
		nodes[i] = *s.node(i)
	}
	return nodes
}

// Node returns the node with the given id, for reading, or nil.
func (s *Scene) Node(id string) *Node {
	if i, ok := s.Index(id); ok {
		return s.node(i)
	}
	return nil
}

// Rank returns the place of a node or a note in the scene's order, and whether there is one with that id.
func (s *Scene) Rank(id string) (int, bool) {
	if i, ok := s.Index(id); ok {
		return i, true
	}
	i := slices.IndexFunc(s.Notes, func(n Note) bool { return n.ID == id })
	return len(s.Outlines) + i, i >= 0
}

// Place returns the rectangle of a node or a note, and whether there is one with that id.
func (s *Scene) Place(id string) (Rect, bool) {
	switch i, ok := s.Rank(id); {
	case !ok:
		return Rect{}, false
	case i < len(s.Outlines):
		return s.boxes.rects[i], true
	default:
		return s.Notes[i-len(s.Outlines)].Box(), true
	}
}

// WiresOf returns the wires that end at a node, and those that start there.
func (s *Scene) WiresOf(id string) (in, out []Wire) {
	if i, ok := s.Index(id); ok {
		s.spans.each(s.boxes.rects[i], func(k int) {
			if l := s.Links[k]; l.To == i {
				in = append(in, s.wire(l))
			} else if l.From == i {
				out = append(out, s.wire(l))
			}
		})
	}
	return in, out
}

// WireInto returns the wire that ends at an input.
func (s *Scene) WireInto(input Port) (Wire, bool) {
	in, _ := s.WiresOf(input.Node)
	if i := slices.IndexFunc(in, func(w Wire) bool { return w.To == input }); i >= 0 {
		return in[i], true
	}
	return Wire{}, false
}

// Bounds returns the world rectangle round the named nodes and notes, or round
// everything if none is named. It reports whether it found any.
func (s *Scene) Bounds(ids ...string) (bounds Rect, found bool) {
	// Beyond this many nodes, callouts are too small to matter.
	const mostWithCallouts = 500
	if len(ids) == 0 {
		bounds, found = s.bounds, !s.empty()
		for i := 0; i < len(s.Outlines) && len(s.Outlines) <= mostWithCallouts; i++ {
			ids = append(ids, s.Outlines[i].ID)
		}
	}
	for _, id := range ids {
		reach, ok := s.Place(id)
		if !ok {
			continue
		}
		if i, isNode := s.Index(id); isNode && len(ids) <= mostWithCallouts && s.node(i).hasCallout() {
			reach = reach.union(s.callout(i).place)
		}
		if !found {
			bounds, found = reach, true
		}
		bounds = bounds.union(reach)
	}
	return bounds, found
}

func (s *structure) empty() bool { return len(s.Outlines)+len(s.Notes) == 0 }

func (s *Scene) wire(l Link) Wire {
	return Wire{Port{s.Outlines[l.From].ID, l.Output}, Port{s.Outlines[l.To].ID, l.Input}}
}

func within(index, count int) bool { return index >= 0 && index < count }

// finite brings any number into the world.
func finite(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return clamp(v, -worldLimit, worldLimit)
}
