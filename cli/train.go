package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/gradwire/gradwire/exec"
	"github.com/gradwire/gradwire/internal/feed"
	"github.com/gradwire/gradwire/internal/graphfile"
	"github.com/gradwire/gradwire/internal/learn/dataset"
	"github.com/gradwire/gradwire/internal/learn/setting"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/train"
)

func trainCommand() *cobra.Command {
	var f trainFlags
	command := graphCommand(&cobra.Command{
		Use: "train FILE -o OUT", Short: "Fit the trainable variables to data",
		Long: "Fit the trainable variables to data. Flags override the settings that the graph has saved.\n" +
			"A checkpoint is written from time to time, from which the same command with --resume goes on.\n" +
			"Ctrl+C, SIGTERM or the closing of the terminal writes one at once, and OUT as it stands.",
		Example: "  gradwire train graph.json --loss loss --data x=images.npy --data labels=labels.npy --optimizer adam " +
			"--epochs 5 -o trained.json",
		Args: func(command *cobra.Command, args []string) error {
			return cmp.Or(oneGraph(command, args), f.parse(command), checkModelFlags(command, f.out, f.onnx))
		},
	}, func(s *session) error {
		trainer, err := s.newTrainer(&f)
		if err != nil {
			return err
		}
		defer trainer.Close()
		s.takeTime()
		ctx, stop := untilTerminated(s.ctx)
		defer stop()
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
		if err := resume(trainer, f.checkpointPath()); err != nil {
			return err
		}
	}
	s.mentionTrainables(trainer.Trainables())
	log := newTrainingLog(s.command, trainer, f.watch)
	saved := newCheckpoints(s.command, trainer, f, func(message string) {
		log.close()
		say(s.command, message)
	})
	err := trainer.Run(s.ctx, func(metrics train.Metrics) error {
		saved.saveIfDue()
		return log.step(s.ctx, metrics)
	})
	if err == nil && log.last.Rows == 0 {
		err = log.validate(s.ctx)
	}
	log.close()
	switch {
	case errors.Is(err, train.ErrNotFinite):
		return s.saveFailedStep(trainer, f.beside(".nan.json"), err)
	case errors.Is(err, context.Canceled):
		return s.saveInterrupted(saved)
	case err != nil && log.last.Rows == 0:
		return err
	case err != nil:
		path, failure := saved.saveAnywhere()
		return errors.Join(err, whereLearnt(path, failure))
	}
	if err := s.saveFinished(saved); err != nil {
		return err
	}
	return log.report(f.out)
}

func (s *session) writeTrained(saved *checkpoints) error {
	trained, err := saved.trainer.Apply(s.Document)
	if err != nil {
		return err
	}
	return s.write(trained, saved.flags.out, graphfile.Options{ONNX: saved.flags.onnx})
}

// whereLearnt words the outcome of saveAnywhere, for a run that has failed.
func whereLearnt(path string, failure error) error {
	if failure != nil {
		return fmt.Errorf("no checkpoint could be written, there or elsewhere: %w", failure)
	}
	return fmt.Errorf("what was learnt is in %s: pass it as --checkpoint, with --resume", path)
}

// saveInterrupted writes the checkpoint first, since a kill may soon follow.
func (s *session) saveInterrupted(saved *checkpoints) error {
	stopped := fmt.Errorf("interrupted after step %d", saved.trainer.Progress().Step)
	path, failure := saved.saveAnywhere()
	if err := s.writeTrained(saved); err != nil || path != saved.path {
		return errors.Join(stopped, err, whereLearnt(path, failure))
	}
	return fmt.Errorf("%w: saved %s and the checkpoint %s; add --resume to go on", stopped, saved.flags.out, path)
}

// saveFinished does not let a run end while what it learnt is nowhere but in memory, and room might yet be made for it.
func (s *session) saveFinished(saved *checkpoints) error {
	const retryEvery = 2 * time.Second
	f := saved.flags
	for waiting := false; ; waiting = true {
		err := s.writeTrained(saved)
		if err == nil && !f.resume && f.checkpoint == "" {
			saved.remove()
			return nil
		}
		path, failure := saved.saveAnywhere()
		switch {
		case err == nil && path == saved.path:
			return nil
		case err == nil:
			return errors.Join(fmt.Errorf("wrote %s, but not the checkpoint %s", f.out, saved.path), whereLearnt(path, failure))
		case failure == nil || !isFullDisk(err) && !isFullDisk(failure) || s.ctx.Err() != nil:
			return errors.Join(err, whereLearnt(path, failure))
		case !waiting:
			saved.say(fmt.Sprintf("%v\ntraining has finished, and will be saved as soon as you make room; Ctrl+C gives it up", err))
		}
		select {
		case <-s.ctx.Done():
		case <-time.After(retryEvery):
		}
	}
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
	return fmt.Errorf("%w\nthat batch and the parameters from before it are in %s: debug it with --seed %d",
		cause, path, int64(replay.Seed))
}
