package tensorfile

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/tensor"
)

func TestSelection(t *testing.T) {
	five, none := tensor.Vector[int32](0, 1, 2, 3, 4), tensor.Zeros(tensor.Float32, 0, 2)
	matrix := tensor.Must(tensor.New([]float32{1, 2, 3, 4, 5, 6}, 3, 2))
	for _, c := range []struct {
		from      *tensor.Tensor
		selection Selection
		want      string
	}{
		{five, Selection{}, "i32[5] [0 1 2 3 4]"},
		{five, Selection{Rows: " 1 : 3 "}, "i32[2] [1 2]"},
		{five, Selection{Rows: ":100"}, "i32[5] [0 1 2 3 4]"},
		{five, Selection{Rows: "-2:"}, "i32[2] [3 4]"},
		{five, Selection{Rows: "::2"}, "i32[3] [0 2 4]"},
		{five, Selection{Rows: "::-1"}, "i32[5] [4 3 2 1 0]"},
		{five, Selection{Rows: "3:-100:-2"}, "i32[2] [3 1]"},
		{five, Selection{Rows: "1::9223372036854775807"}, "i32[1] [1]"},
		{five, Selection{Rows: "-1"}, "i32[1] [4]"},
		{five, Selection{Rows: ":4", Reshape: []int{-1, 2}, Scale: 0.5}, "f64[2,2] [0 0.5 1 1.5]"},
		{matrix, Selection{Rows: "1"}, "f32[1,2] [3 4]"},
		{matrix, Selection{Rows: "::2", Scale: 2}, "f32[2,2] [2 4 10 12]"},
		{matrix, Selection{}, "f32[3,2] [1 2 3 4 5 6]"},
		{none, Selection{Rows: ":10"}, "f32[0,2] []"},
		{none, Selection{Rows: "::-1"}, "f32[0,2] []"},
		{none, Selection{Rows: "0"}, "has 0 rows"},
		{five, Selection{Rows: "5"}, "has 5 rows"},
		{five, Selection{Rows: "-6"}, "has 5 rows"},
		{five, Selection{Rows: "100:200"}, "has 5 rows"},
		{five, Selection{Rows: "3:1"}, "has 5 rows"},
		{five, Selection{Rows: "::0"}, "not a row number"},
		{five, Selection{Rows: "1-3"}, "not a row number"},
		{five, Selection{Reshape: []int{2, -1}}, "do not fill"},
		{five, Selection{Reshape: []int{-1, -1}}, "do not fill"},
		{five, Selection{Scale: math.NaN()}, "finite"},
		{tensor.Scalar(1.0), Selection{Rows: "0"}, "single number"},
	} {
		got, err := c.selection.Apply(c.from)
		if !strings.Contains(fmt.Sprint(got, err), c.want) {
			t.Errorf("%+v: got %v, error %v; want %s", c.selection, got, err, c.want)
		}
	}
}

func TestFewRowsDoNotPinTheRest(t *testing.T) {
	all := tensor.Zeros(tensor.Int64, 100, 2)
	few, err := Selection{Rows: ":3"}.Apply(all)
	must(t, err)
	if &few.Bytes()[0] == &all.Bytes()[0] {
		t.Error("3 rows share the memory of 100")
	}
}
