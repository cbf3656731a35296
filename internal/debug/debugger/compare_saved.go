package debugger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// references has values to compare a run with. For a node in a loop, that is its value in the last pass.
type references map[api.ValueID]*tensor.Tensor

func (s Subject) eachResult(ctx context.Context, wanted func(*model.Entry) bool, visit func(r *nodeResult, output int)) error {
	session, err := s.open(false)
	if err != nil {
		return err
	}
	defer session.Close()
	for {
		r, err := session.nextResult(ctx, wanted)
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

// withEarlier repeats an earlier run, and compares with one that draws the same random numbers.
func (c *comparer) withEarlier(ctx context.Context, name string, earlier Subject) error {
	if earlier.Checked == nil {
		return fmt.Errorf("there is no %q to compare with", name)
	}
	values := references{}
	if err := earlier.eachResult(ctx, everything, func(r *nodeResult, i int) { values[r.id(i)] = r.Values[i] }); err != nil {
		return fmt.Errorf("%s: %w", name, api.Locate(err, earlier.Checked))
	}
	c.Run.Seed, c.Run.Number = earlier.Run.Seed, earlier.Run.Number
	return c.against(ctx, values)
}

// withOptimized compares the run with the optimised plan's, at the values which that keeps.
func (c *comparer) withOptimized(ctx context.Context) error {
	session, err := c.open(true)
	if err != nil {
		return err
	}
	defer session.Close()
	if _, err := session.Move(ctx, api.Continue); err != nil {
		return err
	}
	values := references{}
	for _, e := range session.checked.Entries {
		for i := 0; session.keeps[e.Op] && i < len(e.Op.Call().Outputs); i++ {
			// A node in a branch that was not taken has no value.
			if value, err := session.value(ctx, e.Output(i)); err == nil {
				values[api.ValueID{Node: e.ID(), Output: i}] = value
			}
		}
	}
	return c.against(ctx, values)
}

// withFile compares the run with the arrays of a file. It is an error if none can be compared.
func (c *comparer) withFile(ctx context.Context, path string) error {
	arrays, notes, err := tensorfile.ReadAll(path)
	if err != nil {
		return err
	}
	values, ids := references{}, make([]api.ValueID, len(arrays))
	for i, array := range arrays {
		if target, err := c.Checked.Find(array.Name); err == nil {
			ids[i] = api.ValueOf(target)
			values[ids[i]] = array.Tensor
		}
	}
	err = c.against(ctx, values)
	for _, array := range arrays {
		err = cmp.Or(array.Tensor.Verify(), err)
	}
	if err == nil && len(c.rows) == 0 {
		return fmt.Errorf("%s: none of its %s is named after a node or output that ran", path, humanize.Count(len(arrays), "array"))
	}
	for i, array := range arrays {
		if _, compared := c.rows[ids[i]]; !compared && err == nil {
			notes = append(notes, fmt.Sprintf("%s: the array %q is not compared: no node or output of that name ran", path, array.Name))
		}
	}
	c.report.Notes = notes
	return err
}

// against compares the last value of each output that has a reference.
func (c *comparer) against(ctx context.Context, values references) error {
	type timed struct {
		api.Difference
		order int
	}
	wanted, latest, count := map[model.NodeID]bool{}, map[api.ValueID]timed{}, 0
	for id := range values {
		wanted[id.Node] = true
	}
	err := c.eachResult(ctx, func(e *model.Entry) bool { return wanted[e.ID()] }, func(r *nodeResult, i int) {
		if reference := values[r.id(i)]; reference != nil {
			latest[r.id(i)], count = timed{c.measure(r, i, reference), count}, count+1
		}
	})
	for _, d := range slices.SortedFunc(maps.Values(latest), func(a, b timed) int { return cmp.Compare(a.order, b.order) }) {
		c.add(d.Difference)
	}
	return err
}
