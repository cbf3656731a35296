package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/files/userfile"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

const formatName = "gradwire"

// Open reads a graph file; for a model, see package onnx. Faults in the graph itself, a missing
// weights file among them, are left for Check: only what cannot be a Document is an error.
func Open(path string) (*Document, error) {
	data, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	dir, err := Folder(path)
	if err != nil {
		return nil, err
	}
	doc, err := Decode(data, dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}

// Decode reads a graph file's contents. Its weights and feeds are relative to dir.
func Decode(data []byte, dir string) (*Document, error) {
	text := userfile.Text(data)
	if err := verifyLimits(text); err != nil {
		return nil, err
	}
	r := &reader{text: notation.QuoteNonFinite(text), dir: dir, weights: map[string]weightsFile{}}
	top, err := r.header()
	if err != nil {
		return nil, err
	}
	doc := &Document{Dir: dir, Dims: r.dims(top)}
	for _, entry := range r.list(top, "gradients") {
		doc.Gradients = append(doc.Gradients, r.gradient(entry))
	}
	if top["nodes"] == nil {
		return nil, errors.New(`the graph has no "nodes"`)
	}
	doc.Body = *r.body(top, 0)
	doc.BreakOnNaN = isTrue(doc.unknown.view["breakOnNaN"])
	r.training(doc)
	if r.err != nil {
		return nil, r.err
	}
	return doc, nil
}

func (r *reader) header() (fields, error) {
	if !json.Valid(r.text) {
		return nil, r.syntaxError()
	}
	if !utf8.Valid(r.text) {
		line := 1 + slices.IndexFunc(bytes.Split(r.text, []byte("\n")), func(line []byte) bool { return !utf8.Valid(line) })
		return nil, fmt.Errorf("line %d: the text is not Unicode: save the file as UTF-8", line)
	}
	top := notation.Members(r.text)
	if format, _ := notation.Unquote(top["format"]); format != formatName {
		return nil, fmt.Errorf(`this is JSON, but not a Gradwire graph: it lacks "format": %q`, formatName)
	}
	var version float64
	switch err := json.Unmarshal(top["version"], &version); {
	case err == nil && version > newestVersion:
		return nil, fmt.Errorf("the file is of version %v, and this Gradwire reads up to version %d: open it with a newer one",
			version, newestVersion)
	case version != 1 && version != 2:
		return nil, errors.New(`the file must have "version": 1 or 2`)
	}
	delete(top, "format")
	delete(top, "version")
	return top, nil
}

func (r *reader) syntaxError() error {
	syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(r.text, new(json.RawMessage)))
	text := bytes.TrimRight(r.text, " \t\n")
	switch {
	case bytes.ContainsFunc(text[:min(len(text), 256)], func(c rune) bool { return c < '\t' }):
		return errors.New("this is a binary file, not a Gradwire graph in JSON")
	case syntax == nil || syntax.Error() == "unexpected end of JSON input":
		return fmt.Errorf("line %d: the file ends too soon: it may have been cut off", r.line(len(text)))
	}
	return fmt.Errorf("line %d: not valid JSON: %w", r.line(int(syntax.Offset)-1), syntax)
}

func (r *reader) dims(top fields) map[string]int {
	written := r.object(member(top, "dims"), `"dims"`)
	dims := make(map[string]int, len(written))
	for _, name := range slices.Sorted(maps.Keys(written)) {
		size, whole := notation.Whole(written[name])
		if dims[name] = size; !whole {
			r.fail(written[name], "the size of the dimension %q must be a whole number", name)
		}
	}
	return dims
}

func (r *reader) body(object fields, depth int) *Body {
	b := &Body{}
	for _, raw := range r.list(object, "nodes") {
		if r.err == nil {
			b.Nodes = append(b.Nodes, r.node(raw, depth))
		}
	}
	b.Outputs = r.refs(object, "outputs")
	if raw := object["condition"]; raw != nil && depth > 0 {
		b.Condition = r.ref(raw)
		delete(object, "condition")
	}
	b.unknown.feeds = r.object(member(object, "feeds"), `"feeds"`)
	b.unknown.view = r.object(member(object, "view"), `"view"`)
	b.Notes, _ = readNotes(b.unknown.view)
	b.Folding = readFolding(b.unknown.view)
	r.attach(b)
	b.unknown.own = object
	return b
}

// attach moves feeds, positions and breakpoints onto the nodes that they name.
func (r *reader) attach(b *Body) {
	left := &b.unknown
	if left.positions = notation.Members(left.view["positions"]); left.positions != nil {
		delete(left.view, "positions")
	}
	byID := make(map[string]*Node, len(b.Nodes))
	for _, n := range b.Nodes {
		id := n.ID
		byID[id] = cmp.Or(byID[id], n)
		var at []float64
		if raw := left.positions[id]; raw != nil && json.Unmarshal(raw, &at) == nil && len(at) == 2 {
			n.Position = &Position{at[0], at[1]}
			delete(left.positions, id)
		}
		if raw := left.feeds[id]; raw != nil {
			n.Feed = r.feed(raw)
			delete(left.feeds, id)
		}
	}
	left.attachDebugging(byID)
}

