package layer

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

const (
	// modeName is the id wanted for the variable that layers share.
	modeName = "training"
	// inputPart is the identity through which a layer is wired.
	inputPart = "input"
)

// Builder adds layers to a checked graph, and remembers what only a document can hold of them.
type Builder struct {
	graph *ops.Graph
	mode  ops.Value
	notes map[*ops.Node]*note
}

// note is what a node's document form has beyond the node.
type note struct {
	layer   string
	origin  *model.Origin
	init    *model.Init
	updates []model.Update
}

// NewBuilder returns a builder for g.
func NewBuilder(g *ops.Graph) *Builder { return &Builder{graph: g, notes: map[*ops.Node]*note{}} }

// Mode returns the variable that is true in training, which is added when it is first wanted.
func (b *Builder) Mode() ops.Value {
	if !b.mode.Wired() {
		b.mode = nameFreely(b.graph.Variable("", tensor.Scalar(false)), modeName)
	}
	return b.mode
}

// nameFreely numbers a name that is taken.
func nameFreely(v ops.Value, name string) ops.Value {
	named := v.Named(name)
	for count := 2; v.Err() == nil && named.Err() != nil; count++ {
		named = v.Named(name + "_" + strconv.Itoa(count))
	}
	return named
}

// Parameter adds a trainable variable.
func (b *Builder) Parameter(name string, init model.Init, dtype tensor.DType, shape ...int) ops.Value {
	value, err := Draw(init, dtype, shape)
	if err != nil {
		return ops.Failed(fmt.Errorf("parameter %q: %w", name, err))
	}
	v := b.graph.Variable(name, value)
	b.notes[v.Node()] = &note{init: &init}
	return v
}

// Layer adds a layer and returns its result, which takes the name.
func (b *Builder) Layer(kind, name string, x ops.Value, settings ops.Attrs) ops.Value {
	if err := x.Err(); err != nil {
		return ops.Failed(err)
	}
	def, err := lookup(kind)
	var written map[string]json.RawMessage
	if err == nil {
		written, err = def.newSettings(settings)
	}
	if err == nil {
		x, err = b.build(def, name, x, written)
	}
	if err != nil {
		return ops.Failed(fmt.Errorf("layer %q: %w", name, err))
	}
	return x
}

func (b *Builder) build(def *Def, name string, x ops.Value, written map[string]json.RawMessage) (y ops.Value, err error) {
	p := &parts{Builder: b, name: name, called: map[*ops.Node]string{}}
	if p.Values, err = def.Settings.Read(written); err != nil {
		return y, err
	}
	if p.input, err = def.fit(p.Values, x.Type()); err != nil {
		return y, err
	}
	if y = def.build(p, p.call(inputPart, x.Identity())).Named(name); y.Err() != nil {
		return y, y.Err()
	}
	counts := map[string]int{}
	for _, n := range ops.SortWithin([]ops.Value{y}, func(n *ops.Node) bool { return n != x.Node() && n != b.mode.Node() }) {
		if b.notes[n] == nil {
			b.notes[n] = &note{}
		}
		origin, part := &model.Origin{Layer: def.Name}, p.called[n]
		if b.notes[n].layer, b.notes[n].origin = name, origin; n == y.Node() {
			origin.Settings, origin.Fitted, b.notes[n].updates = written, p.input.String(), p.updates
			continue
		}
		if part == "" {
			if part, counts[n.Op()] = n.Op(), counts[n.Op()]+1; counts[part] > 1 {
				part += strconv.Itoa(counts[part])
			}
		}
		origin.Part = part
		nameFreely(n.Output(0), name+"/"+part)
	}
	return y, nil
}

// Document is model.FromGraph, with each layer as a folded group.
func (b *Builder) Document(outputs ...ops.Value) (*model.Document, error) {
	doc, err := model.FromGraph(outputs...)
	if err != nil {
		return nil, err
	}
	byName := map[string]*ops.Node{}
	for _, n := range ops.Sort(outputs...) {
		byName[n.Name()] = n
	}
	for _, n := range doc.Nodes {
		n.Mode = b.mode.Wired() && byName[n.ID] == b.mode.Node()
		if note := b.notes[byName[n.ID]]; note != nil {
			n.Group, n.Origin, n.Init, n.Updates = note.layer, note.origin, note.init, note.updates
			if isResult(n) {
				doc.Folding.Fold(n.Group)
			}
		}
	}
	return doc, nil
}

// parts is one layer being built.
type parts struct {
	*Builder
	setting.Values
	name string
	// input has only the sizes that the layer may depend on.
	input   ops.Type
	called  map[*ops.Node]string
	updates []model.Update
}

// call gives a part a better name than its op's.
func (p *parts) call(part string, v ops.Value) ops.Value {
	p.called[v.Node()] = part
	return v
}

func (p *parts) dtype() tensor.DType {
	if p.input.DType.IsFloat() {
		return p.input.DType
	}
	return tensor.Float32
}

// weights adds a parameter that is drawn as the layer's settings say.
func (p *parts) weights(part string, fanIn, fanOut int, shape ...int) ops.Value {
	kind, scale := p.Text("init"), p.Float("initScale")
	if kind == "constant" || scale == 0 {
		return p.filled(part, scale, shape...)
	}
	init := model.Init{Kind: kind, FanIn: fanIn, FanOut: fanOut, Seed: seedFor(p.name+"/"+part, int64(p.Int("seed")))}
	if scale != 1 {
		init.Scale = scale
	}
	return p.call(part, p.Parameter("", init, p.dtype(), shape...))
}

func (p *parts) filled(part string, value float64, shape ...int) ops.Value {
	return p.call(part, p.Parameter("", model.Init{Kind: "constant", Mean: value}, p.dtype(), shape...))
}

// state adds a variable that is updated, and not trained.
func (p *parts) state(part string, value float64, size int) ops.Value {
	trained := p.filled(part, value, size)
	if trained.Err() != nil {
		return trained
	}
	spec := trained.Node().Spec()
	delete(spec.Attrs, "trainable")
	n := p.graph.Add(spec)
	p.notes[n] = p.notes[trained.Node()]
	return p.call(part, n.Output(0))
}
