package debugger

import (
	"time"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/model"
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

// Change is how a node looks now.
type Change struct {
	Entry *model.Entry
	// Preview has a few of the first output's elements, evenly spaced. It is nil for a value that is not at hand.
	Preview []float64
	// NaN and Inf say that some output which is at hand holds one.
	NaN, Inf bool
	// Time is the node's own over all its Calls, up to the furthest that the run has been.
	Time  time.Duration
	Calls int
}

// Changes returns the nodes that may look different since the last call. Those
// are only the ones near the moves since, however large the graph.
func (s *Session) Changes() (changes []Change) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed {
		return nil
	}
	if s.everything {
		for i := range s.sites {
			s.touch(&s.sites[i])
		}
	}
	seen := map[*model.Entry]bool{}
	for _, at := range s.touched {
		at.listed = false
		if !seen[at.entry] {
			seen[at.entry] = true
			has := s.flawsOf(at.entry)
			changes = append(changes, Change{at.entry, s.machine.Sample(at.entry.Output(0), previewLength), has[flawNaN], has[flawInf], at.total.took, at.total.calls})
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
	if s.revision++; len(s.edits) > 0 {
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

// record notes a stride that has just been counted.
func (s *Session) record(at *site, took time.Duration) {
	s.touch(at)
	s.revision++
	if s.strides <= s.furthest.strides {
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
