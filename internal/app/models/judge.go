package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/scorer"
)

// useVersion makes the version that s names the scorer's judge. It pins s to that version, so a resume has the same one wherever a tag has gone.
func (r *Session) useVersion(ctx context.Context, s *spec.Scoring, references bool, n *Scorer) error {
	v, err := r.Version(ctx, s.Judge, cmp.Or(s.JudgeFor, r.Models.Judge.Name))
	if errors.Is(err, catalog.ErrAmbiguous) {
		return app.Invalidf("--judge %s is stored for several models: choose one with --judge-model", s.Judge)
	} else if err != nil {
		return fmt.Errorf("--judge: %w", err)
	}
	ref := v.ID().Ref()
	s.Judge, s.JudgeFor = ref, v.Model
	model := r.WithoutChat()
	if v.Prompt.AsksModel() {
		if model, err = r.Connect(ctx, spec.Judge, v.Model); err != nil {
			return err
		} else if model.ChangedWarning(v) != "" {
			return app.Invalidf("%s has changed since the judge %s was fitted to it, so its grades no longer hold: fit it again with tune --from %[2]s", v.Model, ref)
		}
	}
	opts := scorer.TunedOptions{Best: s.JudgeBest, Inputs: map[string]string{}}
	for _, pair := range s.JudgeInputs {
		name, what, _ := strings.Cut(pair, "=")
		if opts.Inputs[strings.TrimSpace(name)] = strings.TrimSpace(what); strings.TrimSpace(what) == "" {
			return app.Invalidf("--judge-input %s: write it as NAME=output, NAME=input, NAME=reference or NAME=COLUMN", pair)
		}
	}
	if n.tuned, err = scorer.NewTuned(v.Prompt, model, opts); err != nil {
		return app.Invalidf("--judge %s: %s", ref, strings.TrimPrefix(err.Error(), scorer.ErrSettings.Error()+": "))
	}
	if inputs, err := n.tuned.Inputs(scorer.Case{}); err == nil && !references && slices.Contains(slices.Collect(maps.Values(inputs)), scorer.GivenReference) {
		return app.Invalidf("the judge %s compares with reference answers, and there are none: give them with --reference-column (for refine, --reference)", ref)
	}
	n.JudgeInfo, n.Version = model.Info, &runlog.Judge{ID: v.ID()}
	n.Version.Worst, n.Version.Best = n.tuned.Ends()
	if score := v.Score(); score != nil {
		n.Version.Agreement = &runlog.Agreement{Metric: score.Metric, Score: score.Value, Rows: score.Rows, ScoredOn: score.ScoredOn, ByModel: score.ByModel}
	}
	if r.Notef("%s", report.Judge(*n.Version)); s.Criteria != "" {
		r.Notef("note: the judge %s has its own rubric, and is not shown --criteria", ref)
	}
	return nil
}

// CheckInputs says what a version that judges is given of rows like these, or fails if they lack something.
func (s Scorer) CheckInputs(a app.App, rows []dataset.Row) error {
	if s.tuned == nil || len(rows) == 0 {
		return nil
	}
	row := rows[0]
	inputs, err := s.tuned.Inputs(scorer.Case{Input: words.Labelled(row.Input), Inputs: row.Input, Reference: row.Want[dataset.Answer], Columns: row.Others})
	if err != nil {
		return err
	}
	var given []string
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		what := map[string]string{scorer.GivenOutput: "the answer to rate", scorer.GivenInput: "the row's input", scorer.GivenReference: "the row's reference"}[inputs[name]]
		given = append(given, fmt.Sprintf("%s as {%s}", cmp.Or(what, "the row's "+inputs[name]), name))
	}
	a.Notef("It is given %s; --judge-input changes that.", strings.Join(given, ", and "))
	return nil
}
