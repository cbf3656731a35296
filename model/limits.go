package model

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/format/notation"
)

// verifyLimits refuses JSON that passes a limit, or that would not fit in memory as a
// checked document. It allocates next to nothing, and the text need not be valid.
// It is written by hand because with json.Decoder's tokens BenchmarkOpen takes 1.9 times as long, and 1.4 times the memory.
func verifyLimits(text []byte) error {
	// The figures cover the heap at its largest, gaps included, while a graph is checked, planned and run. An entry
	// is any member of an object or a list, apart from the elements of a "value". An object is any but a node.
	const bytesPerNode, bytesPerObject, bytesPerEntry = 3400, 1600, 130
	var nodes, objects, entries int64
	var holdsNodes []bool // for each list and object that is open
	var word []byte       // the string just read, with its quotes, which before a bracket is a member's name
	valueDepth := 0
	for at := 0; at < len(text); at++ {
		switch c, depth := text[at], len(holdsNodes); c {
		case '"':
			word = text[at : at+notation.StringLength(text[at:])]
			at += len(word) - 1
		case ',':
			if word = nil; valueDepth == 0 {
				entries++
			}
		case '[', '{':
			if depth == limits.JSONNesting {
				return fmt.Errorf("line %d: lists and objects are nested more than %d deep, which is the limit",
					1+bytes.Count(text[:at], []byte("\n")), limits.JSONNesting)
			}
			if depth > 0 && holdsNodes[depth-1] {
				if nodes++; nodes > limits.Nodes {
					return limits.ErrNodes
				}
			} else if c == '{' {
				objects++
			}
			if valueDepth == 0 && c == '[' && string(word) == `"value"` && depth > 1 && holdsNodes[depth-2] {
				valueDepth = depth + 1
			}
			holdsNodes, word = append(holdsNodes, c == '[' && string(word) == `"nodes"`), nil
		case ']', '}':
			if holdsNodes = holdsNodes[:max(depth-1, 0)]; depth == valueDepth {
				valueDepth = 0
			}
		}
	}
	// The text is copied in one piece.
	size := int64(len(text))
	whole := size + nodes*bytesPerNode + objects*bytesPerObject + entries*bytesPerEntry
	if err := cmp.Or(memory.CheckPieces(whole), memory.Check(size)); err != nil {
		return fmt.Errorf("the graph %w", err)
	}
	return nil
}
