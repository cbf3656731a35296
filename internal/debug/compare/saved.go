package compare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// Values is what a run computed, to compare a later one with. For a node in a loop it has the last pass.
type Values struct {
	byOutput map[output]*tensor.Tensor
}

// Record runs the subject, and keeps every value.
func (s Subject) Record(ctx context.Context) (Values, error) {
	values := Values{map[output]*tensor.Tensor{}}
	return values, s.eachResult(ctx, everything, func(r *debugger.Result, i int) { values.byOutput[output{r.Entry, i}] = r.Values[i] })
}

func (s Subject) eachResult(ctx context.Context, wanted func(*model.Entry) bool, visit func(r *debugger.Result, output int)) error {
	session, err := s.open(false)
	if err != nil {
		return err
	}
	defer session.Close()
	for {
		r, err := session.NextResult(ctx, wanted, nil)
		if r == nil || err != nil {
			return err
		}
		for i, value := range r.Values {
			if value != nil {
				visit(r, i)
			}
		}
	}
}

// Earlier compares the run with a recorded one, whose graph or data may have been different. Nodes are matched by place and id.
func (s Subject) Earlier(ctx context.Context, earlier Values) (*Report, error) {
	references := map[output]*tensor.Tensor{}
	for from, value := range earlier.byOutput {
		if e := s.Checked.Entry(from.entry.ID()); e != nil {
			references[output{e, from.index}] = value
		}
	}
	return s.against(ctx, references)
}

// Optimized compares the run with the optimised plan's, at the values which that keeps.
func (s Subject) Optimized(ctx context.Context) (*Report, error) {
	session, err := s.open(true)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if _, err := session.Move(ctx, debugger.Continue); err != nil {
		return nil, err
	}
	references := map[output]*tensor.Tensor{}
	for _, e := range s.Checked.Entries {
		there := session.Checked().Entry(e.ID())
		for i := 0; there != nil && session.Keeps(there) && i < len(there.Op.Call().Outputs); i++ {
			if i > 0 && there.Node.Op != e.Node.Op {
				break // a layer's case and the node that stands for it share only their first output
			}
			// A node in a branch that was not taken has no value.
			if value, err := session.Value(ctx, there.Output(i)); err == nil {
				references[output{e, i}] = value
			}
		}
	}
	return s.against(ctx, references)
}

// Saved compares the run with arrays that are named as a command names nodes.
func (s Subject) Saved(ctx context.Context, arrays []tensorfile.Named) (*Report, error) {
	references, outputs := map[output]*tensor.Tensor{}, make([]output, len(arrays))
	for i, array := range arrays {
		if target, err := s.Checked.Find(array.Name); err == nil {
			outputs[i] = output{target.Entry, target.Output}
			references[outputs[i]] = array.Tensor
		}
	}
	report, err := s.against(ctx, references)
	for i, array := range arrays {
		if _, compared := report.rows[outputs[i]]; !compared && err == nil {
			report.Unmatched = append(report.Unmatched, array.Name)
		}
	}
	return report, err
}

// File is Saved for the arrays of a file. It is an error if none can be compared.
func (s Subject) File(ctx context.Context, path string) (*Report, error) {
	arrays, notes, err := tensorfile.ReadAll(path)
	if err != nil {
		return nil, err
	}
	report, err := s.Saved(ctx, arrays)
	if err == nil && len(report.Nodes) == 0 {
		return nil, fmt.Errorf("%s: none of its %s is named after a node or output that ran", path, humanize.Count(len(arrays), "array"))
	}
	report.Notes = notes
	for _, name := range report.Unmatched {
		report.Notes = append(report.Notes, fmt.Sprintf("%s: the array %q is not compared: no node or output of that name ran", path, name))
	}
	return report, err
}

// against compares the last value of each output that has a reference.
func (s Subject) against(ctx context.Context, references map[output]*tensor.Tensor) (*Report, error) {
	type timed struct {
		Difference
		order int
	}
	wanted, latest, count := map[*model.Entry]bool{}, map[output]timed{}, 0
	for o := range references {
		wanted[o.entry] = true
	}
	err := s.eachResult(ctx, func(e *model.Entry) bool { return wanted[e] }, func(r *debugger.Result, i int) {
		if reference := references[output{r.Entry, i}]; reference != nil {
			latest[output{r.Entry, i}], count = timed{s.measure(r, i, reference), count}, count+1
		}
	})
	report := &Report{}
	for _, d := range slices.SortedFunc(maps.Values(latest), func(a, b timed) int { return cmp.Compare(a.order, b.order) }) {
		report.add(d.Difference)
	}
	return report, err
}
