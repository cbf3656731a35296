package cuda

import (
	"errors"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/gradwire/gradwire/exec/cuda/internal/driver"
)

// pretendSlabs hands out addresses up to a limit of bytes.
type pretendSlabs struct {
	sizes      map[uint64]int
	next       uint64
	held, most int
}

func (s *pretendSlabs) Allocate(size int) (uint64, error) {
	if s.held+size > s.most {
		return 0, driver.ErrOutOfMemory
	}
	s.next += 1 << 40
	s.sizes[s.next], s.held = size, s.held+size
	return s.next, nil
}

func (s *pretendSlabs) Free(address uint64) error {
	s.held -= s.sizes[address]
	delete(s.sizes, address)
	return nil
}

func (*pretendSlabs) Synchronize() error { return nil }

func TestTheArenaNeverOverlapsAndGetsAllBack(t *testing.T) {
	const most = 256 << 20
	source, random := &pretendSlabs{sizes: map[uint64]int{}, most: most}, rand.New(rand.NewPCG(1, 2))
	a := newArena(source, false)
	var live [40]struct{ address, size uint64 }
	for range 20000 {
		own := &live[random.IntN(len(live))]
		size := 1 + random.IntN(1<<random.IntN(27))
		err := a.release(own.address)
		address, full := a.take(size)
		if own.address, own.size = 0, 0; errors.Is(full, driver.ErrOutOfMemory) {
			continue
		}
		if slab := address >> 40 << 40; err != nil || address%alignment != 0 || int(address-slab)+size > source.sizes[slab] {
			t.Fatalf("%d bytes at %x are misaligned or outside their slab: %v", size, address, err)
		}
		for _, other := range live {
			if address < other.address+other.size && other.address < address+uint64(size) {
				t.Fatalf("%d bytes at %x overlap %+v", size, address, other)
			}
		}
		own.address, own.size = address, uint64(size)
	}
	for _, own := range live {
		_ = a.release(own.address) // these slabs never fail
	}
	if source.held > mostKept || a.idle != int64(source.held) {
		t.Errorf("it holds %d bytes, and counts %d as idle", source.held, a.idle)
	}
	if _, err := a.take(most); err != nil {
		t.Error(err)
	}
}

func TestDivisorsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100000 {
		d := 1 + random.Uint64()>>(2+random.IntN(62))
		words := args().divisors(int(d)).words
		whole := random.Uint64() >> (1 + random.IntN(63))
		for _, n := range []uint64{whole, whole / d * d, max(whole/d*d, 1) - 1} {
			// As Divisor::into does.
			if high, _ := bits.Mul64(n, words[1]); (high+n)>>words[2] != n/d {
				t.Fatalf("%d / %d is wrong", n, d)
			}
		}
	}
}
