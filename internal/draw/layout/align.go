package layout

import "slices"

// align gives each slot a height on the page, as level with its neighbours as
// the order of its column allows. It lines up tops, since ports hang from them.
func (g *grid) align() {
	for range sweeps {
		for _, members := range slices.Backward(g.columns) {
			g.settle(members, func(s *slot) []int { return s.right })
		}
		for _, members := range g.columns {
			g.settle(members, func(s *slot) []int { return s.left })
		}
	}
	// The last sweep moved consumers, so let their sources catch up.
	for _, members := range slices.Backward(g.columns) {
		g.settle(members, func(s *slot) []int {
			if len(s.left) == 0 {
				return s.right
			}
			return nil
		})
	}
}

// weight is how hard a slot holds its place and draws its neighbours. Sources
// give way, so that a chain of layers runs straight past its parameters. Lanes
// hold, so that the nodes that a wire skips step aside and leave it in sight.
func (s *slot) weight() float64 {
	switch {
	case s.node == lane:
		return 1e3
	case len(s.left) == 0:
		return 1e-3
	}
	return 1
}

// settle moves a column's slots as near to the mean of their neighbours as
// they can be without overlapping. Less the room that the slots above need,
// that is an isotonic regression, solved by pooling adjacent violators.
func (g *grid) settle(members []int, neighbours func(*slot) []int) {
	type pool struct {
		sum, weight float64
		count       int
	}
	var pools []pool
	above := 0.0
	for _, i := range members {
		s := &g.slots[i]
		p := pool{s.weight() * (g.level(s, neighbours(s)) - above), s.weight(), 1}
		for ; len(pools) > 0; pools = pools[:len(pools)-1] {
			last := pools[len(pools)-1]
			if last.sum/last.weight <= p.sum/p.weight {
				break
			}
			p = pool{p.sum + last.sum, p.weight + last.weight, p.count + last.count}
		}
		pools = append(pools, p)
		above += s.size.Y + RowGap
	}
	above = 0
	for _, p := range pools {
		for _, i := range members[:p.count] {
			g.slots[i].y = p.sum/p.weight + above
			above += g.slots[i].size.Y + RowGap
		}
		members = members[p.count:]
	}
}

// level returns where s would be in line with the others, if there are any.
func (g *grid) level(s *slot, others []int) float64 {
	if len(others) == 0 {
		return s.y
	}
	var sum, weight float64
	for _, i := range others {
		sum += g.slots[i].weight() * g.slots[i].y
		weight += g.slots[i].weight()
	}
	return sum / weight
}
