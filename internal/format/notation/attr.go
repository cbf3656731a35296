package notation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// FormatAttr returns an attribute's value as JSON.
func FormatAttr(value ops.Attr) json.RawMessage {
	var entries [][]byte
	switch v := value.(type) {
	case ops.Int:
		return strconv.AppendInt(nil, int64(v), 10)
	case ops.Float:
		return appendFloat(nil, float64(v), 64)
	case ops.Bool:
		return strconv.AppendBool(nil, bool(v))
	case ops.Text:
		return Quote(string(v))
	case ops.DType:
		return Quote(tensor.DType(v).String())
	case ops.Ints:
		for _, n := range v {
			if entries = append(entries, FormatAttr(ops.Int(n))); n == ops.Open {
				entries[len(entries)-1] = []byte("null")
			}
		}
	case ops.Dims:
		for _, dim := range v {
			if entries = append(entries, FormatAttr(ops.Int(dim.Size))); dim.Name != "" {
				entries[len(entries)-1] = Quote(dim.Name)
			}
		}
	default:
		return json.RawMessage("null")
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(entries, []byte(", ")))
}

// ParseAttr reads valid JSON as the attribute that def declares. null gives nil: the default.
func ParseAttr(def ops.AttrDef, text json.RawMessage) (ops.Attr, error) {
	word := string(bytes.TrimSpace(text))
	if word == "null" {
		return nil, nil
	}
	var value ops.Attr
	var name string
	ok := false
	switch def.Kind {
	case ops.IntKind:
		var n int64
		n, ok = parseWhole(word)
		value = ops.Int(n)
	case ops.FloatKind:
		var x float64
		x, ok = parseFloat(word, 64)
		value = ops.Float(x)
	case ops.BoolKind:
		value, ok = ops.Bool(word == "true" || word == "1"), word == "true" || word == "false" || word == "1" || word == "0"
	case ops.TextKind:
		ok = json.Unmarshal(text, &name) == nil
		value = ops.Text(name)
	case ops.DTypeKind:
		if ok = json.Unmarshal(text, &name) == nil; ok {
			dtype, err := tensor.ParseDType(name)
			return ops.DType(dtype), err
		}
	default:
		value, ok = parseList(def.Kind, word)
	}
	if !ok {
		return nil, fmt.Errorf("attribute %s must be %v, not %.60s", def.Name, def.Kind, OneLine(text))
	}
	return value, nil
}

// parseList takes a lone entry as a list of one.
func parseList(kind ops.Kind, text string) (ops.Attr, bool) {
	entries := []json.RawMessage{json.RawMessage(text)}
	if strings.HasPrefix(text, "[") && json.Unmarshal([]byte(text), &entries) != nil {
		return nil, false
	}
	ints, dims := make(ops.Ints, len(entries)), make(ops.Dims, len(entries))
	for i, entry := range entries {
		n, whole := parseWhole(string(entry))
		ints[i], dims[i].Size = max(int(n), ops.Open+1), int(n)
		switch {
		case whole:
		case kind == ops.BoundsKind && string(entry) == "null":
			ints[i] = ops.Open
		case kind != ops.DimsKind || json.Unmarshal(entry, &dims[i].Name) != nil || dims[i].Name == "":
			return nil, false
		}
	}
	if kind == ops.DimsKind {
		return dims, true
	}
	return ints, true
}

// Whole returns the number that valid JSON is, and whether that is a whole one, as 2.0 and 1e3 are.
func Whole(text json.RawMessage) (int, bool) {
	n, ok := parseWhole(string(bytes.TrimSpace(text)))
	return int(n), ok
}
