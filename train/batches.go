package train

import "math/rand/v2"

// batches says which rows each step takes. That follows from the step's number alone.
type batches struct {
	size    int
	shuffle bool
	seed    uint64
	// pool has the rows that are taken, and order has them as epoch takes them.
	pool, order []int
	epoch       int
	source      *rand.PCG
	random      *rand.Rand
}

// newBatches takes the first rows of the data, until drawFrom gives it others.
func newBatches(rows, size int, shuffle bool, seed uint64) *batches {
	source := rand.NewPCG(0, 0)
	return &batches{min(size, rows), shuffle, seed, firstRows(rows), make([]int, rows), -1, source, rand.New(source)}
}

// drawFrom takes as many rows as there were before.
func (b *batches) drawFrom(pool []int) { b.pool, b.epoch = pool, -1 }

func firstRows(count int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// shuffle is not rand.Shuffle, since a checkpoint relies on the order that this one gives.
func shuffle(rows []int, random *rand.Rand) {
	for i := range rows {
		other := random.IntN(i + 1)
		rows[i], rows[other] = rows[other], rows[i]
	}
}

func (b *batches) perEpoch() int { return (len(b.order) + b.size - 1) / b.size }

// sizes returns that of a batch, and that of a short last one.
func (b *batches) sizes() []int {
	if short := len(b.order) % b.size; short > 0 {
		return []int{b.size, short}
	}
	return []int{b.size}
}

// rows returns a slice that the next call may write over.
func (b *batches) rows(step int) []int {
	if epoch := step / b.perEpoch(); epoch != b.epoch {
		b.epoch = epoch
		b.source.Seed(b.seed, uint64(epoch))
		if copy(b.order, b.pool); b.shuffle {
			shuffle(b.order, b.random)
		}
	}
	start := step % b.perEpoch() * b.size
	return b.order[start:min(start+b.size, len(b.order))]
}
