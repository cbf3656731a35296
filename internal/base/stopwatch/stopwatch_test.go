package stopwatch

import (
	"testing"
	"time"
)

func TestItTicksInLessThanTenMicrosecondsAndNeverBack(t *testing.T) {
	finest, last := time.Hour, Now()
	for ticks := 0; ticks < 1000; {
		step := Since(last)
		if last += step; step < 0 {
			t.Fatalf("it went back by %v", -step)
		} else if step > 0 {
			finest, ticks = min(finest, step), ticks+1
		}
	}
	if finest >= 10*time.Microsecond {
		t.Errorf("its finest tick is %v", finest)
	}
}
