package quickfix

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func pair(a, b string) string {
	return fmt.Sprintf(`a = variable {"dtype": %q, "shape": [2]}; b = variable {"dtype": %q, "shape": [2]}; y = add a b`, a, b)
}

func TestTwoTypesMeetInOneThatHoldsBoth(t *testing.T) {
	for types, want := range map[string]string{
		"float16 float32": "a to float32", "float64 float32": "b to float64", "float16 bfloat16": "a and b to float32",
		"uint8 int8": "a and b to int16", "uint8 int32": "a to int32", "uint32 int16": "a and b to int64",
		"uint64 int8":   "a and b to float64",
		"uint8 float16": "a to float16", "bfloat16 int64": "b to bfloat16", "bool uint8": "a to uint8", "int4 int8": "a to int8",
		"float8e4m3fn float16": "a to float16", "float8e5m2 float8e5m2": "a and b to float32", "int4 uint8": "a and b to int16",
	} {
		a, b, _ := strings.Cut(types, " ")
		if got := fixesFor(t, pair(a, b))[0].Label; got != "Cast "+want {
			t.Errorf("for %s, the first fix is %q", types, got)
		}
	}
	if fix := fixesFor(t, pair("int32", "float16"))[0]; fix.Caveat != "Only numbers from -65504 to 65504 fit float16." {
		t.Errorf("%s: %q", fix.Label, fix.Caveat)
	}
	if fix := fixesFor(t, `a = constant {"dtype": "int4"} = 1; y = neg a`)[0]; fix.Label != "Cast a to int32" {
		t.Error(fix.Label)
	}
}

func TestEveryPairOfNumericTypesHasACast(t *testing.T) {
	for _, a := range tensor.DTypes() {
		for _, b := range tensor.DTypes() {
			if a == b && a.HasArithmetic() {
				continue
			}
			fixes := fixesFor(t, pair(a.String(), b.String()))
			casts := len(fixes) > 0 && strings.HasPrefix(fixes[0].Label, "Cast ") &&
				len(fixes[0].Document.Check(model.Options{}).Problems) == 0
			if casts != (a != tensor.String && b != tensor.String) {
				t.Errorf("%v and %v have the fixes %v", a, b, fixes)
			}
		}
	}
}

func TestAnotherDTypeConvertsTheValueOrSaysWhyNot(t *testing.T) {
	retyped := func(doc *model.Document, dtype string) *model.Document {
		return edit.Change(doc, nil, func(n *model.Node) { edit.SetAttr(n, "dtype", notation.Quote(dtype)) }, "w")
	}
	written := doctest.Parse(t, "w = weight = [0.5, 70000]")
	stored := edit.Change(written, nil, func(n *model.Node) { n.Value = model.TensorLiteral(tensor.Vector[float32](0.5, 70000)) }, "w")
	for _, doc := range []*model.Document{written, stored} {
		doctest.Expect(t, retyped(doc, "bfloat16"), doctest.Values{"w": {0.5, 70144}})
		for dtype, want := range map[string]string{"float16": "70000", "uint32": "0.5", "string": "string"} {
			changed := retyped(doc, dtype)
			if problems := changed.Check(model.Options{}).Problems; len(problems) != 1 || !strings.Contains(problems[0].Error(), want) {
				t.Errorf("as %s, the problems are %v", dtype, problems)
			}
			doctest.Expect(t, retyped(changed, "float32"), doctest.Values{"w": {0.5, 70000}})
		}
	}
	const tiny = `h = variable {"dtype": "float16", "shape": [2]}; k = constant = 1e-9; y = add h k`
	for _, fix := range fixesFor(t, tiny) {
		if strings.Contains(fix.Label, "k to float16") && fix.Caveat == "" {
			t.Errorf("%s has no caveat", fix.Label)
		}
	}
}
