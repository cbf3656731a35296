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
//
// # Building
//
// [Graph.Input], [Graph.Variable] and [Graph.Constant] make the first values,
// and the methods of [Value] apply ops to them. [Value.Op] applies any op by
// name, with any attributes. [Graph.While], [Graph.For] and [Graph.Case] make
// loops and branches. Element types are never promoted: use [Value.Cast].
//
// # Reading
//
// [Sort] lists the nodes that some values depend on. A [Node] gives its op,
// inputs, attributes, outputs and bodies, and [Value.Type] gives a type.
//
// # Adding an op
//
// [Register] takes a [Def], whose functions are given a [Call]. Packages grad
// and exec/cpu take its gradient rule and kernel, unless it has an Expand.
//
// # For readers, rewriters and compilers of graphs
//
// [Graph.Add], [Graph.OpenLoop], [Graph.OpenBranch], [Graph.Fork],
// [Graph.Deriving], [Graph.Record], [Node.Expand] and [Node.Recheck] are what
// packages model, grad and exec work with. Building a graph needs none of them.
package ops
