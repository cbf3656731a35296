package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/train"
)

// trainingLog keeps the means of each epoch, and shows progress on a terminal.
type trainingLog struct {
	command *cobra.Command
	trainer *train.Trainer
	watch   []string
	// bar is nil unless standard error is a terminal. It was last described at described, and a line last printed at printed.
	bar                *progressbar.ProgressBar
	described, printed time.Time

	last, epoch, validation train.Metrics
}

const redrawEvery = 100 * time.Millisecond

func newTrainingLog(command *cobra.Command, trainer *train.Trainer, watch []string) *trainingLog {
	l := &trainingLog{command: command, trainer: trainer, watch: watch}
	if terminalWidth(command.ErrOrStderr()) == 0 || trainer.Done() {
		return l
	}
	theme := progressbar.Theme{Saucer: "█", SaucerPadding: "░"}
	colour := os.Getenv("NO_COLOR") == ""
	if colour {
		theme.Saucer = "[green]█[reset]"
	}
	l.bar = progressbar.NewOptions(trainer.Progress().Steps,
		progressbar.OptionSetWriter(command.ErrOrStderr()), progressbar.OptionSetTheme(theme), progressbar.OptionEnableColorCodes(colour),
		progressbar.OptionSetWidth(20), progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false))
	return l
}

func (l *trainingLog) step(ctx context.Context, metrics train.Metrics) error {
	at := l.trainer.Progress()
	if (at.Step-1)%at.StepsPerEpoch == 0 {
		l.epoch = train.Metrics{}
	}
	l.last = metrics
	l.epoch.Add(metrics)
	if l.bar != nil && time.Since(l.described) > redrawEvery {
		l.described = time.Now()
		l.bar.Describe(fmt.Sprintf("loss %-9.4g %8v left", l.epoch.Loss, at.Left.Round(time.Second)))
		_ = l.bar.Set(min(at.Step, at.Steps-1)) // training goes on without a bar
	}
	// Only a terminal shows the epochs on the way, and at most one a second.
	shown := l.bar != nil && at.Step%at.StepsPerEpoch == 0 && time.Since(l.printed) > time.Second
	if !shown && !l.trainer.Done() {
		return nil
	}
	if err := l.validate(ctx); err != nil || l.trainer.Done() {
		return err
	}
	l.printed = time.Now()
	l.close()
	l.command.PrintErrf("epoch %d: %s\n", at.Step/at.StepsPerEpoch, l.summary())
	return nil
}

func (l *trainingLog) validate(ctx context.Context) (err error) {
	l.validation, err = l.trainer.Validate(ctx)
	return err
}

// close takes the bar off the screen, until the next step draws it.
func (l *trainingLog) close() {
	if l.bar != nil {
		_ = l.bar.Clear()
	}
}

func (l *trainingLog) describe(m train.Metrics) string {
	text := fmt.Sprintf("loss %.6g", m.Loss)
	if !math.IsNaN(m.Accuracy) {
		text += fmt.Sprintf(", accuracy %.1f%%", 100*m.Accuracy)
	}
	for i, id := range l.watch {
		text += fmt.Sprintf(", %s %.6g", printable(id), m.Watched[i])
	}
	return text
}

func (l *trainingLog) summary() string {
	text := "nothing to do"
	if l.epoch.Rows > 0 {
		text = l.describe(l.epoch)
	}
	if l.validation.Rows > 0 {
		text += "; validation " + l.describe(l.validation)
	}
	return text
}

// jsonMetrics writes a number that is not finite as graph files do.
type jsonMetrics struct {
	Loss     json.RawMessage            `json:"loss"`
	Accuracy json.RawMessage            `json:"accuracy,omitempty"`
	Watched  map[string]json.RawMessage `json:"watched,omitempty"`
}

func (l *trainingLog) asJSON(m train.Metrics) *jsonMetrics {
	if m.Rows == 0 {
		return nil
	}
	written := &jsonMetrics{Loss: notation.FormatAttr(ops.Float(m.Loss)), Watched: map[string]json.RawMessage{}}
	if !math.IsNaN(m.Accuracy) {
		written.Accuracy = notation.FormatAttr(ops.Float(m.Accuracy))
	}
	for i, id := range l.watch {
		written.Watched[id] = notation.FormatAttr(ops.Float(m.Watched[i]))
	}
	return written
}

func (l *trainingLog) report(out string) error {
	document := struct {
		Steps   int `json:"steps"`
		Skipped int `json:"skipped,omitempty"`
		jsonMetrics
		Epoch      *jsonMetrics `json:"epoch,omitempty"`
		Validation *jsonMetrics `json:"validation,omitempty"`
	}{Steps: l.trainer.Progress().Step, Epoch: l.asJSON(l.epoch), Validation: l.asJSON(l.validation)}
	steps := humanize.Count(document.Steps, "step")
	if _, document.Skipped = l.trainer.LossScale(); document.Skipped > 0 {
		steps += fmt.Sprintf(" (%d skipped to lower the loss scale)", document.Skipped)
	}
	if last := l.asJSON(l.last); last != nil {
		document.jsonMetrics = *last
	}
	return report(l.command, document, func() string {
		return fmt.Sprintf("%s: %s\nwrote %s\n", steps, l.summary(), printable(out))
	})
}

// mentionTrainables lists what is about to be trained, if an imported model's buffers may be among it.
func (s *session) mentionTrainables(all []train.Trainable) {
	// In a longer list the few that need a look would be lost.
	const mostListedWhole = 30
	if !slices.ContainsFunc(all, func(t train.Trainable) bool { return t.Imported }) {
		return
	}
	var rows [][]string
	for _, t := range all {
		if len(all) <= mostListedWhole || t.Imported && !strings.HasSuffix(t.ID, "weight") && !strings.HasSuffix(t.ID, "bias") {
			rows = append(rows, []string{"  " + t.ID, t.DType.Short() + t.Shape.String()})
		}
	}
	text := fmt.Sprintf("training will change %s:\n%s", humanize.Count(len(all), "tensor"), table(rows))
	if rest := len(all) - len(rows); rest > 0 {
		text += fmt.Sprintf("  %d that are named as weights or biases, or were added to the model\n", rest)
	}
	say(s.command, text+"an ONNX model does not always mark its buffers and frozen parameters: leave any out with --freeze ID")
}
