package surgery

import (
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

func check(t *testing.T, source string) *model.Checked {
	t.Helper()
	return doctest.Parse(t, source).Check(model.Options{})
}

// wantNodes takes each node as ID:OP, or as its id alone.
func wantNodes(t *testing.T, doc *model.Document, want string) {
	t.Helper()
	var got []string
	doc.Walk(func(n *model.Node) {
		if got = append(got, n.ID); strings.Contains(" "+want, " "+n.ID+":") {
			got[len(got)-1] += ":" + n.Op
		}
	})
	if strings.Join(got, " ") != want {
		t.Errorf("the nodes are %v, not %s", got, want)
	}
}

func TestSimplifyingRandomGraphsChangesNoBit(t *testing.T) {
	folded, removed := 0, 0
	for _, dtype := range append([]tensor.DType{tensor.Float32, tensor.Float64}, testgraph.NarrowTypes...) {
		for seed := range uint64(30) {
			build := testgraph.NewNarrow
			if dtype == dtype.Wide() {
				build = testgraph.NewMixed
			}
			mixed := build(seed, dtype)
			doc, err := model.FromGraph(mixed.Outputs...)
			testgraph.Must(t, err)
			data := map[string]*tensor.Tensor{}
			for v, fed := range mixed.Feeds {
				data[v.Node().Name()] = fed
			}
			options := model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return data[n.ID], nil }}
			doc.Outputs = doc.Outputs[len(doc.Outputs)/2:]
			want := plainOutputs(t, doc.Check(options))
			doc, count, err := Fold(t.Context(), doc.Check(options))
			testgraph.Must(t, err)
			folded += count
			doc, count, err = RemoveUnused(doc.Check(options))
			testgraph.Must(t, err)
			removed += count
			got := plainOutputs(t, testgraph.Reopen(t, doc).Check(options))
			for name := range want {
				if err := testgraph.Exact(got[name], want[name]); err != nil {
					t.Errorf("%v, seed %d, %s: %v", dtype, seed, name, err)
				}
			}
		}
	}
	if t.Logf("folded %d, removed %d", folded, removed); folded == 0 || removed == 0 {
		t.Error("the graphs gave nothing to do")
	}
}

func plainOutputs(t *testing.T, checked *model.Checked) map[string]*tensor.Tensor {
	t.Helper()
	outputs := map[string]*tensor.Tensor{}
	var values []ops.Value
	for _, output := range checked.Outputs() {
		values = append(values, testgraph.Find(t, checked, output.Name)...)
	}
	results, err := testgraph.Try(t, engine.Options{Plain: true}, checked.Feeds, values...)
	testgraph.Must(t, err)
	for i, output := range checked.Outputs() {
		outputs[output.Name] = results[i]
	}
	return outputs
}

func TestFoldingStoresEveryElementType(t *testing.T) {
	for _, dtype := range tensor.DTypes() {
		value := map[bool]string{true: `["a", "b"]`, false: "[1, 1]"}[dtype == tensor.String]
		checked := check(t, `c = constant {"dtype": "`+dtype.String()+`"} = `+value+`; r = reshape c {"shape": [2, 1]}; out r`)
		doc, _, err := Fold(t.Context(), checked)
		testgraph.Must(t, err)
		wantNodes(t, doc, "r:constant")
		reopened := testgraph.Reopen(t, doc).Check(model.Options{})
		testgraph.Must(t, testgraph.Exact(plainOutputs(t, reopened)["r"], plainOutputs(t, checked)["r"]))
	}
}

func TestWhatIsFoldedAndWhatIsNot(t *testing.T) {
	for source, want := range map[string]string{
		`c = constant = 2; a = neg c; b = exp a; w = weight = 1; y = mul b w; spare = constant = 1; out y`: "b:constant w y:mul spare",
		`c = constant = 2; a = neg c; b = exp a`:                                                           "b:constant",
		`w = weight = 1; v = variable = 1; a = neg w; b = neg v; r = uniform {"shape": []}; s = neg r`:     "w v a:neg b:neg r s:neg",
		`c = constant {"shape": ["batch"]} = 1; s = sum c`:                                                 "c s:sum",
		`c = constant = 3; e = exp c; m = cast e {"dtype": "int64"}; s = reshape m {"shape": [1]}
			b = broadcast c s; out b`: "c e:constant m:cast s b:broadcast",
		`c = constant = 1; b = broadcast c {"shape": [1000, 1000]}`:                                    "c b:broadcast",
		`c = constant = 2; k = variable {"dtype": "int64"} = 0; y = case k; do; a = neg c; out a; end`: "k y:case a:constant",
	} {
		doc, _, err := Fold(t.Context(), check(t, source))
		testgraph.Must(t, err)
		wantNodes(t, doc, want)
	}
}

func TestACarryThatGrowsKeepsItsTypeWhenFolded(t *testing.T) {
	checked := check(t, `x = weight = [1, 2]; o = constant = 0; z = neg o; s = int = [0, 2]; h = conceal s; e = broadcast z h
		n = int = 2
		l = while e; do; v = carry; i = iteration; go = lt i n; if go; r = appendRow v x; out r; end; out l`)
	doc, count, err := Fold(t.Context(), checked)
	if testgraph.Must(t, err); count != 1 {
		t.Errorf("it folded %d", count)
	}
	doctest.Expect(t, doc, doctest.Values{"l": {1, 2, 1, 2}})
}

