package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/atomicfile"
	"github.com/gradwire/gradwire/internal/notation"
	"github.com/gradwire/gradwire/ops"
)

// Save writes the document to path, atomically. Large values go first into a
// safetensors file beside it, which is named by its content.
func (d *Document) Save(path string) error { return d.write(path, false) }

// Export writes the document to path as one JSON file with every value inline.
func (d *Document) Export(path string) error { return d.write(path, true) }

// Encode returns what Export would write into the document's own folder.
func (d *Document) Encode() []byte { return (&writer{dir: d.Dir}).document(d) }

func (d *Document) write(path string, inline bool) (err error) {
	if strings.EqualFold(filepath.Ext(path), ".onnx") {
		return fmt.Errorf("%s: a graph is saved as .json: to write ONNX, export it", path)
	}
	w := &writer{}
	if w.dir, err = Folder(path); err != nil {
		return err
	}
	if !inline && !isStream(path) {
		if w.refs, err = writeWeights(d, w.dir); err != nil {
			return err
		}
	}
	return atomicfile.Write(path, func(file io.Writer) error {
		_, err := file.Write(w.document(d))
		return err
	})
}

// members builds a JSON object in the order that they are added.
type members struct{ list [][]byte }

func newMembers() *members { return &members{} }

// add leaves out a nil value.
func (m *members) add(name string, value []byte) *members {
	if value != nil {
		m.list = append(m.list, slices.Concat(notation.Quote(name), []byte(": "), value))
	}
	return m
}

// text leaves out empty text.
func (m *members) text(name, value string) *members {
	if value == "" {
		return m
	}
	return m.add(name, notation.Quote(value))
}

// rest adds fields by name, except those that are already there.
func (m *members) rest(others fields) *members {
	known := m.list
	for _, name := range slices.Sorted(maps.Keys(others)) {
		key := append(notation.Quote(name), ':')
		if !slices.ContainsFunc(known, func(member []byte) bool { return bytes.HasPrefix(member, key) }) {
			m.add(name, notation.OneLine(others[name]))
		}
	}
	return m
}

func (m *members) joined() []byte { return bytes.Join(m.list, []byte(", ")) }

func (m *members) line() []byte { return fmt.Appendf(nil, "{%s}", m.joined()) }

// lines writes one entry a line between brackets, or gives nil for none.
func lines(brackets, indent string, entries [][]byte) []byte {
	if len(entries) == 0 {
		return nil
	}
	inner := "\n" + indent + "  "
	return slices.Concat([]byte(brackets[:1]+inner), bytes.Join(entries, []byte(","+inner)), []byte("\n"+indent+brackets[1:]))
}

// listOf writes a list on one line, or gives nil for an empty one.
func listOf[T any](entries []T, write func(T) []byte) []byte {
	if len(entries) == 0 {
		return nil
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(each(entries, write), []byte(", ")))
}

func each[From, To any](entries []From, write func(From) To) []To {
	written := make([]To, len(entries))
	for i, entry := range entries {
		written[i] = write(entry)
	}
	return written
}

func orElse(value []byte, otherwise string) []byte {
	if value == nil {
		return []byte(otherwise)
	}
	return value
}

type writer struct {
	dir string
	// refs has the "valueRef" of each node whose value is in the weights file.
	refs map[*Node][]byte
}

func (w *writer) document(d *Document) []byte {
	m := newMembers().text("format", formatName).add("version", strconv.AppendInt(nil, formatVersion, 10))
	if len(d.Dims) > 0 {
		dims := newMembers()
		for _, name := range slices.Sorted(maps.Keys(d.Dims)) {
			dims.add(name, notation.FormatAttr(ops.Int(d.Dims[name])))
		}
		m.add("dims", dims.line())
	}
	w.body(m, &d.Body, "  ")
	m.add("training", w.training(d))
	m.add("gradients", lines("[]", "  ", each(d.Gradients, writeGradient)))
	return append(lines("{}", "", m.rest(d.unknown.own).list), '\n')
}

