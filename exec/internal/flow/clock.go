package flow

import "time"

// Clock times work on a device that runs behind the host. Such a device has the method NewClock() Clock.
type Clock interface {
	// Mark notes the moment at which all that has been launched so far ends, without waiting for it.
	Mark() error
	// Read waits for the marks made since the last Read, and appends the time of each since the clock's first mark.
	Read(times []time.Duration) ([]time.Duration, error)
	Close()
}
