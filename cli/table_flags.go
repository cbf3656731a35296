package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/model"
)

func declareTableFlags(flags *pflag.FlagSet) {
	for _, option := range tensorfile.TableOptions {
		flags.StringArray(option.Name, nil, fmt.Sprintf("say %s, as `%s` (repeatable)", option.Help, tableFlagForm(option)))
	}
}

func tableFlagForm(option *tensorfile.TableOption) string {
	if option == tensorfile.DelimiterOption {
		return "NAME=C"
	}
	return "NAME=" + strings.Join(option.Values, "|")
}

// takeTableFlags finds what the flags say of each variable's tables. For a variable that has no file on the command
// line, they are about its saved feeds, and go into the document, so that a graph which the command writes keeps them.
func (s *session) takeTableFlags() error {
	said := map[*model.Entry]tensorfile.Table{}
	for _, option := range tensorfile.TableOptions {
		for _, assignment := range s.flagValues(option.Name) {
			e, value, err := s.assigned(option.Name, tableFlagForm(option), assignment)
			if err != nil {
				return err
			}
			table := said[e]
			*option.In(&table) = value
			if err := table.Validate(); err != nil {
				return usagef("--%v", err)
			}
			said[e] = table
		}
	}
	if len(said) == 0 {
		return nil
	}
	hasFile := map[*model.Entry]bool{}
	for _, assignment := range s.flagValues("input", "data", "validate") {
		e, _, _ := s.assigned("", "", assignment) // its own flag reports a fault
		hasFile[e] = true
	}
	doc := s.Document
	s.tables = map[model.NodeID]model.TableFeed{}
	for _, e := range s.Entries {
		table, isSaid := said[e]
		switch n := e.Node; {
		case !isSaid:
		case hasFile[e]:
			s.tables[e.ID()] = model.TableFeed(table)
		case n.Feed == nil && n.TrainingData == nil && n.ValidationData == nil:
			say(s.command, fmt.Sprintf("warning: no table feeds %q, so what is said of one has no effect", n.ID))
		default:
			doc = edit.Change(doc, e.Scope.Place, func(n *model.Node) {
				n.Feed, n.TrainingData = overridden(n.Feed, table), overridden(n.TrainingData, table)
				n.ValidationData = overridden(n.ValidationData, table)
			}, n.ID)
		}
	}
	s.Checked = doc.Check(s.options)
	return nil
}

// flagValues gives nothing for a flag that the command lacks.
func (s *session) flagValues(names ...string) (values []string) {
	for _, name := range names {
		if flag := s.command.Flags().Lookup(name); flag != nil {
			values = append(values, flag.Value.(pflag.SliceValue).GetSlice()...)
		}
	}
	return values
}

func overridden(saved *model.Feed, said tensorfile.Table) *model.Feed {
	if saved == nil {
		return nil
	}
	f := *saved
	for _, option := range tensorfile.TableOptions {
		if value := *option.In(&said); value != "" {
			*option.In((*tensorfile.Table)(&f.Table)) = value
		}
	}
	return &f
}

// namedFile returns the variable and the feed for a flag's NAME=PATH.
func (s *session) namedFile(flag, assignment string) (*model.Node, *model.Feed, error) {
	e, path, err := s.assigned(flag, "NAME=PATH", assignment)
	if err != nil {
		return nil, nil, err
	}
	return e.Node, &model.Feed{Path: path, Table: s.tables[e.ID()]}, nil
}

// withTableFlags adds the flags that answer it to the error for an ambiguous table.
func withTableFlags(err error) error {
	a, ambiguous := errors.AsType[*feed.Ambiguity](err)
	if !ambiguous {
		return err
	}
	flag := func(answer tensorfile.Answer) string {
		if answer.Value == ";" {
			answer.Value = "';'" // for the shell
		}
		return fmt.Sprintf("--%s %s=%s for %s", a.Option.Name, a.Variable.ID, answer.Value, answer.Meaning)
	}
	return fmt.Errorf("%w: pass %s, or %s", err, flag(a.Answers[0]), flag(a.Answers[1]))
}
