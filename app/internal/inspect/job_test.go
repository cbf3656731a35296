package inspect

import (
	"context"
	"testing"

	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/internal/debug/api"
)

func TestAPanicInALargeScanIsReported(t *testing.T) {
	posted, usual := make(chan func()), onUIThread
	var causes []string
	onUIThread = func(do func()) { posted <- do }
	panics.Report = func(caught *panics.Panic) { causes = append(causes, caught.Cause) }
	t.Cleanup(func() { onUIThread, panics.Report = usual, nil })

	var j job[api.Statistics]
	j.start(smallScan+1, func(context.Context) *api.Statistics { panic("scanning") }, func() { t.Error("a failed scan arrived") })
	(<-posted)()
	j.start(smallScan+1, func(context.Context) *api.Statistics { return &api.Statistics{} }, func() { panic("showing") })
	(<-posted)()
	if len(causes) != 2 || causes[0] != "scanning" || causes[1] != "showing" {
		t.Errorf("reported %q", causes)
	}
}
