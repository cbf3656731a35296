package inspect

import (
	"slices"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/tensor"
)

// counting returns a tensor whose elements are their own flat indices.
func counting(shape ...int) *tensor.Tensor {
	t := tensor.Zeros(tensor.Int32, shape...)
	values := tensor.Data[int32](t)
	for i := range values {
		values[i] = int32(i)
	}
	return t
}

func TestSlicesFollowNumPy(t *testing.T) {
	for text, want := range map[string][]int{
		"[0, 0]":                        {0, 1, 2, 3},
		"1, -1, -1":                     {23},
		"[..., 1]":                      {1, 5, 9, 13, 17, 21},
		"[1, ..., ::-2]":                {15, 13, 19, 17, 23, 21},
		"[0, 1, 2, ...]":                {6},
		"[::-1, 1:2, -3:-1,]":           {17, 18, 5, 6},
		"[0, 0, -99:99:3]":              {0, 3},
		"[0, 0, 99:-99:-1]":             {3, 2, 1, 0},
		"[0, 0, 2:0:-1]":                {2, 1},
		"[0, 0, ::9999999999999999999]": {0},
		"[0, 0, 3:1]":                   nil,
		"[0, 0, 1:3:-1]":                nil,
		"[0, 0, 2:2:5]":                 nil,
		"[2:]":                          nil,
	} {
		v, err := parseSlice(Held(counting(2, 3, 4)), text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		var got []int
		elements := tensor.Must(inspect(t, v.value, api.Query{Slice: v.Spans, Runs: []api.Run{{Count: 99}}}).Elements.Unpack())
		stretches := inspect(t, v.value, api.Query{Slice: v.Spans, Stretches: v.Len()}).Envelope.Stretches
		for position, stretch := range stretches {
			value := stretch.Notable.Value
			if got = append(got, int(value)); v.Offset(position) != int(value) || elements.Float(position) != value {
				t.Errorf("%s: position %d is both %d and %v", text, position, v.Offset(position), value)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", text, got, want)
		}
	}
}

func TestBadSlicesAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"[0, 0, 0]":  "too many indices for shape [2,3]",
		"[:, -4]":    "index -4 is outside axis 1, of size 3",
		"[::0]":      "step cannot be zero",
		"[a:]":       `"a" is not a whole number`,
		"[1.5]":      `"1.5" is not a whole number`,
		"[,1]":       "an index is missing",
		"[:::]":      "too many colons",
		"[..., ...]": "only one",
	} {
		if _, err := parseSlice(Held(counting(2, 3)), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func TestLabelsAreIndicesOfTheWholeTensor(t *testing.T) {
	v, err := parseSlice(Held(counting(12, 2, 3, 4)), "[10:, 1, ::-1, 1::2]")
	if err != nil {
		t.Fatal(err)
	}
	got := []string{v.rowLabel(0), v.rowLabel(5), v.columnLabel(1), v.describe(1)}
	if want := []string{"10,2", "11,0", "3", "[10, 1, 2, 3] = 263"}; !slices.Equal(got, want) || v.longestRowLabel() != 4 {
		t.Errorf("got %q, want %q", got, want)
	}
}
