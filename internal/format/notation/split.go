package notation

import (
	"bytes"
	"encoding/json"
)

// Entries returns the entries of valid JSON, and whether it is a list. They are
// slices of text and not copies, so Offset can say where each one is.
func Entries(text []byte) (entries []json.RawMessage, ok bool) {
	if text = bytes.TrimSpace(text); len(text) == 0 || text[0] != '[' {
		return nil, false
	}
	return split(text), true
}

// Members is Entries for an object. It returns nil for anything else.
func Members(text []byte) map[string]json.RawMessage {
	if text = bytes.TrimSpace(text); len(text) == 0 || text[0] != '{' {
		return nil
	}
	parts := split(text)
	members := make(map[string]json.RawMessage, len(parts)/2)
	for i := 0; i+1 < len(parts); i += 2 {
		name, _ := Unquote(parts[i])
		members[name] = parts[i+1]
	}
	return members
}

// Offset returns where part, which came from Entries or Members, begins in the whole text.
func Offset(whole, part []byte) int { return min(max(cap(whole)-cap(part), 0), len(whole)) }

// Unquote returns the text of valid JSON, and whether it is a string.
func Unquote(word []byte) (text string, ok bool) {
	switch {
	case len(word) < 2 || word[0] != '"':
		return "", false
	case bytes.IndexByte(word, '\\') < 0:
		return string(word[1 : len(word)-1]), true
	}
	err := json.Unmarshal(word, &text)
	return text, err == nil
}

// split cuts the inside of a list or object at its own commas and colons. It is written by hand because encoding/json
// validates and copies each level again: model's BenchmarkOpen takes 1.7 times as long with Unmarshal, which also loses
// the positions that errors name, and 2.3 times with a Decoder, which keeps them.
func split(text []byte) (parts []json.RawMessage) {
	depth, start := 0, 1
	for at := 1; at < len(text); at++ {
		switch text[at] {
		case '"':
			at += StringLength(text[at:]) - 1
		case '[', '{':
			depth++
		case ']', '}', ',', ':':
			if depth == 0 {
				if part := bytes.TrimSpace(text[start:at]); len(part) > 0 {
					parts = append(parts, part)
				}
				start = at + 1
			} else if text[at] == ']' || text[at] == '}' {
				depth--
			}
		}
	}
	return parts
}
