package train

import (
	"context"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/task"
)

// calibrationPart fits a logistic regression on the model's token probabilities.
var calibrationPart = part{
	in: func(p prompt.Prompt) bool { return p.Calibration != nil },
	unfit: func(p *prompt.Prompt) {
		p.Calibration = &prompt.Calibration{Tokens: p.Calibration.Tokens, Grades: unfitted(p.Calibration.Grades)}
	},
	fitOnReplies: fitCalibration,
}

func (s *trainer) enoughToCalibrate(p prompt.Prompt) bool {
	return len(s.Validation) >= rowsToCalibrate(p)
}

func rowsToCalibrate(p prompt.Prompt) int {
	if p.Graded { // one line serves all the grades
		return leastRows
	}
	return max(leastRows, 2*len(p.Labels))
}

// fittedOn ties a calibration to the model and the tokens that it reads.
func fittedOn(model llm.Info, c prompt.Calibration, tokens int) *prompt.Calibration {
	c.Model, c.Digest, c.Tokens = model.Name, model.Digest, tokens
	return &c
}

// calibratedIfPossible returns p with a calibration that is yet to be fitted, if it has labels and enough rows.
func (s *trainer) calibratedIfPossible(p prompt.Prompt) prompt.Prompt {
	if p.Shape() == prompt.OneLabel && s.enoughToCalibrate(p) {
		p = prompts.WithCalibration(p)
	}
	return p
}

// calibrationFor returns p's calibration, if it has one, as fitted on another model's replies.
func calibrationFor(model llm.Info, p prompt.Prompt) *prompt.Calibration {
	if p.Calibration == nil {
		return nil
	}
	return fittedOn(model, *p.Calibration, p.Calibration.Tokens)
}

// fitCalibration fits p's calibration, and notes its logits for each row seen.
func fitCalibration(ctx context.Context, s *trainer, p *prompt.Prompt, seen []observation) error {
	if p.Calibration.Grades != nil {
		s.fitGrades(p, seen)
		return nil
	}
	labels := p.LabelNames()
	problem := fit.Problem{Classes: labels}
	var used []int
	var rows []dataset.Row
	for i, o := range seen {
		sample := fit.Sample{Class: prompts.LabelIndex(labels, o.row.Want[dataset.Answer]), Group: o.group, Tokens: features.Tokens(o.replies[0], p.Calibration.Tokens)}
		if sample.Class < 0 || len(sample.Tokens) == 0 {
			continue
		}
		for i := 0; o.retrieved != nil && i < len(labels); i++ {
			sample.Retrieved = append(sample.Retrieved, o.retrieved[labels[i]])
		}
		problem.Samples, used, rows = append(problem.Samples, sample), append(used, i), append(rows, o.row)
	}
	problem.Objective = task.OfChoices(s.Objective, labels, rows)
	c, logits, err := fit.Calibration(ctx, problem)
	if err != nil {
		return err
	}
	for i, at := range used {
		seen[at].logits = logits[i]
	}
	p.Calibration = fittedOn(s.Settings.Model, c, p.Calibration.Tokens)
	return nil
}
