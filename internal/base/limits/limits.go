// Package limits states how large and how deep a user's file may be.
//
// Each limit lies well above real use, and a reader refuses what passes one
// before it allocates for it. Below them, only memory decides: see package memory.
// docs/limits.md has the same numbers, and a test holds the two together.
package limits

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/base/humanize"
)

const (
	// Nodes is the most in a graph file, and the most operators in a model once its functions are expanded.
	Nodes = 4_000_000
	// BodyNesting is how many loops and branches may lie inside one another in a graph file.
	BodyNesting = 64
	// ModelNesting is the same for the graphs of an ONNX model.
	ModelNesting = 32
	// CallNesting is how deep a model's local functions may call one another.
	CallNesting = 64
	// JSONNesting is how many lists and objects may lie inside one another. encoding/json reads no more.
	JSONNesting = 10_000
	// Rank is the most axes of a tensor.
	Rank = 32
	// Elements is the most in a tensor. It keeps every byte count and offset far from overflow.
	Elements = 1 << 56
	// PictureSide is the most pixels along either side of a picture.
	PictureSide = 1 << 20
	// UnpackedBytes is what any archive may unpack to.
	UnpackedBytes = 2 << 30
	// UnpackedRatio bounds an archive that unpacks to more, as a multiple of its own size.
	UnpackedRatio = 200
)

// ErrNodes is the error for passing Nodes.
var ErrNodes = fmt.Errorf("it has more than %d nodes, which is the limit", Nodes)

// Unpacked returns the most bytes that an archive of a size may unpack to.
func Unpacked(size int) int64 { return max(UnpackedBytes, UnpackedRatio*int64(size)) }

// UnpackedError is the error for passing Unpacked.
func UnpackedError(size int) error {
	return fmt.Errorf("it unpacks to more than %s, which is the limit for an archive of %s: if you trust it, unpack it first",
		humanize.Bytes(Unpacked(size)), humanize.Bytes(int64(size)))
}
