package train

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// measured is the document's graph in one mode, with what Metrics are read from.
type measured struct {
	checked *model.Checked
	loss    ops.Value
	// readings has the loss, the accuracy and the watched values, as float64.
	readings []ops.Value
}

const lossReading, accuracyReading, firstWatched = 0, 1, 2

func measure(w *work, training bool, watch []string) (m *measured, err error) {
	m = &measured{checked: w.doc.Check(model.Options{}).InMode(training)}
	if m.loss, err = findValue(m.checked, w.loss); err != nil {
		return nil, err
	}
	values := []ops.Value{m.loss, accuracy(m.loss)}
	for _, id := range watch {
		v, err := findValue(m.checked, id)
		if err != nil {
			return nil, err
		}
		if t := v.Type(); t.Stack > 0 || t.Shape.Size() != 1 || v.Node().Parent() != nil {
			return nil, fmt.Errorf("%q cannot be watched: it is not a scalar at the top level", id)
		}
		values = append(values, v)
	}
	for _, v := range values {
		m.readings = append(m.readings, v.Cast(tensor.Float64).Reshape())
	}
	return m, nil
}

// accuracy is that of the last crossEntropy under loss, or NaN.
func accuracy(loss ops.Value) ops.Value {
	for _, n := range slices.Backward(ops.Sort(loss)) {
		if n.Op() != "crossEntropy" {
			continue
		}
		best := func(scores ops.Value) ops.Value { return scores.Argmax(1).Reshape(-1) }
		logits, labels := n.Inputs()[0], n.Inputs()[1]
		if labels.Type().Rank() == 2 {
			labels = best(labels)
		}
		return best(logits).Eq(labels.Cast(tensor.Int32)).Cast(tensor.Float64).Mean()
	}
	return loss.Scalar(math.NaN())
}

// runner runs a graph on batches of one size. A run allocates nothing.
type runner struct {
	machine *exec.Machine
	feeds   exec.Feeds
	columns []column
	// read has the graph's readings, and then an update's soundness. They go into results.
	read    []ops.Value
	results []*tensor.Tensor
	watched []float64
}

// column is one variable's rows, and the batch that is fed to it.
type column struct {
	id         string
	all, batch *tensor.Tensor
}

// newRunner takes a nil u for a graph that only measures.
func newRunner(device exec.Device, m *measured, data table, rows int, u *update) (*runner, error) {
	r := &runner{feeds: exec.Feeds{}, read: slices.Clone(m.readings), watched: make([]float64, len(m.readings)-firstWatched)}
	for _, id := range data.ids() {
		c := column{id, data[id], tensor.Must(data[id].Rows(0, rows)).Clone()}
		v, err := findValue(m.checked, id)
		if err != nil {
			return nil, err
		}
		r.columns, r.feeds[v] = append(r.columns, c), c.batch
	}
	options := exec.Options{Feeds: r.feeds}
	if u != nil {
		maps.Copy(r.feeds, u.scalars)
		r.read, options.Keep, options.Updates = append(r.read, u.soundness), slices.Clone(u.gradients), u.updates
		for _, m := range u.masters {
			options.Keep = append(options.Keep, m.rounded)
		}
	}
	options.Keep = slices.Concat(options.Keep, r.read)
	for range r.read {
		r.results = append(r.results, tensor.Scalar(0.0))
	}
	plan, err := exec.Compile(device, options)
	if errors.Is(err, exec.ErrUnfed) {
		return nil, err
	} else if err != nil {
		return nil, describeBatch(rows, err)
	}
	r.machine = exec.NewMachine(plan)
	return r, nil
}

// take copies those rows into batch.
func (c column) take(batch *tensor.Tensor, rows []int) {
	from, to := c.all.Bytes(), batch.Bytes()
	width := len(to) / len(rows)
	for i, row := range rows {
		copy(to[i*width:(i+1)*width], from[row*width:])
	}
}

func (r *runner) run(ctx context.Context, rows []int, seed uint64) (Metrics, error) {
	for _, c := range r.columns {
		c.take(c.batch, rows)
		if err := c.all.Verify(); err != nil {
			return Metrics{}, err
		}
	}
	err := r.machine.Run(ctx, exec.Run{Feeds: r.feeds, Seed: seed})
	if err == nil {
		err = r.machine.ValuesInto(r.results, r.read)
	}
	if err != nil {
		return Metrics{}, err
	}
	for i := range r.watched {
		r.watched[i] = r.results[firstWatched+i].Float(0)
	}
	return Metrics{r.results[lossReading].Float(0), r.results[accuracyReading].Float(0), r.watched, len(rows)}, nil
}

func (r *runner) soundness() float64 { return r.results[len(r.results)-1].Float(0) }

// validation runs the graph in inference mode, on the same parameters.
type validation struct {
	batches *batches
	runners map[int]*runner
}

// newValidation returns nil if there are no rows to validate on.
func newValidation(w *work, options Options) (*validation, error) {
	data, count := w.validation, w.validation.length()
	if w.heldOut > 0 {
		data, count = w.data, w.heldOut
	}
	if len(data) == 0 {
		return nil, nil
	}
	m, err := measure(w, false, options.Watch)
	if err != nil {
		return nil, err
	}
	v := &validation{newBatches(count, w.batch, false, 0), map[int]*runner{}}
	for _, rows := range v.batches.sizes() {
		if v.runners[rows], err = newRunner(options.Device, m, data, rows, nil); err != nil {
			return nil, fmt.Errorf("in validation, %w", err)
		}
	}
	return v, nil
}

// Validate returns the means over the validation rows, in inference mode. With no such rows, its Rows is 0.
func (t *Trainer) Validate(ctx context.Context) (Metrics, error) {
	var mean Metrics
	if t.validation == nil {
		return mean, nil
	}
	if err := t.store(); err != nil {
		return mean, err
	}
	for i := range t.validation.batches.perEpoch() {
		rows := t.validation.batches.rows(i)
		metrics, err := t.validation.runners[len(rows)].run(ctx, rows, t.options.Seed+uint64(i))
		if err != nil {
			return Metrics{}, err
		}
		mean.Add(metrics)
	}
	return mean, nil
}

// Add makes m the mean over its own rows and those of other.
func (m *Metrics) Add(other Metrics) {
	if m.Rows == 0 {
		*m = Metrics{other.Loss, other.Accuracy, slices.Clone(other.Watched), other.Rows}
		return
	}
	mine, theirs := float64(m.Rows), float64(other.Rows)
	mean := func(a, b float64) float64 { return (a*mine + b*theirs) / (mine + theirs) }
	m.Loss, m.Accuracy, m.Rows = mean(m.Loss, other.Loss), mean(m.Accuracy, other.Accuracy), m.Rows+other.Rows
	for i, x := range other.Watched {
		m.Watched[i] = mean(m.Watched[i], x)
	}
}
