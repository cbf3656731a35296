package inspect

import (
	"testing"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/tensor"
)

func TestTheBarMarksEachEndThatWasPassed(t *testing.T) {
	both := &api.Losses{Furthest: -322, Below: true, Above: true}
	for dtype, wantLeft := range map[tensor.DType]bool{tensor.Int8: true, tensor.Float16: false} {
		if left, right := passedEnds(api.Limits{DType: dtype, Statistics: &api.Statistics{}, Losses: both}); left != wantLeft || !right {
			t.Errorf("for %v the marks are %v and %v", dtype, left, right)
		}
	}
}
