package live

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

const endless = `one = constant = 1; loop = while one {"maxIterations": 9000000000000000000}; do; v = carry; if v; out v; end`

func settle(v *Values, checked *model.Checked) Status {
	v.Update(checked)
	v.Wait()
	return v.Status()
}

func parse(t *testing.T, source string) *model.Checked {
	return doctest.Parse(t, source).Check(model.Options{})
}

func withValue(c *model.Checked, id string, value *tensor.Tensor) *model.Checked {
	return c.After(edit.Change(c.Document, nil, func(n *model.Node) { n.Value = model.TensorLiteral(value) }, id))
}

func TestOnlyWhatIsDownstreamRunsAndFailuresStayThere(t *testing.T) {
	v := New(Options{Patience: time.Hour})
	checked := parse(t, `x = weight = [1, 3]; k = constant = 2; parts = standardize x; y = mul parts:1 k; z = neg y
		in = variable; waits = neg in; zero = int = 0; bad = div zero zero; worse = neg bad`)
	settle(v, checked)
	checked = withValue(checked, "k", tensor.Scalar[float32](5))
	if status := settle(v, checked); status != (Status{Computed: 2}) || fmt.Sprint(v.Preview(checked.Top.Resolve("z"))) != "[-10]" {
		t.Error(status, v.Preview(checked.Top.Resolve("z")))
	}
	if _, err := v.Value(checked.Top.Resolve("waits"), 0); !errors.Is(err, exec.ErrUnfed) {
		t.Error(err)
	}
	_, err := v.Value(checked.Top.Resolve("worse"), 0)
	doctest.ExpectError(t, err, `"bad"`)
}

func TestValuesAreThoseOfAWholeRun(t *testing.T) {
	for seed := range uint64(4) {
		doc, err := model.FromGraph(testgraph.Recipe{Seed: seed, Batch: 3, Nesting: 2, Draws: true}.Make().Objective)
		testgraph.Must(t, err)
		doc, _, err = doc.Derive(model.Options{}, doc.Outputs[0].Node)
		testgraph.Must(t, err)
		v, checked := New(Options{Patience: time.Hour}), doc.Check(model.Options{})
		settle(v, checked)
		variable := checked.Top.Resolve(doc.Gradients[0].Wrt[0].Node)
		checked = withValue(checked, variable.Node.ID, tensor.Scalar(0.25))
		settle(v, checked)
		for _, output := range checked.Outputs() {
			got, err := v.Value(output.Entry, output.Output)
			testgraph.Must(t, err)
			testgraph.Must(t, testgraph.Near(got, testgraph.Run(t, nil, output.Entry.Output(output.Output))[0]))
		}
	}
}

func TestMemoryIsBoundedAndPreviewsStay(t *testing.T) {
	source := `k = constant = 1; n0 = constant {"shape": [256]} = 0`
	for i := range 40 {
		source += fmt.Sprintf("; n%d = add n%d k", i+1, i)
	}
	v, checked := New(Options{Memory: 8 << 10, Patience: time.Hour}), parse(t, source)
	settle(v, checked)
	checked = checked.After(edit.Connect(checked.Document, nil, model.Ref{Node: "n3"}, "n40", 1))
	settle(v, checked)
	if _, err := v.Value(checked.Top.Resolve("n1"), 0); !errors.Is(err, ErrNotKept) || v.held > 8<<10 ||
		v.Preview(checked.Top.Resolve("n1"))[0] != 1 || v.Preview(checked.Top.Resolve("n40"))[0] != 42 {
		t.Error(err, v.held, v.Preview(checked.Top.Resolve("n40")))
	}
	if status := settle(v, parse(t, `big = constant {"shape": [9999]} = 0`)); !strings.Contains(status.Off, `"big" needs`) {
		t.Error(status)
	}
}

func TestAnEndlessLoopTurnsItOffOrIsCancelled(t *testing.T) {
	if status := settle(New(Options{Patience: 20 * time.Millisecond}), parse(t, endless)); !strings.Contains(status.Off,
		"more than 20 ms") {
		t.Error(status)
	}
	v := New(Options{Patience: time.Hour})
	v.Update(parse(t, endless))
	time.Sleep(10 * time.Millisecond)
	if status := settle(v, parse(t, "a = constant = 1; b = neg a")); status != (Status{Computed: 1}) {
		t.Error(status)
	}
}
