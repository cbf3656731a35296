package inspect

import (
	"context"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/panics"
)

// smallScan is how many elements can be scanned without delaying a frame.
const smallScan = 1 << 17

// onUIThread is a variable because Fyne's test driver has no such thread.
var onUIThread = fyne.Do

// job holds the result of the latest scan of a tensor.
type job[T summary | grid | envelope | tiles | sample] struct {
	result *T // nil until a scan has finished
	cancel context.CancelFunc
}

// start drops any scan in progress and begins another. A small one is done on
// return. A large one keeps the old result until it is done, and then calls arrived.
func (j *job[T]) start(elements int, scan func(context.Context) *T, arrived func()) {
	j.stop()
	if elements <= smallScan {
		j.result = scan(context.Background())
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	j.cancel = cancel
	post := onUIThread
	go func() {
		var result *T
		caught := panics.Catch(func() { result = scan(ctx) })
		post(func() {
			if caught != nil {
				caught.Raise()
			} else if ctx.Err() == nil {
				j.result = result
				panics.Guard(arrived)
			}
		})
	}()
}

func (j *job[T]) stop() {
	if j.cancel != nil {
		j.cancel()
	}
}

func (j *job[T]) clear() {
	j.stop()
	j.result = nil
}
