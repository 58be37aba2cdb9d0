// Package versions makes and follows the catalog's versions. Its folders compare them, and carry them in and out as files.
package versions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/prompt"
)

// An Edit asks for a new version of a name.
type Edit struct {
	Name, Model, Text, Message string
	// Files may have a prompt file, in place of Text.
	Files source.Files
	// From is a ref whose prompt is kept, with Text in place of its own unless that is empty.
	From   string
	Inputs []string
	Format ownprompt.Format
	// Spelling is the format in which messages name a field of the edit, such as "--%s".
	Spelling string
}

// A Getter is like [catalog.Catalog.Get].
type Getter func(ctx context.Context, ref, model string) (catalog.Version, error)

// Version returns the version to add, and warnings of what it loses or sends unfilled.
// It stores nothing. A faulty edit is [app.ErrInvalid] or [catalog.ErrInvalid].
func (e Edit) Version(ctx context.Context, get Getter) (v catalog.Version, warnings []string, err error) {
	if err := e.check(); err != nil {
		return v, nil, err
	}
	parent, err := get(ctx, cmp.Or(e.From, e.Name), e.Model)
	switch first := e.From == "" && (errors.Is(err, catalog.ErrNotFound) || errors.Is(err, catalog.ErrNoCatalog)); {
	case first && strings.TrimSpace(e.Model) == "":
		return v, nil, app.Invalidf("%s is a new name: say which model it is for with %s", e.Name, e.spell("model"))
	case err != nil && !first:
		return v, nil, err
	}
	v = catalog.Version{Name: e.Name, Model: cmp.Or(e.Model, parent.Model), Parent: parent.ID(), Message: e.Message}
	if e.From != "" {
		v.Task, v.Prompt = parent.Task, parent.Prompt
	}
	if v.Prompt, warnings, err = e.apply(v.Prompt); err != nil {
		return v, nil, app.Invalidf("%w", err)
	}
	was := parent.Prompt
	calibrated := !slices.Equal(was.Parts(), was.Uncalibrated().Parts())
	switch changed := ownprompt.Template(v.Prompt) != ownprompt.Template(was) || modelname.Key(v.Model) != modelname.Key(parent.Model); {
	case e.From == "" && !e.Format.Given() && (was.Shape() != prompt.FreeText || parent.Examples() > 0 || was.HasOwnFormat()):
		warnings = append(warnings, fmt.Sprintf("the new version is the text alone: %s %s would keep that version's labels, fields and examples", e.spell("from"), parent.ID().Ref()))
	case e.From != "" && e.Format.Given() && (calibrated || len(was.Stages) > 0 || v.Examples() < parent.Examples()):
		warnings = append(warnings, fmt.Sprintf("what %s has learned from rows holds only for its own labels and format, and is left out: tune --from %s learns anew", e.From, e.Name))
	case e.From != "" && changed:
		var lost []string
		if v.Prompt, lost = withoutFitsToReplies(v.Prompt); len(lost) > 0 {
			warnings = append(warnings, fmt.Sprintf("these parts of %s hold only for its own text and model, and are left out: %s. tune --from %s fits them anew",
				e.From, strings.Join(lost, "; "), e.Name))
		}
		if !v.Prompt.AsksModel() {
			warnings = append(warnings, fmt.Sprintf("%s answers every row with a classifier trained on your rows, and never asks the model, so this change alters no answer", e.From))
		}
	}
	return v, warnings, nil
}

// Store adds the edit's version. It gets the edit's files, and those of From that are of other kinds, with its texts in them.
func (e Edit) Store(ctx context.Context, cat *catalog.Catalog, v catalog.Version, warnf func(string, ...any)) (stored catalog.Version, added bool, err error) {
	var inherited []catalog.File
	if e.From != "" {
		if inherited, err = cat.Files(ctx, v.Parent); err != nil {
			return stored, false, err
		}
	}
	files, err := e.Files.Over(source.FromStored(inherited)).Holding(v.Prompt)
	if err != nil {
		warnf("the new version keeps no file of yours, since %v", err)
	}
	v.Files = files.Stored()
	return cat.Add(ctx, v)
}

// withoutFitsToReplies returns p without what was fitted on a model's replies to its text, and names each such part.
// A classifier that answers the rows that it is sure of stays, and the model's own answer stands for the other rows.
func withoutFitsToReplies(p prompt.Prompt) (kept prompt.Prompt, lost []string) {
	kept = p.Uncalibrated()
	if _, _, calibrated := p.FittedOn(); calibrated {
		lost = append(lost, "the calibration, which reads the answer and its confidence from the model's probabilities")
	}
	if len(kept.Stages) == len(p.Stages) {
		return kept, lost
	}
	if first := p.Stages[0]; first.Name == prompt.StageFitted && !p.PerField { // a request per field asks only for the fields in doubt
		kept.Sources, kept.Stages = p.Sources, []prompt.Stage{first, {Name: prompt.StageModel}}
	} else if len(p.Sources) > 0 {
		lost = append(lost, "the classifiers trained on your rows, which answered only together with the model")
	}
	for _, stage := range p.Stages {
		switch {
		case stage.Name == prompt.StageModel && len(stage.Stacks) > 0 && len(kept.Sources) > 0:
			lost = append(lost, "the weights that combine the model with the classifier (the classifier still answers the rows that it is sure of, and the model alone the others)")
		case stage.Name == prompt.StageReasoned:
			lost = append(lost, "the stage in which the model reasons about doubtful rows")
		case stage.Name == prompt.StageEscalated:
			lost = append(lost, "the stage that asks "+stage.Model+" about doubtful rows")
		}
	}
	if p.ErrorLimit != nil {
		lost = append(lost, fmt.Sprintf("the error limit of %v", p.ErrorLimit.Rate))
	}
	return kept, lost
}

// apply gives p the edit's text, inputs and format.
func (e Edit) apply(p prompt.Prompt) (_ prompt.Prompt, warnings []string, err error) {
	if e.Text != "" || len(e.Files) > 0 {
		var unread string
		file := append(e.Files.OfKind(source.KindPrompt), source.File{Data: []byte(e.Text)})[0]
		if p, unread, err = ownprompt.WithFile(p, file.Name, file.Data); err != nil {
			return p, nil, err
		}
		if e.From == "" && len(e.Inputs) > 0 {
			p.Inputs = e.Inputs
		} else if e.From == "" {
			p.Inputs = ownprompt.Inputs(p)
		}
		warnings = slices.DeleteFunc([]string{unread, ownprompt.StrayWarning(p)}, func(w string) bool { return w == "" })
	}
	p, err = e.Format.Apply(p)
	return p, warnings, err
}

func (e Edit) check() error {
	for i, input := range e.Inputs {
		if input == "" || strings.ContainsAny(input, "{}") || slices.Contains(e.Inputs[:i], input) {
			return app.Invalidf("%s takes distinct names without braces, such as subject and body", e.spell("inputs"))
		}
	}
	switch {
	case strings.TrimSpace(e.Text) == "" && (e.Text != "" || e.From == "" && len(e.Files) == 0):
		return app.Invalidf("the text is empty")
	case e.From != "" && len(e.Inputs) > 0:
		return app.Invalidf("%s decides the inputs: leave %s out", e.spell("from"), e.spell("inputs"))
	}
	return refs.CheckName(e.Name)
}

func (e Edit) spell(field string) string { return fmt.Sprintf(e.Spelling, field) }
