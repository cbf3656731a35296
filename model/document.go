package model

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/gradwire/gradwire/ops"
)

// Document is a graph file in memory.
type Document struct {
	Body
	// Dims gives named dimensions their size when no data does.
	Dims map[string]int
	// Gradients records what has been derived, in order.
	Gradients []Gradient
	// Training holds each setting of training as JSON, such as "loss" and "optimizer".
	Training map[string]json.RawMessage
	// BreakOnNaN stops the debugger at the first NaN or infinity. It is saved under "view".
	BreakOnNaN bool
	// Dir is the Folder of the file that the document came from, or empty.
	Dir string
}

// Body is a list of nodes: the top level, the inside of a loop, or a branch.
type Body struct {
	Nodes []*Node
	// Condition is what a loop tests on each pass.
	Condition Ref
	// Outputs are the graph's results, a loop's next carries or a branch's results.
	Outputs []Ref
	// These are saved under "view", and affect no result.
	Notes   []Note
	Folding Folding

	unknown unknownFields
}

// unknownFields is what a body's JSON held that no field above takes.
type unknownFields struct {
	own, view            fields
	positions, feeds     fields
	breakpoints, watches []json.RawMessage
}

// fields are the members of a JSON object.
type fields = map[string]json.RawMessage

// Node is one use of an op.
type Node struct {
	// ID is not empty, and is unique in its body. Op need not be registered.
	ID, Op string
	Inputs []Ref
	// Attrs holds each attribute as JSON.
	Attrs map[string]json.RawMessage
	// Value is what a constant or a variable holds, or nil.
	Value *Literal
	// OutputNames are further names for the outputs, which Checked.Find takes.
	OutputNames []string
	// Types records what an unknown op gives, so that the graph beyond it can be checked. See also Checked.WithTypes.
	Types []Type
	// Group is a path such as "model/dense", which the canvas folds.
	Group  string
	Origin *Origin
	// Bodies holds a loop's one body, or a case's branches.
	Bodies []*Body

	// Init is how a parameter is drawn anew. Frozen marks one that is not trainable until its group is thawed.
	Init   *Init
	Frozen bool
	// Mode marks a scalar bool variable that is true in training and false in inference.
	Mode    bool
	Updates []Update
	// TrainingData and ValidationData are the files that a top-level variable's batches come from. They are saved under "training".
	TrainingData, ValidationData *Feed

	// These are saved beside the nodes, under "feeds" and "view".
	Feed       *Feed
	Position   *Position
	Breakpoint *Breakpoint
	// Watched keeps the node's value in sight while debugging.
	Watched bool

	unknown fields
}

// Is reports whether the node's op is registered, and has any of the traits.
func (n *Node) Is(traits ops.Trait) bool { return ops.Is(n.Op, traits) }

// Ref names an output of a node. The zero Ref is an input left unwired.
type Ref struct {
	Node   string
	Output int
	// Name is what an output of the whole graph is called, if not by its node's id.
	Name string

	unknown string // a JSON object's other members
}

// Label returns Name, or else the node's id.
func (r Ref) Label() string {
	if r.Name != "" {
		return r.Name
	}
	return r.Node
}

// SameValue reports whether two references in one body name the same output.
func (r Ref) SameValue(other Ref) bool { return r.Node == other.Node && r.Output == other.Output }

// value returns r with no name, so that it equals any other reference to the same output.
func (r Ref) value() Ref { return Ref{Node: r.Node, Output: r.Output} }

// Position is the top left corner of a node on the canvas.
type Position struct{ X, Y float64 }

// Breakpoint says when the debugger stops at a node. The zero value is always, before it runs.
type Breakpoint struct {
	// Condition is tested just after the node has run, as in "max > 10".
	Condition string
	// Skip is how many hits go by before the first stop.
	Skip int

	unknown fields
}

// Origin says where a node that the user did not make came from.
type Origin struct {
	// Gradient is the Label of the objective whose gradient the node is part of.
	Gradient string
	// Forward holds the ids on the way to the node that it differentiates or recomputes.
	Forward []string
	// GradientOf lists the nodes whose gradient is this node's first output.
	GradientOf []string

	// Operator is the type of the ONNX operator that the node is, or is part of. Domain,
	// and that domain's Version, are those of an unknown one.
	Operator, Domain string
	Version          int
	// Elements has, for a node whose outputs are values of an ONNX model, the element type of each there, such as "float16".
	Elements []string

	// Layer is the kind of layer that the node belongs to, and Part its name in there.
	Layer, Part string
	// The layer's result has no Part. It holds the layer's Settings as JSON, and the type of input that it was Fitted to.
	Settings map[string]json.RawMessage
	Fitted   string

	unknown fields
}

// Gradient records one derivation, so that it can be found stale and made again.
type Gradient struct {
	Of  Ref
	Wrt []Ref

	// fingerprint sums up the graph that it was derived from.
	fingerprint string
	unknown     fields
}

// OutputName returns the name of the output that holds the gradient for wrt.
func (g Gradient) OutputName(wrt Ref) string { return "d" + g.Of.Label() + "/d" + wrt.Label() }

