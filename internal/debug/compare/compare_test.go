package compare

import (
	"fmt"
	"math"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
)

func subject(t *testing.T, source string) Subject {
	return Subject{Checked: doctest.Parse(t, source).Check(model.Options{}), Device: engine.Default(), Tolerance: UsualTolerance("")}
}

func (d *Difference) where() string {
	if d == nil {
		return "none"
	}
	return fmt.Sprint(d.Entry.Node.ID, d.Passes, d.Index)
}

func TestRoundingNamesTheFirstOverflow(t *testing.T) {
	s := subject(t, `x = constant = [1, 4]; n = int = 20; l = while x
		do; v = carry; i = iteration; goOn = lt i n; if goOn; next = add v v; out next; end`)
	for want, round := range map[string]Narrow{"next[13] [1]": Float16, "none": BFloat16} {
		report, err := s.Rounded(t.Context(), round)
		if testgraph.Must(t, err); report.Overflow.where() != want || report.First.where() != want {
			t.Errorf("the overflow is %s and the first to differ %s, want %s", report.Overflow.where(), report.First.where(), want)
		}
	}
}

func TestBFloat16RoundsToTheNearestAndTiesToEven(t *testing.T) {
	for x, want := range map[float32]float32{257: 256, 259: 260, 257.5: 258, -1.00390625: -1, math.MaxFloat32: float32(math.Inf(1))} {
		if got := BFloat16(x); got != want {
			t.Errorf("%v became %v, want %v", x, got, want)
		}
	}
}

func TestRunsThatPartInALoopMeetAfterIt(t *testing.T) {
	report, err := subject(t, `one = constant = 1; half = constant = 0.5; l = while one
		do; v = carry; sum = add one v; goOn = gt sum one; if goOn; next = mul v half; out next; end; y = log l`).Float64(t.Context())
	testgraph.Must(t, err)
	last := report.Nodes[len(report.Nodes)-1]
	if report.First.where() != "goOn[24] []" || report.Parted.Node.ID != "l" || last.Entry.Node.ID != "y" || math.Abs(last.Error-29*math.Ln2) > 1e-4 {
		t.Errorf("the first is %s, and the last %+v", report.First.where(), last)
	}
}

func TestRandomOpsAndNonFiniteValuesAgreeInFloat64(t *testing.T) {
	report, err := subject(t, `a = normal {"shape": [99]}; b = uniform {"shape": [99]}; c = dropout a; d = sqrt c; e = constant = "Infinity"`).Float64(t.Context())
	if testgraph.Must(t, err); report.First != nil || len(report.Nodes) != 5 {
		t.Errorf("got %+v", report)
	}
}

func TestAnEarlierRunOfAnotherGraph(t *testing.T) {
	earlier, err := subject(t, "x = constant = [1, 2]; a = neg x; b = abs a; y = exp b").Record(t.Context())
	testgraph.Must(t, err)
	for source, want := range map[string]string{
		"x = constant = [1, 2]; a = neg x; extra = neg a; b = relu extra; y = exp b": "none",
		"x = constant = [1, 2]; a = neg x; b = max a a; y = exp b":                   "b[] [1]",
		"x = constant = [1, 2, 3]; a = neg x":                                        "x[] []",
	} {
		report, err := subject(t, source).Earlier(t.Context(), earlier)
		if testgraph.Must(t, err); report.First.where() != want {
			t.Errorf("%s: the first is %s, want %s", source, report.First.where(), want)
		}
	}
}
