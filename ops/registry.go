package ops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/base/registry"
)

// Def defines an operation. It must not change once it is registered.
type Def struct {
	Name string
	// Family is the heading that the op stands under in the palette and the reference.
	Family string
	Help   string
	// Aliases are names that other libraries give the op, for searching.
	Aliases []string
	Inputs  []Port
	// Outputs names the outputs of an op that has a fixed number greater than one.
	Outputs []string
	Attrs   []AttrDef
	Traits  Trait

	// Verify says what is wrong with a call, beyond what Inputs and Attrs
	// declare: that much is verified first. It may be nil.
	Verify func(c *Call) error
	// Judge gives the output types of a verified call, or says why its shapes do not go together.
	Judge func(c *Call) ([]Type, error)
	// Eval gives the elements of a small integer or bool output from the Known elements
	// of the inputs, or nil. It lets shapes that the graph computes resolve when checking.
	Eval func(c *Call) []int
	// Expand builds the op from other ops. It stands in for a missing kernel or
	// gradient rule, and like such a rule it may depend on ranks but not on sizes.
	Expand func(c *Call, in []Value) []Value
	// Cost counts the arithmetic operations of a call. Nil means none.
	Cost func(c *Call) float64
	// Example builds one small, valid use of the op, whose name it is given.
	Example func(g *Graph, op string) Value

	// Random ops are never folded or merged. They have the attributes "seed"
	// and "stream", and a last input "pass".
	Random bool
}

// Port declares an input. A port with the name of an attribute supplies that
// attribute, as a vector of integers, when it is wired.
type Port struct {
	Name    string
	Accepts TypeSet
	// Matched ports of one op must have the same element type.
	Matched  bool
	Optional bool
	// Variadic lets the last port repeat: at least once, or any number of times if it is Optional.
	Variadic bool
	// TypeOnly says that the input's elements are never read, so no gradient flows to it.
	TypeOnly bool

	_ [0]func() // a struct that cannot be compared can gain a field of any type
}

// AttrDef declares an attribute.
type AttrDef struct {
	Name string
	Kind Kind
	Help string
	// Default applies when the attribute is left out. It may be nil.
	Default  Attr
	Required bool

	_ [0]func() // a struct that cannot be compared can gain a field of any type
}

// Port returns the port that input i is wired to, and whether the op has one.
func (d *Def) Port(i int) (Port, bool) {
	last := len(d.Inputs) - 1
	if last < 0 || i > last && !d.Inputs[last].Variadic {
		return Port{}, false
	}
	return d.Inputs[min(i, last)], true
}

// Attr returns the attribute of that name, or an error that suggests the nearest.
func (d *Def) Attr(name string) (AttrDef, error) {
	if i := d.attrIndex(name); i >= 0 {
		return d.Attrs[i], nil
	}
	var names []string
	for _, attr := range d.Attrs {
		names = append(names, attr.Name)
	}
	return AttrDef{}, fmt.Errorf("there is no attribute %q%s", name, humanize.Suggest(name, names))
}

// SetsAttr reports whether input i supplies an attribute.
func (d *Def) SetsAttr(i int) bool {
	port, _ := d.Port(i)
	return d.attrIndex(port.Name) >= 0
}

func (d *Def) attrIndex(name string) int {
	return slices.IndexFunc(d.Attrs, func(attr AttrDef) bool { return attr.Name == name })
}

// The built-in families, in the order that they are listed.
const (
	familySources      = "Sources"
	familyMaths        = "Maths"
	familyReduce       = "Reduce"
	familyNetwork      = "Network"
	familyControl      = "Control"
	familyShape        = "Shape"
	familyCompare      = "Compare"
	familyTrigonometry = "Trigonometry"
	familyGradient     = "Gradient parts"
)

var (
	families = []string{
		familySources, familyMaths, familyReduce, familyNetwork, familyControl, familyShape, familyCompare,
		familyTrigonometry, familyGradient,
	}
	defs = registry.New[*Def]("op")
)

// Register adds an op, which needs at least a Name and a Judge. A name that is already registered is an error.
func Register(def Def) error {
	if def.Is(builtInOnly) {
		return fmt.Errorf("op %q has a trait that only a built-in op can have", def.Name)
	}
	return add(def)
}

func add(def Def) error {
	if def.Judge == nil {
		return fmt.Errorf("op %q has no judge", def.Name)
	}
	if def.Random {
		def.Attrs = append(slices.Clip(def.Attrs), randomAttrs...)
		def.Inputs = append(slices.Clip(def.Inputs), randomPass)
	}
	if i := slices.IndexFunc(def.Inputs, func(p Port) bool { return p.Variadic }); i >= 0 && i < len(def.Inputs)-1 {
		return fmt.Errorf("op %q: only the last input can be variadic, and that of a random op is its pass", def.Name)
	}
	def.Family = cmp.Or(def.Family, "Custom")
	return defs.Add(def.Name, &def)
}

func register(family string, list ...Def) {
	for _, def := range list {
		def.Family = family
		def.Aliases = append(slices.Clip(def.Aliases), strings.Fields(libraryNames[def.Name])...)
		registry.Must(add(def))
	}
}

// Lookup returns the op of that name, or an error that suggests the nearest.
func Lookup(name string) (*Def, error) {
	if def, ok := defs.Get(name); ok {
		return def, nil
	}
	if name == "" {
		return nil, errors.New("the node names no op")
	}
	for _, def := range defs.Values() {
		if slices.Contains(def.Aliases, name) {
			return nil, fmt.Errorf("unknown op %q; did you mean %q?", name, def.Name)
		}
	}
	return nil, fmt.Errorf("unknown op %q%s", name, humanize.Suggest(name, defs.Names()))
}

// Registered reports whether there is an op of that name.
func Registered(name string) bool {
	_, ok := defs.Get(name)
	return ok
}

// Defs lists the registered ops by family, those from outside first.
func Defs() []*Def {
	list := defs.Values()
	slices.SortStableFunc(list, func(a, b *Def) int {
		return cmp.Or(slices.Index(families, a.Family)-slices.Index(families, b.Family), cmp.Compare(a.Family, b.Family))
	})
	return list
}
