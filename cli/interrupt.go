package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/gradwire/gradwire/internal/files/atomicfile"
)

// exitIfUnresponsive ends the program if work goes on after ctx is cancelled, since reading, checking and
// drawing a large graph do not look at it. Once takeTime is called, the work may take its time.
func exitIfUnresponsive(ctx context.Context, status *statusLine) (takeTime func()) {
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

// untilTerminated returns a context that also ends at a job scheduler's SIGTERM, and at the SIGHUP of a terminal that closes.
// As with Ctrl+C, a second SIGTERM ends the program. A second SIGHUP does not, since the terminal and its shell each send one.
func untilTerminated(parent context.Context) (context.Context, context.CancelFunc) {
	// Whatever read the program's output may be gone, and a message to it must not end the program before it has saved.
	signal.Ignore(syscall.SIGPIPE)
	terminated, stopTerminated := signal.NotifyContext(parent, syscall.SIGTERM)
	context.AfterFunc(terminated, stopTerminated)
	if signal.Ignored(syscall.SIGHUP) {
		return terminated, stopTerminated // as under nohup
	}
	hungUp, stopHungUp := signal.NotifyContext(terminated, syscall.SIGHUP)
	return hungUp, func() {
		stopHungUp()
		stopTerminated()
	}
}
