package profiler

import (
	"context"
	"sync"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// Limits is the best that a device was measured to do in a second. Both are zero if it could not be measured.
type Limits struct {
	// Operations is for a large float32 matrix product.
	Operations float64
	// Bytes counts those read and written by negating a tensor too large for the caches.
	Bytes float64
}

// Used returns the share of each limit that a row reaches. Data that stays in a cache, or an
// algorithm that saves arithmetic, can take it above 1.
func (l Limits) Used(row Row) (arithmetic, memory float64) {
	if row.Median <= 0 || l.Operations == 0 || l.Bytes == 0 {
		return 0, 0
	}
	return row.Operations / row.Median.Seconds() / l.Operations, float64(row.Bytes) / row.Median.Seconds() / l.Bytes
}

// measured holds the Limits by the device's name, which tells its threads and instruction set apart too.
var measured = struct {
	sync.Mutex
	limits map[string]Limits
}{limits: map[string]Limits{}}

func limitsOf(ctx context.Context, device exec.Device) (limits Limits, err error) {
	measured.Lock()
	defer measured.Unlock()
	if known, ok := measured.limits[device.Name()]; ok {
		return known, nil
	}
	sides, lengths := []int{256, 512, 1024, 2048, 4096, 8192}, []int{16 << 20, 128 << 20}
	limits.Operations, err = bestRate(ctx, device, sides, 8*time.Millisecond, func(one ops.Value, n int) (ops.Value, float64) {
		square := one.Broadcast(n, n)
		return square.MatMul(square), 2 * float64(n) * float64(n) * float64(n)
	})
	if err != nil {
		return Limits{}, err
	}
	limits.Bytes, err = bestRate(ctx, device, lengths, time.Millisecond/2, func(one ops.Value, n int) (ops.Value, float64) {
		return one.Broadcast(n).Neg(), 2 * float64(n*tensor.Float32.Size())
	})
	if err != nil {
		return Limits{}, err
	}
	measured.limits[device.Name()] = limits
	return limits, nil
}

// bestRate returns the most work done in a second by the last node of what build makes, over the sizes up to one that takes long enough.
func bestRate(
	ctx context.Context, device exec.Device, sizes []int, enough time.Duration, build func(one ops.Value, size int) (ops.Value, float64),
) (rate float64, err error) {
	const runs = 8
	for _, size := range sizes {
		result, work := build(ops.NewGraph().Variable("one", tensor.Scalar(float32(1))), size)
		plan, err := exec.Compile(device, exec.Options{Keep: []ops.Value{result}, Plain: true})
		if err != nil {
			return 0, err
		}
		r := newRecorder(plan.Steps(), runs)
		if err := r.record(ctx, plan, exec.Run{}, Options{Runs: runs}); err != nil {
			return 0, err
		}
		best := time.Hour
		for _, s := range r.samples {
			best = min(best, max(s.took[len(s.took)-1], 1))
		}
		if rate = max(rate, work/best.Seconds()); best >= enough {
			break
		}
	}
	return rate, nil
}
