package assets

import _ "embed" // for the directive below

//go:embed icon.png
var icon []byte

// Icon returns the program's icon as a 256-pixel PNG file, which the caller
// must not change. It is rendered from icon.svg.
func Icon() []byte { return icon }
