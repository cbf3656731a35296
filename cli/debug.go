package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/debug/debugger"
	"github.com/gradwire/gradwire/model"
)

func debugCommand() *cobra.Command {
	var options debugger.Options
	command := graphCommand(&cobra.Command{
		Use: "debug FILE", Short: "Step through a run, forwards and backwards, and find where a NaN starts",
		Long: "Step through a run, forwards and backwards, and find where a NaN starts.\n\n" +
			"It stops before the first node and reads commands from standard input. With --json each gets one line in answer.\n\n" +
			debugHelp(),
		Example: "  gradwire debug model.onnx --inputs batch.npz\n" +
			"  printf 'continue\\nwhy loss\\n' | gradwire debug graph.json\n" +
			"  printf 'break next if iteration == 3\\ncontinue\\nprint next\\n' | gradwire debug graph.json --json",
	}, func(s *session) error {
		const mostMegabytes = 1 << 30
		if options.Budget < 1 || options.Budget > mostMegabytes {
			return usagef("--budget takes a number of megabytes from 1 to %d", mostMegabytes)
		}
		if err := s.requireOutputs(); err != nil {
			return err
		}
		options.Budget <<= 20
		options.Device, options.Run = s.device, exec.Run{Seed: s.seed}
		c := &console{session: s}
		c.breakpoints = api.Saved(s.Checked)
		if err := c.open(options); err != nil {
			return err
		}
		defer func() { c.run.Close() }()
		return c.converse()
	})
	command.Flags().Int64Var(&options.Budget, "budget", debugger.DefaultBudget>>20,
		"let the checkpoints for going back hold `MB` megabytes")
	command.Flags().BoolVar(&options.Optimized, "optimize", false, "step the optimised plan, for a fault that shows only there")
	return command
}

// console is a debugger at a terminal, or under a script.
type console struct {
	*session
	run api.Client
	// options opened the run, and info describes it.
	options     debugger.Options
	info        api.Info
	at          api.Stop
	breakpoints api.Breakpoints
	// metNaN says that the run has stopped for one, or that the optimised plan has been searched for one.
	metNaN bool
	// suspects are the nodes that the optimised plan must keep for its fault to be looked at.
	suspects []model.NodeID
}

// answer is what a command has to say, as the members of a JSON object and as text.
type answer struct {
	document any
	text     string
}

func said(lines ...string) answer { return answer{struct{}{}, printableLines(lines)} }

var errQuit = errors.New("quit")

// open starts a run, in place of any other.
func (c *console) open(options debugger.Options) error {
	run, err := debugger.Open(c.Checked, options)
	if err != nil {
		return explain(err)
	}
	if c.run != nil {
		c.run.Close()
	}
	ctx := context.Background()
	c.run, c.options = run, options
	if c.info, err = c.run.Info(ctx); err != nil {
		return err
	}
	if c.info.Lean {
		say(c.command, "the values do not all fit in memory, so each is computed again when it is asked for")
	}
	if err := c.run.SetBreakpoints(ctx, c.breakpoints); err != nil {
		say(c.command, "warning: "+err.Error())
	}
	c.at, err = c.run.Move(ctx, api.Stay)
	return err
}

func (c *console) converse() error {
	read, interactive := c.lineReader()
	if interactive {
		const greeting = "Type help for the commands. Enter repeats a step, and Ctrl+C interrupts a run.\n"
		if _, err := io.WriteString(c.command.OutOrStdout(), greeting+c.stopText(c.at)); err != nil {
			return err
		}
	}
	for previous := ""; ; {
		line, err := read()
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line == "" && interactive && err == nil {
			line = previous
		}
		if line != "" && line[0] != '#' {
			reply, repeats, failure := c.obey(line)
			if previous = ""; repeats {
				previous = line
			}
			if err := c.reply(reply, failure); err != nil || errors.Is(failure, errQuit) {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// obey does one command. Ctrl+C ends that, and not the debugger.
func (c *console) obey(line string) (reply answer, repeats bool, err error) {
	word, rest := firstWord(line)
	var names []string
	for _, command := range debugCommands() {
		if names = append(names, command.name()); command.name() != word && !slices.Contains(command.aliases, word) {
			continue
		}
		if rest != "" && command.usage == command.name() {
			return reply, false, fmt.Errorf("%s takes nothing after it", command.name())
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		defer stop()
		if reply, err = command.do(c, ctx, rest); errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		return reply, command.repeats, err
	}
	return reply, false, fmt.Errorf("there is no command %q%s", word, humanize.Suggest(word, names))
}

func firstWord(text string) (word, rest string) {
	if cut := strings.IndexAny(text, " \t"); cut >= 0 {
		return text[:cut], strings.TrimSpace(text[cut:])
	}
	return text, ""
}

func (c *console) reply(reply answer, failure error) error {
	if failure != nil && !errors.Is(failure, errQuit) {
		reply.document = map[string]string{"error": failure.Error()}
		if asJSON, _ := c.command.Flags().GetBool("json"); !asJSON {
			say(c.command, failure.Error())
		}
	}
	return report(c.command, reply.document, func() string { return reply.text })
}

// lineReader gives a terminal a prompt, line editing and history.
func (c *console) lineReader() (read func() (string, error), interactive bool) {
	in, _ := c.command.InOrStdin().(*os.File)
	out, _ := c.command.OutOrStdout().(*os.File)
	if asJSON, _ := c.command.Flags().GetBool("json"); asJSON || in == nil || out == nil || !term.IsTerminal(int(in.Fd())) ||
		!term.IsTerminal(int(out.Fd())) {
		lines := bufio.NewReader(c.command.InOrStdin())
		return func() (string, error) { return lines.ReadString('\n') }, false
	}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{clearingOnInterrupt{in}, out}, "(gradwire) ")
	return func() (string, error) {
		state, err := term.MakeRaw(int(in.Fd()))
		if err != nil {
			return "", err
		}
		if width, height, err := term.GetSize(int(out.Fd())); err == nil && width > 0 {
			_ = editor.SetSize(width, height) // it only redraws
		}
		line, err := editor.ReadLine()
		return line, errors.Join(term.Restore(int(in.Fd()), state), err)
	}, true
}

// clearingOnInterrupt makes Ctrl+C clear the line, as in a shell. Package term would take it for the end of input.
type clearingOnInterrupt struct{ keys io.Reader }

func (r clearingOnInterrupt) Read(into []byte) (int, error) {
	const ctrlC, ctrlU = 3, 21
	n, err := r.keys.Read(into)
	for i, key := range into[:n] {
		if key == ctrlC {
			into[i] = ctrlU
		}
	}
	return n, err
}
