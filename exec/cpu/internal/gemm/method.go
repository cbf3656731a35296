package gemm

// A method is one way to multiply blocks, with the sizes that suit it.
type method[T float] struct {
	// apply stores a*b in c, or adds it when add is set. What it computes for an
	// element must not depend on the size of c or on the element's place in it,
	// because the cut into regions follows the thread count.
	apply func(scratch []T, c, a, b Matrix[T], add bool)

	scratch    int    // elements that apply needs
	rows, cols extent // of c in one apply
	band       int    // if not 0, rows that are worth a thread of their own, though every thread then reads all of b
	depth      int    // most terms in one apply
	span       int    // most terms summed in T before moving to float64
	grain      int    // multiply-adds that are worth waking a thread for

	// piece bounds how much of an operand of halves is widened at once, where 0 means all of a block.
	// A cut along the depth must be one that apply makes anyway.
	piece piece
	// packHalves, if set, widens a piece of b straight into the layout that apply reads best.
	packHalves func(w *workspace[T], b Operand[T]) Matrix[T]
	// applyHalves, if set, is apply for as many of the first columns of a b of halves as it can read in place. It returns how many.
	applyHalves func(c, a Matrix[T], b Operand[T], add bool) int
}

type piece struct{ rows, depth, cols int }

// An extent bounds one side of a region.
type extent struct {
	unit  int // regions start at multiples of this
	limit int // a multiple of unit
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
