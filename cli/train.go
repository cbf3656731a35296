package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/dataset"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/internal/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/train"
)

func init() { commands = append(commands, trainCommand) }

func trainCommand() *cobra.Command {
	var f trainFlags
	command := graphCommand(&cobra.Command{
		Use: "train FILE -o OUT", Short: "Fit the trainable variables to data",
		Long: "Fit the trainable variables to data. Flags override the settings that the graph has saved.\n" +
			"Ctrl+C or SIGTERM writes OUT and a checkpoint, from which the same command with --resume goes on.",
		Example: "  gradwire train graph.json --loss loss --data x=images.npy --data labels=labels.npy --optimizer adam --epochs 5 -o trained.json",
		Args: func(command *cobra.Command, args []string) error {
			return cmp.Or(oneGraph(command, args), f.parse(command))
		},
	}, func(s *session) error {
		trainer, err := s.newTrainer(&f)
		if err != nil {
			return err
		}
		defer trainer.Close()
		s.takeTime()
		// A job scheduler ends a run with SIGTERM. As with Ctrl+C, a second one ends the program.
		ctx, stop := signal.NotifyContext(s.ctx, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		s.ctx = ctx
		return s.train(trainer, &f)
	})
	f.declare(command)
	return command
}

func (s *session) trainingOptions(f *trainFlags) (doc *model.Document, options train.Options, err error) {
	if err := cmp.Or(needsFolder(f.out), needsFolder(f.checkpointPath())); err != nil {
		return nil, options, err
	}
	doc = s.Document
	s.mentionIdleFlags(f.settings)
	options = train.Options{Settings: f.settings, Inputs: s.options, Watch: f.watch, Seed: s.seed, Device: s.device}
	options.AllowFiles, _ = s.command.Flags().GetBool("allow-feeds")
	training, validation := map[string]*model.Feed{}, map[string]*model.Feed{}
	if f.mnist != "" {
		// The user chose these files, so they may be read. Those that the graph names still have to be allowed.
		bound, _, err := dataset.BindMNIST(doc, f.mnist)
		if err != nil {
			return nil, options, err
		}
		for i, n := range bound.Nodes {
			if n != doc.Nodes[i] {
				training[n.ID], validation[n.ID] = n.TrainingData, n.ValidationData
			}
		}
	}
	options.DataFiles, options.ValidationFiles, options.Notify = training, validation, func(note string) { say(s.command, note) }
	err = cmp.Or(s.addRowFiles("data", f.data, training, f.scales), s.addRowFiles("validate", f.validation, validation, f.scales))
	for _, name := range f.freeze {
		frozen, unknown := train.FreezeNamed(doc, name)
		if unknown != nil {
			return nil, options, errors.Join(err, fmt.Errorf("--freeze: %w", unknown))
		}
		doc = frozen
	}
	if len(f.freeze) > 0 {
		// Freezing made new nodes, and the session knows its data by the old ones.
		olds := variablesOf(s.Document)
		for i, n := range variablesOf(doc) {
			if data, given := s.data[olds[i]]; given {
				s.data[n] = data
			}
		}
	}
	return doc, options, err
}

func variablesOf(doc *model.Document) (variables []*model.Node) {
	doc.Walk(func(n *model.Node) {
		if n.Op == "variable" {
			variables = append(variables, n)
		}
	})
	return variables
}

func explainTraining(err error) error {
	switch {
	case errors.Is(err, exec.ErrUnfed):
		return fmt.Errorf("%w: use --data NAME=PATH, or --input for what every batch shares", err)
	case errors.Is(err, setting.ErrNoLoss):
		return fmt.Errorf("%w, with --loss ID", err)
	case errors.Is(err, dataset.ErrNoFolder):
		return fmt.Errorf("%w: use --mnist FOLDER", err)
	case errors.Is(err, feed.ErrNotAllowed):
		return fmt.Errorf("%w: pass --allow-feeds, or give it with --data", err)
	}
	return withTableFlags(err)
}

func (s *session) newTrainer(f *trainFlags) (*train.Trainer, error) {
	doc, options, err := s.trainingOptions(f)
	if err != nil {
		return nil, err
	}
	trainer, err := train.New(doc, options)
	return trainer, explainTraining(err)
}

func (s *session) train(trainer *train.Trainer, f *trainFlags) error {
	if f.resume {
		if err := trainer.Resume(f.checkpointPath()); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no checkpoint %s to resume from: leave out --resume, or name one with --checkpoint", f.checkpointPath())
		} else if err != nil {
			return err
		}
	}
	s.mentionTrainables(trainer.Trainables())
	log := newTrainingLog(s.command, trainer, f.watch)
	err := trainer.Run(s.ctx, func(metrics train.Metrics) error { return log.step(s.ctx, metrics) })
	if err == nil && log.last.Rows == 0 {
		err = log.validate(s.ctx)
	}
	log.close()
	interrupted := errors.Is(err, context.Canceled)
	switch {
	case errors.Is(err, train.ErrNotFinite):
		return s.saveFailedStep(trainer, f.beside(".nan.json"), err)
	case err != nil && !interrupted:
		return err
	case interrupted || f.resume || f.checkpoint != "":
		if err := f.saveCheckpoint(trainer); err != nil {
			return err
		}
	}
	trained, err := trainer.Apply(s.Document)
	if err == nil {
		err = s.write(trained, f.out, graphfile.JSON{})
	}
	switch {
	case err != nil && !interrupted && f.saveCheckpoint(trainer) == nil:
		return fmt.Errorf("%w\nwhat was learnt is in %s: pass it as --checkpoint, with --resume", err, f.checkpointPath())
	case err != nil:
		return err
	case interrupted:
		return fmt.Errorf("interrupted after step %d: saved %s and the checkpoint %s; add --resume to go on", trainer.Progress().Step, f.out, f.checkpointPath())
	}
	return log.report(f.out)
}

func (s *session) saveFailedStep(trainer *train.Trainer, path string, cause error) error {
	replay, err := trainer.Next()
	if err == nil {
		err = removeLink(path)
	}
	if err == nil {
		err = replay.Document.Save(path)
	}
	if err != nil {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("%w\nthat batch and the parameters from before it are in %s: debug it with --seed %d", cause, path, int64(replay.Seed))
}