// body adds b's members, which are written at indent.
func (w *writer) body(m *members, b *Body, indent string) {
	m.add("nodes", orElse(lines("[]", indent, each(b.Nodes, func(n *Node) []byte { return w.node(n, indent+"  ") })), "[]"))
	if b.Condition != (Ref{}) {
		m.add("condition", writeRef(b.Condition))
	}
	m.add("outputs", orElse(listOf(b.Outputs, writeRef), "[]"))

	feeds, positions := fields{}, fields{}
	maps.Copy(feeds, b.unknown.feeds)
	maps.Copy(positions, b.unknown.positions)
	for _, n := range b.Nodes {
		if n.Feed != nil {
			feeds[n.ID] = w.feed(n.Feed)
		}
		if at := n.Position; at != nil && !math.IsNaN(at.X+at.Y) && !math.IsInf(at.X+at.Y, 0) {
			positions[n.ID] = fmt.Appendf(nil, "[%s, %s]", notation.FormatAttr(ops.Float(at.X)), notation.FormatAttr(ops.Float(at.Y)))
		}
	}
	m.add("feeds", lines("{}", indent, newMembers().rest(feeds).list))
	view := newMembers().
		add("positions", lines("{}", indent+"  ", newMembers().rest(positions).list))
	b.writeDebugging(view)
	m.add("view", lines("{}", indent, view.rest(b.unknown.view).list))
}

func (w *writer) node(n *Node, indent string) []byte {
	m := newMembers().add("id", notation.Quote(n.ID)).add("op", notation.Quote(n.Op)).add("inputs", listOf(n.Inputs, writeRef))
	if len(n.Attrs) > 0 {
		m.add("attrs", newMembers().rest(n.Attrs).line())
	}
	switch {
	case n.Value == nil:
	case w.refs[n] != nil:
		m.add("valueRef", w.refs[n])
	case n.Value.err != nil:
		m.add("valueRef", notation.OneLine(n.Value.ref))
	default:
		m.add("value", n.Value.JSON(math.MaxInt))
	}
	m.add("outputNames", listOf(n.OutputNames, notation.Quote)).add("types", listOf(n.Types, writeType)).text("group", n.Group)
	n.writeTraining(m)
	if o := n.Origin; o != nil {
		var version, settings []byte
		if len(o.Settings) > 0 {
			settings = newMembers().rest(o.Settings).line()
		}
		if o.Version != 0 {
			version = notation.FormatAttr(ops.Int(o.Version))
		}
		m.add("origin", newMembers().text("gradient", o.Gradient).add("forward", listOf(o.Forward, notation.Quote)).
			add("gradientOf", listOf(o.GradientOf, notation.Quote)).
			text("operator", o.Operator).text("domain", o.Domain).add("version", version).add("elements", listOf(o.Elements, notation.Quote)).
			text("layer", o.Layer).text("part", o.Part).add("settings", settings).text("fitted", o.Fitted).rest(o.unknown).line())
	}
	nested := func(b *Body, indent string) []byte {
		inner := newMembers()
		w.body(inner, b, indent+"  ")
		return lines("{}", indent, inner.rest(b.unknown.own).list)
	}
	if len(n.Bodies) == 1 && n.Op != "case" {
		m.add("body", nested(n.Bodies[0], indent))
	} else {
		m.add("branches", lines("[]", indent, each(n.Bodies, func(b *Body) []byte { return nested(b, indent+"  ") })))
	}
	return m.rest(n.unknown).line()
}

func writeRef(r Ref) []byte {
	switch r {
	case Ref{}:
		return []byte("null")
	case Ref{Node: r.Node}:
		return notation.Quote(r.Node)
	}
	m := newMembers().text("name", r.Name).add("node", notation.Quote(r.Node)).add("output", notation.FormatAttr(ops.Int(r.Output)))
	if r.unknown != "" {
		m.list = append(m.list, []byte(r.unknown))
	}
	return m.line()
}

func (w *writer) feed(f *Feed) []byte {
	path := f.Path
	if relative, err := filepath.Rel(w.dir, path); err == nil && filepath.IsLocal(relative) {
		path = filepath.ToSlash(relative)
	} else if f.written != "" && resolvePath(w.dir, f.written) == path {
		path = f.written
	}
	m := newMembers().text("path", path).text("key", f.Key).text("rows", f.Rows)
	if len(f.Reshape) > 0 {
		m.add("reshape", notation.FormatAttr(ops.Ints(f.Reshape)))
	}
	if f.Scale != 0 {
		m.add("scale", notation.FormatAttr(ops.Float(f.Scale)))
	}
	if f.Image != (ImageFeed{}) {
		image, _ := json.Marshal(f.Image) // text and numbers always encode
		m.add("image", notation.OneLine(image))
	}
	return m.rest(f.unknown).line()
}

func writeGradient(g Gradient) []byte {
	return newMembers().add("of", writeRef(g.Of)).add("wrt", listOf(g.Wrt, writeRef)).text("fingerprint", g.fingerprint).rest(g.unknown).line()
}
