package memory

import (
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// underCaps returns what is left under the limits on this process, which do not show in the system's figures.
// idle is address space that the process holds and can use again.
func underCaps(idle int64) int64 {
	// The heap takes address space in arenas of 64 MiB, and each thread needs some too.
	const addressSpaceReserve = 128 << 20
	free := int64(math.MaxInt64)
	if most := ownGroupLimit(); most < free {
		free = most - ownBytes(residentField)
	}
	if most, ok := addressSpaceLimit(); ok {
		free = min(free, most-ownBytes(mappedField)-addressSpaceReserve+idle)
	}
	return free
}

var ownGroupLimit = sync.OnceValue(func() int64 {
	groups, _ := os.ReadFile("/proc/self/cgroup") // without it, only the root is looked at
	return groupLimit("/sys/fs/cgroup", string(groups))
})

// groupLimit returns the least limit of the control groups that groups lists and those around them, or math.MaxInt64.
// In a container the root has it. Under systemd or a job scheduler, a group further down does.
func groupLimit(root, groups string) int64 {
	least := int64(math.MaxInt64)
	climb := func(hierarchy, group, file string) {
		for group = path.Join("/", group); ; group = path.Dir(group) {
			if most, ok := readNumber(path.Join(root, hierarchy, group, file), 0); ok {
				least = min(least, most)
			}
			if group == "/" {
				return
			}
		}
	}
	var unified, legacy string
	for line := range strings.Lines(groups) {
		switch parts := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(parts) < 3:
		case parts[1] == "":
			unified = parts[2]
		case slices.Contains(strings.Split(parts[1], ","), "memory"):
			legacy = parts[2]
		}
	}
	climb("", unified, "memory.max")
	climb("memory", legacy, "memory.limit_in_bytes")
	return least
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
