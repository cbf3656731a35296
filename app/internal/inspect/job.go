package inspect

import (
	"context"

	"fyne.io/fyne/v2"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/debug/api"
)

// smallScan is how many elements can be scanned without delaying a frame.
const smallScan = 1 << 17

// onUIThread is a variable because Fyne's test driver has no such thread.
var onUIThread = fyne.Do

// job holds the result of the latest scan of a tensor.
type job[T any] struct {
	result *T // nil until a scan has finished
	cancel context.CancelFunc
}

// start drops any scan in progress and begins another. A small one is done on
// return. A large one keeps the old result until it is done, and then calls arrived.
func (j *job[T]) start(elements int, scan func(context.Context) *T, arrived func()) {
	if j.stop(); elements <= smallScan {
		j.result = scan(context.Background())
	} else {
		j.startIn(aside, scan, arrived)
	}
}

// aside is the Background for a value in this process.
func aside(work func() (done func())) {
	post := onUIThread
	go func() {
		var done func()
		if caught := panics.Catch(func() { done = work() }); caught != nil {
			post(caught.Raise)
		} else {
			post(func() { panics.Guard(done) })
		}
	}()
}

func (j *job[T]) startIn(background Background, scan func(context.Context) *T, arrived func()) {
	j.stop()
	ctx, cancel := context.WithCancel(context.Background())
	j.cancel = cancel
	background(func() func() {
		result := scan(ctx)
		return func() {
			if ctx.Err() == nil && result != nil {
				j.result = result
				arrived()
			}
		}
	})
}

// ask is start for a query that scans so many elements of a value. take picks the result from the answer.
func (j *job[T]) ask(v *Value, elements int, query api.Query, take func(api.Answer) *T, arrived func()) {
	scan := func(ctx context.Context) *T {
		answer, err := v.source.Inspect(ctx, query)
		if err != nil {
			return nil // the scan was dropped, or the value is about to be
		}
		return take(answer)
	}
	if v.background == nil {
		j.start(elements, scan, arrived)
	} else {
		j.startIn(v.background, scan, arrived)
	}
}

// outdate drops the scan in progress. The result stays if a small view like its own has taken that one's place,
// so that a picture does not blink while its successor comes from a run.
func (j *job[T]) outdate(alike bool, v *view) {
	if j.stop(); !alike || v.Len() > smallScan {
		j.result = nil
	}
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
