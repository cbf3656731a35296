package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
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
	form := attributeForms[0]
	switch {
	case has(func(entry string) bool { return entry[0] == '"' && !slices.Contains(nonFinite, entry) }):
		form = attributeForms[2]
	case has(func(entry string) bool { return strings.ContainsAny(entry, `.eE"`) }):
		form = attributeForms[1]
	}
	shape := oneIf(isList)
	encoded := startAttribute(name, form.kinds[shape])
	for _, entry := range entries {
		if form.add(encoded, form.fields[shape], entry) != nil {
			return attribute{}, errAttribute
		}
	}
	return attribute{encoded: encoded}, nil
}

// attributeForms has the kind and field of one whole number, float or text, and then those of a list.
var attributeForms = [...]struct {
	kinds  [2]int
	fields [2]protowire.Number
	add    func(m *message, field protowire.Number, entry string) error
}{
	{[2]int{intKind, intsKind}, [2]protowire.Number{3, 8}, func(m *message, field protowire.Number, entry string) error {
		n, err := strconv.Atoi(entry)
		m.number(field, n)
		return err
	}},
	{[2]int{floatKind, floatsKind}, [2]protowire.Number{2, 7}, func(m *message, field protowire.Number, entry string) error {
		x, err := strconv.ParseFloat(strings.Trim(entry, `"`), 32)
		m.float(field, float32(x))
		return err
	}},
	{[2]int{textKind, textsKind}, [2]protowire.Number{4, 9}, func(m *message, field protowire.Number, entry string) error {
		var text string
		err := json.Unmarshal([]byte(entry), &text)
		m.text(field, text)
		return err
	}},
}

func encodedAttribute(name string, raw json.RawMessage) (attribute, error) {
	const nameField, graphField, graphsField = 1, 6, 11
	var kept struct{ Proto []byte }
	if json.Unmarshal(raw, &kept) != nil || kept.Proto == nil {
		return attribute{}, errAttribute
	}
	encoded := new(message).text(nameField, name)
	for rest := kept.Proto; len(rest) > 0; {
		field, _, length := protowire.ConsumeField(rest)
		switch {
		case length < 0:
			return attribute{}, errAttribute
		case field == graphField || field == graphsField:
			return attribute{}, errors.New("holds a graph, and what that reads from outside is not known")
		case field != nameField:
			encoded.tail = append(encoded.tail, rest[:length]...)
		}
		rest = rest[length:]
	}
	return attribute{encoded: encoded}, nil
}
