package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"
)

// Item is something that can be found by name and picked.
type Item struct {
	Name    string
	Family  string // groups items, and gives their colour
	Help    string
	Aliases []string // other names that find the item
	Key     string   // of a command
	Inert   bool     // it only informs, and cannot be picked
}

// How well a name answers a query, best first. An alias ranks just below a
// name that matches in the same way.
const (
	exactMatch = 2 * iota
	prefixMatch
	innerMatch
	fuzzyMatch
	helpMatch
	noMatch
)

type match struct {
	item        Item
	rank, score int
}

func (m match) compare(other match) int {
	return cmp.Or(cmp.Compare(m.rank, other.rank), cmp.Compare(other.score, m.score))
}

// Matching returns the items that answer query, best first; all of them if it is blank.
func Matching(items []Item, query string) []Item {
	query = strings.ToLower(strings.TrimSpace(query))
	if query == "" {
		return items
	}
	var matches []match
	for _, item := range items {
		if best := matchItem(item, query); best.rank < noMatch {
			matches = append(matches, best)
		}
	}
	slices.SortStableFunc(matches, match.compare)
	found := make([]Item, len(matches))
	for i, m := range matches {
		found[i] = m.item
	}
	return found
}

func matchItem(item Item, query string) match {
	best := matchName(item.Name, query)
	for _, alias := range item.Aliases {
		other := matchName(alias, query)
		if other.rank++; other.compare(best) < 0 {
			best = other
		}
	}
	// Shorter queries would match the start of some word in nearly every help text.
	const shortestHelpQuery = 3
	about := strings.ToLower(" " + item.Family + " " + item.Help)
	if best.rank >= noMatch && len(query) >= shortestHelpQuery && strings.Contains(about, " "+query) {
		best = match{rank: helpMatch}
	}
	best.item = item
	return best
}

func matchName(name, query string) match {
	switch lower := strings.ToLower(name); {
	case lower == query:
		return match{rank: exactMatch}
	case strings.HasPrefix(lower, query):
		return match{rank: prefixMatch, score: -len(name)}
	case strings.Contains(lower, query):
		return match{rank: innerMatch, score: -len(name)}
	}
	if found := fuzzy.Find(strings.ReplaceAll(query, " ", ""), []string{name}); len(found) > 0 {
		return match{rank: fuzzyMatch, score: found[0].Score}
	}
	return match{rank: noMatch}
}
