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
func (t *transform) run(m transformKind) {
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

func (t *transform) inVectors(m transformKind) {
	t.powers = powers[:]
	switch m {
	case inputTransform:
		inputTransformAVX2(t)
	case filterTransform:
		filterTransformAVX2(t)
	case outputTransform2:
		outputTransform2AVX2(t)
	case outputTransform4:
		outputTransform4AVX2(t)
	case gradientTransform2:
		gradientTransform2AVX2(t)
	case gradientTransform4:
		gradientTransform4AVX2(t)
	}
}

func (s *outlierCheck) measure() {
	if isa.SIMD {
		measureAVX2(s)
	} else {
		s.portableMeasure()
	}
}

func (s *outlierCheck) next() {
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
			maxPoolAVX2(w)
		case Mean:
			meanPoolAVX2(w)
		case MaxGradient:
			maxPoolGradientAVX2(w)
		case MeanGradient:
			meanPoolGradientAVX2(w)
		}
	}
	if w.width < w.channels {
		w.portable(kind, w.width)
	}
}
