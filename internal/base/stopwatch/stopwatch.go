// Package stopwatch times work that takes microseconds, which package time cannot do on Windows.
package stopwatch

import "time"

// Now returns the time since some fixed moment. It never goes back.
func Now() time.Duration { return now() }

// Since returns the time that has passed since a result of Now.
func Since(start time.Duration) time.Duration { return now() - start }
