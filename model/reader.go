package model

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/gradwire/gradwire/internal/format/notation"
)

// reader keeps the first fault, and reads on as if a faulty member were missing.
type reader struct {
	text    []byte
	dir     string
	weights map[string]weightsFile
	err     error
}

func (r *reader) line(offset int) int { return 1 + bytes.Count(r.text[:max(offset, 0)], []byte("\n")) }

// fail records a fault in part, which is a slice of the text.
func (r *reader) fail(part json.RawMessage, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("line %d: %s", r.line(notation.Offset(r.text, part)), fmt.Sprintf(format, args...))
	}
}

// take moves a member of object into the value that into points to.
func take[T any](r *reader, object fields, name string, into *T, want string) {
	if raw := object[name]; raw != nil && json.Unmarshal(raw, into) != nil {
		r.fail(raw, "%q must be %s", name, want)
	}
	delete(object, name)
}

// member removes a member of object and returns it, or nil if it is missing or null.
func member(object fields, name string) json.RawMessage {
	raw := object[name]
	if delete(object, name); isAbsent(raw) {
		return nil
	}
	return raw
}

func (r *reader) textOf(object fields, name string) string {
	raw := member(object, name)
	text, ok := notation.Unquote(raw)
	if raw != nil && !ok {
		r.fail(raw, "%q must be text", name)
	}
	return text
}

func (r *reader) wholeOf(object fields, name string) int {
	raw := member(object, name)
	n, ok := notation.Whole(raw)
	if raw != nil && !ok {
		r.fail(raw, "%q must be a whole number", name)
	}
	return n
}

func (r *reader) list(object fields, name string) []json.RawMessage {
	raw := member(object, name)
	entries, ok := notation.Entries(raw)
	if raw != nil && !ok {
		r.fail(raw, "%q must be a list", name)
	}
	return entries
}

// object gives nil for a nil raw.
func (r *reader) object(raw json.RawMessage, what string) fields {
	object := notation.Members(raw)
	if raw != nil && object == nil {
		r.fail(raw, "%s must be an object", what)
	}
	return object
}

func isAbsent(raw json.RawMessage) bool { return raw == nil || string(raw) == "null" }
