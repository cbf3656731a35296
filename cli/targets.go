package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// prepare makes the graph ready to run, and returns its targets. With asWritten, every node stays as the document has it.
func (s *session) prepare(ids []string, asWritten bool) (names []string, values []ops.Value, err error) {
	if err := s.renewGradients(ids...); err != nil {
		return nil, nil, err
	}
	if !asWritten {
		s.Checked = s.Prepare(ids...)
	}
	return s.targets(ids)
}

// find returns what ids name, or with none the graph's outputs.
func (s *session) find(ids []string) (targets []model.Target, err error) {
	if len(ids) == 0 {
		return s.Outputs(), nil
	}
	targets = make([]model.Target, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		targets[i], err = s.Find(ids[i])
	}
	return targets, err
}

// targets returns the values that ids name, or the graph's outputs. Problems
// that they depend on are an error, and the others are only mentioned.
func (s *session) targets(ids []string) (names []string, values []ops.Value, err error) {
	targets, err := s.find(ids)
	if err != nil {
		return nil, nil, err
	}
	broken := len(ids) == 0 && slices.ContainsFunc(s.Problems, func(p *model.Problem) bool { return p.Entry == nil })
	seen := map[string]bool{}
	for _, target := range targets {
		v, err := target.Value()
		if _, isProblem := errors.AsType[*model.Problem](err); err != nil && !isProblem && !broken {
			return nil, nil, err
		}
		if broken = broken || err != nil; !seen[target.Name] {
			names, values, seen[target.Name] = append(names, target.Name), append(values, v), true
		}
	}
	if broken || len(targets) == 0 && len(s.Problems) > 0 {
		return nil, nil, s.problems()
	}
	if len(targets) == 0 {
		return nil, nil, fmt.Errorf("%s: the graph has no nodes", s.path)
	}
	s.mention(slices.Concat(s.Problems, s.Warnings))
	return names, values, nil
}

// problems returns all the graph's problems as one error, or nil.
func (s *session) problems() error {
	var all []error
	for _, problem := range s.Problems {
		all = append(all, fmt.Errorf("%s: %w", s.path, problem))
	}
	return errors.Join(all...)
}

func (s *session) mention(problems []*model.Problem) {
	for _, problem := range problems {
		say(s.command, fmt.Sprintf("warning: %s: %v", s.path, problem))
	}
}

// explain adds what to do about an input with no data.
func explain(err error) error {
	if errors.Is(err, exec.ErrUnfed) {
		return fmt.Errorf("%w: use --input NAME=PATH, or --fill random", err)
	}
	return err
}

func (s *session) compile(values []ops.Value, plain bool) (*exec.Plan, exec.Run, error) {
	plan, err := exec.Compile(s.device, exec.Options{Keep: values, Feeds: s.Feeds, Plain: plain})
	return plan, exec.Run{Feeds: s.Feeds, Seed: s.seed}, explain(err)
}

// renewGradients derives stale gradients again, in memory, for a command that computes the values that ids name, or else the
// graph's outputs. Where that cannot be done, it is an error only if those values depend on a stale gradient.
func (s *session) renewGradients(ids ...string) error {
	if len(s.Document.Gradients) == 0 {
		return nil
	}
	if slices.ContainsFunc(s.Warnings, func(p *model.Problem) bool { return p.Entry.Stale }) {
		s.deriveAgain()
	}
	targets, err := s.find(ids)
	if err != nil {
		return err
	}
	var values []ops.Value
	for _, target := range targets {
		// The command itself reports a target that has no value.
		if v, err := target.Value(); err == nil {
			values = append(values, v)
		}
	}
	if err := s.VerifyGradients(values...); err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	return nil
}

func (s *session) deriveAgain() {
	doc, warnings, err := s.Document.DeriveAgain(s.options)
	if err != nil {
		say(s.command, fmt.Sprintf("warning: %s: a stale gradient could not be derived again: %v", s.path, err))
	} else if s.feedsStay(doc) {
		s.Checked = doc.Check(s.options)
		say(s.command, s.path+": a gradient is stale, so it is derived again for this command. To keep that, use gradwire grad")
		for _, warning := range warnings {
			say(s.command, "warning: "+warning)
		}
	}
}

// feedsStay reports whether doc still has every node that is fed. Deriving replaces a variable that lies in a body.
func (s *session) feedsStay(doc *model.Document) bool {
	found := 0
	doc.Walk(func(n *model.Node) {
		if _, isFed := s.data[n]; isFed {
			found++
		}
	})
	return found == len(s.data)
}
