package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/internal/userfile"
)

const (
	formatName    = "gradwire"
	formatVersion = 1
	// deepestNesting is how many bodies may lie inside one another.
	deepestNesting = 64
)

// Open reads a graph file. Faults in the graph itself, a missing weights file
// among them, are left for Check: only what cannot be a Document is an error.
func Open(path string) (*Document, error) {
	data, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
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
	r := &reader{text: notation.QuoteNonFinite(userfile.Text(data)), dir: dir, weights: map[string]weightsFile{}}
	top, err := r.header()
	if err != nil {
		return nil, err
	}
	doc := &Document{Dir: dir}
	r.take(top, "dims", &doc.Dims, "an object of names and sizes")
	for _, entry := range r.list(top, "gradients") {
		doc.Gradients = append(doc.Gradients, r.gradient(entry))
	}
	if top["nodes"] == nil {
		return nil, errors.New(`the graph has no "nodes"`)
	}
	doc.Body = *r.body(top, 0)
	if r.err != nil {
		return nil, r.err
	}
	return doc, nil
}

// reader keeps the first fault, and reads on as if a faulty member were missing.
type reader struct {
	text    []byte
	dir     string
	weights map[string]weightsFile
	// within is the node being read, for locating faults.
	within json.RawMessage
	err    error
}

func (r *reader) header() (top fields, err error) {
	err = json.Unmarshal(r.text, &top)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, r.syntaxError(syntax)
	}
	var format string
	if err != nil || json.Unmarshal(top["format"], &format) != nil || format != formatName {
		return nil, fmt.Errorf(`this is JSON, but not a Gradwire graph: it lacks "format": %q`, formatName)
	}
	var version float64
	switch err := json.Unmarshal(top["version"], &version); {
	case err == nil && version > formatVersion:
		return nil, fmt.Errorf("the file is of version %v, and this Gradwire reads up to version %d: open it with a newer one", version, formatVersion)
	case version != formatVersion:
		return nil, fmt.Errorf(`the file must have "version": %d`, formatVersion)
	}
	delete(top, "format")
	delete(top, "version")
	return top, nil
}

func (r *reader) syntaxError(syntax *json.SyntaxError) error {
	text := bytes.TrimRight(r.text, " \t\n")
	switch {
	case bytes.ContainsFunc(text[:min(len(text), 256)], func(c rune) bool { return c < '\t' }):
		return errors.New("this is a binary file, not a Gradwire graph in JSON")
	case syntax.Error() == "unexpected end of JSON input":
		return fmt.Errorf("line %d: the file ends too soon: it may have been cut off", r.line(len(text)))
	}
	return fmt.Errorf("line %d: not valid JSON: %w", r.line(int(syntax.Offset)-1), syntax)
}

func (r *reader) line(offset int) int { return 1 + bytes.Count(r.text[:max(offset, 0)], []byte("\n")) }

// fail records a fault in part, which is a piece of the text.
func (r *reader) fail(part json.RawMessage, format string, args ...any) {
	if r.err != nil {
		return
	}
	offset := max(bytes.Index(r.text, r.within), 0)
	offset += max(bytes.Index(r.text[offset:], part), 0)
	r.err = fmt.Errorf("line %d: %s", r.line(offset), fmt.Sprintf(format, args...))
}

// take moves a member of object into the value that into points to.
func (r *reader) take(object fields, name string, into any, want string) {
	if raw := object[name]; raw != nil && json.Unmarshal(raw, into) != nil {
		r.fail(raw, "%q must be %s", name, want)
	}
	delete(object, name)
}

func (r *reader) list(object fields, name string) (entries []json.RawMessage) {
	r.take(object, name, &entries, "a list")
	return entries
}

func (r *reader) object(raw json.RawMessage, what string) (object fields) {
	if json.Unmarshal(raw, &object) != nil || object == nil {
		r.fail(raw, "%s must be an object", what)
	}
	return object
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
	r.take(object, "feeds", &b.unknown.feeds, "an object")
	r.take(object, "view", &b.unknown.view, "an object")
	r.attach(b)
	b.unknown.own = object
	return b
}

