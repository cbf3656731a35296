package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
)

func (s *session) variable(id string) (*model.Entry, error) {
	target, err := s.Find(id)
	if err != nil {
		return nil, err
	}
	if n := target.Entry.Node; !n.Feedable() {
		return nil, fmt.Errorf("the op of node %q is %s, and only a variable can be fed", id, n.Op)
	}
	return target.Entry, nil
}

// assigned splits a flag's NAME=VALUE, either of which may itself hold "=". form is how the help writes that.
func (s *session) assigned(flag, form, assignment string) (variable *model.Entry, value string, err error) {
	for cut := 1; cut < len(assignment)-1; cut++ {
		if assignment[cut] != '=' {
			continue
		}
		e, failure := s.variable(assignment[:cut])
		if failure == nil {
			return e, assignment[cut+1:], nil
		}
		err = cmp.Or(err, failure)
	}
	if err == nil {
		return nil, "", usagef("--%s takes %s, not %q%s", flag, form, assignment, s.listInputs())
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

// feed reads the files that the flags name, and the saved feeds of the other variables.
// A fault in one of the first is an error, and in one of the others that variable's problem.
func (s *session) feed(f graphFlags) error {
	named := map[*model.Node]feed.Input{}
	for _, path := range f.inputs {
		if err := s.readAll(path, named); err != nil {
			return err
		}
	}
	for _, assignment := range f.input {
		n, file, err := s.namedFile("input", assignment)
		if err != nil {
			return err
		}
		named[n] = feed.Read(n, file)
	}
	var inputs []feed.Input
	s.Document.Walk(func(n *model.Node) {
		if in, isNamed := named[n]; isNamed {
			inputs = append(inputs, in)
		} else if n.Feed != nil && n.Feedable() {
			inputs = append(inputs, s.readSaved(n, f.allowFeeds))
		}
	})
	var faults error
	for i, read := range feed.Settle(inputs, s.options.Dims) {
		say(s.command, read.Notes...)
		n := inputs[i].Variable
		s.data[n] = fed{read.Tensor, withTableFlags(read.Err)}
		if _, isNamed := named[n]; isNamed {
			faults = errors.Join(faults, s.data[n].err)
		}
	}
	return faults
}

func (s *session) readAll(path string, into map[*model.Node]feed.Input) error {
	arrays, notes, err := tensorfile.ReadAll(path)
	for _, array := range arrays {
		if e, err := s.variable(array.Name); err == nil {
			into[e.Node] = feed.Given(e.Node, array.Tensor, nil)
		} else {
			notes = append(notes, fmt.Sprintf("%s: the array %q is not used: %v", path, array.Name, err))
		}
	}
	say(s.command, notes...)
	return err
}

func (s *session) readSaved(n *model.Node, allowed bool) feed.Input {
	if err := feed.Permit(s.Document.Dir, n.Feed.Path); err != nil && !allowed {
		return feed.Given(n, nil, fmt.Errorf("its feed %w: pass --allow-feeds, or feed it with --input", err))
	}
	return feed.Read(n, n.Feed)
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
