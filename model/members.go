package model

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/format/notation"
)

// members builds a JSON object in the order that they are added.
type members struct{ list [][]byte }

func newMembers() *members { return &members{} }

// add leaves out a nil value.
func (m *members) add(name string, value []byte) *members {
	if value != nil {
		m.list = append(m.list, slices.Concat(notation.Quote(name), []byte(": "), value))
	}
	return m
}

// text leaves out empty text.
func (m *members) text(name, value string) *members {
	if value == "" {
		return m
	}
	return m.add(name, notation.Quote(value))
}

// rest adds fields by name, except those that are already there.
func (m *members) rest(others fields) *members {
	known := m.list
	for _, name := range slices.Sorted(maps.Keys(others)) {
		key := append(notation.Quote(name), ':')
		if !slices.ContainsFunc(known, func(member []byte) bool { return bytes.HasPrefix(member, key) }) {
			m.add(name, notation.OneLine(others[name]))
		}
	}
	return m
}

// verbatim adds members that were joined before, if there are any.
func (m *members) verbatim(joined string) *members {
	if joined != "" {
		m.list = append(m.list, []byte(joined))
	}
	return m
}

func (m *members) joined() []byte { return bytes.Join(m.list, []byte(", ")) }

func (m *members) line() []byte { return fmt.Appendf(nil, "{%s}", m.joined()) }

// lines writes one entry a line between brackets, or gives nil for none.
func lines(brackets, indent string, entries [][]byte) []byte {
	if len(entries) == 0 {
		return nil
	}
	inner := "\n" + indent + "  "
	return slices.Concat([]byte(brackets[:1]+inner), bytes.Join(entries, []byte(","+inner)), []byte("\n"+indent+brackets[1:]))
}

// listOf writes a list on one line, or gives nil for an empty one.
func listOf[T any](entries []T, write func(T) []byte) []byte {
	if len(entries) == 0 {
		return nil
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(each(entries, write), []byte(", ")))
}

func each[From, To any](entries []From, write func(From) To) []To {
	written := make([]To, len(entries))
	for i, entry := range entries {
		written[i] = write(entry)
	}
	return written
}

// ifTrue gives nil for false.
func ifTrue(on bool) []byte {
	if !on {
		return nil
	}
	return []byte("true")
}

func orElse(value []byte, otherwise string) []byte {
	if value == nil {
		return []byte(otherwise)
	}
	return value
}
