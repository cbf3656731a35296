package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	protobuf "google.golang.org/protobuf/proto"

	"github.com/gradwire/gradwire/onnx/internal/onnxpb"
)

var errAttribute = errors.New("must be a number, text, a list of either, or an encoded AttributeProto")

// nonFinite has the spellings of the floats that JSON has no number for.
var nonFinite = []string{`"NaN"`, `"Infinity"`, `"-Infinity"`}

// foreignAttribute reads an attribute as importing wrote it, where a float always has a point or an exponent.
func foreignAttribute(name string, raw json.RawMessage) (attribute, error) {
	raw = bytes.TrimSpace(raw)
	if bytes.HasPrefix(raw, []byte("{")) {
		return encodedAttribute(name, raw)
	}
	var list []json.RawMessage
	isList := json.Unmarshal(raw, &list) == nil
	if !isList {
		list = []json.RawMessage{raw}
	}
	entries := each(list, func(entry json.RawMessage) string { return string(entry) })
	has := func(test func(string) bool) bool { return slices.ContainsFunc(entries, test) }
	var value onnxpb.AttributeProto
	var err error
	kind := onnxpb.AttributeProto_INTS
	switch all := []byte("[" + strings.Join(entries, ",") + "]"); {
	case has(func(entry string) bool { return entry[0] == '"' && !slices.Contains(nonFinite, entry) }):
		var texts []string
		kind, err = onnxpb.AttributeProto_STRINGS, json.Unmarshal(all, &texts)
		value.Strings = each(texts, func(text string) []byte { return []byte(text) })
	case has(func(entry string) bool { return strings.ContainsAny(entry, `.eE"`) }):
		kind = onnxpb.AttributeProto_FLOATS
		for _, entry := range entries {
			x, wrong := strconv.ParseFloat(strings.Trim(entry, `"`), 32)
			value.Floats, err = append(value.Floats, float32(x)), cmp.Or(err, wrong)
		}
	default:
		err = json.Unmarshal(all, &value.Ints)
	}
	switch {
	case err != nil || slices.Contains(entries, "null"):
		return attribute{}, errAttribute
	case isList:
		return newAttr(name, kind, &value), nil
	case value.Strings != nil:
		return textAttr(name, string(value.Strings[0])), nil
	case value.Floats != nil:
		return floatAttr(name, float64(value.Floats[0])), nil
	}
	return intAttr(name, int(value.Ints[0])), nil
}

func encodedAttribute(name string, raw json.RawMessage) (attribute, error) {
	var kept struct{ Proto []byte }
	message := new(onnxpb.AttributeProto)
	switch {
	case json.Unmarshal(raw, &kept) != nil || kept.Proto == nil || protobuf.Unmarshal(kept.Proto, message) != nil:
		return attribute{}, errAttribute
	case message.G != nil || message.Graphs != nil:
		return attribute{}, errors.New("holds a graph, and what that reads from outside is not known")
	}
	message.Name = &name
	return attribute{message: message}, nil
}
