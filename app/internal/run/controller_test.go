package run

import (
	"context"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// rig is a document and its run with no window. Background work waits until settle.
type rig struct {
	*Controller
	t       *testing.T
	pending []func() func()
}

func (r *rig) Background(work func() func()) { r.pending = append(r.pending, work) }
func (r *rig) Refresh()                      { r.ResumeAfterEdit() }
func (r *rig) RefreshSelecting(...string)    { r.Refresh() }
func (r *rig) RefreshControls()              {}
func (r *rig) RefreshIndicators()            {}
func (r *rig) ViewState() edit.State         { return edit.State{Document: r.doc.Current()} }
func (r *rig) Restore(edit.State)            {}
func (r *rig) AutosaveFailed(err error)      { r.t.Error(err) }

func newRig(t *testing.T, source string) *rig {
	r := &rig{t: t}
	r.Controller = New(document.New(r, nil), r, 0)
	r.doc.Load(document.File{Doc: doctest.Parse(t, source)})
	t.Cleanup(r.doc.Close)
	return r
}

func (r *rig) settle() {
	for ; len(r.pending) > 0; r.pending = r.pending[1:] {
		r.pending[0]()()
	}
}

func (r *rig) want(summary string) {
	r.t.Helper()
	if r.settle(); !strings.HasPrefix(r.Summary(), summary) {
		r.t.Fatalf("the summary is %q and the status %q, want %q", r.Summary(), r.doc.Status.Text, summary)
	}
}

func (r *rig) id(name string) model.NodeID {
	target, err := r.doc.Checked().Find(name)
	testgraph.Must(r.t, err)
	return target.Entry.ID()
}

func (r *rig) change(name string, change func(*model.Node)) {
	r.doc.Apply("edit", edit.Change(r.doc.Current(), r.id(name).Place(), change, name))
}

func (r *rig) wantValue(name string, want ...float64) {
	r.t.Helper()
	value, err := api.Download(r.t.Context(), api.RunValue{Client: r.Client(), ID: api.ValueID{Node: r.id(name)}})
	testgraph.Must(r.t, err)
	testgraph.Want(r.t, value, want...)
}

const doubling = `x = constant = 1; n = int = 4; loop = while x
do; v = carry; i = iteration; goOn = lt i n; if goOn; next = add v v; out next; end; y = neg loop; out y`

func TestAPausedRunReturnsToItsPlaceAfterAnEdit(t *testing.T) {
	r := newRig(t, doubling)
	r.RunTo(r.id("next"))
	r.want("Paused at loop › next, pass 0")
	r.SeekPass(r.id("loop"), 2)
	r.settle()
	r.RunTo(r.id("next"))
	r.want("Paused at loop › next, pass 2")
	r.wantValue("v", 4)

	r.change("next", func(n *model.Node) { n.Op = "no such op" })
	r.want("The run will return to loop › next, pass 2")
	r.change("next", func(n *model.Node) { n.Op = "mul" })
	r.want("Paused at loop › next, pass 2")
	r.wantValue("v", 1)

	r.Move(api.Continue)
	r.want("Ran ")
	r.Compare("before", api.Reference{Kind: api.EarlierRun, Name: PreviousRun}, api.Tolerance{}, func(err error) { testgraph.Must(t, err) })
	if r.settle(); r.Comparison().First.Node != r.id("v") {
		t.Errorf("the first to differ is %s", r.Comparison().First.Title())
	}
}

func TestWorkForARunThatWasDroppedLeavesNoTrace(t *testing.T) {
	r := newRig(t, doubling)
	r.Move(api.Continue)
	r.change("y", func(n *model.Node) { n.Op = "abs" })
	if r.want(""); r.Active() || r.Busy() || r.Node(r.id("y")).Timed {
		t.Errorf("the run outlived an edit: %s", r.Summary())
	}
}

func TestADragSeeksOnlyItsFirstAndLastSteps(t *testing.T) {
	r := newRig(t, doubling)
	r.Move(api.Continue)
	r.settle()
	var stops []int
	r.OnStop = func() { stops = append(stops, r.Stop().Steps) }
	for step := range 6 {
		r.Scrub(step)
	}
	if r.settle(); len(stops) != 2 || stops[0] != 0 || stops[1] != 5 {
		t.Errorf("it stopped at %v", stops)
	}
}

func TestAFailureNamesItsNodeAndSettingAValueCuresIt(t *testing.T) {
	r := newRig(t, `six = int = 6; zero = sub six six; q = div six zero`)
	r.Move(api.Continue)
	r.want("Failed at q: ")
	r.Change(func(ctx context.Context, client api.Client) error {
		_, err := client.Set(ctx, api.ValueID{Node: model.NodeID{Name: "zero"}}, api.Pack(tensor.Scalar[int64](2)))
		return err
	})
	r.want("Paused at q")
	r.Move(api.Continue)
	r.want("Ran 3 steps")
	r.wantValue("q", 3)
}

func TestACauseIsFoundWithNoRunToStartFrom(t *testing.T) {
	r := newRig(t, `x = constant = [4, -1]; root = sqrt x; y = sum root`)
	var found api.Fault
	r.FindAnyCause(func() *model.Entry { return nil }, func(fault api.Fault) { found = fault })
	if r.want("Paused after root"); found.String() != "sqrt of -1 at [1] gives NaN" || r.Node(found.Node).Flaw() != "NaN" {
		t.Errorf("the fault is %v", found)
	}
}

// A click first commits the field that is being typed in, so what it asks for may find the run gone.
func TestWhatNeedsARunDoesNothingOnceAnEditHasEndedIt(t *testing.T) {
	r := newRig(t, doubling)
	r.Move(api.Continue)
	r.want("Ran ")
	r.change("y", func(n *model.Node) { n.Op = "abs" })
	r.SeekFault(api.Fault{Tick: 1}, func() { t.Error("it showed a fault") })
	r.SeekAfter(r.id("next"), []int64{1}, func(err error) { testgraph.Must(t, err) })
	r.SeekPass(r.id("loop"), 1)
	r.StepOptimized()
	if r.Busy() || r.Active() {
		t.Errorf("it began %q", r.Summary())
	}
}
