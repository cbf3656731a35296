// Package schema gives the graph file's JSON Schema. The attributes of each op
// come from the registry, so ops from outside are covered, and an unknown op is valid.
package schema

import (
	_ "embed"
	"encoding/json"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

//go:embed base.json
var base []byte

type object = map[string]json.RawMessage

// kinds has the schema of each kind of attribute. A list may also be its one entry.
var kinds = map[ops.Kind]string{
	ops.IntKind:    `{"type": "integer"}`,
	ops.FloatKind:  `{"$ref": "#/$defs/number"}`,
	ops.BoolKind:   `{"enum": [true, false, 0, 1]}`,
	ops.TextKind:   `{"type": "string"}`,
	ops.DTypeKind:  `{"$ref": "#/$defs/dtype"}`,
	ops.IntsKind:   `{"type": ["array", "integer"], "items": {"type": "integer"}}`,
	ops.BoundsKind: `{"type": ["array", "integer"], "items": {"type": ["integer", "null"]}}`,
	ops.DimsKind:   `{"type": ["array", "integer", "string"], "items": {"type": ["integer", "string"]}}`,
}

// JSON returns the schema, indented.
func JSON() ([]byte, error) {
	var root, defs object
	if err := json.Unmarshal(base, &root); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(root["$defs"], &defs); err != nil {
		return nil, err
	}
	var rules []rule
	for _, def := range ops.Defs() {
		rules = append(rules, ruleFor(def))
	}
	var names []string
	for _, dtype := range tensor.DTypes() {
		names = append(names, dtype.String())
	}
	var err error
	if defs["dtype"], err = json.Marshal(map[string][]string{"enum": names}); err != nil {
		return nil, err
	}
	if defs["attrsByOp"], err = json.Marshal(map[string][]rule{"allOf": rules}); err != nil {
		return nil, err
	}
	if root["$defs"], err = json.Marshal(defs); err != nil {
		return nil, err
	}
	return json.MarshalIndent(root, "", "  ")
}

// rule is the part of JSON Schema that an op's attributes need.
type rule struct {
	Description string            `json:"description,omitempty"`
	Const       string            `json:"const,omitempty"`
	Default     json.RawMessage   `json:"default,omitempty"`
	AnyOf       []json.RawMessage `json:"anyOf,omitempty"`
	Properties  map[string]rule   `json:"properties,omitempty"`
	If          *rule             `json:"if,omitempty"`
	Then        *rule             `json:"then,omitempty"`
}

func ruleFor(def *ops.Def) rule {
	attrs := rule{Properties: map[string]rule{}}
	for _, attr := range def.Attrs {
		described := rule{
			Description: attr.Help, AnyOf: []json.RawMessage{json.RawMessage(kinds[attr.Kind]), json.RawMessage(`{"type": "null"}`)},
		}
		if attr.Default != nil {
			described.Default = notation.FormatAttr(attr.Default)
		}
		attrs.Properties[attr.Name] = described
	}
	return rule{
		If:   &rule{Properties: map[string]rule{"op": {Const: def.Name}}},
		Then: &rule{Description: def.Help, Properties: map[string]rule{"attrs": attrs}},
	}
}
