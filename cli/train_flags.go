package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/onnx"
	"github.com/gradwire/gradwire/ops"
)

type trainFlags struct {
	onnx                            onnx.SaveOptions
	out, checkpoint, mnist          string
	data, validation, scale, freeze []string
	watch                           []string
	resume                          bool
	interval                        time.Duration

	// parse fills these.
	settings ops.Attrs
	scales   map[string]float64
}

// settingFlag is a flag's text, and what stands for it in the help.
type settingFlag struct{ text, kind string }

func (f *settingFlag) String() string { return f.text }
func (f *settingFlag) Type() string   { return f.kind }

func (f *settingFlag) Set(text string) error {
	f.text = text
	return nil
}

// flagFor spells a setting such as weightDecay as weight-decay. A switch that is on by default has a flag to turn it off.
func flagFor(def setting.Def) string {
	var name strings.Builder
	if def.Default == ops.Bool(true) {
		name.WriteString("no-")
	}
	for _, c := range def.Name {
		if unicode.IsUpper(c) {
			name.WriteByte('-')
		}
		name.WriteRune(unicode.ToLower(c))
	}
	return name.String()
}

func (f *trainFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.out, "out", "o", "",
		"write the trained graph to `OUT`: .json or .onnx, or .safetensors or .npz for its weights alone")
	flags.StringArrayVar(&f.data, "data", nil, "take a variable's batches from a file, as `NAME=PATH` (repeatable)")
	flags.StringArrayVar(&f.validation, "validate", nil, "validate on a file, as `NAME=PATH` (repeatable)")
	flags.StringArrayVar(&f.scale, "scale", nil, "multiply what --data and --validate give a variable, as `NAME=X` (repeatable)")
	flags.StringVar(&f.mnist, "mnist", "", "train and validate on the files in `FOLDER`, which has MNIST's format")
	flags.StringArrayVar(&f.freeze, "freeze", nil,
		"leave the parameters in `GROUP` as they are; a parameter's id or a pattern with * also does (repeatable)")
	flags.StringArrayVar(&f.watch, "watch", nil, "also report the scalar `ID` (repeatable)")
	flags.StringVar(&f.checkpoint, "checkpoint", "",
		"keep the checkpoint at `PATH`, and write it at the end too (default: beside OUT, until the run has ended)")
	flags.DurationVar(&f.interval, "checkpoint-every", 0,
		"write a checkpoint every `TIME`, such as 10m, or never if that is 0 (default: often, in under 2% of the time)")
	flags.BoolVar(&f.resume, "resume", false, "go on from the checkpoint")
	declareModelFlags(command, &f.onnx)
	declareSettings(flags, setting.Basics)
	fileUnder(command, optimizerHeading, func(flags *pflag.FlagSet) { declareSettings(flags, setting.Optimizer) })
}

func declareSettings(flags *pflag.FlagSet, defs setting.Defs) {
	for _, def := range defs {
		kind := map[ops.Kind]string{
			ops.IntKind: "N", ops.FloatKind: "X", ops.TextKind: cmp.Or(strings.Join(def.Choices, "|"), "ID"),
		}[def.Kind]
		switch {
		case def.Default == ops.Bool(true):
			flags.Bool(flagFor(def), false, "do not "+def.Help)
		case def.Kind == ops.BoolKind:
			flags.Bool(flagFor(def), false, def.Help)
		default:
			value := ""
			if def.Default != nil {
				value = strings.Trim(string(notation.FormatAttr(def.Default)), `"`)
			}
			flags.Var(&settingFlag{value, kind}, flagFor(def), def.Help)
		}
	}
}

func (f *trainFlags) parse(command *cobra.Command) error {
	switch extensions := slices.Concat(graphExtensions, arrayExtensions); {
	case f.out == "":
		return errors.New("train needs -o OUT")
	case !hasExtension(f.out, extensions...):
		return needsExtension(f.out, extensions...)
	case filepath.Clean(f.checkpoint) == filepath.Clean(f.out):
		return errors.New("--checkpoint and -o name the same file")
	}
	f.settings, f.scales = ops.Attrs{}, map[string]float64{}
	for _, def := range setting.Training {
		flag := command.Flags().Lookup(flagFor(def))
		if !flag.Changed {
			continue
		}
		text := flag.Value.String()
		written := notation.Quote(text)
		if number, err := strconv.ParseFloat(text, 64); err == nil && def.Kind != ops.TextKind {
			written = notation.FormatAttr(ops.Float(number))
		} else if def.Kind == ops.BoolKind {
			written = notation.FormatAttr(ops.Bool((text == "true") != (def.Default == ops.Bool(true))))
		}
		value, err := def.Parse(written)
		if err != nil {
			return errors.New("--" + flag.Name + strings.TrimPrefix(strings.TrimPrefix(err.Error(), "attribute "), def.Name))
		}
		f.settings[def.Name] = value
	}
	for _, assignment := range f.scale {
		cut := strings.LastIndexByte(assignment, '=')
		factor, err := strconv.ParseFloat(assignment[cut+1:], 64)
		if cut < 1 || err != nil || factor == 0 || math.IsNaN(factor) || math.IsInf(factor, 0) {
			return fmt.Errorf("--scale takes NAME=X with a number other than 0, not %q", assignment)
		}
		f.scales[assignment[:cut]] = factor
	}
	return nil
}

// mentionIdleFlags warns of those that the other settings, given or saved, leave without effect.
func (s *session) mentionIdleFlags(given ops.Attrs) {
	values, err := setting.Training.Read(s.Document.Training)
	if err != nil {
		return // training reports it
	}
	maps.Copy(values, given)
	for _, def := range setting.Training {
		if given[def.Name] != nil && given[def.Name] != def.Default && !setting.Matters(def.Name, values) {
			say(s.command, fmt.Sprintf("warning: --%s has no effect with these settings: %s", flagFor(def), def.Help))
		}
	}
}

// addRowFiles adds a flag's NAME=PATH assignments to files.
func (s *session) addRowFiles(flag string, assignments []string, files map[string]*model.Feed, scales map[string]float64) error {
	for _, assignment := range assignments {
		n, file, err := s.namedFile(flag, assignment)
		if err != nil {
			return err
		}
		file.Scale, files[n.ID] = scales[n.ID], file
	}
	for _, id := range slices.Sorted(maps.Keys(scales)) {
		if flag == "data" && (files[id] == nil || files[id].Scale != scales[id]) {
			return usagef("--scale names %q, which --data does not", id)
		}
	}
	return nil
}
