// Package memory says how much memory is left. Go cannot recover from running
// out, so whatever allocates by a size from outside asks here first.
package memory

import (
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/gradwire/gradwire/internal/base/humanize"
)

// small is the size up to which asking the system costs more than allocating.
const small = 16 << 20

// Available returns the bytes that this process can still take.
func Available() int64 { return available(0) }

// available counts idle bytes of the heap as free address space.
func available(idle int64) int64 {
	free := int64(math.MaxInt64)
	if system, err := mem.VirtualMemory(); err == nil {
		free = int64(system.Available)
	}
	return max(min(free, underCaps(idle)), 0)
}

// Confine makes the collector keep garbage within the limits on this process. A program calls it as it starts.
func Confine() {
	// The heap goes on growing while it is collected, which for a large one takes seconds.
	if free := underCaps(0) / 8 * 7; free > small && free < debug.SetMemoryLimit(-1) {
		debug.SetMemoryLimit(free)
	}
}

// Reclaim hands garbage back to the system, which until then counts it as in
// use. It is slow, and is for just before refusing something.
func Reclaim() { debug.FreeOSMemory() }

// Check returns an error if size bytes are more than is available.
func Check(size int64) error { return check(size, Available) }

// CheckPieces is Check for what is allocated in small pieces, as nodes are. Those
// also fit in the gaps that garbage has left, which under `ulimit -v` may be all that there is.
func CheckPieces(size int64) error {
	return check(size, func() int64 {
		idle := []metrics.Sample{{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		metrics.Read(idle)
		return available(int64(idle[0].Value.Uint64() + idle[1].Value.Uint64()))
	})
}

func check(size int64, left func() int64) error {
	if size <= small || size <= left() {
		return nil
	}
	Reclaim()
	if free := left(); size > free {
		return fmt.Errorf("needs %s of memory, and only %s is available", humanize.Bytes(size), humanize.Bytes(free))
	}
	return nil
}

// spent is what Spend has let pass without asking.
var spent atomic.Int64

// Spend is Check for a reader, where a file may ask for any number of sizes that are each too small to check.
func Spend(size int64) error {
	if spent.Add(size) <= small {
		return nil
	}
	spent.Store(0)
	return Check(max(size, 2*small))
}

// Meter watches work that makes small things, where nobody knows beforehand how many. The zero value has counted none.
type Meter struct {
	owed, nextLook int64
	err            error
}

// Count notes one more thing, for which later stages of the work will need some more bytes. It returns
// an error once there is no room for those of all the things so far, and from then on.
func (m *Meter) Count(later int64) error {
	if m.owed += later; m.err == nil && m.owed > m.nextLook+small/4 {
		if m.nextLook = m.owed; CheckPieces(m.owed+small) != nil {
			m.err = errors.New("needs more memory than is available") // how much more is not known
		}
	}
	return m.err
}