func TestWhatIsUnused(t *testing.T) {
	for source, want := range map[string]string{
		`x = variable; w = weight = 1; k = int = 0; y = case k; do; a = neg w; b = neg x; out b; end; z = neg y; out y`: "x k y b",
		`x = variable {"shape": ["n"]}; o = variable {"shape": ["m"]}; c = constant {"shape": ["n"]} = 1; out c`:        "x c",
		`x = variable; y = neg x; z = abs x`: "x y z",
	} {
		doc, _, err := RemoveUnused(check(t, source))
		testgraph.Must(t, err)
		wantNodes(t, doc, want)
	}
}

func TestInsert(t *testing.T) {
	checked, h := check(t, `x = weight = [1, -2]; h = neg x; a = sum h; b = abs h; out a b h`), model.Ref{Node: "h"}
	result, err := Insert(checked.Top, checked, h, []edit.Input{{Node: "a"}}, "relu(_) * 3", model.Position{})
	testgraph.Must(t, err)
	doctest.Expect(t, result.Document, doctest.Values{"a": {6}, "b": {1, 2}, "h": {-1, 2}})
	result, err = Insert(checked.Top, checked, h, Readers(checked.Top.Body, h), "relu", model.Position{})
	testgraph.Must(t, err)
	doctest.Expect(t, result.Document, doctest.Values{"a": {2}, "b": {0, 2}, "h": {0, 2}})
	for text, want := range map[string]string{
		"x * 2": "write _", "_ + a": "cycle", "_ + [1, 2, 3]": `would add a problem: node "add"`,
		"_ +": "column", "t = -_; x": "a node already",
	} {
		_, err := Insert(checked.Top, checked, h, []edit.Input{{Node: "a"}}, text, model.Position{})
		doctest.ExpectError(t, err, want)
	}
}

func TestReplaceOp(t *testing.T) {
	checked := check(t, `x = weight = [[1, 3]]; s = sum x {"axes": [1]}; k = int = 0; c = case k; do; u = sum x; out u; end; out s c`)
	doc, count, err := ReplaceOp(checked, "sum", "mean")
	if testgraph.Must(t, err); count != 2 {
		t.Errorf("it replaced %d", count)
	}
	doctest.Expect(t, doc, doctest.Values{"s": {2}, "c": {2}})
	for pair, want := range map[[2]string]string{{"sum", "add"}: `node "s"`, {"sum", "maen"}: "mean", {"neg", "abs"}: "no node has"} {
		_, _, err := ReplaceOp(checked, pair[0], pair[1])
		doctest.ExpectError(t, err, want)
	}
}

func TestReplaceAWrittenOutGELU(t *testing.T) {
	gelu := func(p, x, y, half string) string {
		return strings.NewReplacer("P", p, "X", x, "Y", y, "H", half).Replace(`Pr = constant = 1.4142135; Pd = div X Pr; Pe = erf Pd
			Pa = add Pe one; Pm = mul Y Pa; Ph = constant = H; P = mul Pm Ph;`)
	}
	checked := check(t, `a = weight = [1, -2]; o = neg a; one = constant = 1; k = int = 0;`+
		gelu("p", "a", "a", "0.5")+gelu("q", "p", "p", "0.5")+gelu("r", "a", "a", "0.25")+gelu("s", "a", "o", "0.5")+
		`c = case k; do;`+gelu("t", "q", "q", "0.5")+`out t; end; out c r s qe`)
	pattern, err := NewPattern(checked, nil, "p", "pm", "pa", "pe", "pd")
	if testgraph.Must(t, err); pattern.Count() != 3 || len(pattern.Inputs) != 1 {
		t.Fatalf("%d matches, with the inputs %v", pattern.Count(), pattern.Inputs)
	}
	doc, err := pattern.Replace("gelu")
	testgraph.Must(t, err)
	wantNodes(t, doc, "a o one k p:gelu qr qd qe q:gelu rr rd re ra rm rh r:mul sr sd se sa sm sh s:mul c t:gelu")
	doctest.Expect(t, doc, doctest.Run(t, checked))

	doc, err = pattern.Replace("a * 2 + 1")
	testgraph.Must(t, err)
	doctest.Run(t, doc.Check(model.Options{}), "c").Expect(t, doctest.Values{"c": {15, -9}})
	for text, want := range map[string]string{"a + b": `"b" is no op`, "a + [1, 2, 3]": "would add a problem", "a + q": "cycle"} {
		_, err := pattern.Replace(text)
		doctest.ExpectError(t, err, want)
	}
	_, err = NewPattern(checked, nil, "p", "r")
	doctest.ExpectError(t, err, "one result")
}

func TestMatchesShareNoOperation(t *testing.T) {
	pattern, err := NewPattern(check(t, `x = weight = 2; a = neg x; b = neg a; c = neg b; d = neg c; e = neg d`), nil, "a", "b")
	testgraph.Must(t, err)
	doc, err := pattern.Replace("a")
	testgraph.Must(t, err)
	wantNodes(t, doc, "x b:identity d:identity e:neg")
	doctest.Expect(t, doc, doctest.Values{"e": {-2}})
}
