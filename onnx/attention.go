package onnx

import (
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func init() {
	converters["Attention"] = attention
	define(map[string]func(*call) ops.Value{"RotaryEmbedding": rotaryEmbedding})
}

// These are optional inputs of Attention.
const maskInput, pastKeys, pastValues, lengthsInput = 3, 4, 5, 6

// byHead returns x as [batch, heads, sequence, size]. If it has three axes, an attribute counts the heads.
func (c *call) byHead(x ops.Value, heads string) ops.Value {
	if rank(x) == 4 {
		return x
	}
	if rank(x) != 3 || c.int(heads, 0) < 1 {
		refuse("it needs inputs of 4 axes, or of 3 and the attribute %s", heads)
	}
	count := c.vector(c.int(heads, 0))
	return moved(c.reshape(x, c.sizes(x, 0, 2), count, c.size(x, 2).Div(count)), 2, 1)
}

// likeInput undoes byHead for a result.
func (c *call) likeInput(y ops.Value) ops.Value {
	if rank(c.in(0)) == 4 {
		return y
	}
	y = moved(y, 1, 2)
	return c.reshape(y, c.sizes(y, 0, 2), c.extent(y, 2, 4))
}

// shared repeats each head of x for the group of the queries' heads that uses it.
func (c *call) shared(x, queries ops.Value) ops.Value {
	have, want := c.size(x, 1), c.size(queries, 1)
	if heads := shape(x)[1]; heads == 1 || heads > 1 && heads == shape(queries)[1] {
		return x
	}
	return x.Gather(want.Iota().Mul(have).Div(want), 1)
}

func attention(c *call) values {
	queries, keys, contents := c.byHead(c.in(0), "q_num_heads"), c.byHead(c.in(1), "kv_num_heads"), c.byHead(c.in(2), "kv_num_heads")
	past := c.vector(0)
	if c.has(pastKeys) {
		keys, contents, past = c.in(pastKeys).Concat(2, keys), c.in(pastValues).Concat(2, contents), c.size(c.in(pastKeys), 2)
	}
	scale := queries.Scalar(c.float("scale", 0))
	if !c.given("scale") {
		scale = queries.SizeOf(3).PowScalar(-0.5)
	}
	scores := product(queries.Mul(scale), c.shared(keys, queries), false, true)
	capped := scores
	if limit := c.float("softcap", 0); limit > 0 {
		capped = scores.DivScalar(limit).Tanh().MulScalar(limit)
	}
	// The standard had the mask first until ONNX 1.21, but a cap after it lets masked keys through.
	masked := c.masked(capped, past)
	weights := c.shares(masked)
	stages := values{scores, capped, masked, weights}
	y := as(weights, dtype(contents)).MatMul(c.shared(contents, queries))
	return values{c.likeInput(y), keys, contents, stages[axisIn(c.int("qk_matmul_output_mode", 0), len(stages))]}
}

// shares is the softmax of the scores, but with zeros, and no gradient, for a query that may see no key.
func (c *call) shares(scores ops.Value) ops.Value {
	if !c.has(maskInput) && !c.has(lengthsInput) {
		return scores.Op("softmax", nil)
	}
	zero := scores.Scalar(0)
	seen := reduced("sum", scores.Neq(c.extreme(scores, -1)), []int{-1}, true)
	return seen.Where(seen.Where(scores, zero).Op("softmax", nil), zero)
}

// masked lowers the scores of the keys that a query must not see. past keys come before the first query.
func (c *call) masked(scores, past ops.Value) ops.Value {
	hidden, keys := c.extreme(scores, -1), c.along(scores, 3)
	if mask := c.optional(maskInput); mask.Wired() {
		if dtype(mask) == tensor.Bool {
			mask = mask.Where(scores.Scalar(0), hidden)
		}
		mask = as(mask, dtype(scores))
		if last := rank(mask) - 1; c.since(24) && last >= 0 {
			// A mask may stop short of the last keys, unless it has one entry for all.
			size := c.size(mask, last)
			missing := c.size(scores, 3).Sub(size).Mul(size.SubScalar(1).MinScalar(1))
			mask = c.padWith(mask, c.filled(rank(mask), 0), c.join(c.filled(last, 0), missing), hidden)
		}
		scores = scores.Add(mask)
	}
	if c.flag("is_causal") {
		scores = test("lte", keys, c.along(scores, 2).Add(past)).Where(scores, hidden)
	}
	if c.has(lengthsInput) {
		scores = test("lt", keys, alongAxis(c.in(lengthsInput), 0, 4)).Where(scores, hidden)
	}
	return scores
}

func rotaryEmbedding(c *call) ops.Value {
	const positionsInput = 3
	x, width := c.byHead(c.in(0), "num_heads"), c.vector(c.int("rotary_embedding_dim", 0))
	if !c.flag("rotary_embedding_dim") {
		width = c.size(x, 3)
	}
	zero, half := c.vector(0), width.DivScalar(2)
	angle := func(input int) ops.Value {
		cache := c.in(input)
		if c.has(positionsInput) {
			cache = c.lookUp(input, c.in(positionsInput))
		}
		return c.between(cache, 2, zero, half).ExpandDims(1)
	}
	cos, sin, turning := angle(1), angle(2), c.between(x, 3, zero, width)
	a, b, pairAxis := c.between(x, 3, zero, half), c.between(x, 3, half, width), 3
	if c.flag("interleaved") {
		a, b, pairAxis = cut(turning, 3, 0, ops.Open, 2), cut(turning, 3, 1, ops.Open, 2), 4
	}
	a, b = a.Mul(cos).Sub(b.Mul(sin)), a.Mul(sin).Add(b.Mul(cos))
	y := a.ExpandDims(pairAxis).Concat(pairAxis, b.ExpandDims(pairAxis)).ReshapeLike(turning)
	if c.flag("rotary_embedding_dim") {
		y = y.Concat(3, cut(x, 3, c.int("rotary_embedding_dim", 0), ops.Open, 1))
	}
	return c.likeInput(y)
}
