package ops

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
)

// provenance is where a node came from.
type provenance struct {
	// callers is resolved to a file and line only when someone asks.
	callers    []uintptr
	forward    *Node
	derivation *Derivation
}

// modulePrefix starts the name of every function in this module.
var modulePrefix = strings.TrimSuffix(reflect.TypeFor[Node]().PkgPath(), "ops")

func callers() []uintptr {
	const deepestBuilder = 8
	counters := make([]uintptr, deepestBuilder)
	return counters[:runtime.Callers(3, counters)]
}

// Forward returns the node whose gradient this one is part of, or nil.
func (n *Node) Forward() *Node { return n.provenance.forward }

// Position returns the Go file and line that made the node, or that made its
// forward node. It is empty for a node from a document.
func (n *Node) Position() string {
	for n.provenance.forward != nil {
		n = n.provenance.forward
	}
	frames := runtime.CallersFrames(n.provenance.callers)
	for more := len(n.provenance.callers) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, modulePrefix+"ops.") || strings.HasSuffix(frame.File, "_test.go") {
			return fmt.Sprintf("%s:%d", frame.File, frame.Line)
		}
	}
	return ""
}

// Deriving runs build, and records forward as the Forward of the nodes that it adds.
func (g *Graph) Deriving(forward *Node, build func()) {
	before := g.forward
	defer func() { g.forward = before }()
	g.forward = forward
	build()
}

// Derivation records one gradient, so that a saved graph can tell when that is stale. Package grad makes it.
type Derivation struct {
	Objective Value
	// Gradients has the gradient for each of Wrt.
	Wrt, Gradients []Value
}

// Derivation returns the gradient that the node is part of, or nil. The caller must not change it.
func (n *Node) Derivation() *Derivation { return n.provenance.derivation }

// Record runs build, and records d as the Derivation of the nodes that it adds.
func (g *Graph) Record(d *Derivation, build func()) {
	before := g.derivation
	defer func() { g.derivation = before }()
	g.derivation = d
	build()
}

// countDerived refuses a gradient that outgrows memory. It may be twenty times the size of a graph that fitted.
func (g *Graph) countDerived() error {
	const bytesToSaveOrPlan = 2500
	if g.derivation == nil {
		return nil
	}
	if err := g.derived.Count(bytesToSaveOrPlan); err != nil {
		return fmt.Errorf("the gradient %w", err)
	}
	return nil
}
