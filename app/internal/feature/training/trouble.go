package training

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/gradwire/gradwire/app/internal/document"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/panics"
	"github.com/gradwire/gradwire/app/internal/trainrun"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/train"
)

// problems says why the graph as it is could not be trained, if it could not.
func (t *training) problems() []host.Problem {
	if t.refused == nil || t.trouble == nil {
		return nil
	}
	return []host.Problem{{Entry: t.culprit(), Title: trainingTab, Message: fmt.Sprint("cannot train: ", t.trouble), Open: func() { t.page.open("") }}}
}

// reviewRefusal follows an edit, which may have met it or made another.
func (t *training) reviewRefusal() {
	if t.refused != nil && !trainrun.Same(t.refused, setting.Started(t.doc.Current())) {
		t.trouble, t.refused = nil, nil
	}
	t.foresee()
}

// foresee finds out in the background whether Train would refuse a graph that is set up for training and
// shows no other problem. It leaves alone one that is large or has data files, which would slow every edit.
func (t *training) foresee() {
	const mostNumbers = 1 << 20
	doc := t.doc.Current()
	if len(doc.Training) == 0 || t.trying || t.doc.Closed() || t.running() || t.trouble != nil || len(t.doc.Checked().Problems)+len(t.doc.Unfed()) > 0 {
		return
	}
	readsFiles := slices.ContainsFunc(doc.Nodes, func(n *model.Node) bool { return n.TrainingData != nil || n.ValidationData != nil || n.Feed != nil })
	if readsFiles || dataset.WantsFolder(doc) || document.Bulk(t.doc.Checked().Top.Entries) > mostNumbers || t.upToDate() || t.tried != nil && trainrun.Same(t.tried, doc) {
		return
	}
	t.tried, t.trying = doc, true
	options := train.Options{Inputs: t.fedNow()}
	t.Background(func() func() {
		// A trainer holds no device's memory before its first step, so it needs no closing.
		err := panics.Attempt(func() error {
			_, err := train.New(doc, options)
			return err
		})
		return func() {
			// A graph with no loss yet is still being built.
			if t.trying = false; err != nil && !errors.Is(err, setting.ErrNoLoss) {
				if t.tried = nil; !t.running() && t.trouble == nil && trainrun.Same(doc, t.doc.Current()) {
					t.trouble, t.refused = err, doc
					t.Refresh()
				}
			}
			t.foresee()
		}
	})
}

var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// culprit returns the first node that the trouble names, or nil.
func (t *training) culprit() *model.Entry {
	if t.trouble == nil {
		return nil
	}
	if problem, ok := errors.AsType[*model.Problem](t.trouble); ok && problem.Entry != nil {
		return t.entryTitled(problem.Entry.Title())
	}
	var found *model.Entry
	for _, name := range quoted.FindAllString(t.trouble.Error(), -1) {
		name, _ = strconv.Unquote(name)
		found = cmp.Or(found, t.entryTitled(name))
	}
	return found
}

func (t *training) entryTitled(title string) *model.Entry {
	if at := slices.IndexFunc(t.doc.Checked().Entries, func(entry *model.Entry) bool { return entry.Title() == title }); at >= 0 {
		return t.doc.Checked().Entries[at]
	}
	return nil
}
