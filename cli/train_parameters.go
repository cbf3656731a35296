package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/train"
)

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
