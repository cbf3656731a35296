//go:build !purego

package conv

import "github.com/gradwire/gradwire/exec/cpu/internal/isa"

func (t *tile) run() {
	switch wide := isa.Wide && t.cols > lanes; {
	case !isa.SIMD:
		t.portable()
	case wide && t.lanewise:
		lanewiseAVX512(t)
	case wide && t.cols > panelWidth:
		multiplyPairAVX512(t)
	case wide:
		multiplyAVX512(t)
	case t.lanewise:
		lanewiseAVX2(t)
	default:
		multiplyAVX2(t)
	}
}

const lanes = 8

const (
	squareA, squareB = pointA * pointA, pointB * pointB
	divisorA         = 2 * squareA * (squareA - squareB)
	divisorB         = 2 * squareB * (squareB - squareA)
)

// powers are the coefficients of the transforms.
var powers = [...]float32{
	pointA, pointB, squareA, squareB, pointA * squareA, pointB * squareB, squareA * squareB, squareA + squareB,
	1 / (squareA * squareB), 1 / divisorA, pointA / divisorA, squareA / divisorA, 1 / divisorB, pointB / divisorB, squareB / divisorB,
}

// run ends on a vector that overlaps the one before, so that an element's rounding does not depend on its place.
func (t *transform) run(m mix) {
	if !isa.SIMD || t.width < lanes {
		t.portable(m)
		return
	}
	if t.width%lanes == 0 {
		t.inVectors(m)
		return
	}
	head, tail := *t, *t
	head.width -= t.width % lanes
	tail.dst, tail.src, tail.width = t.dst[t.width-lanes:], t.src[t.width-lanes:], lanes
	head.inVectors(m)
	tail.inVectors(m)
}

func (t *transform) inVectors(m mix) {
	t.powers = powers[:]
	switch m {
	case spread:
		spreadAVX2(t)
	case lift:
		liftAVX2(t)
	case collapse2:
		collapse2AVX2(t)
	case collapse4:
		collapse4AVX2(t)
	case expand2:
		expand2AVX2(t)
	case expand4:
		expand4AVX2(t)
	}
}

func (s *screen) measure() {
	if isa.SIMD {
		measureAVX2(s)
	} else {
		s.portableMeasure()
	}
}

func (s *screen) next() {
	if isa.SIMD {
		nextAVX2(s)
	} else {
		s.portableNext()
	}
}

func (w *windows) run(kind PoolKind) {
	if w.width = 0; isa.SIMD && w.channels >= lanes {
		w.width = w.channels - w.channels%lanes
		switch kind {
		case Max:
			greatestAVX2(w)
		case Mean:
			meanAVX2(w)
		case MaxGradient:
			routeAVX2(w)
		case MeanGradient:
			shareAVX2(w)
		}
	}
	if w.width < w.channels {
		w.portable(kind, w.width)
	}
}
