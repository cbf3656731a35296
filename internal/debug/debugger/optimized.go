package debugger

import (
	"context"
	"fmt"

	"github.com/gradwire/gradwire/model"
)

// OptimizedFault is where the optimised plan first makes a NaN or an infinity.
type OptimizedFault struct {
	Stop
	// Keep is for Options: the nodes at fault and their inputs. It is nil if the fault goes away when those are kept.
	Keep []*model.Entry
}

// String words it, to follow other text.
func (f OptimizedFault) String() string {
	return fmt.Sprintf("the optimised plan, which an ordinary run uses, makes %s at %q%s", f.Hit.NonFinite, f.At.Title(), PassText(f.Passes))
}

// FaultWhenOptimized runs the optimised plan from the start, and returns its first fault or nil.
// Fusing changes rounding, so it is worth asking when the plain plan has made none.
func (s *Session) FaultWhenOptimized(ctx context.Context) (*OptimizedFault, error) {
	stop, err := s.searchOptimized(ctx, nil)
	if stop.Hit == nil {
		return nil, err
	}
	var keep []*model.Entry
	for _, e := range append([]*model.Entry{stop.At}, stop.Fused...) {
		keep = append(keep, e)
		for _, input := range e.Node.Inputs {
			if from := e.Scope.Resolve(input.Node); from != nil {
				keep = append(keep, from)
			}
		}
	}
	if sharper, _ := s.searchOptimized(ctx, keep); sharper.Hit != nil { // if this fails, the first answer stands
		return &OptimizedFault{sharper, keep}, nil
	}
	return &OptimizedFault{Stop: stop}, nil
}

func (s *Session) searchOptimized(ctx context.Context, keep []*model.Entry) (Stop, error) {
	s.mutex.Lock()
	run := s.run
	s.mutex.Unlock()
	other, err := Open(s.checked, Options{Device: s.options.Device, Run: run, Optimized: true, Keep: keep, Budget: 1})
	if err != nil {
		return Stop{}, err
	}
	defer other.Close()
	if err := other.SetBreakpoints(Breakpoints{NaN: true}); err != nil {
		return Stop{}, err
	}
	return other.Move(ctx, Continue)
}
