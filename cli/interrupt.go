package cli

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/gradwire/gradwire/internal/atomicfile"
)

// exitIfDeaf ends the program if work goes on after ctx is cancelled, since reading, checking and
// drawing a large graph do not look at it. Once takeTime is called, the work may take its time.
func exitIfDeaf(ctx context.Context, status *statusLine) (takeTime func()) {
	const grace = 500 * time.Millisecond
	waiting := make(chan struct{})
	context.AfterFunc(ctx, func() {
		select {
		case <-waiting:
		case <-time.After(grace):
			atomicfile.Abandon()
			status.sayLast("gradwire: interrupted")
			os.Exit(1)
		}
	})
	return sync.OnceFunc(func() { close(waiting) })
}
