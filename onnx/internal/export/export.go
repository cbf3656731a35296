// Package export turns a checked document into an ONNX model.
//
// Each op has a rule that writes it as ONNX operators, or is written as its
// expansion, or is refused. A rule keeps the op's meaning for every value, NaN
// included, and for every size of the named dimensions: it may rely on ranks and
// on the sizes in its inputs' values, which are unknown wherever they can vary,
// but never on the sizes of the checked graph. The same document gives the same bytes.
package export

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Model is an ONNX model that is ready to be written.
type Model struct {
	// Notes says where the model differs from the graph.
	Notes []string

	graph  *graph
	opsets map[string]int
}

type exporter struct {
	checked *model.Checked
	model   *Model
	// graph takes new nodes, which are part of entry.
	graph *graph
	entry *model.Entry

	names namer
	// reserved has the name that a value of the checked graph is to have.
	reserved map[ops.Value]string
	values   map[ops.Value]*value
	// types holds for any size of the dimensions, each of which is an axis of an input.
	types      *typing
	dimensions map[string]inputAxis
	draws      map[string]draw
	// guessed marks the unknown operators whose Types no model records.
	guessed map[*model.Node]bool
	// hidden has the values that a node needs for the sake of unknown operators, beyond its operands.
	hidden map[*ops.Node][]ops.Value

	// fusions has the nodes that are written as one operator with some of the nodes before them.
	fusions map[*ops.Node]*fusion
	// loose marks the values whose rank is settled only when the model runs.
	loose map[ops.Value]bool

	opset int
	// misfits are the refusals that another opset may not have.
	notes, refusals, misfits remarks
}

// Translate returns the model of a graph's outputs in inference. Its error names every node that cannot be exported.
// An opset of 0 stands for the first of DefaultOpset, the later ones and the earlier ones that fits the graph.
func Translate(checked *model.Checked, opset int) (*Model, error) {
	if opset != 0 && (opset < MinOpset || opset > MaxOpset) {
		return nil, fmt.Errorf("opset %d cannot be written: choose one from %d to %d", opset, MinOpset, MaxOpset)
	}
	checked, guessed := guessTypes(checked.InMode(false))
	var misfits []string
	for _, tried := range opsetsToTry(opset) {
		x, err := translateIn(tried, checked, guessed)
		if err != nil {
			return nil, err
		}
		found := x.misfits.lines(0)
		if refusals := x.refusals.lines(0); len(refusals) > 0 {
			if opset == 0 {
				found = nil
			}
			return nil, cannotExport(append(refusals, found...))
		}
		if len(found) == 0 {
			const mostNamed = 3
			x.model.Notes = x.notes.lines(mostNamed)
			return x.model, nil
		}
		if misfits == nil || len(found) < len(misfits) {
			misfits = found
		}
	}
	return nil, cannotExport(misfits)
}

func translateIn(opset int, checked *model.Checked, guessed map[*model.Node]bool) (*exporter, error) {
	top := &graph{literals: map[string]*value{}}
	x := &exporter{
		checked: checked, guessed: guessed, graph: top, model: &Model{graph: top, opsets: map[string]int{"": opset}},
		opset: opset, loose: map[ops.Value]bool{},
		reserved: map[ops.Value]string{}, values: map[ops.Value]*value{},
		dimensions: map[string]inputAxis{}, draws: map[string]draw{}, hidden: map[*ops.Node][]ops.Value{},
	}
	roots, err := x.roots()
	if err != nil {
		return nil, err
	}
	x.wireForeign()
	nodes := x.order(roots, nil)
	x.reserveNames(roots)
	x.declareInputs()
	x.types = x.typed(nodes, func(int) int { return tensor.Unknown })
	trials := x.trials(nodes)
	x.findLoose(nodes, trials)
	x.findFusions(roots, nodes)
	x.translate(x.order(roots, nil))
	x.declareOutputs(roots, trials)
	top.dropUnusedConstants()
	x.checkOpset()
	return x, nil
}

func cannotExport(reasons []string) error {
	return errors.New("the graph cannot be written as ONNX:\n  " + strings.Join(reasons, "\n  "))
}

// roots returns the values of the outputs, or all the problems.
func (x *exporter) roots() ([]ops.Value, error) {
	problems := slices.DeleteFunc(slices.Clone(x.checked.Problems), func(p *model.Problem) bool { return isForeign(p.Entry) })
	if len(problems) > 0 {
		return nil, cannotExport(each(problems, (*model.Problem).Error))
	}
	roots := each(x.checked.Outputs(), func(t model.Target) ops.Value { return t.Entry.Output(t.Output) })
	if len(roots) == 0 {
		return nil, cannotExport([]string{"it has no outputs"})
	}
	return roots, nil
}

// reserveNames names every value. ONNX has one space of names, in which the outputs choose first,
// then the top level, and then the bodies.
func (x *exporter) reserveNames(roots []ops.Value) {
	outputs := map[string]ops.Value{}
	for i, target := range x.checked.Outputs() {
		outputs[x.names.free(target.Name)] = roots[i]
	}
	inner := slices.DeleteFunc(slices.Clone(x.checked.Entries), func(e *model.Entry) bool { return e.Scope.Owner == nil })
	for _, e := range slices.Concat(x.checked.Top.Entries, inner) {
		for i, v := range outputsOf(e) {
			name := e.Node.ID
			if i < len(e.Node.OutputNames) && e.Node.OutputNames[i] != "" {
				name = e.Node.OutputNames[i]
			} else if i > 0 {
				name += ":" + strconv.Itoa(i)
			}
			if x.reserved[v] = name; outputs[name] != v {
				x.reserved[v] = x.names.free(name)
			}
			if x.reserved[v] != name && x.isInput(e.Op) {
				x.notes.add(e, fmt.Sprintf("the input is called %q, since its name is taken", x.reserved[v]))
			}
		}
	}
}

