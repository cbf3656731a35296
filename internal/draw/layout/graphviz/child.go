package graphviz

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	library "github.com/goccy/go-graphviz"

	"github.com/gradwire/gradwire/internal/draw/layout/graphviz/wasmcache"
)

const childVariable = "GRADWIRE_DOT_CHILD"

// serving records that Serve was called, and so that a child would call it too.
var serving atomic.Bool

// The library is imported here, so by now it has been initialised.
func init() { wasmcache.Release() }

// Serve returns at once in an ordinary process. In a child of Arrange it runs
// dot and exits. Call it first in main, and in TestMain.
func Serve() {
	if os.Getenv(childVariable) == "" {
		serving.Store(true)
		return
	}
	// The parent may die before it can kill a slow child.
	time.AfterFunc(2*patience, func() { os.Exit(1) })
	if err := runDot(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// runDot frees nothing, since the process is about to end.
func runDot(in io.Reader, out io.Writer) error {
	source, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	ctx := context.Background()
	dot, err := library.New(ctx)
	if err != nil {
		return err
	}
	graph, err := library.ParseBytes(source)
	if err != nil {
		return err
	}
	return dot.Render(ctx, graph, "plain", out)
}
