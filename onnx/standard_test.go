package onnx

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

// standardData is where Debian's libonnx-testdata puts the standard's own test cases.
const standardData = "/usr/share/libonnx-testdata/data"

var newerData = flag.String("cases", "", "the folder of node cases in a newer onnx package, for bench/peers")

// knownFailures gives the reason for each case that does not pass. The test fails if one of them does.
var knownFailures = map[string]string{
	"cast_BFLOAT16_to_FLOAT": bitsAsIntegers, "castlike_BFLOAT16_to_FLOAT": bitsAsIntegers,
	"castlike_BFLOAT16_to_FLOAT_expanded": bitsAsIntegers,
	"cast_FLOAT_to_BFLOAT16":              bitsAsIntegers, "castlike_FLOAT_to_BFLOAT16": bitsAsIntegers,
	"castlike_FLOAT_to_BFLOAT16_expanded":           bitsAsIntegers,
	"resize_downsample_scales_linear_align_corners": cornersAdrift, "resize_downsample_scales_cubic_align_corners": cornersAdrift,
	"cast_FLOAT_to_STRING": textAndNumbers, "castlike_FLOAT_to_STRING": textAndNumbers, "castlike_FLOAT_to_STRING_expanded": textAndNumbers,
	"cast_STRING_to_FLOAT": textAndNumbers, "castlike_STRING_to_FLOAT": textAndNumbers, "castlike_STRING_to_FLOAT_expanded": textAndNumbers,
}

const (
	bitsAsIntegers = "its data files hold the bits of each bfloat16 as a uint16"
	textAndNumbers = "strings are not cast to or from numbers"
	cornersAdrift  = "it expects the last corner to move, which in PyTorch and ONNX Runtime it does not"
)

// standardCase is a folder with a model and sets of inputs and outputs.
type standardCase struct {
	name, dir string
	graph     *proto.Graph
	opset     int
}

func standardCases(t *testing.T, pattern string) (cases []standardCase) {
	paths, _ := filepath.Glob(filepath.Join(pattern, "model.onnx"))
	if len(paths) == 0 {
		t.Fatalf("there are no cases in %s: make test installs them", pattern)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		testgraph.Must(t, err)
		m, err := proto.ReadModel(t.Context(), data)
		testgraph.Must(t, err)
		dir := filepath.Dir(path)
		// These expect NumPy's own random numbers.
		if name := strings.TrimPrefix(filepath.Base(dir), "test_"); !strings.HasPrefix(name, "training_dropout") &&
			!strings.HasPrefix(name, "bernoulli") {
			cases = append(cases, standardCase{name, dir, m.Graph, m.Opset})
		}
	}
	return cases
}

func usesOnly(g *proto.Graph, allowed func(operator string) bool) bool {
	return !slices.ContainsFunc(g.Nodes, func(n *proto.Node) bool {
		return n.Domain != "" || !allowed(n.Type) ||
			slices.ContainsFunc(n.Attributes, func(a *proto.Attribute) bool { return a.Graph != nil && !usesOnly(a.Graph, allowed) })
	})
}

func (c standardCase) hasOnly(allowed func(proto.Element) bool) bool {
	return !slices.ContainsFunc(slices.Concat(c.graph.Inputs, c.graph.Outputs),
		func(info *proto.Info) bool { return !allowed(info.Element) })
}

func isHeld(e proto.Element) bool {
	_, held := e.DType()
	return held
}

func isConverted(operator string) bool { return converters[operator] != nil }

// isCore reports whether the case has only the listed operators and the five element types that every device has.
func (c standardCase) isCore(listed []string) bool {
	return usesOnly(c.graph, func(operator string) bool { return slices.Contains(listed, operator) }) &&
		c.hasOnly(func(e proto.Element) bool {
			return slices.Contains([]proto.Element{proto.Float32, proto.Float64, proto.Int32, proto.Int64, proto.Bool}, e)
		})
}

func TestStandardCases(t *testing.T) {
	text, err := os.ReadFile("testdata/operators.txt")
	testgraph.Must(t, err)
	listed := strings.Fields(string(text))
	for _, operator := range listed {
		if !isConverted(operator) {
			t.Errorf("%s has no converter", operator)
		}
	}
	var core, further []standardCase
	for _, c := range standardCases(t, filepath.Join(standardData, "*", "*")) {
		switch {
		case filepath.Base(filepath.Dir(c.dir)) == "node" && c.isCore(listed):
			core = append(core, c)
		case usesOnly(c.graph, isConverted) && c.hasOnly(isHeld):
			further = append(further, c)
		}
	}
	fmt.Printf("ONNX node cases: %d of %d pass\n", passing(t, core, knownFailures), len(core))
	fmt.Printf("further ONNX cases: %d of %d pass\n", passing(t, further, knownFailures), len(further))
}

// TestNewerCases has the types and operators that came after the cases in standardData.
func TestNewerCases(t *testing.T) {
	if *newerData == "" {
		t.Skip("make test-peers runs this on the cases of the onnx package")
	}
	cases := slices.DeleteFunc(standardCases(t, filepath.Join(*newerData, "*")), func(c standardCase) bool {
		return !usesOnly(c.graph, isConverted) || !c.hasOnly(isHeld)
	})
	fmt.Printf("newer ONNX node cases: %d of %d pass\n", passing(t, cases, newerFailures), len(cases))
}

