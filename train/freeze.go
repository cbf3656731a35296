package train

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/learn/layer"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Freeze returns doc with the parameters of a group frozen or thawed. A layer's group is its name, and "a" holds "a/b".
func Freeze(doc *model.Document, group string, frozen bool) *model.Document {
	return layer.Group(group).Freeze(doc, frozen)
}

// FreezeNamed returns doc with the parameters frozen that name stands for: a group, a variable's id,
// or a pattern for either in which * is any text. It is an error if the graph has no such group or variable.
func FreezeNamed(doc *model.Document, name string) (*model.Document, error) {
	known := map[string]bool{}
	doc.Walk(func(n *model.Node) {
		for _, own := range namesOf(n) {
			known[own] = true
		}
	})
	names := slices.Sorted(maps.Keys(known))
	pattern, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(name), `\*`, ".*") + "$")
	if err != nil || !slices.ContainsFunc(names, pattern.MatchString) {
		return nil, fmt.Errorf("there is no group %q, and no such variable%s", name, humanize.Suggest(name, names))
	}
	named := layer.Choice(func(n *model.Node) bool { return slices.ContainsFunc(namesOf(n), pattern.MatchString) })
	return named.Freeze(doc, true), nil
}

// namesOf returns the groups around a node, and its id if it is a variable.
func namesOf(n *model.Node) (names []string) {
	for end, c := range n.Group + "/" {
		if c == '/' && end > 0 {
			names = append(names, n.Group[:end])
		}
	}
	if n.Op == "variable" {
		names = append(names, n.ID)
	}
	return names
}

// Trainable describes a variable that the optimiser changes.
type Trainable struct {
	ID    string
	DType tensor.DType
	Shape tensor.Shape
	// Imported says that it comes from an ONNX model. It may then be a buffer that the model does not mark as one.
	Imported bool
}

// Trainables lists what training changes by its gradient, in the order of Parameters. It copies no values.
func (t *Trainer) Trainables() []Trainable {
	list := make([]Trainable, len(t.work.parameters))
	for i, p := range t.work.parameters {
		list[i] = Trainable{p.name, p.value.DType(), slices.Clone(p.value.Shape()), layer.Imported(t.update.checked.Top.Resolve(p.id).Node)}
	}
	return list
}
