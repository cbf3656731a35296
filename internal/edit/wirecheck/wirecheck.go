// Package wirecheck asks the ops' verifiers and judges about wires and nodes that do
// not exist yet. It knows no op's rules itself, so it serves registered ops too.
package wirecheck

import (
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Operand returns what is known of a value. It is not Wired if its type is not known.
func Operand(scope *model.Scope, ref model.Ref) ops.Operand {
	if e := scope.Resolve(ref.Node); e != nil && e.Op != nil {
		if v := e.Output(ref.Output); v.Err() == nil {
			return v.Node().Call().Outputs[v.Index()]
		}
	}
	return ops.Operand{}
}

// Operands returns the Operand of each of a node's inputs.
func Operands(e *model.Entry) []ops.Operand {
	operands := make([]ops.Operand, len(e.Node.Inputs))
	for i, ref := range e.Node.Inputs {
		operands[i] = Operand(e.Scope, ref)
	}
	return operands
}

// Tensor returns the operand of a tensor whose elements are not known.
func Tensor(dtype tensor.DType, shape ...int) ops.Operand {
	return ops.Operand{Type: ops.Type{DType: dtype, Shape: shape}, Wired: true}
}

// Question is an op with its attributes, to be judged for any inputs. The op has no bodies.
type Question struct {
	Def   *ops.Def
	attrs ops.Attrs
	sizes map[string]int
}

// About reads a node's op and attributes. sizes has those of the named dimensions.
func About(n *model.Node, sizes map[string]int) (*Question, error) {
	def, err := ops.Lookup(n.Op)
	if err != nil {
		return nil, err
	}
	q := &Question{def, ops.Attrs{}, sizes}
	for _, name := range slices.Sorted(maps.Keys(n.Attrs)) {
		attr, err := def.Attr(name)
		if err == nil {
			q.attrs[name], err = notation.ParseAttr(attr, n.Attrs[name])
		}
		if err != nil {
			return nil, err
		}
	}
	return q, nil
}

// Ask returns the outputs for those inputs, or an *ops.Error that names no node.
func (q *Question) Ask(inputs ...ops.Operand) ([]ops.Operand, *ops.Error) {
	g := ops.NewGraph()
	for name, size := range q.sizes {
		g.SetSize(name, size)
	}
	spec := ops.Spec{Op: q.Def.Name, Attrs: q.attrs, Inputs: make([]ops.Value, len(inputs)), FromDocument: true}
	for i, input := range inputs {
		if input.Wired {
			spec.Inputs[i] = standIn(g, input)
		}
	}
	n := g.Add(spec)
	if located, failed := errors.AsType[*ops.Error](n.Err()); failed {
		return nil, &ops.Error{Port: located.Port, Err: located.Err}
	}
	return n.Call().Outputs, nil
}

func standIn(g *ops.Graph, input ops.Operand) ops.Value {
	dims := ops.Sizes(input.Shape...)
	for axis, size := range input.Shape {
		if size == tensor.Unknown {
			dims[axis] = ops.Dim{Name: "\x00"} // a name that has no size
		}
	}
	spec := ops.Spec{Op: "variable", Attrs: ops.Attrs{"dtype": ops.DType(input.DType), "shape": dims}, FromDocument: true}
	if input.Known != nil {
		known := make([]int64, len(input.Known))
		for i, element := range input.Known {
			known[i] = int64(element)
		}
		spec.Fed, _ = tensor.New(known, input.Shape...) // without it, the elements are just not known
	}
	v := g.Add(spec).Output(0)
	for range input.Stack {
		v = v.EmptyStack()
	}
	return v
}

// needed returns inputs with room for every port that must be wired, and those among them that are not Wired.
func (q *Question) needed(inputs []ops.Operand) (padded []ops.Operand, open []int) {
	padded = slices.Clone(inputs)
	for i := range max(len(inputs), len(q.Def.Inputs)) {
		port, exists := q.Def.Port(i)
		if !exists || port.Optional && (!port.Variadic || i >= len(inputs)) {
			continue
		}
		if padded = append(padded, make([]ops.Operand, max(i+1-len(padded), 0))...); !padded[i].Wired {
			open = append(open, i)
		}
	}
	return padded, open
}

// Answer is a set of inputs that an op accepts, and its outputs for them.
type Answer struct{ Inputs, Outputs []ops.Operand }

// errUnsure is the answer when no guess fits, and nothing shows that none could.
var errUnsure = &ops.Error{Port: -1, Err: errors.New("no types were found for the other inputs")}

// Complete finds types for the inputs that are needed and not Wired, trying those in preferred first.
func (q *Question) Complete(inputs []ops.Operand, preferred ...ops.Operand) (Answer, *ops.Error) {
	inputs, open := q.needed(inputs)
	if len(open) == 0 {
		outputs, err := q.Ask(inputs...)
		return Answer{inputs, outputs}, err
	}
	given := slices.Clone(inputs)
	var faults []*ops.Error // that are not blamed on a guess
	asked := 0
	for lead, rest := range pairs(slices.Concat(preferred, Guesses(inputs)), len(open) > 1) {
		for k, i := range open {
			inputs[i] = [2]ops.Operand{lead, rest}[min(k, 1)]
			if dtype, matched := q.Matching(i, given); matched {
				inputs[i].DType = dtype
			}
		}
		if slices.ContainsFunc(open, func(i int) bool { return !q.accepts(i, inputs[i]) }) {
			continue
		}
		outputs, err := q.Ask(inputs...)
		if err == nil {
			return Answer{inputs, outputs}, nil
		}
		if asked++; !slices.Contains(open, err.Port) {
			faults = append(faults, err)
		}
	}
	// A fault is certain only if it is the same whatever was guessed.
	if len(faults) <= asked*2/3 || slices.ContainsFunc(faults, func(err *ops.Error) bool { return err.Error() != faults[0].Error() }) {
		return Answer{}, errUnsure
	}
	return Answer{}, faults[0]
}

// pairs yields guesses for the first open port and for the rest, which for most ops are alike.
func pairs(guesses []ops.Operand, several bool) iter.Seq2[ops.Operand, ops.Operand] {
	return func(yield func(lead, rest ops.Operand) bool) {
		for _, guess := range guesses {
			if !yield(guess, guess) {
				return
			}
		}
		for i := 0; several && i < min(len(guesses), mostLeads); i++ {
			for _, rest := range Guesses(guesses[i : i+1]) {
				if !yield(guesses[i], rest) {
					return
				}
			}
		}
	}
}

// Matching returns the element type that the Wired inputs force on a port, if they do.
func (q *Question) Matching(port int, inputs []ops.Operand) (tensor.DType, bool) {
	own, _ := q.Def.Port(port)
	for i, input := range inputs {
		if other, _ := q.Def.Port(i); own.Matched && other.Matched && input.Wired {
			return input.DType, true
		}
	}
	return 0, false
}

// mostLeads bounds the search for two or more inputs of different types.
const mostLeads = 4

func (q *Question) accepts(i int, input ops.Operand) bool {
	port, exists := q.Def.Port(i)
	return exists && port.Accepts.Has(input.Type)
}

// Guesses lists the types that commonly go with some inputs, likeliest first: their own,
// and those of their weights, biases, labels and data. With none Wired, it lists common types.
func Guesses(inputs []ops.Operand) (guesses []ops.Operand) {
	add := func(guess ops.Operand) {
		if !slices.ContainsFunc(guesses, func(g ops.Operand) bool { return g.Fits(guess.Type) && g.Shape.Equal(guess.Shape) }) {
			guesses = append(guesses, guess)
		}
	}
	var later []ops.Operand
	for _, input := range inputs {
		if !input.Wired {
			continue
		}
		add(ops.Operand{Type: input.Type, Wired: true})
		for _, shape := range relatedShapes(input.Shape) {
			add(Tensor(input.DType, shape...))
			later = append(later, Tensor(tensor.Float32, shape...), Tensor(tensor.Int64, shape...))
		}
		later = append(later, ops.Operand{Type: ops.Type{DType: input.DType, Shape: input.Shape, Stack: input.Stack + 1}, Wired: true})
	}
	if len(guesses) == 0 {
		later = []ops.Operand{
			Tensor(tensor.Float32, 1, 4), Tensor(tensor.Float32, 1, 3, 8, 8), Tensor(tensor.Int64, 4), Tensor(tensor.Float32),
		}
	}
	for _, guess := range later {
		add(guess)
	}
	return guesses
}

func relatedShapes(shape tensor.Shape) []tensor.Shape {
	rank := len(shape)
	if rank == 0 {
		return []tensor.Shape{{}, {1}}
	}
	first, last := shape[0], shape[rank-1]
	related := []tensor.Shape{{last, last}, {last}, {first}}
	if rank > 1 {
		related = []tensor.Shape{{last, last}, {1, shape[rank-2]}, {last}, {shape[1]}, {first}}
	}
	if rank > 2 {
		for _, window := range []int{3, 1} {
			related = append(related, append(tensor.Shape{shape[1], shape[1]}, slices.Repeat([]int{window}, rank-2)...))
		}
		related = append(related, slices.Concat(tensor.Shape{1, first}, shape[2:]))
	}
	return append(related, shape, tensor.Shape{}, tensor.Shape{1, first}, tensor.Shape{1, first, 4, 4})
}
