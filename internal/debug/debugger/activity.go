package debugger

import (
	"context"
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

// previewLength is how many elements of each value a Change shows.
const previewLength = 16

// usage is what a node has cost. Work that is repeated in going back does not count.
type usage struct {
	took  time.Duration
	calls int
}

// activity follows what has changed since the user's view last caught up.
type activity struct {
	touched []*site
	// everything says that the run has been restarted or a value set, so that any node may have changed.
	everything bool
	revision   int
}

// Changes implements api.Client.
func (s *Session) Changes(context.Context) (changes api.Changes, err error) {
	err = s.locked(func() error {
		changes = api.Changes{Nodes: s.changed(), Hits: s.hits()}
		return nil
	})
	return changes, err
}

func (s *Session) changed() []api.Change {
	if s.everything {
		for i := range s.sites {
			s.touch(&s.sites[i])
		}
	}
	changes, seen := make([]api.Change, 0, len(s.touched)), map[*model.Entry]bool{}
	for _, at := range s.touched {
		at.listed = false
		if !seen[at.entry] {
			seen[at.entry] = true
			has := s.flawsOf(at.entry)
			change := api.Change{Node: at.entry.ID(), NaN: has[flawNaN], Inf: has[flawInf], Time: at.total.took, Calls: at.total.calls}
			if v := at.entry.Output(0); v.Type().DType != tensor.String {
				change.Preview = s.machine.Sample(v, previewLength)
			} else if held, kept := s.machine.Kept(v); kept && held.Exists() && v.Type().Stack == 0 {
				if texts, err := held.Tensor(); err == nil && texts.Len() == 1 {
					change.Text = api.ElementText(texts, 0)
				}
			}
			changes = append(changes, change)
		}
	}
	s.touched, s.everything = nil, false
	return changes
}

// flawsOf looks at a node's outputs. One that cannot be read counts as finite, and reading it says why.
func (s *Session) flawsOf(e *model.Entry) [2]bool {
	var outputs []exec.Held
	for _, v := range e.Op.Outputs() {
		held, _ := s.machine.Kept(v)
		outputs = append(outputs, held)
	}
	has, _ := flawsIn(outputs...)
	return has
}

func (s *Session) touch(at *site) {
	if !at.listed && at.entry != nil && !s.away {
		at.listed, s.touched = true, append(s.touched, at)
	}
}

func (s *Session) touchAll() { s.everything, s.revision = true, s.revision+1 }

// touchBetween notes a jump between two sites, which may have changed those and all of any loop that either is in.
func (s *Session) touchBetween(first, last int) {
	if s.revision++; len(s.assignments) > 0 {
		s.everything = true
	}
	inside := func(i int) bool { return !s.sites[i].starts || depth(s.sites[i].entry) > 0 }
	for first > 0 && inside(first) {
		first--
	}
	for last < len(s.sites)-1 && inside(last) {
		last++
	}
	for i := first; i < last; i++ {
		s.touch(&s.sites[i])
	}
}

// record notes a tick that has just been counted.
func (s *Session) record(at *site, took time.Duration) {
	s.touch(at)
	s.revision++
	if s.ticks <= s.furthest.ticks {
		return
	}
	if s.furthest = s.cursor; at.entry != nil {
		at.total.took += took
	}
	if at.starts {
		at.total.calls++
	}
}

func (s *Session) forgetTimes() {
	for _, at := range s.sites {
		if at.total != nil {
			*at.total = usage{}
		}
	}
	s.touchAll()
}
