package feed

import (
	"fmt"
	"math"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func TestMadeUpDataOfEveryTypeVariesAndIsInRange(t *testing.T) {
	for _, dtype := range tensor.DTypes() {
		source := fmt.Sprintf(`x = variable {"dtype": "%v", "shape": [500]}; i = variable {"dtype": "%v", "shape": [500]}`, dtype, dtype)
		if dtype != tensor.String {
			source += `; table = constant {"shape": [511]} = 0; at = cast i {"dtype": "int64"}; y = gather table at`
		}
		checked := doctest.Parse(t, source).Check(model.Options{})
		for _, id := range []string{"x", "i"} {
			data, err := Random(checked, checked.Top.Resolve(id), 1)
			if err != nil || data.DType() != dtype {
				t.Fatalf("%s in %v: %v, %v", id, dtype, data, err)
			}
			seen := map[string]bool{}
			for k := range data.Len() {
				if seen[data.Text(k)] = true; dtype == tensor.String {
					continue
				}
				if x := data.Float(k); !(math.Abs(x) < 511) || id == "i" && x < 0 {
					t.Fatalf("%s in %v has %v", id, dtype, x)
				}
			}
			if len(seen) < 2 {
				t.Errorf("%s in %v is %v", id, dtype, data)
			}
		}
	}
}
