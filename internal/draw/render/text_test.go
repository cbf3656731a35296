package render

import (
	"testing"
	"unicode"

	"golang.org/x/image/font/sfnt"
)

func TestARuneThatAFontLacksComesFromASpareOne(t *testing.T) {
	const hebrew = 'א' // in the regular font, and not in the monospaced one
	if mono().lookUp(hebrew) != mono().lookUp(unicode.ReplacementChar) {
		t.Fatal("the monospaced font has the rune")
	}
	SpareFonts = func(_ rune, yield func(*sfnt.Font) bool) { _ = yield(mono().font) && yield(regular().font) }
	defer func() { SpareFonts = nil }()
	if got, want := mono().lookUp(hebrew), regular().lookUp(hebrew); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAWireGivesItsElementTypeWhereThereIsRoom(t *testing.T) {
	for valueType, want := range map[string]string{
		"f32[4,32]": "4×32", "f16[4,32]": "f16 4×32", "u8[]": "u8", "i8[3]": "i8 [3]", "bf16[1,8,12,12]": "1×8×12×12", "f32[]": "", "?": "",
	} {
		if label, fits := wireLabel(valueType, 56); fits != (want != "") || fits && label.text != want {
			t.Errorf("%s is labelled %q, want %q", valueType, label.text, want)
		}
	}
}

func TestALoneValueIsWrittenAsItsTypeWritesIt(t *testing.T) {
	for want, n := range map[string]Node{
		"false": {Preview: []float64{0}, Outputs: []Output{{Type: "bool[1]"}}},
		"true":  {Preview: []float64{1}, Outputs: []Output{{Type: "bool[]"}}},
		"0":     {Preview: []float64{0}, Outputs: []Output{{Type: "u8[]"}}},
		`"cat"`: {Text: `"cat"`},
	} {
		if got := n.scalarText(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
