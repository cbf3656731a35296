package train

import (
	"testing"
	"time"
)

func TestCheckpointsTakeUnderAFiftiethOfARunAndComeOften(t *testing.T) {
	const step, bytesPerSecond = 100 * time.Millisecond, 250e6
	for _, size := range []int{1e3, 1e6, 1e8, 1e10} {
		var p pacing
		now, cost := time.Unix(1, 0), time.Millisecond+time.Duration(float64(size)/bytesPerSecond*float64(time.Second))
		p.start(now, size, 0)
		var spent time.Duration
		for now.Sub(p.began) < 10*time.Hour {
			if now = now.Add(step); p.due(now) {
				now, spent = now.Add(cost), spent+cost
				p.last, p.cost = now, cost
			}
			all, atRisk := now.Sub(p.began), now.Sub(p.last)
			if spent > all/50 || atRisk > max(5*time.Second, 100*cost, min(all/20, 5*time.Minute)) {
				t.Fatalf("with %d bytes, after %v, checkpoints have taken %v and the last is %v old", size, all, spent, atRisk)
			}
		}
	}
}
