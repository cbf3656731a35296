package debugger

import (
	"context"

	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/model"
)

// FaultWhenOptimized implements api.Client.
func (s *Session) FaultWhenOptimized(ctx context.Context) (*api.OptimizedFault, error) {
	stop, err := s.searchOptimized(ctx, nil)
	if stop.Hit == nil {
		return nil, api.Locate(err, s.checked)
	}
	// A node may have other inputs in the optimised plan's graph than in the one that was written.
	prepared, _ := prepare(s.subject.Checked, Options{Run: s.subject.Run})
	var keep []model.NodeID
	for _, id := range append([]model.NodeID{stop.At}, stop.Fused...) {
		e := prepared.Entry(id)
		keep = append(keep, id)
		for _, input := range e.Node.Inputs {
			if from := e.Scope.Resolve(input.Node); from != nil {
				keep = append(keep, from.ID())
			}
		}
	}
	if sharper, _ := s.searchOptimized(ctx, keep); sharper.Hit != nil { // if this fails, the first answer stands
		return &api.OptimizedFault{Stop: sharper, Keep: keep}, nil
	}
	return &api.OptimizedFault{Stop: stop}, nil
}

func (s *Session) searchOptimized(ctx context.Context, keep []model.NodeID) (api.Stop, error) {
	other, err := Open(s.subject.Checked, Options{Device: s.options.Device, Run: s.subject.Run, Optimized: true, Keep: keep, Budget: 1})
	if err != nil {
		return api.Stop{}, err
	}
	defer other.Close()
	if err := other.SetBreakpoints(ctx, api.Breakpoints{NaN: true}); err != nil {
		return api.Stop{}, err
	}
	return other.Move(ctx, api.Continue)
}
