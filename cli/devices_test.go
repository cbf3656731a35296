package cli

import (
	"strings"
	"testing"

	"github.com/gradwire/gradwire/exec/cuda"
)

func TestDevicesListsTheCPUAndExplainsCUDA(t *testing.T) {
	found := decoded[struct{ Frameworks []frameworkReport }](t, "devices", 0).Frameworks
	if len(found) != 2 || len(found[0].Hardware) != 1 || found[0].Hardware[0].ID != "cpu" || found[0].Hardware[0].Memory <= 0 {
		t.Fatalf("it lists %+v", found)
	}
	text := gradwire("devices").stdout
	if !strings.Contains(text, found[0].Hardware[0].Name) {
		t.Errorf("the table is %q", text)
	}
	if !cuda.Built && (!strings.Contains(found[1].Remedy, "make cuda") || !strings.Contains(text, found[1].Reason+". "+found[1].Remedy)) {
		t.Errorf("it says %+v and %q", found[1], text)
	}
}
