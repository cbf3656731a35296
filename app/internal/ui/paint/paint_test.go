package paint

import (
	"strings"
	"testing"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
)

func TestTextIsFittedToAnyWidth(t *testing.T) {
	test.NewTempApp(t)
	const text = "add: shapes [100,10] and [12] differ\non the last axis of /a/path/with/no/spaces/in/it/at/all"
	squeeze := strings.NewReplacer(" ", "", "\n", "").Replace
	for width := float32(-10); width < 700; width += 37 {
		lines := Body.Wrap(text, width)
		if squeeze(strings.Join(lines, "")) != squeeze(text) {
			t.Errorf("wrapping to %v gives %q", width, lines)
		}
		for _, line := range append(lines, Body.Elide(text, width)) {
			if width > 0 && Body.exactWidth(line) > width {
				t.Errorf("%q is wider than %v", line, width)
			}
		}
	}
	if got := Body.Elide("fits", Body.Width("fits")); got != "fits" {
		t.Errorf("a text elided to its own width is %q", got)
	}
}

func TestScrollIsExactOverBillionsOfPixels(t *testing.T) {
	const content = 2.4e9
	var s Scroll
	s.Fit(content, Box{W: 100, H: 400})
	if s.Grab(fyne.NewPos(50, 5)) || !s.Grab(fyne.NewPos(98, 5)) {
		t.Fatal("the thumb is not where it should be")
	}
	s.Drag(fyne.NewPos(98, 900))
	s.Release()
	if s.Wheel(0.5); s.Offset() != content-401 {
		t.Errorf("the offset is %f", s.Offset())
	}
	if s.Fit(300, Box{W: 100, H: 400}); s.Offset() != 0 || s.Needed() {
		t.Errorf("content that fits is scrolled to %f", s.Offset())
	}
}

func TestTheTailOfANameFitsAndTellsItApart(t *testing.T) {
	test.NewTempApp(t)
	const name = "memory/cell/weights"
	if got := Mono.Tail(name, 90); !strings.HasSuffix(got, "weights") || Mono.exactWidth(got) > 90 || Mono.Tail(name, 500) != name {
		t.Errorf("got %q", got)
	}
}

func TestWrappingPagesOfTextKeepsItsTwoEnds(t *testing.T) {
	test.NewTempApp(t)
	lines := Small.Wrap("open "+strings.Repeat("é€ ", 300_000)+"name too long", 400)
	if whole := strings.Join(lines, " "); len(lines) > 200 || !strings.HasPrefix(whole, "open é€") ||
		!strings.HasSuffix(whole, "name too long") || !utf8.ValidString(whole) {
		t.Errorf("there are %d lines, from %q to %q", len(lines), lines[0], lines[len(lines)-1])
	}
}
