package debugger

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// wire is a client whose every argument and result is encoded and decoded, as by a transport. The package's tests all go through it.
type wire struct {
	far api.Client
	t   testing.TB
}

func send[T any](w wire, value T) T {
	type message struct{ Value T }
	var buffer bytes.Buffer
	var got message
	testgraph.Must(w.t, gob.NewEncoder(&buffer).Encode(message{value}))
	testgraph.Must(w.t, gob.NewDecoder(&buffer).Decode(&got))
	return got.Value
}

func (w wire) failure(err error) error {
	if err == nil {
		return nil
	}
	located, ok := err.(*api.Error) //nolint:errorlint // a wrapper would not cross
	if !ok {
		w.t.Fatalf("a %T cannot cross: %v", err, err)
	}
	return send(w, located)
}

func (w wire) Info(ctx context.Context) (api.Info, error) {
	got, err := w.far.Info(ctx)
	return send(w, got), w.failure(err)
}

func (w wire) SetBudget(ctx context.Context, size int64) error {
	return w.failure(w.far.SetBudget(ctx, send(w, size)))
}

func (w wire) SetBreakpoints(ctx context.Context, all api.Breakpoints) error {
	return w.failure(w.far.SetBreakpoints(ctx, send(w, all)))
}

func (w wire) Move(ctx context.Context, move api.Move) (api.Stop, error) {
	got, err := w.far.Move(ctx, send(w, move))
	return send(w, got), w.failure(err)
}

func (w wire) RunUntil(ctx context.Context, goal api.Goal) (api.Stop, error) {
	got, err := w.far.RunUntil(ctx, send(w, goal))
	return send(w, got), w.failure(err)
}

func (w wire) Seek(ctx context.Context, steps int) (api.Stop, error) {
	got, err := w.far.Seek(ctx, send(w, steps))
	return send(w, got), w.failure(err)
}

func (w wire) SeekPass(ctx context.Context, loop model.NodeID, pass int64) (api.Stop, error) {
	got, err := w.far.SeekPass(ctx, send(w, loop), send(w, pass))
	return send(w, got), w.failure(err)
}

func (w wire) SeekNode(ctx context.Context, node model.NodeID, passes []int64) (api.Stop, error) {
	got, err := w.far.SeekNode(ctx, send(w, node), send(w, passes))
	return send(w, got), w.failure(err)
}

func (w wire) SeekFault(ctx context.Context, fault api.Fault) (api.Stop, error) {
	got, err := w.far.SeekFault(ctx, send(w, fault))
	return send(w, got), w.failure(err)
}

func (w wire) Restart(ctx context.Context) (api.Stop, error) {
	got, err := w.far.Restart(ctx)
	return send(w, got), w.failure(err)
}

func (w wire) Changes(ctx context.Context) (api.Changes, error) {
	got, err := w.far.Changes(ctx)
	return send(w, got), w.failure(err)
}

func (w wire) Inspect(ctx context.Context, id api.ValueID, query api.Query) (api.Answer, error) {
	got, err := w.far.Inspect(ctx, send(w, id), send(w, query))
	return send(w, got), w.failure(err)
}

func (w wire) History(ctx context.Context, id api.ValueID, most int) ([]api.Sample, error) {
	got, err := w.far.History(ctx, send(w, id), send(w, most))
	return send(w, got), w.failure(err)
}

func (w wire) Set(ctx context.Context, id api.ValueID, data api.Tensor) (bool, error) {
	got, err := w.far.Set(ctx, send(w, id), send(w, data))
	return send(w, got), w.failure(err)
}

func (w wire) SetElement(ctx context.Context, id api.ValueID, index []int, data api.Tensor) (bool, error) {
	got, err := w.far.SetElement(ctx, send(w, id), send(w, index), send(w, data))
	return send(w, got), w.failure(err)
}

func (w wire) Trace(ctx context.Context, id api.ValueID, index []int) ([]api.Source, error) {
	got, err := w.far.Trace(ctx, send(w, id), send(w, index))
	return send(w, got), w.failure(err)
}

