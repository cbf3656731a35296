package render

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"github.com/gradwire/gradwire/internal/draw/theme"
)

// typeface is a font and its measures. It is safe for concurrent use.
type typeface struct {
	font  *sfnt.Font
	latin [256]letter

	mu     sync.Mutex
	others map[rune]letter
}

// letter is the character of a font that stands for a rune, and its advance in ems.
type letter struct {
	font    *sfnt.Font
	char    rune
	advance float64
}

// SpareFonts yields fonts that may have a rune which the built-in ones lack. It is nil, or set before anything is drawn.
var SpareFonts func(r rune, yield func(*sfnt.Font) bool)

var (
	regular = lazyTypeface(theme.Regular)
	bold    = lazyTypeface(theme.Bold)
	mono    = lazyTypeface(theme.Mono)
)

func lazyTypeface(file []byte) func() *typeface {
	return sync.OnceValue(func() *typeface {
		parsed, err := sfnt.Parse(file)
		if err != nil {
			panic("render: a built-in font is damaged: " + err.Error())
		}
		t := &typeface{font: parsed, others: map[rune]letter{}}
		for r := range t.latin {
			t.latin[r] = t.lookUp(rune(r))
		}
		return t
	})
}

func (t *typeface) letter(r rune) letter {
	if int(r) < len(t.latin) {
		return t.latin[r]
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	l, ok := t.others[r]
	if !ok {
		l = t.lookUp(r)
		t.others[r] = l
	}
	return l
}

// lookUp gives white space a blank, and whatever cannot be shown a "�".
func (t *typeface) lookUp(r rune) letter {
	if unicode.IsSpace(r) {
		r = ' '
	}
	if unicode.IsControl(r) {
		r = unicode.ReplacementChar
	}
	l, found := letterIn(t.font, r)
	if !found && SpareFonts != nil {
		SpareFonts(r, func(spare *sfnt.Font) bool {
			l, found = letterIn(spare, r)
			return !found
		})
	}
	if !found {
		l, _ = letterIn(t.font, unicode.ReplacementChar)
	}
	return l
}

// letterIn reports false unless the font has an outline for the rune. One of coloured emoji has only bitmaps.
func letterIn(f *sfnt.Font, r rune) (letter, bool) {
	glyph, err := f.GlyphIndex(nil, r)
	if err != nil || glyph == 0 {
		return letter{}, false
	}
	em := fixed.I(int(f.UnitsPerEm()))
	if _, err := f.LoadGlyph(nil, glyph, em, nil); err != nil {
		return letter{}, false
	}
	advance, err := f.GlyphAdvance(nil, glyph, em, font.HintingNone)
	return letter{f, r, float64(advance) / float64(em)}, err == nil
}

// style is a typeface at a size. Text is measured in the unit of that size and
// never in pixels, so it is cut and wrapped alike at every zoom.
type style struct {
	face func() *typeface
	size float64
}

// maxLineBytes bounds the work on a line of marks that take no width.
const maxLineBytes = 1024

// prefix returns the length in bytes, and the width, of as much text as fits.
func (s style) prefix(text string, room float64) (length int, width float64) {
	face := s.face()
	for i, r := range text {
		next := width + face.letter(r).advance*s.size
		if next > room+1e-6 || i > maxLineBytes {
			return i, width
		}
		width = next
	}
	return len(text), width
}

// label is a line of text that has been measured.
type label struct {
	style
	text  string
	width float64
}

// fit returns text on one line, elided if it is wider than room.
func (s style) fit(text string, room float64) label {
	length, width := s.prefix(text, room)
	if length == len(text) {
		return label{s, text, width}
	}
	dots := s.face().letter('…').advance * s.size
	if dots > room {
		return label{style: s}
	}
	length, width = s.prefix(text, room-dots)
	return label{s, text[:length] + "…", width + dots}
}

// suffix returns where as much of the end of text as fits begins, and its width.
func (s style) suffix(text string, room float64) (start int, width float64) {
	face := s.face()
	for start = len(text); start > 0 && len(text)-start < maxLineBytes; {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		next := width + face.letter(r).advance*s.size
		if next > room+1e-6 {
			break
		}
		start, width = start-size, next
	}
	return start, width
}

// fitName is fit for names, which tend to differ at their ends: it cuts out the middle.
func (s style) fitName(text string, room float64) label {
	whole, dots := s.fit(text, room), s.face().letter('…').advance*s.size
	if whole.text == text || dots > room {
		return whole
	}
	length, head := s.prefix(text, (room-dots)/4)
	start, tail := s.suffix(text, room-dots-head)
	return label{s, text[:length] + "…" + text[start:], head + dots + tail}
}

// wrap breaks text at newlines, at spaces, and within words that are too long.
// The last line that it is allowed is elided. It also returns the widest width.
func (s style) wrap(text string, room float64, maxLines int) (lines []label, widest float64) {
	for text = strings.TrimSpace(text); text != ""; {
		end := len(text)
		if len(lines) < maxLines-1 {
			end = s.lineEnd(text, room)
		}
		line := s.fit(strings.TrimSpace(text[:end]), room)
		lines, widest = append(lines, line), max(widest, line.width)
		text = strings.TrimSpace(text[end:])
	}
	return lines, widest
}

func (s style) lineEnd(text string, room float64) int {
	end, _ := s.prefix(text, room)
	if newline := strings.IndexByte(text[:end], '\n'); newline >= 0 {
		return newline
	}
	if end < len(text) {
		if space := strings.LastIndexAny(text[:end+1], " \n"); space > 0 {
			return space
		}
	}
	return end
}
