package ops

import (
	"fmt"
	"math"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/registry"
	"github.com/gradwire/gradwire/tensor"
)

// Predicate is a test written in Go, such as a loop's condition. It must
// depend on its inputs alone, since a gradient runs the loop again. It must
// not change them or keep them.
type Predicate func(inputs []*tensor.Tensor) (bool, error)

var predicates = registry.New[Predicate]("predicate")

// RegisterPredicate makes a test available to the predicate op. A graph that
// uses it saves its name. A name that is already registered is an error.
func RegisterPredicate(name string, test Predicate) error { return predicates.Add(name, test) }

// Predicates lists the names of the registered predicates.
func Predicates() []string { return predicates.Names() }

// LookupPredicate returns the predicate of that name.
func LookupPredicate(name string) (Predicate, error) {
	if test, ok := predicates.Get(name); ok {
		return test, nil
	}
	return nil, fmt.Errorf("this program has registered no predicate %q%s", name, humanize.Suggest(name, Predicates()))
}

var predicateDef = Def{
	Name:   "predicate",
	Help:   "Asks a test that the program registered in Go, and gives a bool. \"finite\" is built in: no input holds NaN or Inf.",
	Inputs: []Port{{Name: "x", Variadic: true}},
	Attrs:  []AttrDef{{Name: "name", Kind: TextKind, Default: Text("finite"), Help: "the name that it was registered under"}},
	Verify: func(c *Call) error {
		_, err := LookupPredicate(c.Text("name"))
		return err
	},
	Judge:   func(*Call) ([]Type, error) { return []Type{{DType: tensor.Bool}}, nil },
	Example: example(nil, dims{2, 3}),
}

func init() {
	registry.Must(RegisterPredicate("finite", func(inputs []*tensor.Tensor) (bool, error) {
		for _, t := range inputs {
			for i := range t.Len() {
				if x := t.Float(i); math.IsNaN(x) || math.IsInf(x, 0) {
					return false, nil
				}
			}
		}
		return true, nil
	}))
}

// Predicate asks the registered predicate of that name about v and others.
func (v Value) Predicate(name string, others ...Value) Value {
	return v.Op("predicate", Attrs{"name": Text(name)}, others...)
}