// attach moves feeds, positions and breakpoints onto the nodes that they name.
func (r *reader) attach(b *Body) {
	left := &b.unknown
	if json.Unmarshal(left.view["positions"], &left.positions) == nil {
		delete(left.view, "positions")
	}
	if json.Unmarshal(left.view["breakpoints"], &left.breakpoints) == nil {
		delete(left.view, "breakpoints")
	}
	byID := make(map[string]*Node, len(b.Nodes))
	for _, n := range slices.Backward(b.Nodes) {
		byID[n.ID] = n
	}
	for id, n := range byID {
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
	left.breakpoints = slices.DeleteFunc(left.breakpoints, func(raw json.RawMessage) bool {
		var id string
		if json.Unmarshal(raw, &id) != nil || byID[id] == nil {
			return false
		}
		byID[id].Breakpoint = true
		return true
	})
}

func (r *reader) node(raw json.RawMessage, depth int) *Node {
	outer := r.within
	defer func() { r.within = outer }()
	r.within = raw
	n, object := &Node{}, r.object(raw, "a node")
	if r.take(object, "id", &n.ID, "text"); n.ID == "" {
		r.fail(raw, `a node has no "id"`)
	}
	before := r.err
	r.take(object, "op", &n.Op, "text")
	r.take(object, "attrs", &n.Attrs, "an object")
	r.take(object, "group", &n.Group, "text")
	r.take(object, "outputNames", &n.OutputNames, "a list of names")
	n.Inputs = r.refs(object, "inputs")
	if before == nil && r.err != nil {
		r.err = fmt.Errorf("%w, in node %q", r.err, n.ID)
	}
	n.Value = r.literal(object)
	n.Origin = readOrigin(object)

	name := "body"
	bodies := []json.RawMessage{object[name]}
	if n.branched = isAbsent(object[name]) || n.Op == "case" && object["branches"] != nil; n.branched {
		name, bodies = "branches", r.list(object, "branches")
	}
	delete(object, name)
	for _, body := range bodies {
		if depth == deepestNesting {
			r.fail(raw, "bodies are nested more than %d deep", deepestNesting)
			break
		}
		n.Bodies = append(n.Bodies, r.body(r.object(body, "a body"), depth+1))
	}
	if n.branched = n.branched && len(n.Bodies) > 0; len(object) > 0 {
		n.unknown = object
	}
	return n
}

func isAbsent(raw json.RawMessage) bool { return raw == nil || string(raw) == "null" }

func (r *reader) literal(object fields) (l *Literal) {
	switch {
	case !isAbsent(object["value"]):
		l = &Literal{text: object["value"]}
	case !isAbsent(object["valueRef"]):
		l = &Literal{ref: object["valueRef"]}
		l.data, l.err = r.readWeights(l.ref)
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
	if json.Unmarshal(raw, &ref.Node) == nil {
		return ref
	}
	var object fields
	if json.Unmarshal(raw, &object) != nil || object["node"] == nil {
		r.fail(raw, `a reference must be an id, {"node": ID, "output": K} or null, not %.40s`, notation.OneLine(raw))
	}
	r.take(object, "node", &ref.Node, "an id")
	r.take(object, "output", &ref.Output, "a whole number")
	r.take(object, "name", &ref.Name, "text")
	ref.unknown = string(newMembers().rest(object).joined())
	return ref
}

// readOrigin leaves an origin of any other design among the node's unknown fields.
func readOrigin(node fields) *Origin {
	if isAbsent(node["origin"]) {
		return nil
	}
	var quiet reader
	o := &Origin{unknown: quiet.object(node["origin"], "")}
	quiet.take(o.unknown, "gradient", &o.Gradient, "")
	quiet.take(o.unknown, "forward", &o.Forward, "")
	quiet.take(o.unknown, "gradientOf", &o.GradientOf, "")
	if quiet.err != nil {
		return nil
	}
	delete(node, "origin")
	return o
}

func (r *reader) feed(raw json.RawMessage) *Feed {
	f := &Feed{unknown: r.object(raw, "a feed")}
	if r.take(f.unknown, "path", &f.written, "text"); f.written == "" {
		r.fail(raw, `a feed has no "path"`)
	}
	r.take(f.unknown, "key", &f.Key, "text")
	r.take(f.unknown, "rows", &f.Rows, `a slice such as "0:100"`)
	r.take(f.unknown, "reshape", &f.Reshape, "a list of sizes")
	r.take(f.unknown, "scale", &f.Scale, "a number")
	f.Path = resolvePath(r.dir, f.written)
	return f
}

func resolvePath(dir, written string) string {
	if path := filepath.FromSlash(written); !filepath.IsAbs(path) {
		return filepath.Join(dir, path)
	}
	return filepath.Clean(written)
}

func (r *reader) gradient(raw json.RawMessage) Gradient {
	g := Gradient{unknown: r.object(raw, "an entry of gradients")}
	if of := g.unknown["of"]; of != nil {
		g.Of = r.ref(of)
		delete(g.unknown, "of")
	}
	g.Wrt = r.refs(g.unknown, "wrt")
	r.take(g.unknown, "fingerprint", &g.fingerprint, "text")
	return g
}
