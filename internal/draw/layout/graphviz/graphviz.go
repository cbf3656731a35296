// Package graphviz arranges graphs with Graphviz's dot.
//
// The library ignores cancellation, is unsafe concurrently and stalls the
// garbage collector, so it only ever runs in a child process: this same
// program, which must call Serve before it does anything else. Whatever
// happens to the child, the caller gets a layout.
package graphviz

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/gradwire/gradwire/internal/draw/layout"
)

const (
	maxNodes = 500
	maxEdges = 2000
)

// patience is how long dot may take. It is a variable so that tests need not depend on the machine's speed.
var patience = 5 * time.Second

// Arrange lays g out with dot, or with layout.Layered if g is large or dot is
// slow or fails. Its only error is that of ctx.
func Arrange(ctx context.Context, g layout.Graph) ([]layout.Point, error) {
	if positions, err := byDot(ctx, g); err == nil && ctx.Err() == nil {
		return positions, nil
	}
	return layout.LayeredContext(ctx, g)
}

func byDot(ctx context.Context, g layout.Graph) ([]layout.Point, error) {
	links := g.Links()
	if len(g.Sizes) > maxNodes || len(links) > maxEdges {
		return nil, fmt.Errorf("dot is slow beyond %d nodes or %d wires", maxNodes, maxEdges)
	}
	// Dot would stack isolated nodes in one tall column, so they are packed afterwards.
	isolated := slices.Repeat([]bool{true}, len(g.Sizes))
	for _, e := range links {
		isolated[e.From], isolated[e.To] = false, false
	}
	var plain []byte
	if len(links) > 0 {
		var err error
		if plain, err = runChild(ctx, writeDot(g.Sizes, links, isolated)); err != nil {
			return nil, err
		}
	}
	positions, err := readPlain(plain, g.Sizes, isolated)
	if err != nil {
		return nil, err
	}
	positions = layout.Place(g, positions, isolated)
	layout.SeparateGroups(g, positions)
	return positions, nil
}

func runChild(ctx context.Context, source []byte) ([]byte, error) {
	// Without this, a program that forgot to call Serve would start itself for ever.
	if !serving.Load() {
		return nil, errors.New("this program does not serve dot")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("starting dot: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var complaint bytes.Buffer
	child := exec.CommandContext(ctx, self)
	child.Env = append(os.Environ(), childVariable+"=1")
	child.Stdin, child.Stderr = bytes.NewReader(source), &complaint
	plain, err := child.Output()
	switch {
	case err == nil:
		return plain, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("dot took more than %v", patience)
	case complaint.Len() > 0:
		firstLine, _, _ := strings.Cut(complaint.String(), "\n")
		return nil, fmt.Errorf("dot failed: %s", firstLine)
	}
	return nil, fmt.Errorf("dot failed: %w", err)
}
