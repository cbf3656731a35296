package profiler

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/google/pprof/profile"
)

type traceEvent struct {
	Name     string    `json:"name"`
	Category string    `json:"cat"`
	Phase    string    `json:"ph"`
	Start    float64   `json:"ts"`
	Length   float64   `json:"dur"`
	Process  int       `json:"pid"`
	Thread   int       `json:"tid"`
	Args     traceArgs `json:"args"`
}

type traceArgs struct {
	Op    string   `json:"op,omitempty"`
	Fused []string `json:"fused,omitempty"`
	Bytes *int64   `json:"bytes,omitempty"`
}

// WriteTrace writes the Timeline as Chrome trace JSON, which Perfetto opens. Live memory is a counter.
func (r *Report) WriteTrace(w io.Writer) error {
	microseconds := func(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
	events, counters, live := make([]traceEvent, len(r.Timeline)), []traceEvent{}, int64(-1)
	for i, e := range r.Timeline {
		work := cmp.Or(e.Op, "several")
		events[i] = traceEvent{e.Name, work, "X", microseconds(e.Start), microseconds(e.Took), 1, 1, traceArgs{Op: work}}
		if len(e.Nodes) > 1 {
			for _, n := range e.Nodes {
				events[i].Args.Fused = append(events[i].Args.Fused, title(n))
			}
		}
		if e.Live != live {
			live = e.Live
			counters = append(counters, traceEvent{"live memory", "memory", "C", microseconds(e.Start), 0, 1, 1, traceArgs{Bytes: &e.Live}})
		}
	}
	return json.NewEncoder(w).Encode(map[string][]traceEvent{"traceEvents": append(events, counters...)})
}

// WritePprof writes one run's calls and times for go tool pprof. A node's callers are the groups, loops and cases around it.
func (r *Report) WritePprof(w io.Writer) error {
	p := &profile.Profile{
		SampleType:        []*profile.ValueType{{Type: "calls", Unit: "count"}, {Type: "time", Unit: "nanoseconds"}},
		DefaultSampleType: "time", DurationNanos: int64(r.Total), Comments: []string{r.Device},
		Mapping: []*profile.Mapping{{ID: 1, File: "gradwire", HasFunctions: true}},
	}
	locate := func(name string) *profile.Location {
		id := uint64(len(p.Location) + 1)
		function := &profile.Function{ID: id, Name: name}
		location := &profile.Location{ID: id, Mapping: p.Mapping[0], Line: []profile.Line{{Function: function}}}
		p.Function, p.Location = append(p.Function, function), append(p.Location, location)
		return location
	}
	callers := map[*group]*profile.Location{}
	add := func(row Row, name string) {
		s := &profile.Sample{Location: []*profile.Location{locate(name)}, Value: []int64{int64(row.Calls), int64(row.Median)}}
		if row.Op != "" {
			s.Label = map[string][]string{"op": {row.Op}}
		}
		for g := row.home; g != nil && g.parent != nil; g = g.parent {
			if callers[g] == nil {
				callers[g] = locate(g.name)
			}
			s.Location = append(s.Location, callers[g])
		}
		p.Sample = append(p.Sample, s)
	}
	for _, row := range r.Nodes {
		if row.Calls > 0 {
			add(row, row.Name+" ["+row.Op+"]")
		}
	}
	for _, row := range r.Overheads {
		if row.Fate == Ran {
			add(row, row.Name)
		}
	}
	return p.Write(w)
}

// WriteCSV writes rows of the report, such as its Nodes, under a header. A name that a
// spreadsheet would take for a formula gets an apostrophe in front.
func (r *Report) WriteCSV(w io.Writer, rows []Row) error {
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	milliseconds := func(d time.Duration) string { return number(float64(d) / float64(time.Millisecond)) }
	records := [][]string{{
		"name", "op", "median_ms", "spread_ms", "calls", "operations", "bytes", "arithmetic_share", "memory_share",
		"estimated", "fate", "into",
	}}
	for _, row := range rows {
		arithmetic, memory := r.Limits.Used(row)
		records = append(records, []string{
			asText(row.Name), asText(row.Op), milliseconds(row.Median), milliseconds(row.Spread), strconv.Itoa(row.Calls),
			number(row.Operations), strconv.FormatInt(row.Bytes, 10), strconv.FormatFloat(arithmetic, 'f', 4, 64),
			strconv.FormatFloat(memory, 'f', 4, 64),
			strconv.FormatBool(row.Estimated), row.Fate.String(), asText(row.Into),
		})
	}
	return csv.NewWriter(w).WriteAll(records)
}

func asText(cell string) string {
	if strings.IndexAny(cell, "\t\r\n") == 0 || strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
