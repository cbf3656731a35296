package onnx

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/ops"
)

const newestOpset = 25

// importer holds what lasts for a whole model.
type importer struct {
	ctx       context.Context
	home      proto.Home
	graph     *ops.Graph
	functions map[functionKey]*proto.Function
	// settings holds the names of the values that are read only as statistics or options.
	settings map[string]bool
	// roles says which initializers are marked as parameters or as buffers.
	roles map[string]role
	// dims lists the inputs' named dimensions, with whether each is ever a first axis.
	dims map[string]bool

	level  *level
	labels map[*ops.Node]*label
	// standIns says what each variable that only lends a type stands for.
	standIns map[ops.Value]output
	// guessed marks the values whose types follow from a guess.
	guessed map[ops.Value]bool
	// domains has the version of each set of operators besides the standard one.
	domains map[string]int
	// loose marks the values whose rank depends on the data. looseShapes has, by its result, each Shape operator that measures one.
	loose       map[ops.Value]bool
	looseShapes map[ops.Value]*call
	// sequences has what each token stands for.
	sequences map[ops.Value]*sequence

	notes []string
	// kept counts the operators that stayed unconverted, and steps all that were tried. unrolled counts the passes written out.
	kept, steps, unrolled int
}

// level is the top level or one body of the graph being built.
type level struct {
	body *ops.Body
	// named lists the values with ONNX names, which stay even if nothing uses them.
	named  []ops.Value
	groups map[string]int
}

// scope is where ONNX names have their meaning: a graph, or one call of a function.
type scope struct {
	outer  *scope
	values map[string]ops.Value
	infos  map[string]*proto.Info
	opset  int
	// frame is the call being inlined, if any.
	frame *frame
}

// abort is the panic that ends an import, and refusal the one that gives up on an operator.
type (
	abort   struct{ error }
	refusal struct{ error }
)

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

func newImporter(ctx context.Context, m *proto.Model, home proto.Home) *importer {
	roles := readRoles(m)
	im := &importer{
		ctx: ctx, home: home, graph: ops.NewGraph(), functions: map[functionKey]*proto.Function{},
		settings: findSettings(m.Graph), roles: roles, dims: map[string]bool{},
		level: &level{groups: map[string]int{}}, labels: map[*ops.Node]*label{},
		standIns: map[ops.Value]output{}, guessed: map[ops.Value]bool{}, loose: map[ops.Value]bool{},
		looseShapes: map[ops.Value]*call{}, sequences: map[ops.Value]*sequence{},
	}
	for _, f := range m.Functions {
		im.functions[functionKey{f.Domain, f.Name, f.Overload}] = f
	}
	return im
}

func (im *importer) run(m *proto.Model, progress func(float64)) (doc *model.Document, notes []string, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case abort:
			err = fault.error
		case refusal:
			err = fmt.Errorf("the model is not valid: %w", fault.error)
		default:
			panic(fault)
		}
	}()
	if m.Opset > newestOpset {
		im.note("the model uses opset %d; its operators are read as in opset %d", m.Opset, newestOpset)
	}
	g := m.Graph
	im.checkExpansion(g)
	im.domains = m.Domains
	done := 0
	step := func() {
		done++
		progress(float64(done) / float64(len(g.Initializers)+len(g.Nodes)+1))
	}
	s := (&scope{opset: m.Opset}).enter(g)
	im.addSources(s, g, step)
	for _, n := range g.Nodes {
		im.addOperator(s, n)
		step()
	}
	doc = im.document(g.Outputs, im.solidOutputs(s, g, s.results(g)))
	im.chooseSizes(doc)
	return doc, distinct(im.notes), im.ctx.Err()
}

func (im *importer) note(format string, args ...any) {
	im.notes = append(im.notes, fmt.Sprintf(format, args...))
}

func distinct(notes []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(notes, func(note string) bool {
		before := seen[note]
		seen[note] = true
		return before
	})
}

// checkBudget ends an import that is cancelled, or whose functions and loops multiply beyond reason.
func (im *importer) checkBudget() {
	const stepsBetweenAsking, headroom = 4096, 128 << 20
	switch im.steps++; {
	case im.ctx.Err() != nil:
		panic(abort{im.ctx.Err()})
	case im.steps > limits.Nodes:
		panic(abort{limits.ErrNodes})
	case im.steps%stepsBetweenAsking == 0 && memory.Check(headroom) != nil:
		panic(abort{errors.New("the model has too many operators to fit in memory")})
	}
}

// enter returns the scope of a graph inside s.
func (s *scope) enter(g *proto.Graph) *scope {
	inner := &scope{outer: s, values: map[string]ops.Value{}, infos: map[string]*proto.Info{}, opset: s.opset, frame: s.frame}
	for _, info := range slices.Concat(g.Infos, g.Outputs) {
		inner.infos[info.Name] = info
	}
	return inner
}

// lookup gives the zero Value for the empty name, which is an input left out.
func (s *scope) lookup(name string) ops.Value {
	if name == "" {
		return ops.Value{}
	}
	for ; s != nil; s = s.outer {
		if v, found := s.values[name]; found {
			return v
		}
	}
	panic(abort{fmt.Errorf("the model is not valid: nothing computes the value %q, or it depends on itself", name)})
}

func (s *scope) results(g *proto.Graph) []ops.Value {
	results := make([]ops.Value, len(g.Outputs))
	for i, info := range g.Outputs {
		if results[i] = s.lookup(info.Name); !results[i].Wired() {
			refuse("output %d has no name", i)
		}
	}
	return results
}

// solidOutputs is for results that leave a body or the model, which no token can.
func (im *importer) solidOutputs(s *scope, g *proto.Graph, results values) values {
	for i, v := range results {
		results[i] = im.solid(s, g.Outputs[i].Name, v)
	}
	return results
}
