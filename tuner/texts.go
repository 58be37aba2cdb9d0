package tuner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/move"
	"github.com/prompttune/prompttune/tuner/task"
)

// TuneTexts is [Tune] for any program: it improves some named texts that the program reads, and
// the result's Texts are the best found. The model is the one that the program reaches through
// [Runner.Generate], and the default mutator; with a mutator in the settings, it may be nil.
//
// The objective is "score", the mean of the rows' scores, unless the program has a method Evaluate like a [Task]'s.
func TuneTexts(ctx context.Context, program Program, model llm.Model, start Texts, split dataset.Split, settings Settings) (Result, error) {
	if settings.Classic {
		split = dataset.Split{Learn: slices.Concat(split.Learn, split.Validation, split.Test)}
	}
	if err := cmp.Or(climb.CheckSettings(settings), checkTexts(start)); err != nil {
		return Result{}, err
	}
	switch {
	case program == nil || len(split.Learn) == 0 || model == nil && settings.Mutator == nil:
		return Result{}, fmt.Errorf("%w: a program, a model or a mutator, and at least one learn row are needed", ErrSettings)
	case settings.Shots > 0 || settings.Reason == ReasonAlways || settings.NeedsConfidence():
		return Result{}, fmt.Errorf("%w: only a program's texts are tuned: leave out examples, reasoning, an error limit and a larger model", ErrSettings)
	}
	evaluator, ok := program.(measure.Evaluator)
	if !ok {
		evaluator = meanScore{}
	}
	objective, err := task.NewObjective(evaluator, settings, slices.Concat(split.Learn, split.Validation))
	if err != nil {
		return Result{}, err
	}
	s := climb.New(model, settings, objective)
	s.SetRows(split)
	s.Start, s.OwnText, s.Moves = s.NewCandidate(program, start), true, move.ForProgram
	return s.Run(ctx)
}

func checkTexts(texts Texts) error {
	if len(texts) == 0 {
		return fmt.Errorf("%w: there is no text to tune: give at least one", ErrSettings)
	}
	seen := map[string]bool{}
	for i, text := range texts {
		if text.Name == "" || seen[text.Name] {
			return fmt.Errorf("%w: text %d is named %q: give each text a name of its own", ErrSettings, i+1, text.Name)
		}
		seen[text.Name] = true
	}
	return nil
}

// ProgramFunc makes a [Program] of a function that answers and scores one row. Rows run
// side by side, as [Settings.Concurrency] allows. The outcome's Row is set for it.
type ProgramFunc func(ctx context.Context, model llm.Model, texts Texts, row dataset.Row) (Outcome, error)

// Run calls f for each row.
func (f ProgramFunc) Run(ctx context.Context, r *Runner, texts Texts, rows []dataset.Row) ([]Outcome, error) {
	outcomes := make([]Outcome, len(rows))
	err := r.Each(ctx, len(rows), func(ctx context.Context, i int) (err error) {
		outcomes[i], err = f(ctx, r, texts, rows[i])
		outcomes[i].Row = rows[i]
		return err
	})
	return outcomes, err
}

type meanScore struct{}

func (meanScore) Evaluate(outcomes []Outcome) Metrics {
	var sum, rows float64
	for _, o := range outcomes {
		if !o.Unscored {
			sum, rows = sum+o.Score, rows+1
		}
	}
	return Metrics{"score": stats.Ratio(sum, rows)}
}
