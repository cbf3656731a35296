package grad

import (
	"slices"

	"github.com/gradwire/gradwire/internal/geom"
	"github.com/gradwire/gradwire/ops"
)

func init() {
	registerFlat("oneHot")
	reducing("softmax", func(r reduction) ops.Value { return r.y.Mul(r.dy.Sub(r.over("sum", r.dy.Mul(r.y)))) })
	reducing("logSoftmax", func(r reduction) ops.Value { return r.dy.Sub(r.y.Exp().Mul(r.over("sum", r.dy))) })
	register("crossEntropy", backCrossEntropy)
	register("addBias", func(s step) values {
		return values{s.dy, s.dy.Sum(slices.Delete(geom.Count(s.x.Type().Rank()), 1, 2)...)}
	})
	// The same stream and pass draw the same mask.
	registerFirst("dropout", func(s step) ops.Value { return s.like("dropout", s.dy, s.in[1]) })
	registerMany("standardize", backStandardize)

	// The three convolutions are the sides of one form that is linear in each of image, filters and response.
	register("convolution", func(s step) values {
		return values{s.like("convolutionTranspose", s.dy, s.in[1], s.x), s.like("filterGradient", s.dy, s.x, s.in[1])}
	})
	register("convolutionTranspose", func(s step) values {
		return values{s.like("convolution", s.dy, s.in[1]), s.like("filterGradient", s.x, s.dy, s.in[1])}
	})
	register("filterGradient", func(s step) values {
		return values{s.like("convolution", s.in[1], s.dy), s.like("convolutionTranspose", s.x, s.dy, s.in[1])}
	})

	registerFirst("maxpool", func(s step) ops.Value { return s.like("maxpoolGradient", s.dy, s.x) })
	registerFirst("maxpoolGradient", func(s step) ops.Value { return s.like("maxpoolSelect", s.dy, s.in[1]) })
	registerFirst("maxpoolSelect", func(s step) ops.Value { return s.like("maxpoolGradient", s.dy, s.in[1]) })
	registerFirst("avgpool", func(s step) ops.Value { return s.like("avgpoolGradient", s.dy, s.x) })
	registerFirst("avgpoolGradient", func(s step) ops.Value { return s.like("avgpool", s.dy) })
}

func backCrossEntropy(s step) values {
	logits, labels := s.in[0], s.in[1]
	perRow := s.dy.Div(logits.SizeOf(0))
	probabilities := logits.Softmax(1)
	if labels.Type().Rank() == 1 {
		return values{probabilities.Sub(labels.OneHot(logits)).Mul(perRow)}
	}
	// Rows of labels need not add up to 1.
	mass := labels.Op("sum", ops.Attrs{"axes": ops.Ints{1}, "keepDims": ops.Bool(true)})
	return values{probabilities.Mul(mass).Sub(labels).Mul(perRow), logits.LogSoftmax(1).Mul(perRow.Neg())}
}

func backStandardize(n *ops.Node, dy values) values {
	x, y := n.Inputs()[0], n.Output(0)
	r := newReduction(step{Call: n.Call(), x: x})
	deviation := n.Output(2).AddScalar(r.Float("epsilon")).Sqrt()
	count := x.SizeOf(r.axes...)
	var dx ops.Value
	if g := dy[0]; g.Wired() {
		dx = g.Sub(r.over("mean", g)).Sub(y.Mul(r.over("mean", g.Mul(y)))).Div(deviation)
	}
	if dMean := dy[1]; dMean.Wired() {
		dx = plus(dx, dMean.Div(count).BroadcastLike(x))
	}
	if dVariance := dy[2]; dVariance.Wired() {
		dx = plus(dx, y.Mul(dVariance.Mul(deviation).MulScalar(2).Div(count)))
	}
	return values{dx}
}
