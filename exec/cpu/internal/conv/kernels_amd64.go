//go:build !purego

package conv

import "golang.org/x/sys/cpu"

//go:generate go run -C gen . -out ../kernels_amd64.s

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA

//go:noescape
func multiplyAVX2(t *tile)

//go:noescape
func lanewiseAVX2(t *tile)

//go:noescape
func spreadAVX2(t *transform)

//go:noescape
func collapse2AVX2(t *transform)

//go:noescape
func collapse4AVX2(t *transform)

//go:noescape
func expand2AVX2(t *transform)

//go:noescape
func expand4AVX2(t *transform)

//go:noescape
func greatestAVX2(t *windows)

//go:noescape
func meanAVX2(t *windows)

//go:noescape
func routeAVX2(t *windows)

//go:noescape
func shareAVX2(t *windows)

func (t *tile) run() {
	switch {
	case !accelerated:
		t.portable()
	case t.lanewise:
		lanewiseAVX2(t)
	default:
		multiplyAVX2(t)
	}
}

// inVectors returns how much of a width the assembly takes. Its Go twin does the rest.
func inVectors(width int) int {
	if !accelerated {
		return 0
	}
	return width &^ 7
}

func (t *transform) run(m mix) {
	width := t.width
	if t.width = inVectors(width); t.width > 0 {
		switch m {
		case spread:
			spreadAVX2(t)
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
	if t.width < width {
		t.width = width
		t.portable(m, inVectors(width))
	}
}

func (w *windows) run(kind PoolKind) {
	if w.width = inVectors(w.channels); w.width > 0 {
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
