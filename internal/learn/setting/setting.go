// Package setting describes the settings of layers and of training as data, from which forms, flags and checks are made.
//
// A document holds settings as JSON and a Go program as ops.Attrs. What is left out takes its default.
package setting

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
)

// Def declares a setting. No number may be negative.
type Def struct {
	ops.AttrDef
	// Choices lists the texts that it may take, or is nil.
	Choices []string
	// A number is at least Least, and under Below if that is not 0.
	Least, Below float64
}

// Defs is the settings of one thing, in the order of its form.
type Defs []Def

// Int declares a whole number.
func Int(name string, value, least int, help string) Def {
	return Def{AttrDef: ops.AttrDef{Name: name, Kind: ops.IntKind, Default: ops.Int(value), Help: help}, Least: float64(least)}
}

// Float declares a number under below, or of any size if that is 0.
func Float(name string, value, below float64, help string) Def {
	return Def{AttrDef: ops.AttrDef{Name: name, Kind: ops.FloatKind, Default: ops.Float(value), Help: help}, Below: below}
}

// Bool declares a switch.
func Bool(name string, value bool, help string) Def {
	return Def{AttrDef: ops.AttrDef{Name: name, Kind: ops.BoolKind, Default: ops.Bool(value), Help: help}}
}

// Choice declares one of a few texts, of which the first is the default.
func Choice(name, help string, choices ...string) Def {
	return Def{AttrDef: ops.AttrDef{Name: name, Kind: ops.TextKind, Default: ops.Text(choices[0]), Help: help}, Choices: choices}
}

// Find returns the setting of that name, or an error that suggests the nearest.
func (defs Defs) Find(name string) (Def, error) {
	var names []string
	for _, def := range defs {
		if names = append(names, def.Name); def.Name == name {
			return def, nil
		}
	}
	return Def{}, fmt.Errorf("there is no setting %q%s", name, humanize.Suggest(name, names))
}

// Parse reads a value and checks its range. null gives nil: the default.
func (d Def) Parse(text json.RawMessage) (ops.Attr, error) {
	value, err := notation.ParseAttr(d.AttrDef, text)
	if err != nil {
		return nil, err
	}
	var number float64
	switch v := value.(type) {
	case ops.Int:
		number = float64(v)
	case ops.Float:
		number = float64(v)
	case ops.Text:
		if d.Choices != nil && !slices.Contains(d.Choices, string(v)) {
			return nil, fmt.Errorf("%s must be one of %s, not %q", d.Name, strings.Join(d.Choices, ", "), v)
		}
		return value, nil
	default:
		return value, nil
	}
	switch {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return nil, fmt.Errorf("%s must be a finite number, not %v", d.Name, number)
	case number < d.Least:
		return nil, fmt.Errorf("%s must be at least %v, not %v", d.Name, d.Least, number)
	case d.Below != 0 && number >= d.Below:
		return nil, fmt.Errorf("%s must be less than %v, not %v", d.Name, d.Below, number)
	}
	return value, nil
}

// Read returns every setting's value. It passes over members that it does not know, which a later version may have written.
func (defs Defs) Read(written map[string]json.RawMessage) (Values, error) {
	values := Values{}
	for _, def := range defs {
		if values[def.Name] = def.Default; written[def.Name] == nil {
			continue
		}
		value, err := def.Parse(written[def.Name])
		if err != nil {
			return nil, err
		}
		if value != nil {
			values[def.Name] = value
		}
	}
	return values, nil
}

// With returns a copy of written in which changes have been checked and made. A nil value brings back the default.
func (defs Defs) With(written map[string]json.RawMessage, changes ops.Attrs) (map[string]json.RawMessage, error) {
	changed := map[string]json.RawMessage{}
	maps.Copy(changed, written)
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		def, err := defs.Find(name)
		if err != nil {
			return nil, err
		}
		if changed[name] = notation.FormatAttr(changes[name]); changes[name] == nil {
			delete(changed, name)
		} else if _, err := def.Parse(changed[name]); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// Values holds checked settings by name. One with neither a value nor a default reads as zero.
type Values ops.Attrs

// Has reports whether the setting has a value.
func (v Values) Has(name string) bool { return v[name] != nil }

// Int returns a whole number.
func (v Values) Int(name string) int { return int(as[ops.Int](v[name])) }

// Float returns a number.
func (v Values) Float(name string) float64 { return float64(as[ops.Float](v[name])) }

// Bool returns a switch.
func (v Values) Bool(name string) bool { return bool(as[ops.Bool](v[name])) }

// Text returns a text or a choice.
func (v Values) Text(name string) string { return string(as[ops.Text](v[name])) }

func as[T ops.Attr](value ops.Attr) T {
	typed, _ := value.(T)
	return typed
}
