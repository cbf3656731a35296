package live

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/gradwire/gradwire/internal/base/mapped"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func TestMappedWeightsAreReadOnlyForNodesThatHaveData(t *testing.T) {
	mapped.Enable()
	weight, path := tensor.Zeros(tensor.Float32, mapped.Least), filepath.Join(t.TempDir(), "a.json")
	tensor.Data[float32](weight)[0] = 3
	source := "w = weight = 0; total = sum w; a = variable; b = variable; p = mul a total; q = mul b total"
	testgraph.Must(t, withValue(parse(t, source), "w", weight).Document.Save(path))
	doc, err := model.Open(path)
	testgraph.Must(t, err)
	v, data := New(Options{Patience: time.Hour}), map[string]*tensor.Tensor{"a": tensor.Scalar[float32](2)}
	options := model.Options{Data: func(n *model.Node) (*tensor.Tensor, error) { return data[n.ID], nil }}
	checked := doc.Check(options)
	settle(v, checked)
	if _, err := v.Value(checked.Top.Resolve("total"), 0); !errors.Is(err, ErrPending) {
		t.Errorf("while b has no data, the sum gives %v", err)
	}
	data["b"] = data["a"]
	fed := checked.Recheck(doc, options)
	before := v.Preview(checked.Top.Resolve("p"))
	if settle(v, fed); fmt.Sprint(before, v.Preview(fed.Top.Resolve("total"))) != "[6] [3]" {
		t.Error(before, v.Preview(fed.Top.Resolve("total")))
	}
}