// newerFailures is knownFailures for the cases of onnx 1.21.
var newerFailures = func() map[string]string {
	failures := map[string]string{}
	for reason, names := range map[string]string{
		cornersAdrift: "resize_downsample_scales_linear_align_corners resize_downsample_scales_cubic_align_corners",
		"its ranks depend on data": `affine_grid_2d_expanded affine_grid_2d_align_corners_expanded
			affine_grid_3d_expanded affine_grid_3d_align_corners_expanded`,
		"it has the mask before the soft cap": `attention_4d_with_qk_matmul_bias attention_4d_with_qk_matmul_softcap
			attention_3d_with_past_and_present_qk_matmul_bias attention_3d_with_past_and_present_qk_matmul_softcap
			attention_4d_with_past_and_present_qk_matmul_bias
			attention_4d_with_past_and_present_qk_matmul_bias_3d_mask attention_4d_with_past_and_present_qk_matmul_bias_3d_mask_causal
			attention_4d_with_past_and_present_qk_matmul_bias_4d_mask attention_4d_with_past_and_present_qk_matmul_bias_4d_mask_causal`,
		"it expects -0 for NaN, where the standard's text has 6": `cast_FLOAT_to_FLOAT4E2M1 cast_FLOAT16_to_FLOAT4E2M1
			castlike_FLOAT_to_FLOAT4E2M1 castlike_FLOAT_to_FLOAT4E2M1_expanded
			castlike_FLOAT16_to_FLOAT4E2M1 castlike_FLOAT16_to_FLOAT4E2M1_expanded`,
		"it expects a result beyond int8 to wrap, where ONNX Runtime saturates": `qlinearmatmul_2D_int8_float16
			qlinearmatmul_2D_int8_float32 qlinearmatmul_3D_int8_float16 qlinearmatmul_3D_int8_float32`,
	} {
		for name := range strings.FieldsSeq(names) {
			failures[name] = reason
		}
	}
	return failures
}()

func passing(t *testing.T, cases []standardCase, failures map[string]string) (count int) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			err := c.run(t)
			switch reason, expected := failures[c.name]; {
			case err == nil && expected:
				t.Errorf("it passes, but is listed as failing: %s", reason)
			case err == nil:
				count++
			case !expected:
				t.Error(err)
			}
		})
	}
	return count
}

func (c standardCase) run(t *testing.T) error {
	doc, notes, err := Open(t.Context(), filepath.Join(c.dir, "model.onnx"), nil)
	if err != nil {
		return err
	}
	return c.verify(t, doc, notes)
}

// verify checks the model as it is imported, and again once it has been saved and read.
func (c standardCase) verify(t *testing.T, doc *model.Document, notes []string) error {
	sets, _ := filepath.Glob(filepath.Join(c.dir, "test_data_set_*"))
	for _, set := range sets {
		inputs := map[string]*tensor.Tensor{}
		for _, info := range c.graph.Inputs {
			if !slices.ContainsFunc(c.graph.Initializers, func(t *proto.Tensor) bool { return t.Name == info.Name }) {
				inputs[info.Name] = readTensor(t, set, "input", len(inputs))
			}
		}
		for _, version := range []*model.Document{doc, testgraph.Reopen(t, doc)} {
			results, err := compute(t, version, inputs)
			if err != nil {
				return fmt.Errorf("%w (notes: %q)", err, notes)
			}
			for i, info := range c.graph.Outputs {
				if err := agree(results[info.Name], readTensor(t, set, "output", i)); err != nil {
					return fmt.Errorf("%s: %w", info.Name, err)
				}
			}
		}
	}
	return nil
}

func readTensor(t *testing.T, set, kind string, i int) *tensor.Tensor {
	data, err := os.ReadFile(filepath.Join(set, fmt.Sprintf("%s_%d.pb", kind, i)))
	testgraph.Must(t, err)
	message, err := proto.ReadTensor(t.Context(), data)
	testgraph.Must(t, err)
	value, err := message.Load(proto.Home{Folder: set})
	testgraph.Must(t, err)
	return value
}

func check(doc *model.Document, inputs map[string]*tensor.Tensor) *model.Checked {
	return doc.Check(model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return inputs[n.ID], nil }})
}

// compute runs a document that must have no problems, and returns its outputs by name.
func compute(t *testing.T, doc *model.Document, inputs map[string]*tensor.Tensor) (map[string]*tensor.Tensor, error) {
	checked := check(doc, inputs)
	if len(checked.Problems) > 0 {
		return nil, checked.Problems[0]
	}
	var outputs values
	for _, target := range checked.Outputs() {
		v, _ := target.Value()
		outputs = append(outputs, v)
	}
	list, err := engine.Evaluate(t.Context(), checked.Feeds, outputs...)
	results := map[string]*tensor.Tensor{}
	for i, result := range list {
		results[checked.Outputs()[i].Name] = result
	}
	return results, err
}

// agree uses the standard's tolerances.
func agree(got, want *tensor.Tensor) error {
	const absolute, relative = 1e-7, 1e-3
	if got == nil {
		return errors.New("there is no such output")
	}
	if got.DType() != want.DType() || !got.Shape().Equal(want.Shape()) {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	for i := range got.Len() {
		a, b := got.Float(i), want.Float(i)
		near := want.DType().IsFloat() && !math.IsInf(b, 0) && math.Abs(a-b) <= absolute+relative*math.Abs(b)
		if !near && got.Text(i) != want.Text(i) {
			return fmt.Errorf("element %v is %s, want %s", got.Shape().Index(i), got.Text(i), want.Text(i))
		}
	}
	return nil
}