func (r *reader) node(raw json.RawMessage, depth int) *Node {
	object := r.object(raw, "a node")
	n := &Node{ID: r.textOf(object, "id")}
	if n.ID == "" {
		r.fail(raw, `a node has no "id"`)
	}
	before := r.err
	n.Op, n.Group = r.textOf(object, "op"), r.textOf(object, "group")
	n.Attrs = r.object(member(object, "attrs"), `"attrs"`)
	take(r, object, "outputNames", &n.OutputNames, "a list of names")
	n.Inputs = r.refs(object, "inputs")
	// What another op has under these names is not ours to read.
	var bodies []json.RawMessage
	if n.Is(ops.Branch) {
		bodies = r.list(object, "branches")
	} else if n.Is(ops.Loop) && !isAbsent(object["body"]) {
		bodies = append(bodies, member(object, "body"))
	}
	if before == nil && r.err != nil {
		r.err = fmt.Errorf("%w, in node %q", r.err, n.ID)
	}
	n.Value = r.literal(object)
	n.Origin, n.Types = readOrigin(object), readTypes(object, n.Op)
	n.readTraining(object)
	for _, body := range bodies {
		if depth == limits.BodyNesting {
			r.fail(raw, "bodies are nested more than %d deep, which is the limit", limits.BodyNesting)
			break
		}
		n.Bodies = append(n.Bodies, r.body(r.object(body, "a body"), depth+1))
	}
	if len(object) > 0 {
		n.unknown = object
	}
	return n
}

func (r *reader) literal(object fields) (l *Literal) {
	switch {
	case !isAbsent(object["value"]):
		l = &Literal{text: object["value"]}
	case !isAbsent(object["valueRef"]):
		l = &Literal{ref: object["valueRef"]}
		t, err := r.readWeights(l.source())
		l.hold(t).err = err
		delete(object, "valueRef")
	}
	delete(object, "value")
	return l
}

func (r *reader) refs(object fields, name string) (refs []Ref) {
	for _, raw := range r.list(object, name) {
		refs = append(refs, r.ref(raw))
	}
	return refs
}

func (r *reader) ref(raw json.RawMessage) (ref Ref) {
	if id, ok := notation.Unquote(raw); ok || isAbsent(raw) {
		return Ref{Node: id}
	}
	object := notation.Members(raw)
	if object["node"] == nil {
		r.fail(raw, `a reference must be an id, {"node": ID, "output": K} or null, not %.40s`, notation.OneLine(raw))
	}
	ref.Node, ref.Name, ref.Output = r.textOf(object, "node"), r.textOf(object, "name"), r.wholeOf(object, "output")
	ref.unknown = string(newMembers().rest(object).joined())
	return ref
}

// readOrigin leaves an origin of any other design among the node's unknown fields.
func readOrigin(node fields) *Origin {
	if isAbsent(node["origin"]) {
		return nil
	}
	quiet := &reader{}
	o := &Origin{unknown: quiet.object(node["origin"], "")}
	o.Gradient = quiet.textOf(o.unknown, "gradient")
	take(quiet, o.unknown, "forward", &o.Forward, "")
	take(quiet, o.unknown, "gradientOf", &o.GradientOf, "")
	take(quiet, o.unknown, "operator", &o.Operator, "")
	take(quiet, o.unknown, "domain", &o.Domain, "")
	o.Version = quiet.wholeOf(o.unknown, "version")
	take(quiet, o.unknown, "elements", &o.Elements, "")
	o.Layer, o.Part, o.Fitted = quiet.textOf(o.unknown, "layer"), quiet.textOf(o.unknown, "part"), quiet.textOf(o.unknown, "fitted")
	o.Settings = quiet.object(member(o.unknown, "settings"), "")
	if quiet.err != nil {
		return nil
	}
	delete(node, "origin")
	return o
}

func (r *reader) feed(raw json.RawMessage) *Feed {
	f := &Feed{unknown: r.object(raw, "a feed")}
	if f.written = r.textOf(f.unknown, "path"); f.written == "" {
		r.fail(raw, `a feed has no "path"`)
	}
	f.Key = r.textOf(f.unknown, "key")
	take(r, f.unknown, "rows", &f.Rows, `a slice such as "0:100"`)
	take(r, f.unknown, "reshape", &f.Reshape, "a list of sizes")
	take(r, f.unknown, "scale", &f.Scale, "a number")
	f.imageMembers = notation.Members(f.unknown["image"])
	take(r, f.unknown, "image", &f.Image, "an object of layout, channels, height, width and scaling")
	if answer := map[string]string{"true": "yes", "false": "no"}[string(f.unknown["header"])]; answer != "" {
		f.unknown["header"] = notation.Quote(answer)
	}
	for _, option := range tensorfile.TableOptions {
		takeIfOurs(f.unknown, option.Name, option.In((*tensorfile.Table)(&f.Table)))
	}
	f.Path = resolvePath(r.dir, f.written)
	return f
}

func (r *reader) gradient(raw json.RawMessage) Gradient {
	g := Gradient{unknown: r.object(raw, "an entry of gradients")}
	if of := g.unknown["of"]; of != nil {
		g.Of = r.ref(of)
		delete(g.unknown, "of")
	}
	g.Wrt = r.refs(g.unknown, "wrt")
	g.fingerprint = r.textOf(g.unknown, "fingerprint")
	return g
}
