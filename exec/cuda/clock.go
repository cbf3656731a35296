package cuda

import (
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cuda/internal/driver"
)

// clock marks the stream with events.
type clock struct {
	d *device
	// events starts with the last one read, if started is set. now is that one's time.
	events  []driver.Event
	started bool
	now     time.Duration
}

// NewClock lets a machine time its steps by the GPU's own clock.
func (d *device) NewClock() exec.Clock { return &clock{d: d} }

func (c *clock) Mark() error {
	return c.d.do(func() error {
		e, err := c.d.context.Record()
		if err == nil {
			c.events = append(c.events, e)
		}
		return err
	})
}

// Read measures each event from the one before, since the driver's answer is a float32 and loses precision as it grows.
func (c *clock) Read(times []time.Duration) ([]time.Duration, error) {
	if len(c.events) == 0 {
		return times, nil
	}
	if !c.started {
		times, c.started = append(times, 0), true
	}
	err := c.d.do(func() (err error) {
		for i := 1; i < len(c.events) && err == nil; i++ {
			var took time.Duration
			took, err = c.d.context.Between(c.events[i-1], c.events[i])
			c.now += took
			times = append(times, c.now)
		}
		return err
	})
	c.keepLast(1)
	return times, err
}

func (c *clock) Close() { c.keepLast(0) }

func (c *clock) keepLast(count int) {
	c.d.mutex.Lock()
	defer c.d.mutex.Unlock()
	done := len(c.events) - count
	for _, e := range c.events[:done] {
		c.d.context.Release(e)
	}
	c.events = append(c.events[:0], c.events[done:]...)
}
