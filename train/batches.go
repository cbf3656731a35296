package train

import "math/rand/v2"

// batches says which rows each step takes. That follows from the step's number alone.
type batches struct {
	size    int
	shuffle bool
	seed    uint64
	// order has every row once, as epoch takes them.
	order  []int
	epoch  int
	source *rand.PCG
	random *rand.Rand
}

func newBatches(data table, size int, shuffle bool, seed uint64) *batches {
	source := rand.NewPCG(0, 0)
	return &batches{min(size, data.length()), shuffle, seed, make([]int, data.length()), -1, source, rand.New(source)}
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
		for i := range b.order {
			if b.order[i] = i; b.shuffle {
				other := b.random.IntN(i + 1)
				b.order[i], b.order[other] = b.order[other], i
			}
		}
	}
	start := step % b.perEpoch() * b.size
	return b.order[start:min(start+b.size, len(b.order))]
}
