package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// peer is a running peer.py.
type peer struct {
	commands io.WriteCloser
	answers  *bufio.Reader
}

// withPeer gives each use a process of its own, so that no row meets the threads or the heap that another left.
func withPeer(ctx context.Context, use func(*peer) error) error {
	process := exec.CommandContext(ctx, "scripts/peers-python", "bench/speed/peer.py", cache)
	process.Stderr = os.Stderr
	commands, err := process.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	return errors.Join(use(&peer{commands, bufio.NewReader(answers)}), commands.Close(), process.Wait())
}

// ask calls a method of the Python class Peer. It returns once the peer's threads are idle.
func (p *peer) ask(method, argument string) ([]float64, error) {
	fmt.Fprintln(p.commands, method, argument)
	line, err := p.answers.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("the peer did not answer %q: %w", method, err)
	}
	var numbers []float64
	for field := range strings.FieldsSeq(line) {
		number, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, fmt.Errorf("the peer answered %q", line)
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}
