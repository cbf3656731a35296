package ops

// Sort returns the nodes that the values depend on, each after its operands.
// It does not enter bodies: see Body.Nodes.
func Sort(values ...Value) []*Node { return SortWithin(values, func(*Node) bool { return true }) }

// SortWithin is Sort that stops at, and leaves out, the nodes that are not inside.
func SortWithin(roots []Value, inside func(*Node) bool) []*Node {
	type visit struct {
		node *Node
		left []Value
	}
	var order []*Node
	seen := nodeSet{}
	stack := []visit{{left: roots}}
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if len(top.left) == 0 {
			if top.node != nil {
				order = append(order, top.node)
			}
			stack = stack[:len(stack)-1]
			continue
		}
		next := top.left[0].node
		top.left = top.left[1:]
		if next != nil && !seen.has(next) && inside(next) {
			seen.add(next)
			stack = append(stack, visit{next, next.Operands()})
		}
	}
	return order
}

// nodeSet has a bit for each node. Nodes made together share a word, so it stays in the cache where a map of nodes would not.
type nodeSet map[nodeWord]uint64

type nodeWord struct {
	graph *Graph
	index int
}

func (s nodeSet) has(n *Node) bool { return s[nodeWord{n.graph, n.serial / 64}]>>(n.serial%64)&1 == 1 }

func (s nodeSet) add(n *Node) { s[nodeWord{n.graph, n.serial / 64}] |= 1 << (n.serial % 64) }
