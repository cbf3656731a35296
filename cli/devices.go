package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/engine"
	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
	"github.com/gradwire/gradwire/internal/base/humanize"
)

func chooseDevice(name string, threads int) (exec.Device, error) {
	switch {
	case threads < 0:
		return nil, usagef("--threads cannot be negative")
	case name == cpu.ID:
		return cpu.New(threads), nil
	}
	device, err := engine.OpenDevice(name)
	if errors.Is(err, engine.ErrDeviceName) {
		return nil, usageError{err}
	}
	return device, err
}

// namesDevice reports whether name begins as a device's does, whether or not there is such a device.
func namesDevice(name string) bool {
	if prefix, _, numbered := strings.Cut(name, ":"); numbered {
		name = prefix + ":N"
	}
	return slices.Contains(engine.DeviceNames(), name)
}

type frameworkReport struct {
	Name     string          `json:"name"`
	Hardware []exec.Hardware `json:"hardware"`
	// Reason and Remedy are for a framework that cannot be used.
	Reason string `json:"reason,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

func devicesCommand() *cobra.Command {
	return &cobra.Command{
		Use: "devices", Short: "List the hardware that --device can choose", Args: cobra.NoArgs,
		Example: "  gradwire devices\n  gradwire devices --json",
		RunE: doing(func(_ context.Context, command *cobra.Command, _ []string) error {
			var reports []frameworkReport
			rows, notes := [][]string{{"device", "framework", "kind", "name", "compute units", "memory"}}, ""
			for _, framework := range engine.Frameworks() {
				hardware, err := framework.Hardware()
				found := frameworkReport{Name: framework.Name(), Hardware: append([]exec.Hardware{}, hardware...)}
				if why, ok := errors.AsType[*exec.UnavailableError](err); ok {
					found.Reason, found.Remedy, notes = why.Reason, why.Remedy, notes+"\n"+printable(why.Error())+"\n"
				} else if err != nil {
					return err
				}
				for _, h := range hardware {
					rows = append(rows, []string{
						h.ID, found.Name, string(h.Kind), h.Name, strconv.Itoa(h.ComputeUnits), humanize.Bytes(h.Memory),
					})
				}
				reports = append(reports, found)
			}
			return report(command, map[string][]frameworkReport{"frameworks": reports}, func() string { return table(rows) + notes })
		}),
	}
}
