package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// typeRecords is what testdata/record_types.py wrote. testdata/recording.py explains the fields.
type typeRecords struct {
	Pools map[string]string
	Cases []typeCase
}

type typeCase struct {
	Op, Error, Gives string
	Attrs            map[string]json.RawMessage
	Inputs           []struct {
		Shape       tensor.Shape
		Pool, DType string
		Start       int
	}
	Shapes []tensor.Shape
	// Results has the outputs for each list of types that give the same.
	Results map[string]string
}

func readTypeRecords(t *testing.T) (records typeRecords) {
	text, err := os.ReadFile("testdata/types.json")
	testgraph.Must(t, err)
	testgraph.Must(t, json.Unmarshal(text, &records))
	return records
}

// checkTypes compares an op with its records, and fails if a port takes a type for which there is none.
func checkTypes(t *testing.T, def *ops.Def, records typeRecords) {
	if check := unrecorded[def.Name]; check != nil {
		for _, dtype := range tensor.DTypes() {
			t.Run(dtype.String(), func(t *testing.T) { check(t, def.Name, dtype) })
		}
		return
	}
	covered := map[string]bool{}
	for _, c := range records.Cases {
		if c.Op != def.Name {
			continue
		}
		for names, results := range c.Results {
			for name := range strings.FieldsSeq(names) {
				records.check(t, def, c, name, strings.Split(results, ";"))
				for i, input := range c.Inputs {
					port, _ := def.Port(i)
					covered[port.Name+" "+cmp.Or(input.DType, name)] = true
				}
			}
		}
	}
	if len(covered) == 0 {
		t.Fatal("it has no record: add it to testdata/record_types.py, or to unrecorded with the reason")
	}
	for i, port := range def.Inputs {
		for _, dtype := range tensor.DTypes() {
			// The elements at these ports never reach a kernel, and cast itself refuses strings.
			exempt := i > 0 && (port.TypeOnly || def.SetsAttr(i)) || def.Name == "cast" && dtype == tensor.String
			if port.Accepts.Has(ops.Type{DType: dtype}) && !exempt && !covered[port.Name+" "+dtype.String()] {
				t.Errorf("its port %s takes %v, for which testdata/record_types.py has no record", port.Name, dtype)
			}
		}
	}
}

func (r typeRecords) check(t *testing.T, def *ops.Def, c typeCase, name string, results []string) {
	g, spec := ops.NewGraph(), ops.Spec{Op: c.Op, Attrs: ops.Attrs{}}
	for _, input := range c.Inputs {
		dtype := cmp.Or(input.DType, name)
		pool := strings.Split(r.Pools[input.Pool+" "+dtype], ",")
		elements := slices.Repeat(pool, 2+input.Shape.Size()/len(pool))[input.Start%len(pool):][:input.Shape.Size()]
		spec.Inputs = append(spec.Inputs, g.Variable("", parseElements(t, dtype, elements, input.Shape)))
	}
	for key, text := range c.Attrs {
		attr, err := def.Attr(key)
		testgraph.Must(t, err)
		spec.Attrs[key] = parseAttr(t, attr.Kind, text, name)
	}
	n := g.Add(spec)
	if n.Err() != nil {
		t.Errorf("in %s: %v", name, n.Err())
		return
	}
	for _, plain := range []bool{true, false} {
		got, err := testgraph.Try(t, engine.Options{Plain: plain}, nil, n.Outputs()...)
		if err == nil && len(got) != len(results) {
			err = fmt.Errorf("there are %d outputs, want %d", len(got), len(results))
		}
		for i := 0; i < len(got) && err == nil; i++ {
			err = agree(got[i], parseElements(t, cmp.Or(c.Gives, name), strings.Split(results[i], ","), c.Shapes[i]), c.Error)
		}
		if err != nil {
			t.Errorf("in %s with %v, plain %v: %v", name, spec.Attrs, plain, err)
			return
		}
	}
}

// agree allows a half to be one place off, where the error of float32 may tip its rounding, and a float32 16 places.
// A float64 has 64, since package math is that much less exact than the C library for large powers and angles.
func agree(got, want *tensor.Tensor, relativeTo string) error {
	if relativeTo == "" || got.DType() != want.DType() || !got.Shape().Equal(want.Shape()) {
		return testgraph.Exact(got, want)
	}
	dtype := want.DType()
	places := map[int]float64{16: 1, 32: 16, 64: 64}[dtype.Bits()]
	_, scale := dtype.Smallest()
	for i := 0; i < want.Len() && relativeTo == "largest"; i++ {
		if x := math.Abs(want.Float(i)); x-x == 0 {
			scale = max(scale, x)
		}
	}
	for i := range want.Len() {
		a, b := got.Float(i), want.Float(i)
		if near := b-b == 0 && math.Abs(a-b) <= places*dtype.Epsilon()*max(scale, math.Abs(b)); !near && got.Text(i) != want.Text(i) {
			return fmt.Errorf("element %d is %s, want %s", i, got.Text(i), want.Text(i))
		}
	}
	return nil
}

func parseDType(t *testing.T, name string) tensor.DType {
	dtype, err := tensor.ParseDType(name)
	testgraph.Must(t, err)
	return dtype
}

func parseElements(t *testing.T, name string, elements []string, shape tensor.Shape) *tensor.Tensor {
	dtype := parseDType(t, name)
	if dtype == tensor.String {
		return tensor.Must(tensor.Strings(elements, shape...))
	}
	parsed := tensor.Zeros(dtype, shape...)
	for i := range parsed.Len() {
		if dtype.IsFloat() {
			x, err := strconv.ParseFloat(elements[i], 64)
			testgraph.Must(t, err)
			parsed.SetBits(i, dtype.FromFloat(x))
			continue
		}
		magnitude, err := strconv.ParseUint(strings.TrimPrefix(elements[i], "-"), 10, 64)
		if testgraph.Must(t, err); elements[i][0] == '-' {
			magnitude = -magnitude
		}
		parsed.SetBits(i, dtype.FromInt(int64(magnitude)))
	}
	return parsed
}

func decode[T any](t *testing.T, text json.RawMessage) (value T) {
	testgraph.Must(t, json.Unmarshal(text, &value))
	return value
}

func parseAttr(t *testing.T, kind ops.Kind, text json.RawMessage, underTest string) ops.Attr {
	switch kind {
	case ops.IntKind:
		return decode[ops.Int](t, text)
	case ops.FloatKind:
		return decode[ops.Float](t, text)
	case ops.BoolKind:
		return decode[ops.Bool](t, text)
	case ops.TextKind:
		return decode[ops.Text](t, text)
	case ops.DTypeKind:
		return ops.DType(parseDType(t, cmp.Or(decode[string](t, text), underTest)))
	}
	return ops.Ints(decode[[]int](t, text))
}
