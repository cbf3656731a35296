package diagram

import (
	"regexp"
	"strings"

	"github.com/gradwire/gradwire/internal/render"
)

// exported matches what PyTorch's exporter adds to a module's path: the operator, which a box shows anyway.
var exported = regexp.MustCompile(`(?:(.)/[A-Z]\w*)?_output_0$`)

// madeUp begins the names that PyTorch's exporter invents, which tell a reader nothing.
const madeUp = "onnx::"

// ShortName keeps the end of a long name made of scopes, which is the part that tells it from its neighbours.
func ShortName(name string) string {
	const fits = 14
	short := exported.ReplaceAllString(name, "$1")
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

// tellApart puts the operator back in the titles of boxes from one module, which would all read alike.
func (d *Diagram) tellApart(nodes []render.Node) {
	inModule := map[string][]int{}
	for i, box := range d.Boxes {
		if id := box.Result().Node; exported.MatchString(id) && nodes[i].Title == ShortName(id) {
			module := exported.ReplaceAllString(id, "$1")
			inModule[module] = append(inModule[module], i)
		}
	}
	for _, alike := range inModule {
		for _, i := range alike {
			if len(alike) > 1 {
				nodes[i].Title = ShortName(strings.TrimSuffix(d.Boxes[i].Result().Node, "_output_0"))
			}
		}
	}
}