// translate adds nodes whose operands have been added.
func (x *exporter) translate(nodes []*ops.Node) {
	owner := x.entry
	defer func() { x.entry = owner }()
	for _, n := range nodes {
		if x.values[n.Output(0)] != nil {
			continue // an input, a carry, or what stands for an input of an expansion
		}
		if entry := x.checked.EntryOf(n); entry != nil {
			x.entry = entry
		}
		outputs, write := n.Outputs(), x.apply
		if x.isStandIn(n) {
			outputs, write = outputsOf(x.entry), x.foreign
		}
		for i, result := range write(n) {
			x.bind(outputs[i], result)
		}
	}
}

// apply writes a node by its rule, or else as its expansion.
func (x *exporter) apply(n *ops.Node) []*value {
	c := &call{exporter: x, Call: n.Call(), node: n, in: x.lookUp(n.Inputs())}
	if slices.ContainsFunc(slices.Concat(c.Inputs, c.Outputs), func(o ops.Operand) bool { return o.Stack > 1 }) {
		return c.refuse("ONNX has no stack of stacks, which the second derivative of a loop needs")
	}
	if f := x.fusions[n]; f != nil {
		return []*value{f.write()}
	}
	if !c.keepsItsTypes() {
		return c.expand(n.Widen)
	}
	if write := rules[n.Op()]; write != nil {
		c.widenIndices()
		if results := write(c); results != nil {
			return results
		}
	}
	if c.Def.Expand == nil {
		return c.refuse(fmt.Sprintf("the op %s has no ONNX form, and no expansion into other ops", n.Op()))
	}
	if c.IsNarrow() {
		return c.expand(n.Widen) // or each step of the expansion would round
	}
	return c.expand(n.Expand)
}

// expand writes the nodes that stand for the call.
func (c *call) expand(build func() (standIns, outputs []ops.Value)) []*value {
	x := c.exporter
	standIns, outputs := build()
	for _, v := range outputs {
		if err := v.Err(); err != nil {
			return c.refuse("its expansion fails: " + err.Error())
		}
	}
	for i, v := range standIns {
		if v.Wired() {
			x.values[v] = x.values[c.node.Inputs()[i]]
			x.types.of[v] = x.values[v].Operand
		}
	}
	nodes := ops.SortWithin(outputs, func(n *ops.Node) bool { return x.values[n.Output(0)] == nil })
	x.types.add(nodes, nil)
	if slices.ContainsFunc(c.node.Inputs(), func(v ops.Value) bool { return x.loose[v] }) {
		for _, n := range nodes {
			x.loose[n.Output(0)] = true
		}
	}
	x.translate(nodes)
	return x.lookUp(outputs)
}

func (x *exporter) lookUp(values []ops.Value) []*value {
	return each(values, func(v ops.Value) *value { return x.values[v] })
}

// bind makes result stand for v, under v's name if it has one.
func (x *exporter) bind(v ops.Value, result *value) {
	name, named := x.reserved[v]
	if result.literal != nil || named && result.name != name && !result.temporary {
		result = x.identity(result)
	}
	if named {
		result.name, result.temporary = name, false
	}
	result.Operand, result.shaped = x.types.of[v], !x.loose[v]
	x.values[v] = result
}

func isImported(n *model.Node) bool { return n.Origin != nil && n.Origin.Operator != "" }

// imported reports whether the node being exported is part of an operator of an ONNX model. Such a
// node need mean no more than the operator did, so it goes back without the guards for NaN and rounding.
func (x *exporter) imported() bool { return isImported(x.entry.Node) }

func (x *exporter) noteHere(text string) { x.notes.add(x.entry, text) }

// remarks gathers the nodes that each thing is said of.
type remarks struct {
	texts []string
	nodes map[string][]string
}

func (r *remarks) add(e *model.Entry, text string) {
	if r.nodes == nil {
		r.nodes = map[string][]string{}
	}
	nodes, title := r.nodes[text], strconv.Quote(e.Title())
	if nodes == nil {
		r.texts = append(r.texts, text)
	}
	if nodes == nil || nodes[len(nodes)-1] != title {
		r.nodes[text] = append(nodes, title)
	}
}

// lines words each remark with at most the given number of its nodes, or for 0 with all.
func (r *remarks) lines(most int) []string {
	return each(r.texts, func(text string) string {
		nodes := r.nodes[text]
		switch {
		case len(nodes) == 1:
			return fmt.Sprintf("node %s: %s", nodes[0], text)
		case most > 0 && len(nodes) > most:
			return fmt.Sprintf("nodes %s and %d more: %s", strings.Join(nodes[:most], ", "), len(nodes)-most, text)
		}
		return fmt.Sprintf("nodes %s: %s", strings.Join(nodes, ", "), text)
	})
}
