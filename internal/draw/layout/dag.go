package layout

import "slices"

// dag is a graph whose cycles have been broken by turning edges round.
type dag struct {
	in, out [][]int
	order   []int // producers before consumers
}

// newDAG orders the nodes by a depth-first search, which leaves only the edges
// that close a cycle pointing backwards.
func newDAG(g Graph) *dag {
	count, links := len(g.Sizes), g.Links()
	out, fed := make([][]int, count), make([]bool, count)
	for _, e := range links {
		out[e.From], fed[e.To] = append(out[e.From], e.To), true
	}
	d := &dag{in: make([][]int, count), out: make([][]int, count)}
	seen := make([]bool, count)
	// Starting from the sources enters each cycle where its data does.
	for _, startInCycle := range []bool{false, true} {
		for n := range count {
			if fed[n] == startInCycle {
				d.order = postorder(d.order, n, out, seen)
			}
		}
	}
	slices.Reverse(d.order)
	rank := make([]int, count)
	for i, n := range d.order {
		rank[n] = i
	}
	for _, e := range links {
		if rank[e.From] > rank[e.To] {
			e.From, e.To = e.To, e.From
		}
		d.out[e.From], d.in[e.To] = append(d.out[e.From], e.To), append(d.in[e.To], e.From)
	}
	return d
}

// postorder appends the unseen nodes that root reaches, each after those it leads to.
func postorder(order []int, root int, next [][]int, seen []bool) []int {
	if seen[root] {
		return order
	}
	type visit struct{ node, edge int }
	seen[root] = true
	for stack := []visit{{root, 0}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.edge == len(next[top.node]) {
			order, stack = append(order, top.node), stack[:len(stack)-1]
			continue
		}
		n := next[top.node][top.edge]
		top.edge++
		if !seen[n] {
			seen[n], stack = true, append(stack, visit{n, 0})
		}
	}
	return order
}

// columns puts each node to the right of its producers. Then it pulls nodes up
// to their first consumer where that lengthens no more edges than it shortens,
// which brings sources, and the chains that prepare them, to where they are used.
func (d *dag) columns() []int {
	column := make([]int, len(d.order))
	for _, n := range d.order {
		for _, producer := range d.in[n] {
			column[n] = max(column[n], column[producer]+1)
		}
	}
	for _, n := range slices.Backward(d.order) {
		if len(d.out[n]) == 0 || len(d.out[n]) < len(d.in[n]) {
			continue
		}
		first := column[d.out[n][0]]
		for _, consumer := range d.out[n] {
			first = min(first, column[consumer])
		}
		column[n] = first - 1
	}
	return column
}

// components lists the connected parts, each in order of node index.
func (d *dag) components() [][]int {
	neighbours := make([][]int, len(d.order))
	for n := range neighbours {
		neighbours[n] = slices.Concat(d.in[n], d.out[n])
	}
	var parts [][]int
	seen := make([]bool, len(d.order))
	for n := range neighbours {
		if part := postorder(nil, n, neighbours, seen); len(part) > 0 {
			slices.Sort(part)
			parts = append(parts, part)
		}
	}
	return parts
}
