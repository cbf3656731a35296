// Package notation writes and reads attributes and tensors as JSON text, the
// same in files, in forms and on the command line. Every number survives
// exactly, and NaN and the infinities are written as strings.
package notation

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// Quote returns text as a JSON string, escaping no more than JSON needs.
func Quote(text string) []byte {
	if !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' }) {
		return []byte(`"` + text + `"`)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// StringLength returns the length of the string that text begins with, quotes included, or len(text) if it does not end.
func StringLength(text []byte) int {
	for at := 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}

// outsideStrings copies text, letting rewrite replace what begins at each byte
// that is not inside a string. rewrite returns how many bytes it took, or 0.
func outsideStrings(text []byte, rewrite func(out, rest []byte) ([]byte, int)) []byte {
	out := make([]byte, 0, len(text))
	for at := 0; at < len(text); {
		taken := 0
		if text[at] == '"' {
			taken = StringLength(text[at:])
			out = append(out, text[at:at+taken]...)
		} else if out, taken = rewrite(out, text[at:]); taken == 0 {
			out, taken = append(out, text[at]), 1
		}
		at += taken
	}
	return out
}

// OneLine returns valid JSON on one line, with a space after each comma and colon.
func OneLine(text []byte) []byte {
	return outsideStrings(text, func(out, rest []byte) ([]byte, int) {
		switch rest[0] {
		case ' ', '\t', '\r', '\n':
			return out, 1
		case ',', ':':
			return append(out, rest[0], ' '), 1
		}
		return out, 0
	})
}

var nonFinite = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

// QuoteNonFinite turns Python's bare NaN, Infinity and -Infinity into the strings that JSON allows.
// encoding/json cannot read them, and a regular expression makes model's BenchmarkOpen 3 times as slow.
func QuoteNonFinite(text []byte) []byte {
	if !bytes.Contains(text, nonFinite[0]) && !bytes.Contains(text, nonFinite[1]) {
		return text
	}
	return outsideStrings(text, func(out, rest []byte) ([]byte, int) {
		for _, word := range nonFinite {
			if rest[0] == word[0] && bytes.HasPrefix(rest, word) {
				return append(append(append(out, '"'), word...), '"'), len(word)
			}
		}
		return out, 0
	})
}

// appendFloat writes the fewest digits that read back exactly at that many bits.
func appendFloat(out []byte, value float64, bits int) []byte {
	switch {
	case math.IsNaN(value):
		return append(out, `"NaN"`...)
	case math.IsInf(value, 1):
		return append(out, `"Infinity"`...)
	case math.IsInf(value, -1):
		return append(out, `"-Infinity"`...)
	case value == 0 && math.Signbit(value):
		return append(out, "-0.0"...) // Python reads -0 as the integer 0
	case value == math.Trunc(value) && math.Abs(value) < 1e15:
		return strconv.AppendFloat(out, value, 'f', -1, bits)
	}
	return strconv.AppendFloat(out, value, 'g', -1, bits)
}
