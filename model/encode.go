package model

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/files/weightsfile"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

// Save writes the document to path, atomically. Large values that have changed go first into a safetensors
// file beside it, which is named by its content. Older weights files stay: see FindUnusedWeights.
// It refuses a document that has lost a value: see MissingValue.
func (d *Document) Save(path string) error { return d.write(path, false) }

// Export writes the document to path as one JSON file with every value inline.
func (d *Document) Export(path string) error { return d.write(path, true) }

// Encode returns what Export would write into the document's own folder.
func (d *Document) Encode() []byte {
	var text bytes.Buffer
	_ = (&writer{dir: d.Dir}).document(&text, d) // a buffer takes anything
	return text.Bytes()
}

func (d *Document) write(path string, inline bool) (err error) {
	if strings.EqualFold(filepath.Ext(path), ".onnx") {
		return fmt.Errorf("%s: a graph is saved as .json: to write ONNX, export it", path)
	}
	w := &writer{}
	if w.dir, err = Folder(path); err != nil {
		return err
	}
	if err := verifyValues(d); err != nil {
		return err
	}
	if inline || isStream(path) {
		err = verifyRoomToInline(d)
	} else if values := largeValues(d); len(values) > 0 {
		defer weightsfile.Guard(w.dir)()
		w.refs, err = writeWeights(values, path, w.dir)
	}
	if err != nil {
		return err
	}
	err = atomicfile.Write(path, func(file io.Writer) error {
		return cmp.Or(w.document(file, d), verifyValues(d))
	})
	if err == nil {
		keepCopies(w.refs, w.dir)
	}
	return err
}

// verifyRoomToInline looks at the largest value, since one node at a time is held as text.
func verifyRoomToInline(d *Document) error {
	const bytesPerElement = 64 // its digits, and the copies that put them in a line
	var largest *Node
	d.Walk(func(n *Node) {
		if n.Value != nil && n.Value.data != nil && (largest == nil || n.Value.count() > largest.Value.count()) {
			largest = n
		}
	})
	if largest == nil {
		return nil
	}
	if err := memory.Check(int64(largest.Value.count()) * bytesPerElement); err != nil {
		return fmt.Errorf("node %q: writing its value as text %w", largest.ID, err)
	}
	return nil
}

type writer struct {
	dir string
	// refs has the "valueRef" of each node whose value is in the weights file.
	refs map[*Node][]byte
}

func (w *writer) document(file io.Writer, d *Document) error {
	m := newMembers().text("format", formatName).add("version", strconv.AppendInt(nil, d.version(), 10))
	if len(d.Dims) > 0 {
		dims := newMembers()
		for _, name := range slices.Sorted(maps.Keys(d.Dims)) {
			dims.add(name, notation.FormatAttr(ops.Int(d.Dims[name])))
		}
		m.add("dims", dims.line())
	}
	nodesAt := len(m.list)
	w.besideNodes(m.add("nodes", []byte("[")), &d.Body, d.BreakOnNaN, "  ")
	m.add("training", w.training(d))
	m.add("gradients", lines("[]", "  ", each(d.Gradients, writeGradient)))
	m.rest(d.unknown.own)

	// The nodes are nearly all of a file, so they go out one by one. out keeps its first error for Flush.
	out := bufio.NewWriter(file)
	put := func(before string, text []byte) {
		_, _ = out.WriteString(before)
		_, _ = out.Write(text)
	}
	put("{\n  ", bytes.Join(m.list[:nodesAt+1], []byte(",\n  ")))
	before, end := "\n    ", "],\n  "
	for _, n := range d.Nodes {
		put(before, w.node(n, "    "))
		before, end = ",\n    ", "\n  ],\n  "
	}
	put(end, bytes.Join(m.list[nodesAt+1:], []byte(",\n  ")))
	put("\n}\n", nil)
	return out.Flush()
}

// body returns the body of a node that is written at indent.
func (w *writer) body(b *Body, indent string) []byte {
	inner := indent + "  "
	m := newMembers().add("nodes", orElse(lines("[]", inner, each(b.Nodes, func(n *Node) []byte { return w.node(n, inner+"  ") })), "[]"))
	w.besideNodes(m, b, isTrue(b.unknown.view["breakOnNaN"]), inner)
	return lines("{}", indent, m.rest(b.unknown.own).list)
}

// besideNodes adds the members that follow b's nodes, which are written at indent.
func (w *writer) besideNodes(m *members, b *Body, breakOnNaN bool, indent string) {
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
	m.add("view", lines("{}", indent, view.rest(b.viewMembers(breakOnNaN)).list))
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
	default:
		if text := n.Value.JSON(math.MaxInt); text != nil {
			m.add("value", text)
		} else {
			m.add("valueRef", n.Value.unreadRef())
		}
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
			text("operator", o.Operator).text("domain", o.Domain).add("version", version).
			add("elements", listOf(o.Elements, notation.Quote)).
			text("layer", o.Layer).text("part", o.Part).add("settings", settings).text("fitted", o.Fitted).rest(o.unknown).line())
	}
	if len(n.Bodies) == 1 && !n.Is(ops.Branch) {
		m.add("body", w.body(n.Bodies[0], indent))
	} else {
		m.add("branches", lines("[]", indent, each(n.Bodies, func(b *Body) []byte { return w.body(b, indent+"  ") })))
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
	return m.verbatim(r.unknown).line()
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
	for _, option := range tensorfile.TableOptions {
		m.text(option.Name, *option.In((*tensorfile.Table)(&f.Table)))
	}
	if image := f.Image; image != (ImageFeed{}) || len(f.imageMembers) > 0 {
		m.add("image", newMembers().add("layout", notation.Quote(image.Layout)).add("channels", asJSON(image.Channels)).
			add("height", asJSON(image.Height)).add("width", asJSON(image.Width)).add("scaling", notation.Quote(image.Scaling)).
			rest(f.imageMembers).line())
	}
	return m.rest(f.unknown).line()
}

func writeGradient(g Gradient) []byte {
	return newMembers().add("of", writeRef(g.Of)).add("wrt", listOf(g.Wrt, writeRef)).
		text("fingerprint", g.fingerprint).rest(g.unknown).line()
}
