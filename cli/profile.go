package cli

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/profiletable"
	"github.com/gradwire/gradwire/internal/files/atomicfile"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/profiler"
)

type profileFlags struct {
	optimized             bool
	by, trace, pprof, csv string
	top                   int
}

func profileCommand() *cobra.Command {
	var f profileFlags
	command := timingCommand(&cobra.Command{
		Use: "profile FILE", Short: "Time each node",
		Example: "  gradwire profile model.onnx --fill random --optimize --by group --trace trace.json",
	}, f.profile)
	flags := command.Flags()
	flags.BoolVar(&f.optimized, "optimize", false, "time the optimised plan, and say what it fused, folded, merged or dropped")
	flags.StringVar(&f.by, "by", string(profiletable.ByNode), "give the table and the CSV a row for each `node|op|group|step`")
	flags.IntVar(&f.top, "top", 0, "print only the table's first `N` rows")
	flags.StringVar(&f.trace, "trace", "", "write the last run to `OUT.json` as a Chrome trace")
	flags.StringVar(&f.pprof, "pprof", "", "write the times to `OUT.pb.gz` for go tool pprof")
	flags.StringVar(&f.csv, "csv", "", "write the whole table to `OUT.csv`")
	return command
}

func (f *profileFlags) profile(s *session, values []ops.Value, runs int) error {
	view := profiletable.View(f.by)
	if !slices.Contains(profiletable.Views, view) {
		return usagef("--by takes node, op, group or step, not %q", f.by)
	}
	if f.top < 0 {
		return usagef("--top must not be negative")
	}
	p, err := profiler.Profile(s.ctx, s.device, exec.Options{Keep: values, Feeds: s.Feeds, Plain: !f.optimized},
		profiler.Options{Runs: runs, Seed: s.seed, Checked: s.Checked})
	if err != nil {
		return explain(err)
	}
	rows := slowestFirst(p, view.Rows(p))
	export := func(path string, write func(io.Writer) error) {
		if path != "" {
			err = errors.Join(err, atomicfile.Write(path, write))
		}
	}
	export(f.trace, p.WriteTrace)
	export(f.pprof, p.WritePprof)
	export(f.csv, func(w io.Writer) error { return p.WriteCSV(w, slices.Concat(rows, p.Overheads)) })
	if err != nil {
		return err
	}
	return report(s.command, s.profileDocument(p), func() string { return profileText(p, view, rows, f.top) })
}

func slowestFirst(p *profiler.Report, rows []profiler.Row) []profiler.Row {
	return profiletable.Sort(p, rows, profiletable.Median, false)
}

func profileText(p *profiler.Report, view profiletable.View, rows []profiler.Row, top int) string {
	if top > 0 && top < len(rows) {
		rows = append(rows[:top:top], profiler.Row{Name: "and " + humanize.Count(len(rows)-top, "more row")})
	}
	rows = slices.Concat(rows, p.Overheads)
	cells := make([][]string, 1+len(rows))
	for _, column := range profiletable.Columns {
		if !slices.ContainsFunc(rows, func(row profiler.Row) bool { return column.Text(p, row) != "" }) {
			continue
		}
		cells[0] = append(cells[0], column.Title)
		for i, row := range rows {
			cells[1+i] = append(cells[1+i], column.Text(p, row))
		}
	}
	cells[0][0] = string(view)
	for i, row := range rows {
		cells[1+i][0] = strings.Repeat("  ", row.Depth) + row.Name
	}
	notes := []string{"", "total   " + profiletable.Summary(p), "memory  " + profiletable.Peak(p), "device  " + profiletable.Limits(p)}
	if slices.ContainsFunc(rows, func(row profiler.Row) bool { return row.Estimated }) {
		notes = append(notes, "~ marks a time that includes an estimated share of a fused step")
	}
	return alignedFully(cells) + printableLines(notes)
}

// alignedFully is table for rows whose last cells may be empty, which would otherwise end a column's alignment.
func alignedFully(cells [][]string) string {
	for _, row := range cells {
		if last := len(row) - 1; row[last] == "" {
			row[last] = " "
		}
	}
	var text strings.Builder
	for line := range strings.Lines(table(cells)) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}

type profileReport struct {
	TotalMs   float64     `json:"totalMs"`
	SpreadMs  float64     `json:"spreadMs"`
	Runs      int         `json:"runs"`
	Device    string      `json:"device"`
	Flops     float64     `json:"limitOperationsPerSecond"`
	Bandwidth float64     `json:"limitBytesPerSecond"`
	PeakBytes int64       `json:"peakBytes"`
	Nodes     []timedPart `json:"nodes"`
	Ops       []timedPart `json:"ops"`
	Groups    []timedPart `json:"groups"`
	Overheads []timedPart `json:"overheads"`
}

type timedPart struct {
	ID              string          `json:"id,omitempty"`
	Path            json.RawMessage `json:"path,omitempty"`
	Name            string          `json:"name,omitempty"`
	Op              string          `json:"op,omitempty"`
	Ms              float64         `json:"ms"`
	SpreadMs        float64         `json:"spreadMs"`
	Calls           int             `json:"calls"`
	Operations      float64         `json:"operations"`
	Bytes           int64           `json:"bytes"`
	ArithmeticShare float64         `json:"arithmeticShare"`
	MemoryShare     float64         `json:"memoryShare"`
	Estimated       bool            `json:"estimated,omitempty"`
	Fate            string          `json:"fate,omitempty"`
	Into            string          `json:"into,omitempty"`
}

func (s *session) profileDocument(p *profiler.Report) profileReport {
	parts := func(rows []profiler.Row, areNodes bool) []timedPart {
		list := []timedPart{}
		for _, row := range slowestFirst(p, rows) {
			part := timedPart{
				Name: row.Name, Op: row.Op, Ms: milliseconds(row.Median), SpreadMs: milliseconds(row.Spread), Calls: row.Calls,
				Operations: row.Operations, Bytes: row.Bytes, Estimated: row.Estimated, Into: row.Into,
			}
			part.ArithmeticShare, part.MemoryShare = p.Limits.Used(row)
			if row.Fate != profiler.Ran {
				part.Fate = row.Fate.String()
			}
			if areNodes {
				e := s.EntryOf(row.Nodes[0])
				if e == nil {
					continue
				}
				part.ID, part.Path, part.Name, part.Op = e.Node.ID, pathOf(e), "", e.Node.Op
			}
			list = append(list, part)
		}
		return list
	}
	return profileReport{
		milliseconds(p.Total), milliseconds(p.Spread), p.Runs, p.Device, p.Limits.Operations, p.Limits.Bytes, p.Peak.Live,
		parts(p.Nodes, true), parts(p.Ops, false), parts(p.Groups, false), parts(p.Overheads, false),
	}
}
