// Package picture draws a checked graph into files for other programs.
//
// DOT and SVG show every node, with its whole id as text, and bodies nested in
// their owners, and the notes. PNG shows the top level as the canvas does.
package picture

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/gradwire/gradwire/internal/draw/diagram"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// caption returns the line under a node's id: its op and types.
func caption(e *model.Entry) string {
	words := []string{e.Node.Op}
	for _, out := range diagram.Outputs(e) {
		words = append(words, out.Type)
	}
	return strings.Join(words, "  ")
}

// visible replaces the characters that neither format can hold with their pictures.
func visible(text string) string {
	return strings.Map(func(c rune) rune {
		const controlPictures = 0x2400
		switch {
		case c < ' ':
			return controlPictures + c
		case unicode.IsControl(c) || c == 0xfffe || c == 0xffff:
			return unicode.ReplacementChar
		}
		return c
	}, text)
}

func bodyTitle(s *model.Scope) string {
	if s.Owner.Node.Is(ops.Branch) {
		return "branch " + strconv.Itoa(s.Place[len(s.Place)-1].Body)
	}
	return "body"
}
