package paint

import (
	"sort"
	"strings"

	"fyne.io/fyne/v2"
)

// Font is a size and style of the theme's typefaces.
type Font struct {
	Size  float32
	Style fyne.TextStyle
}

// The fonts of the panels.
var (
	Body      = Font{Size: 13}
	Small     = Font{Size: 12}
	Caption   = Font{Size: 10}
	Strong    = Font{13, fyne.TextStyle{Bold: true}}
	Heading   = Font{15, fyne.TextStyle{Bold: true}}
	Mono      = Font{12, fyne.TextStyle{Monospace: true}}
	SmallMono = Font{11, fyne.TextStyle{Monospace: true}}
)

// Width returns how wide text is, rounded up so that a box of that width holds it.
func (f Font) Width(text string) float32 { return round(f.exactWidth(text) + 1) }

func (f Font) exactWidth(text string) float32 { return fyne.MeasureText(text, f.Size, f.Style).Width }

// LineHeight returns the distance between lines of a paragraph.
func (f Font) LineHeight() float32 { return round(f.Size * 1.4) }

// Elide returns text on one line, ending in an ellipsis if it had to be cut to fit width.
func (f Font) Elide(text string, width float32) string {
	runes := []rune(strings.ReplaceAll(text, "\n", " "))
	if len(runes) <= f.mostRunes(width) && f.exactWidth(string(runes)) <= width {
		return string(runes)
	}
	kept := f.fitting(runes, "…", width)
	if kept == 0 {
		return ""
	}
	return strings.TrimRight(string(runes[:kept]), " ") + "…"
}

// Tail is Elide for a path, whose end says the most: it cuts off the start.
func (f Font) Tail(text string, width float32) string {
	if f.Elide(text, width) == text {
		return text
	}
	runes := []rune(text)
	runes = runes[max(len(runes)-f.mostRunes(width), 0):]
	cut := sort.Search(len(runes), func(n int) bool { return f.exactWidth("…"+string(runes[n:])) <= width })
	return "…" + string(runes[cut:])
}

// Wrap breaks text into lines no wider than width, between words where it can.
// It leaves out the middle of a text that is pages long, such as an error that quotes a paste.
func (f Font) Wrap(text string, width float32) []string {
	const keptAtEachEnd = 4000
	if len(text) > 2*keptAtEachEnd {
		text = strings.ToValidUTF8(text[:keptAtEachEnd]+" … "+text[len(text)-keptAtEachEnd:], "")
	}
	var lines []string
	for paragraph := range strings.Lines(text) {
		rest := []rune(strings.TrimRight(paragraph, "\n"))
		for len(rest) > 1 && width > 0 && (len(rest) > f.mostRunes(width) || f.exactWidth(string(rest)) > width) {
			cut := min(max(f.fitting(rest, "", width), 1), len(rest)-1)
			next := cut
			for space := cut; space > 0; space-- {
				if rest[space] == ' ' {
					cut, next = space, space+1
					break
				}
			}
			lines, rest = append(lines, string(rest[:cut])), rest[next:]
		}
		lines = append(lines, string(rest))
	}
	return lines
}

// fitting returns how many runes fit in width when suffix follows them.
func (f Font) fitting(runes []rune, suffix string, width float32) int {
	return sort.Search(min(len(runes), f.mostRunes(width)), func(n int) bool {
		return f.exactWidth(string(runes[:n+1])+suffix) > width
	})
}

// mostRunes bounds what can fit in width, which spares shaping all of a very long text.
func (f Font) mostRunes(width float32) int { return max(int(5*width/f.Size), 0) }
