package notation

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// What people type into a form is looser than JSON: "batch, 784", "(2 3)", ".5", "nan", "None".

var (
	typedWord = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\[\]()]|[^\s,;\[\]()"]+`)
	// A number with the digit before or after its point left out, or with a plus sign.
	looseNumber = regexp.MustCompile(`^\+?(-?)(\d*)(?:\.(\d*))?([eE][-+]?\d+)?$`)
	spellings   = map[string]string{
		"nan": `"NaN"`, "inf": `"Infinity"`, "infinity": `"Infinity"`, "-inf": `"-Infinity"`, "-infinity": `"-Infinity"`,
		"none": "null", "null": "null", "true": "true", "false": "false",
	}
)

// FromTyped turns typed text into JSON. Several entries with no brackets round
// them make a list, and words that are not numbers become strings.
func FromTyped(text string) (json.RawMessage, error) {
	var out []byte
	depth, outermost := 0, 0
	for _, word := range typedWord.FindAllString(text, -1) {
		if word == "]" || word == ")" {
			out, depth = append(out, ']'), depth-1
			continue
		}
		if len(out) > 0 && out[len(out)-1] != '[' {
			out = append(out, ", "...)
		}
		if depth == 0 {
			outermost++
		}
		if word == "[" || word == "(" {
			out, depth = append(out, '['), depth+1
			continue
		}
		out = append(out, typedEntry(word)...)
	}
	if outermost != 1 {
		out = append(append([]byte("["), out...), ']')
	}
	if depth != 0 || !json.Valid(out) {
		return nil, errors.New("the brackets do not match")
	}
	return out, nil
}

// TensorFromTyped reads numbers as they are typed or copied, or a tensor as the debugger prints it in JSON.
func TensorFromTyped(text string, dtype tensor.DType) (*tensor.Tensor, error) {
	var printed struct{ Value json.RawMessage }
	if json.Unmarshal([]byte(text), &printed) == nil && printed.Value != nil {
		text = string(printed.Value)
	}
	raw, err := FromTyped(text)
	if err != nil {
		return nil, err
	}
	return ParseTensor(raw, dtype)
}

func typedEntry(word string) []byte {
	if known, ok := spellings[strings.ToLower(word)]; ok {
		return []byte(known)
	}
	if word[0] == '"' {
		return []byte(word)
	}
	parts := looseNumber.FindStringSubmatch(word)
	if parts == nil || parts[2]+parts[3] == "" {
		return Quote(word)
	}
	number := strings.TrimLeft(parts[2], "0")
	if number == "" {
		number = "0"
	}
	if parts[3] != "" {
		number += "." + parts[3]
	}
	return []byte(parts[1] + number + parts[4])
}

// AttrFromTyped reads a form's field. Empty text gives nil: the default.
func AttrFromTyped(def ops.AttrDef, text string) (json.RawMessage, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	if def.Kind == ops.TextKind || def.Kind == ops.DTypeKind {
		return Quote(text), nil
	}
	raw, err := FromTyped(text)
	if err != nil {
		return nil, err
	}
	value, err := ParseAttr(def, raw)
	if err != nil || value == nil {
		return nil, err
	}
	return FormatAttr(value), nil
}

// AttrForTyping returns what a form's field shows for an attribute, which AttrFromTyped reads back.
func AttrForTyping(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text
	}
	shown := typedWord.ReplaceAllFunc(OneLine(raw), func(word []byte) []byte {
		// A name loses its quotes if it would get them back.
		if bare := bytes.Trim(word, `"`); len(bare) > 0 && len(typedWord.Find(bare)) == len(bare) &&
			bytes.Equal(typedEntry(string(bare)), word) {
			return bare
		}
		return word
	})
	return string(shown)
}
