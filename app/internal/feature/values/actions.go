package values

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"github.com/gradwire/gradwire/app/internal/dialogs"
	"github.com/gradwire/gradwire/app/internal/inspect"
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/internal/base/humanize"
	"github.com/gradwire/gradwire/internal/debug/api"
	"github.com/gradwire/gradwire/internal/edit"
	"github.com/gradwire/gradwire/internal/files/tensorfile"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/tensor"
)

func (p *sidePanel) pin(pinned bool) {
	entry := p.subject.Entry
	label := map[bool]string{true: "pin ", false: "unpin "}[pinned] + entry.Node.ID
	p.doc.ApplyToView(label, edit.Change(p.doc.Current(), entry.Scope.Place, func(n *model.Node) { n.Watched = pinned }, entry.Node.ID))
}

func (p *sidePanel) copyValue(text string, elements int, err error) {
	if err != nil {
		p.Complain(err)
		return
	}
	fyne.CurrentApp().Clipboard().SetContent(text)
	p.Tell("Copied %s of %s", humanize.Count(elements, "element"), p.subject.Name)
}

// set changes a result of the run, or with an index one of its elements.
func (p *sidePanel) set(target model.Target, index []int, data *tensor.Tensor) {
	id := api.ValueOf(target)
	if !p.run.Info().Runs(id.Node) {
		p.Complain(fmt.Errorf("%s is not part of a run", target.Name))
		return
	}
	p.run.Change(func(ctx context.Context, client api.Client) (err error) {
		if len(index) == 0 {
			_, err = client.Set(ctx, id, api.Pack(data))
		} else {
			_, err = client.SetElement(ctx, id, index, api.Pack(data))
		}
		return err
	})
}

func (p *sidePanel) setElement(index []int, text string) {
	if p.value.Value() == nil {
		return
	}
	number, err := notation.TensorFromTyped(text, p.value.Value().DType())
	if err != nil {
		p.Complain(fmt.Errorf("%s%s was not changed: %w", p.subject.Name, api.IndexText(index), err))
		return
	}
	p.set(p.subject, index, number)
}

func (p *sidePanel) askReplacement() {
	target, old := p.subject, p.value.Value()
	text := ui.NewMultiLineEntry("", 6, nil)
	noun := "number"
	if old.DType() == tensor.String {
		noun = "quoted string"
	}
	about := fmt.Sprintf("Type or paste %s, or one for them all. "+
		"The run goes on from the new value, and the graph's file stays as it is.", humanize.Count(old.Len(), noun))
	ui.Dialog{
		Title: "Replace " + target.Name, Content: container.NewVBox(ui.NewMuted(about).Wrapped(), text), Focus: text, OK: "Replace",
		OnOK: func() error {
			data, err := notation.TensorFromTyped(text.Text(), old.DType())
			if err != nil {
				return err
			}
			if data.Len() != 1 && data.Len() != old.Len() {
				return fmt.Errorf("there are %s, and %s has %d", humanize.Count(data.Len(), noun), target.Name, old.Len())
			}
			p.set(target, nil, data)
			return nil
		},
		Other: "From a file…",
		OnOther: func() error {
			dialogs.Chooser(p, "Replace "+target.Name, "", tensorfile.Extensions(), func(path string) {
				p.replaceFromFile(target, old, path, tensorfile.Table{})
			}).ShowOpen(p.Window())
			return nil
		},
	}.Show(p.Window())
}

// replaceFromFile reads an ambiguous table in the way that gives as many elements as the value has, or else asks.
func (p *sidePanel) replaceFromFile(target model.Target, old *inspect.Value, path string, table tensorfile.Table) {
	p.Background(func() func() {
		readings := tensorfile.ReadEveryWay(path, tensorfile.Options{Key: target.Name, Table: table, Texts: old.DType() == tensor.String})
		read := readings.Narrow(func(found tensor.Shape) bool { return found.Size() == old.Len() }).Result()
		return func() {
			if question, ambiguous := errors.AsType[*tensorfile.Question](read.Err); ambiguous {
				dialogs.AskAboutTable(p, question, func(answer tensorfile.Answer) {
					*question.Option.In(&table) = answer.Value
					p.replaceFromFile(target, old, path, table)
				})
			} else if read.Err != nil {
				p.Complain(read.Err)
			} else {
				p.set(target, nil, read.Tensor)
				ui.ShowNotes(p.Window(), "Notes on "+filepath.Base(path), read.Notes)
			}
		}
	})
}

func (p *sidePanel) askSaveValue(title string, value *inspect.Value) {
	name := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(title) + ".npy"
	dialogs.AskExport(p, "Save the value of "+title, name, []string{".npy", ".npz", ".safetensors", ".csv"}, "The value was not saved",
		func(path string) ([]string, error) {
			whole, err := api.Download(context.Background(), value.Source())
			if err != nil {
				return nil, err
			}
			array := tensorfile.Named{Name: title, Tensor: whole}
			return tensorfile.WriteNotes(path, array), tensorfile.Write(path, array)
		})
}
