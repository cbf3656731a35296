// Package memory says how much memory is left. Go cannot recover from running
// out, so whatever allocates by a size from outside asks here first.
package memory

import (
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/gradwire/gradwire/internal/human"
)

// small is the size up to which asking the system costs more than allocating.
const small = 16 << 20

// Available returns the bytes that this process can still take.
func Available() int64 {
	free := int64(math.MaxInt64)
	if system, err := mem.VirtualMemory(); err == nil {
		free = int64(system.Available)
	}
	return max(min(free, underCaps()), 0)
}

// underCaps returns what is left under the limits on this process, which do not show in the system's figures.
func underCaps() int64 {
	// The heap takes address space in arenas of 64 MiB, and each thread needs some too.
	const addressSpaceReserve = 128 << 20
	free := int64(math.MaxInt64)
	for _, limit := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		if most, ok := readNumber(limit, 0); ok {
			free = min(free, most-ownBytes(residentField))
		}
	}
	if most, ok := addressSpaceLimit(); ok {
		free = min(free, most-ownBytes(mappedField)-addressSpaceReserve)
	}
	return free
}

// Confine makes the collector keep garbage within the limits on this process. A program calls it as it starts.
func Confine() {
	if free := underCaps(); free > small && free < debug.SetMemoryLimit(-1) {
		debug.SetMemoryLimit(free)
	}
}

// Reclaim hands garbage back to the system, which until then counts it as in
// use. It is slow, and is for just before refusing something.
func Reclaim() { debug.FreeOSMemory() }

// Check returns an error if size bytes are more than is available.
func Check(size int64) error {
	if size <= small || size <= Available() {
		return nil
	}
	Reclaim()
	if free := Available(); size > free {
		return fmt.Errorf("needs %s of memory, and only %s is available", human.Bytes(size), human.Bytes(free))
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

// The fields of /proc/self/statm.
const (
	mappedField = iota
	residentField
)

func ownBytes(field int) int64 {
	pages, _ := readNumber("/proc/self/statm", field)
	return pages * int64(os.Getpagesize())
}

func readNumber(path string, field int) (int64, bool) {
	text, err := os.ReadFile(path)
	fields := strings.Fields(string(text))
	if err != nil || field >= len(fields) {
		return 0, false
	}
	n, err := strconv.ParseInt(fields[field], 10, 64)
	return n, err == nil
}
