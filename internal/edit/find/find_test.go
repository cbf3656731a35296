package find

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

const graph = `image = variable {"shape": [1, 3, 8, 8]}; pooled = maxpool image {"dims": [2, 2], "stride": [2, 2]}; ` +
	`pool = sum pooled; k = int = 1
	loop = while pool; do; v = carry; next = sum pooled {"keepDims": false}; if k; out next; end; bad = neg; after = add bad k`

func TestQueries(t *testing.T) {
	checked := doctest.Parse(t, graph).Check(model.Options{})
	for query, want := range map[string]string{
		"POOL": "pool pooled", "op:sum": "pool next", "max_pool2d": "pooled",
		"[1, 3, *, *]": "image pooled", "shape:[...,4]": "pooled", "[1,3,8": "image",
		"i64[]": "k", "dtype:int64": "k", "stride=2": "pooled", "stride=[2, 1]": "", "keepdims=false": "pool next", "op:sum ne": "next",
		"is:problem": "bad", "": "", "[": "image pooled pool k loop v next",
	} {
		var got []string
		for _, e := range Nodes(checked, query) {
			got = append(got, e.Node.ID)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q finds %v, want %s", query, got, want)
		}
	}
}

func TestTracesFollowCapturesAndPassProblems(t *testing.T) {
	top := doctest.Parse(t, graph).Check(model.Options{}).Top
	if got := strings.Join(append(Upstream(top, "loop"), Downstream(top, "k")...), " "); got != "image pooled pool k loop k loop after" {
		t.Error(got)
	}
}

func TestEveryElementTypeIsFoundByBothItsNames(t *testing.T) {
	var source string
	for _, dtype := range tensor.DTypes() {
		source += fmt.Sprintf(`v%d = variable {"dtype": "%v", "shape": [2]};`, dtype, dtype)
	}
	checked := doctest.Parse(t, source).Check(model.Options{})
	for i, dtype := range tensor.DTypes() {
		for _, query := range []string{"dtype:" + dtype.String(), "dtype:" + dtype.Short(), dtype.String() + "[2]", dtype.Short() + "[*]"} {
			if got := Nodes(checked, query); len(got) != 1 || got[0] != checked.Entries[i] {
				t.Errorf("%q finds %d nodes", query, len(got))
			}
		}
	}
}
