// Package ops holds the registry of operations, the checked graph, and the
// builders that make one.
//
// A Node exists only by passing its op's verifier and judge, and what it
// computes never changes. It holds no results, devices or gradients. A builder
// that fails returns a Value whose Err says why, and every Value built on that
// one carries the same error, so a whole expression needs one check:
//
//	g := ops.NewGraph()
//	x := g.Input("x", tensor.Float32, tensor.Unknown, 3)
//	w := g.Variable("w", tensor.Zeros(tensor.Float32, 3, 1))
//	loss := x.MatMul(w).Relu().Mean()
//	if err := loss.Err(); err != nil { ... }
//
// One goroutine at a time may add to a Graph. Any number may read its nodes.
package ops