// Feed says which file a variable's data comes from.
type Feed struct {
	// Path is absolute in memory. It is saved relative to the graph where it can be.
	Path string
	// Key picks an array of a file that holds several; the variable's id by default.
	Key string
	// Rows is a Python slice of the first axis. Reshape may hold one -1. A Scale of 0 is none.
	Rows    string
	Reshape []int
	Scale   float64
	// Image says how a picture is read. The zero value is a guess from the variable's shape.
	Image ImageFeed
	// Table settles what a text table leaves in doubt.
	Table TableFeed

	written      string // Path as the file had it
	imageMembers fields // Image as the file had it, for the members that it does not know
	unknown      fields
}

// TableFeed says how a text table is written. What is left empty follows from the file, the variable's shape or the other data.
type TableFeed struct {
	// Header is yes or no: whether the first row of numbers names the columns.
	Header string
	// Decimal is point or comma.
	Decimal string
	// Delimiter is the character between cells, or tab or space.
	Delimiter string
	// Blank is skip or nan: whether an empty row among the values is left out, or is a row of missing values.
	Blank string
}

// ImageFeed says how a picture becomes a tensor.
type ImageFeed struct {
	// Layout orders the axes: NCHW, NHWC, CHW, HWC or HW.
	Layout string `json:"layout"`
	// Channels is 1 for grey, 3 for RGB or 4 for RGBA. A Height or Width of 0 is the picture's own.
	Channels int `json:"channels"`
	Height   int `json:"height"`
	Width    int `json:"width"`
	// Scaling is the range of the values: 0..1, 0..255, -1..1, or imagenet for that data set's statistics.
	Scaling string `json:"scaling"`
}

// Clone returns a copy whose Inputs, Attrs and Bodies can be changed without changing n.
func (n *Node) Clone() *Node {
	clone := *n
	clone.Inputs, clone.Bodies = slices.Clone(n.Inputs), slices.Clone(n.Bodies)
	clone.Attrs = make(fields, len(n.Attrs))
	maps.Copy(clone.Attrs, n.Attrs)
	return &clone
}

// Renamed returns a Clone with another id. Its feeds still read the arrays that they did.
func (n *Node) Renamed(id string) *Node {
	renamed := n.Clone()
	renamed.ID = id
	for _, feed := range []**Feed{&renamed.Feed, &renamed.TrainingData, &renamed.ValidationData} {
		if *feed != nil && (*feed).Key == "" {
			keyed := **feed
			keyed.Key, *feed = n.ID, &keyed
		}
	}
	return renamed
}

// Clone returns a copy whose lists can be changed without changing b. The nodes are shared.
func (b *Body) Clone() *Body {
	clone := *b
	clone.Nodes, clone.Outputs = slices.Clone(b.Nodes), slices.Clone(b.Outputs)
	clone.Notes, clone.Folding.Groups = slices.Clone(b.Notes), slices.Clone(b.Folding.Groups)
	return &clone
}

// Index returns where the node with that id is in Nodes, or -1.
func (b *Body) Index(id string) int {
	return slices.IndexFunc(b.Nodes, func(n *Node) bool { return n.ID == id })
}

// Walk visits every node, each before those in its bodies.
func (b *Body) Walk(visit func(*Node)) {
	for _, n := range b.Nodes {
		visit(n)
		for _, inner := range n.Bodies {
			inner.Walk(visit)
		}
	}
}

// Place locates a body by the way in from the top level, which is the empty Place.
type Place []Turn

// Turn enters one of a node's Bodies.
type Turn struct {
	ID   string
	Body int
}

// At returns the body at a place, or nil.
func (d *Document) At(place Place) *Body {
	body := &d.Body
	for _, turn := range place {
		i := body.Index(turn.ID)
		if i < 0 || turn.Body < 0 || turn.Body >= len(body.Nodes[i].Bodies) {
			return nil
		}
		body = body.Nodes[i].Bodies[turn.Body]
	}
	return body
}

// Edit returns a document in which change has been applied to a Clone of the
// body at place, which must exist. d stays as it was.
func (d *Document) Edit(place Place, change func(*Body)) *Document {
	edited := *d
	edited.Body = *d.Clone()
	body := &edited.Body
	for _, turn := range place {
		i := body.Index(turn.ID)
		owner := body.Nodes[i].Clone()
		body.Nodes[i], owner.Bodies[turn.Body] = owner, owner.Bodies[turn.Body].Clone()
		body = owner.Bodies[turn.Body]
	}
	change(body)
	return &edited
}

// FreeIDs returns a function that gives ids like the one wanted which are used
// nowhere in the document, nor given before. Such an id can hide no other.
func (d *Document) FreeIDs() func(wanted string) string {
	used, tried := map[string]bool{}, map[string]int{}
	d.Walk(func(n *Node) { used[n.ID] = true })
	return func(wanted string) string {
		id := wanted
		for used[id] {
			tried[wanted]++
			id = wanted + "_" + strconv.Itoa(tried[wanted]+1)
		}
		used[id] = true
		return id
	}
}
