package grad

import "github.com/gradwire/gradwire/ops"

func init() {
	registerFlat("iota", "argsort")
	registerFirst("conceal", func(s step) ops.Value { return s.dy })
	registerFirst("gatherElements", func(s step) ops.Value { return indexing{s}.put(s.x.ZerosLike(), s.dy, "add") })
	register("indexAdd", func(s step) values { return values{s.dy, {}, s.like("gather", s.dy, s.in[1])} })
	register("scatterElements", func(s step) values {
		dx, dUpdates := scatterRules[s.Text("reduction")](indexing{s}, s.in[2])
		return values{dx, {}, dUpdates}
	})
}

// indexing is a step whose second input holds positions along "axis".
type indexing struct{ step }

func (s indexing) take(from ops.Value) ops.Value { return from.GatherElements(s.in[1], s.Int("axis")) }

func (s indexing) put(into, updates ops.Value, reduction string) ops.Value {
	return into.ScatterElements(s.in[1], updates, s.Int("axis"), reduction)
}

var scatterRules = map[string]func(s indexing, updates ops.Value) (dx, dUpdates ops.Value){
	"none": backOverwrite, "mul": backScatterProduct, "max": backScatterExtreme, "min": backScatterExtreme,
	"add": func(s indexing, _ ops.Value) (dx, dUpdates ops.Value) { return s.dy, s.take(s.dy) },
}

// backOverwrite gives nothing to an update that a later one replaced.
func backOverwrite(s indexing, updates ops.Value) (dx, dUpdates ops.Value) {
	turns := updates.ShapeOf().Iota()
	last := s.take(s.put(turns.Scalar(0).BroadcastLike(s.x), turns, "none"))
	return s.put(s.dy, updates.ZerosLike(), "none"), unless(turns.Neq(last), s.take(s.dy))
}

func backScatterExtreme(s indexing, updates ops.Value) (dx, dUpdates ops.Value) {
	stayed, won := s.x.Eq(s.y), updates.Eq(s.take(s.y))
	share := s.dy.Div(s.put(stayed, won, "add"))
	return share.Mul(stayed), s.take(share).Mul(won)
}

// backScatterProduct treats zeros as backProd does.
func backScatterProduct(s indexing, updates ops.Value) (dx, dUpdates ops.Value) {
	others := func(v ops.Value) ops.Value { return s.take(s.put(s.x.ZerosLike(), v, "add")).Sub(v) }
	zero, one := updates.EqScalar(0), updates.Scalar(1)
	nonzero, otherZeros := zero.Where(one, updates), others(zero)
	factor := otherZeros.Where(others(zero.Mul(updates)).Mul(otherZeros.EqScalar(1)), one)
	return s.put(s.dy, updates, "mul"), s.take(s.dy.Mul(s.put(s.x, nonzero, "mul"))).Div(nonzero).Mul(factor)
}