func (w wire) Why(ctx context.Context, ids []api.ValueID, index []int) (*api.Cause, error) {
	got, err := w.far.Why(ctx, send(w, ids), send(w, index))
	return send(w, got), w.failure(err)
}

func (w wire) FaultWhenOptimized(ctx context.Context) (*api.OptimizedFault, error) {
	got, err := w.far.FaultWhenOptimized(ctx)
	return send(w, got), w.failure(err)
}

func (w wire) Compare(ctx context.Context, against api.Reference, tolerance api.Tolerance) (*api.Comparison, error) {
	got, err := w.far.Compare(ctx, send(w, against), send(w, tolerance))
	return send(w, got), w.failure(err)
}

func (w wire) Pause() { w.far.Pause() }
func (w wire) Close() { w.far.Close() }

func TestEveryViewOfAValueCrossesTheWire(t *testing.T) {
	r := start(t, `x = constant = [[1, "NaN", 3], ["Infinity", 5, "-Infinity"]]; y = neg x`, "")
	r.move(api.Continue)
	lastRow := []api.Span{{Start: 1, Step: 1, Count: 1, Dropped: true}, {Start: 2, Step: -1, Count: 3}}
	a, err := r.Inspect(t.Context(), r.v("y"), api.Query{
		Summary: true, StatisticsUpTo: 6, Slice: lastRow, Runs: []api.Run{{Start: 1, Count: 9}}, Stretches: 1, FindFault: true, From: 1,
		Shrink: api.Shrink{Source: api.Size{Rows: 1, Cols: 3}, Target: api.Size{Rows: 1, Cols: 1}},
	})
	testgraph.Must(t, err)
	got := fmt.Sprint(a.Summary, a.Statistics.Mean, tensor.Must(a.Elements.Unpack()), a.Grids[0].Cells, a.Envelope.Values, a.Fault)
	if want := "1 NaN  2 Inf  min -Inf  max +Inf  mean NaN -3 f32[2] [-5 -Inf] [{0 +Inf}] {-5 -5} {2 -Inf}"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	_, err = r.Inspect(t.Context(), r.v("y"), api.Query{Slice: lastRow[:1]})
	testgraph.WantError(t, err, "does not fit the shape [2,3]")
	_, err = r.Inspect(t.Context(), r.v("y"), api.Query{Slice: lastRow, Shrink: api.Shrink{Planes: api.Run{Count: 1}}})
	testgraph.WantError(t, err, "cannot be shown")
	_, err = r.Inspect(t.Context(), api.ValueID{Node: model.NodeID{Name: "z"}}, api.Query{})
	testgraph.WantError(t, err, "z is not part of this run")
}

func TestAValueOnShowOutlivesTheNextMove(t *testing.T) {
	r := start(t, doubling, "next if max > 0")
	shown := api.RunValue{Client: r.Client, ID: r.v("next"), Revision: r.move(api.Continue).Revision}
	for range 2 {
		value, err := api.Download(t.Context(), shown)
		testgraph.Must(t, err)
		testgraph.Want(t, value, 2, -2)
		r.move(api.Continue)
	}
	shown.ID = r.v("v")
	if _, err := shown.Inspect(t.Context(), api.Query{}); !errors.Is(err, api.ErrMovedOn) {
		t.Errorf("a value that was not read in time gave %v", err)
	}
}

func TestALargeValueIsDownloadedInPieces(t *testing.T) {
	r := start(t, `x = normal {"shape": [3, 700001]}`, "")
	r.move(api.Continue)
	whole, err := r.value(t.Context(), r.entry("x").Output(0))
	if testgraph.Must(t, err); !testgraph.Identical(r.read("x"), whole) {
		t.Error("the pieces do not add up to the value")
	}
}

func TestAnErrorKeepsItsNode(t *testing.T) {
	r := start(t, `one = int = 1; zero = sub one one; pick = case zero; do; q = div one zero; out q; end; do; q = neg one; out q; end`, "")
	_, err := r.Move(t.Context(), api.Continue)
	if located, ok := errors.AsType[*api.Error](err); !ok || located.Node != (model.Place{{ID: "pick"}}).NodeID("q") {
		t.Errorf("the error is %#v", err)
	}
}
