// Package layer defines the layers once, for Go programs and documents alike, and edits them in documents.
//
// A layer is a group of ordinary nodes. Wires enter it through one identity, its input, and leave from its
// result, whose id is the layer's and whose Origin holds the settings. Its members are the parts that the
// result reaches, so renaming, regrouping and copying keep it whole. Layers are edited at the top level.
// A rebuild keeps what the user has changed in a layer, or fails with a Conflict that says what it cannot keep.
package layer

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Def defines a kind of layer.
type Def struct {
	Name, Help string
	// Aliases are names that other libraries give it, for searching.
	Aliases  []string
	Settings setting.Defs

	// initial is written into each new layer. It differs from the defaults where those must keep the meaning of saved layers.
	initial ops.Attrs
	// rank is that of the input which an unwired layer is built for.
	rank int
	// reads reports whether the layer's nodes depend on the size of that axis of its input.
	reads func(s setting.Values, axis, rank int) bool
	build func(p *parts, x ops.Value) ops.Value
}

// Defs lists the layers.
func Defs() []*Def { return slices.Clone(defs) }

// lookup returns the layer of that name, or an error that suggests the nearest.
func lookup(name string) (*Def, error) {
	var names []string
	for _, def := range defs {
		if names = append(names, def.Name); def.Name == name {
			return def, nil
		}
	}
	return nil, fmt.Errorf("there is no layer %q%s", name, humanize.Suggest(name, names))
}

// newSettings returns what a new layer has written in it.
func (d *Def) newSettings(given ops.Attrs) (map[string]json.RawMessage, error) {
	settings := ops.Attrs{}
	maps.Copy(settings, d.initial)
	maps.Copy(settings, given)
	return d.Settings.With(nil, settings)
}

// fit returns what the layer depends on of an input's type: the other sizes are unknown.
func (d *Def) fit(s setting.Values, input ops.Type) (ops.Type, error) {
	input.Shape = slices.Clone(input.Shape)
	for axis, size := range input.Shape {
		switch {
		case d.reads == nil || !d.reads(s, axis, input.Rank()):
			input.Shape[axis] = tensor.Unknown
		case size == tensor.Unknown:
			return input, fmt.Errorf("axis %d of its input must have a size before the run", axis)
		}
	}
	return input, nil
}
