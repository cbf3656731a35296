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
