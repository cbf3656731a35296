package grad

import "github.com/gradwire/gradwire/ops"

func init() {
	registerFlat("carry", "iteration", "predicate", "emptyStack")
	register("push", func(s step) values {
		rest := s.dy.Op("pop", nil, s.in[1])
		return values{rest, rest.Node().Output(1)}
	})
	registerMany("pop", func(n *ops.Node, dy values) values {
		return values{orZeros(dy[0], n.Output(0)).Push(orZeros(dy[1], n.Output(1)))}
	})
	register("addStacks", func(s step) values { return values{s.dy, s.dy} })
}
