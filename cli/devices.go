package cli

import (
	"errors"
	"regexp"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/exec/cpu"
)

var cudaDevice = regexp.MustCompile(`^cuda(:\d+)?$`)

func chooseDevice(name string, threads int) (exec.Device, error) {
	switch {
	case threads < 0:
		return nil, usagef("--threads cannot be negative")
	case cudaDevice.MatchString(name):
		return nil, errors.New("this build has no CUDA back end: use --device cpu")
	case name != "cpu":
		return nil, usagef("--device takes cpu, cuda or cuda:N, not %q", name)
	}
	return cpu.New(threads), nil
}
