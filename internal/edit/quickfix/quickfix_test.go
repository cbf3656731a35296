package quickfix

import (
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

func fixesFor(t *testing.T, source string) []Fix {
	t.Helper()
	checked := doctest.Parse(t, `x = constant {"shape": [4, 10]} = 1;`+source).Check(model.Options{})
	return For(checked, checked.Problems[0])
}

func TestTheBestFixComesFirstAndEveryFixMends(t *testing.T) {
	for source, want := range map[string]string{
		`bias = weight {"shape": [12]} = 0; y = add x bias`:          "Change bias to shape [10]",
		`n = int = 2; y = mul x n`:                                   "Cast n to float32",
		`n = int = 2; y = exp n`:                                     "Cast n to float32",
		`w = weight {"shape": [3, 10]}; y = matmul x w`:              "Transpose w",
		`m = sum x {"axes": [1]}; y = sub x m`:                       "Reshape m to [4,1]",
		`y = reul x`:                                                 "Change the op to relu",
		`y = ReduceSum x`:                                            "Change the op to sum",
		`y = sum x {"axis": 1}`:                                      "Rename the attribute axis to axes",
		`hidden = neg x; y = neg hiden`:                              "Use hidden for hiden",
		`loss = sum x; out los`:                                      "Use loss for los",
		`w = weight {"shape": [3]} = [1, 2]`:                         "Change w to shape [2]",
		`l = while x; do; v = carry; go = lt v x; if go; out v; end`: "Sum go",
		`l = while x; do; v = carry; n = cast v {"dtype": "int64"}; if z; out n; end; z = int = 0`: "Cast n to float32",
		`a = neg b; b = neg a`: "",
		`y = add x`:            "",
	} {
		var labels []string
		for _, fix := range fixesFor(t, source) {
			labels = append(labels, fix.Label)
			if left := fix.Document.Check(model.Options{}).Problems; len(left) > 0 {
				t.Errorf("%s: %s leaves %v", source, fix.Label, left)
			}
		}
		if t.Log(source, labels); append(labels, "")[0] != want {
			t.Errorf("%s: got %q, want %s first", source, labels, want)
		}
	}
}

func TestAFixBreaksNothingElse(t *testing.T) {
	for _, fix := range fixesFor(t, `b = weight {"shape": [12]}; c = constant {"shape": [12]} = 1; fine = add b c; y = add x b`) {
		if strings.HasPrefix(fix.Label, "Change b") {
			t.Errorf("%s is offered", fix.Label)
		}
	}
}

func TestAResizedValueKeepsItsElements(t *testing.T) {
	fix := fixesFor(t, `w = weight = [[1, 2], [3, 4], [5, 6]]; y = matmul x w`)[0]
	if fix.Label != "Change w to shape [10,2]" || fix.Caveat == "" {
		t.Fatalf("%s: %s", fix.Label, fix.Caveat)
	}
	doctest.Expect(t, fix.Document, doctest.Values{"y": {9, 12, 9, 12, 9, 12, 9, 12}})
}
