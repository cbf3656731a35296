package profiler

import (
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/gradwire/gradwire/ops"
)

// mostEvents keeps the trace of a long loop to a size that viewers open.
const mostEvents = 200_000

type event struct {
	node          *ops.Node
	start, length time.Duration
}

// WriteTrace writes the last run's first 200,000 steps as Chrome trace JSON, which Perfetto opens.
func (r *Report) WriteTrace(w io.Writer) error {
	type traceEvent struct {
		Name     string  `json:"name"`
		Category string  `json:"cat"`
		Phase    string  `json:"ph"`
		Start    float64 `json:"ts"`
		Length   float64 `json:"dur"`
		Process  int     `json:"pid"`
		Thread   int     `json:"tid"`
	}
	microseconds := func(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
	events := make([]traceEvent, len(r.events))
	for i, e := range r.events {
		events[i] = traceEvent{strings.Join(e.node.Path(), " › "), e.node.Op(), "X", microseconds(e.start), microseconds(e.length), 1, 1}
	}
	return json.NewEncoder(w).Encode(map[string][]traceEvent{"traceEvents": events})
}
