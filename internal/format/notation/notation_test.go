package notation

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func TestTypedAttributes(t *testing.T) {
	for _, c := range []struct {
		kind        ops.Kind
		typed, want string // want is empty for an error
	}{
		{ops.DimsKind, "batch, 784", `["batch", 784]`},
		{ops.DimsKind, "(2 3)", "[2, 3]"},
		{ops.DimsKind, `"two words", "7"`, `["two words", "7"]`},
		{ops.DimsKind, "[]", "[]"},
		{ops.IntsKind, "-1", "[-1]"},
		{ops.IntsKind, "1, None", ""},
		{ops.IntsKind, "[1, 2", ""},
		{ops.BoundsKind, "1, None", "[1, null]"},
		{ops.FloatKind, "+.5", "0.5"},
		{ops.FloatKind, "-inf", `"-Infinity"`},
		{ops.FloatKind, "much", ""},
		{ops.IntKind, "1e3", "1000"},
		{ops.IntKind, "9223372036854775807", "9223372036854775807"},
		{ops.IntKind, "9223372036854775808", ""},
		{ops.IntKind, "1.5", ""},
		{ops.BoolKind, "True", "true"},
		{ops.TextKind, `a "b"`, `"a \"b\""`},
	} {
		def := ops.AttrDef{Name: "a", Kind: c.kind}
		got, err := AttrFromTyped(def, c.typed)
		if string(got) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%q gave %s, %v; want %s", c.typed, got, err, c.want)
		}
		if again, _ := AttrFromTyped(def, AttrForTyping(got)); !bytes.Equal(again, got) {
			t.Errorf("%s is shown as %q, which reads as %s", got, AttrForTyping(got), again)
		}
	}
}

func TestValuesThatAreRefused(t *testing.T) {
	for dtype, texts := range map[tensor.DType][]string{
		tensor.Float32: {"[[1], 2]", "[1, [2]]", "[[], [1]]", "[[[]], [1]]", `["1"]`, "[null]", "{}", "1e39"},
		tensor.Int32:   {"2147483648", "0.5", `"NaN"`},
		tensor.Int64:   {"9007199254740993.5", "-9223372036854775809"},
		tensor.Bool:    {"2"},
	} {
		for _, text := range texts {
			if got, err := ParseTensor([]byte(text), dtype); err == nil {
				t.Errorf("%s was read as %v", text, got)
			}
		}
	}
}

func TestOnlyBareSpellingsAreQuoted(t *testing.T) {
	got := QuoteNonFinite([]byte(`{"NaN \" Infinity": [NaN,-Infinity, "NaN", Infinity]}`))
	if want := `{"NaN \" Infinity": ["NaN","-Infinity", "NaN", "Infinity"]}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func FuzzNotation(f *testing.F) {
	for _, seed := range []string{
		`[[1, -0.0], [NaN, 1e-7]]`, `{"a\"]": [1, {"b": ","}], "\u00e9" : null}`, "batch, (2 .5)", "[[], []]", "9007199254740993",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if text, err := FromTyped(typed); err == nil && !json.Valid(text) {
			t.Fatalf("typing gave %s", text)
		}
		text := QuoteNonFinite([]byte(string([]rune(typed))))
		if !json.Valid(text) {
			return
		}
		same := func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }
		var members map[string]json.RawMessage
		if json.Unmarshal(text, &members) == nil && !maps.EqualFunc(members, Members(text), same) {
			t.Fatalf("the members are %s", Members(text))
		}
		var want []json.RawMessage
		if entries, _ := Entries(text); json.Unmarshal(text, &want) == nil && !slices.EqualFunc(want, entries, same) {
			t.Fatalf("the entries are %s", entries)
		}
		for kind := ops.IntKind; kind <= ops.DTypeKind; kind++ {
			if value, err := ParseAttr(ops.AttrDef{Kind: kind}, text); err == nil {
				if again, err := ParseAttr(ops.AttrDef{Kind: kind}, FormatAttr(value)); err != nil ||
					!same(FormatAttr(again), FormatAttr(value)) {
					t.Fatalf("%v came back as %v, %v", value, again, err)
				}
			}
		}
		for _, dtype := range tensor.DTypes() {
			if value, err := ParseTensor(text, dtype); err == nil {
				again, err := ParseTensor(AppendTensor(nil, value, value.Shape()), dtype)
				if err != nil || !bytes.Equal(again.Bytes(), value.Bytes()) || !again.Shape().Equal(value.Shape()) {
					t.Fatalf("%v came back as %v, %v", value, again, err)
				}
			}
		}
	})
}
