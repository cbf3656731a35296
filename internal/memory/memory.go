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
	// A container's limit does not show in the system's figures.
	for _, limit := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		if most, ok := readNumber(limit, 0); ok {
			free = min(free, most-ownBytes(residentField))
		}
	}
	if most, ok := addressSpaceLimit(); ok {
		free = min(free, most-ownBytes(mappedField))
	}
	return max(free, 0)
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
