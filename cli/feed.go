package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/tensorfile"
	"github.com/gradwire/gradwire/model"
)

func (s *session) variable(id string) (*model.Node, error) {
	target, err := s.Find(id)
	if err != nil {
		return nil, err
	}
	if n := target.Entry.Node; !n.Feedable() {
		return nil, fmt.Errorf("the op of node %q is %s, and only a variable can be fed", id, n.Op)
	}
	return target.Entry.Node, nil
}

// assigned splits a flag's NAME=PATH, either of which may itself hold "=".
func (s *session) assigned(flag, assignment string) (variable *model.Node, path string, err error) {
	for cut := 1; cut < len(assignment)-1; cut++ {
		if assignment[cut] != '=' {
			continue
		}
		n, failure := s.variable(assignment[:cut])
		if failure == nil {
			return n, assignment[cut+1:], nil
		}
		err = cmp.Or(err, failure)
	}
	if err == nil {
		return nil, "", usagef("--%s takes NAME=PATH, not %q%s", flag, assignment, s.listInputs())
	}
	return nil, "", fmt.Errorf("%w%s", err, s.listInputs())
}

// listInputs returns a further line for a message, or nothing if every variable has a value.
func (s *session) listInputs() string {
	const most = 8
	var names []string
	for _, n := range s.Document.Nodes {
		if n.Op == "variable" && n.Value == nil {
			names = append(names, strconv.Quote(n.ID))
		}
	}
	if len(names) == 0 {
		return ""
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return "\nthe graph's inputs: " + strings.Join(names, ", ")
}

func (s *session) feedOne(assignment string) error {
	n, path, err := s.assigned("input", assignment)
	if err != nil {
		return err
	}
	s.data[n] = s.read(n, &model.Feed{Path: path})
	return s.data[n].err
}

func (s *session) read(n *model.Node, f *model.Feed) fed {
	data, notes, err := feed.Read(n, f)
	for _, note := range notes {
		say(s.command, note)
	}
	if err == nil {
		data = feed.Fit(n, f, data)
	}
	return fed{data, err}
}

func (s *session) feedAll(path string) error {
	arrays, notes, err := tensorfile.ReadAll(path)
	for _, array := range arrays {
		if n, err := s.variable(array.Name); err == nil {
			s.data[n] = fed{data: array.Tensor}
		} else {
			notes = append(notes, fmt.Sprintf("%s: the array %q is not used: %v", path, array.Name, err))
		}
	}
	for _, note := range notes {
		say(s.command, note)
	}
	return err
}

func (s *session) feedSaved(allowed bool) {
	s.Document.Walk(func(n *model.Node) {
		if _, given := s.data[n]; given || n.Feed == nil || !n.Feedable() {
			return
		}
		if err := feed.Permit(s.Document.Dir, n.Feed.Path); err != nil && !allowed {
			s.data[n] = fed{err: fmt.Errorf("its feed %w: pass --allow-feeds, or feed it with --input", err)}
			return
		}
		s.data[n] = s.read(n, n.Feed)
	})
}

func (s *session) fillUnfed(random bool) {
	fill := feed.Zeros
	if random {
		fill = feed.Randomizer(s.Checked, s.seed)
	}
	for _, e := range s.Entries {
		if feed.Unfed(s.Checked, e) {
			data, err := fill(e)
			s.data[e.Node] = fed{data, err}
		}
	}
	s.recheck()
}
