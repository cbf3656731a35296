//go:build !windows

package stopwatch

import "time"

var epoch = time.Now()

func now() time.Duration { return time.Since(epoch) }
