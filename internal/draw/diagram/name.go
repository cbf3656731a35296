package diagram

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gradwire/gradwire/internal/draw/render"
	"github.com/gradwire/gradwire/internal/edit"
)

// moduleOf removes what PyTorch's exporter adds to a module's path: the operator, which a box shows anyway.
func moduleOf(name string) (module string, exported bool) {
	module, exported = strings.CutSuffix(name, "_output_0")
	notWord := func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	if cut := strings.LastIndexFunc(module, notWord); exported && cut > 0 && module[cut] == '/' {
		if first, _ := utf8.DecodeRuneInString(module[cut+1:]); unicode.IsUpper(first) {
			module = module[:cut]
		}
	}
	return module, exported
}

// madeUp begins the names that PyTorch's exporter invents, which tell a reader nothing.
const madeUp = "onnx::"

// ShortName keeps the end of a long name made of scopes, which is the part that tells it from its neighbours.
func ShortName(name string) string {
	const fits = 14
	short, _ := moduleOf(name)
	for len(short) > fits {
		cut := strings.IndexByte(short, '/')
		if cut < 0 {
			cut = strings.IndexByte(short, '.')
		}
		if cut < 0 || len(short)-cut < 3 {
			break
		}
		short = short[cut+1:]
	}
	if short = strings.TrimPrefix(short, "/"); short == "" {
		return name
	}
	return short
}

// modules counts the boxes that come from each of an exported model's modules, or from those inside it.
func (d *Diagram) modules() map[string]int {
	counts := map[string]int{}
	for _, box := range d.Boxes {
		result := box.Result().Node
		if module, exported := moduleOf(result); exported {
			for ; module != ""; module = edit.ParentGroup(module) {
				counts[module]++
			}
		}
	}
	return counts
}

// tellApart puts the operator back in the title of a box that shares its module, since they would all read alike.
func tellApart(n *render.Node, box *Box, modules func() map[string]int) {
	id := box.Result().Node
	if module, exported := moduleOf(id); exported && n.Title == ShortName(id) && modules()[module] > 1 {
		n.Title = ShortName(strings.TrimSuffix(id, "_output_0"))
	}
}
