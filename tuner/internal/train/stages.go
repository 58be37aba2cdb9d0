package train

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/task"
)

// During the search a prompt has one stage, which answers every row: the sources
// alone, or joined with the model. Only the winner gets a chain, from [trainer.cascade].

// joinPart weighs the model's replies against the sources.
var joinPart = part{
	in:    prompts.JoinsModel,
	unfit: func(p *prompt.Prompt) { p.Stages, p.ErrorLimit = []prompt.Stage{{Name: prompt.StageModel}}, nil },
	fitOnReplies: func(ctx context.Context, s *trainer, p *prompt.Prompt, seen []observation) error {
		stage, err := s.knownRows().stage(ctx, *p, prompt.StageModel, s.predictionsOf(*p, seen))
		p.Stages, p.ErrorLimit = []prompt.Stage{stage}, nil
		return err
	},
}

// A prediction is a model's answer to one known row, read by a calibration that never saw the row.
// A stage with no
// model has only the row's place, and so has a row whose reply was unusable.
type prediction struct {
	place  int
	answer *prompt.Answer
	logits []float64
}

func (s *trainer) predictionsOf(p prompt.Prompt, seen []observation) []prediction {
	predictions, reader := make([]prediction, len(seen)), prompts.WithoutRetrieval(prompts.ModelAlone(p))
	reader.ReasonTokens = 0 // an observation has only the answers
	for i, o := range seen {
		predictions[i] = prediction{place: s.knownRows().place[prompts.TextOf(p, o.row.Input)], logits: o.logits}
		if answer := reader.Parse(o.row.Values(), o.replies); answer.Problem == "" {
			predictions[i].answer = &answer
		}
	}
	return predictions
}

func withoutModel(places []int) []prediction {
	predictions := make([]prediction, len(places))
	for i, place := range places {
		predictions[i].place = place
	}
	return predictions
}

// fittedStage fits the stage that has only p's sources, without the rows at some places.
func (k *knownRows) fittedStage(ctx context.Context, p prompt.Prompt, out []int) (prompt.Stage, error) {
	return k.stage(ctx, p, prompt.StageFitted, withoutModel(k.sample(out)))
}

// stage fits a stack for the label, or for each field that has a source.
func (k *knownRows) stage(ctx context.Context, p prompt.Prompt, name string, predictions []prediction) (prompt.Stage, error) {
	ctx, done := k.fitting(ctx, "weigh the evidence")
	defer done()
	if err := k.gatherOpinions(ctx, p, predictions); err != nil {
		return prompt.Stage{}, err
	}
	stage := prompt.Stage{Name: name}
	if name != prompt.StageFitted {
		stage.Digest = k.Settings.Model.Digest
	}
	for _, field := range prompts.QuestionsOf(p) {
		if field != "" && !slices.ContainsFunc(p.Sources, func(s prompt.Source) bool { return s.Field == field }) {
			continue
		}
		var cases []fit.Case
		var rows []dataset.Row
		for _, pred := range predictions {
			if c := k.caseOf(p, field, pred); len(c.Opinions) > 0 {
				cases, rows = append(cases, c), append(rows, k.rows[pred.place])
			}
		}
		var stack prompt.Stack
		var err error
		switch {
		case field != "" && prompts.TypeOf(fieldNamed(p, field)).IsTextList():
			stack, err = fit.StackEach(ctx, cases, 0, itemF1(cases))
		case field != "":
			stack, err = fit.Stack(ctx, cases, nil)
		case p.Multilabel:
			stack, err = fit.StackEach(ctx, cases, len(p.Labels), task.OfLabelSets(k.Objective, p.LabelNames(), rows))
		default:
			stack, err = fit.Stack(ctx, cases, task.OfChoices(k.Objective, p.LabelNames(), rows))
		}
		if err != nil {
			return stage, err
		}
		stack.Field = field
		stage.Stacks = append(stage.Stacks, stack)
	}
	return stage, nil
}

// caseOf gathers the opinions on one question about a row, as the prompt will when it runs.
func (k *knownRows) caseOf(p prompt.Prompt, field string, pred prediction) fit.Case {
	opinions, want := k.outOfFold(p, field, pred.place), k.rows[pred.place].Want
	if field != "" {
		return fieldCase(fieldNamed(p, field), opinions, pred.answer, want[field])
	}
	switch {
	case pred.answer == nil:
	case p.Multilabel:
		opinions = append(opinions, evidence.Named(pred.answer.Labels, p.LabelNames()))
	case pred.logits != nil:
		opinions = append(opinions, evidence.Opinion{Source: evidence.Reply, Options: p.LabelNames(), Logits: pred.logits})
	default:
		opinions = append(opinions, evidence.Said(pred.answer.Label, p.LabelNames()))
	}
	if p.Multilabel {
		return fit.Case{Opinions: opinions, Right: prompts.LabelPlaces(p.LabelNames(), k.rows[pred.place])}
	}
	return fit.Case{Opinions: opinions, Want: prompts.LabelIndex(p.LabelNames(), want[dataset.Answer])}
}
