// Package assets holds what is built into the program: its version, its icon and the example graphs.
package assets

import (
	"embed"
	"io/fs"
)

// Version is the program's. FyneApp.toml repeats it, since go install does not read that file.
const Version = "0.1.0"

//go:embed examples/*.json
var examples embed.FS

// Examples returns the example graph files, each of which runs as it is.
func Examples() fs.FS {
	files, _ := fs.Sub(examples, "examples") // the name is valid
	return files
}
