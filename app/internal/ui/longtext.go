package ui

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/internal/base/humanize"
)

// Fyne takes the square of a line's length to place the cursor in it or to wrap it,
// so a field shows at most so many characters. Either takes about a quarter of a second.
const longestLine, longestParagraphs = 1000, 5000

// tokens holds texts that are too long for a field, by the short token that it shows for each.
type tokens map[string]string

// shorten returns text itself if it fits the room, and otherwise a token for it.
func (t tokens) shorten(text string, room int) string {
	const headLength = 20
	length := utf8.RuneCountInString(text)
	if length <= max(room, 4*headLength) {
		return text
	}
	head := strings.Join(strings.Fields(fmt.Sprintf("%.*s", headLength, text)), " ")
	token := fmt.Sprintf("‹%s… %s›", head, humanize.Count(length, "character"))
	for n := 2; t[token] != "" && t[token] != text; n++ {
		token = fmt.Sprintf("‹%s… %s (%d)›", head, humanize.Count(length, "character"), n)
	}
	t[token] = text
	return token
}

// expand undoes shorten, wherever in shown the tokens are.
func (t tokens) expand(shown string) string {
	if len(t) == 0 {
		return shown
	}
	var pairs []string
	for token, text := range t {
		pairs = append(pairs, token, text)
	}
	return strings.NewReplacer(pairs...).Replace(shown)
}

// fieldClipboard stands between a field and the clipboard, which never sees a token.
type fieldClipboard struct {
	fyne.Clipboard
	field *Entry
}

func (c fieldClipboard) SetContent(shown string) { c.Clipboard.SetContent(c.field.long.expand(shown)) }

func (c fieldClipboard) Content() string {
	e, text := c.field, c.Clipboard.Content()
	if !e.MultiLine {
		text = strings.ReplaceAll(text, "\n", " ")
	}
	staying := utf8.RuneCountInString(e.Entry.Text) - utf8.RuneCountInString(e.SelectedText())
	return e.long.shorten(text, e.room()-staying)
}
