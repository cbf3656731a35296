package cli

import (
	"fmt"
	"slices"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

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
