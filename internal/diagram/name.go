package diagram

import (
	"regexp"
	"strings"
)

// exported matches what PyTorch's exporter adds to a module's path: the operator, which a box shows anyway.
var exported = regexp.MustCompile(`(?:(.)/[A-Z]\w*)?_output_0$`)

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
