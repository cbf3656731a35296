package graphfile

import (
	"fmt"

	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/model"
)

// DescribeWeights words some weights files as "2 weights files (592 MB)".
func DescribeWeights(files []model.WeightsFile) string {
	var bytes int64
	for _, f := range files {
		bytes += f.Bytes
	}
	return fmt.Sprintf("%s (%s)", humanize.Count(len(files), "weights file"), humanize.Bytes(bytes))
}

// WhyLeft is the reason that model.RemoveUnusedWeights leaves a file.
const WhyLeft = "is in use after all, or does not match the hash in its name and so may not be Gradwire's"
