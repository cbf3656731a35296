package limits

import (
	"fmt"
	"math/bits"
	"os"
	"strings"
	"testing"
)

func TestTheManualHasEachLimit(t *testing.T) {
	page, err := os.ReadFile("../../../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.ReplaceAll(string(page), ",", "")
	for what, most := range map[string]string{
		"nodes in a graph file": fmt.Sprint(Nodes), "operators in a model with its functions expanded": fmt.Sprint(Nodes),
		"loops and branches inside one another":      fmt.Sprintf("%d in a graph file and %d in a model", BodyNesting, ModelNesting),
		"depth of calls between a model's functions": fmt.Sprint(CallNesting),
		"JSON lists and objects inside one another":  fmt.Sprint(JSONNesting),
		"axes of a tensor":                           fmt.Sprint(Rank), "elements of a tensor": fmt.Sprintf("2^%d", bits.Len64(Elements)-1),
		"pixels along a side of a picture":   fmt.Sprint(PictureSide),
		"what a .npz or .gz file unpacks to": fmt.Sprintf("%d GiB or %d times its size if that is more", UnpackedBytes>>30, UnpackedRatio),
	} {
		if row := "| " + what + " | " + most + " |"; !strings.Contains(rows, row) {
			t.Errorf("docs/limits.md lacks the row %s", row)
		}
	}
}
