package memory

import (
	"math"
	"syscall"
)

// addressSpaceLimit returns what `ulimit -v` set, if anything.
func addressSpaceLimit() (int64, bool) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit); err != nil || limit.Cur > math.MaxInt64 {
		return 0, false
	}
	return int64(limit.Cur), true
}
