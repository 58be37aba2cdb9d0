package tune

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/answer"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/tuner"
)

// MoveRefit names the step that follows the search, and is scored only on test rows.
const MoveRefit = "refit"

// Every write here can be repeated to no effect, so that a replay may begin after any of them.

func (s *search) onStep(ctx context.Context, step tuner.Step) error {
	stored := runlog.Step{Step: step}
	if step.Kept {
		if err := s.addVersion(ctx, step); err != nil {
			return err
		}
		stored.Version, s.versions[step.Number] = s.parent.Number, s.parent
	}
	return s.saveStep(ctx, stored)
}

func (s *search) saveStep(ctx context.Context, stored runlog.Step) error {
	if !s.repeats(stored) {
		if err := s.Log.SaveStep(ctx, stored); err != nil {
			return err
		}
	}
	s.lastStep = stored.Number
	s.Send(stored)
	return nil
}

func (s *search) addVersion(ctx context.Context, step tuner.Step) error {
	v := catalog.Version{
		Name: s.run.Name, Model: s.run.Model, Prompt: step.Prompt, Task: s.run.Task,
		Parent: s.parent, Move: step.Move, Message: step.Reason, Run: s.run.ID, Step: step.Number, Interim: true, Files: s.filesOf(step.Prompt),
	}
	isEdit := s.Spec.Search.Edit != nil
	if isEdit {
		v.Message = s.Plan.Message
	}
	if step.Rows > 0 && len(s.split.Validation) > 0 {
		v.Scores = []catalog.Score{s.score(step.Measure, catalog.OnValidation)}
	} else if step.Rows > 0 && !isEdit {
		v.Scores = []catalog.Score{s.score(step.Measure, catalog.OnTraining)}
	}
	if step.Number == 1 || isEdit && !s.Spec.Search.Plain { // each later version has it from its parent
		used, err := data.FindUsedRows(ctx, s.App, s.run.Name, s.Plan.From.Name)
		if err == nil {
			v.UsedRows, err = used.Joined(searchedRows(s.split), s.split.Extra, data.ExampleRows(s.Plan.Start))
		}
		if err != nil {
			return err
		}
	}
	stored, _, err := s.catalog.Add(ctx, v)
	if s.parent = stored.ID(); step.Number == 1 {
		s.baseline = s.parent
	}
	return err
}

func (s *search) score(m tuner.Measure, scoredOn string) catalog.Score {
	score := catalog.Score{
		Metric: s.run.Metric, Value: m.Score, Interval: m.Interval, Rows: m.Rows, ScoredOn: scoredOn, Metrics: m.Metrics,
		Columns: s.Plan.Columns, DataHash: s.Plan.DataHash, Scorer: s.Plan.Scorer, Digest: s.run.Digest,
	}
	if by := report.LabelledBy(m.Outcomes); by != "" && score.Scorer == "" {
		score.Scorer = "agreement with " + by
	}
	score.ByModel = len(m.Outcomes) > 0 && !slices.ContainsFunc(m.Outcomes, func(o tuner.Outcome) bool { return o.Row.By == "" })
	if scoredOn == catalog.OnTest {
		score.Answers, score.Stages = answer.Summarize(m.Outcomes), map[string]int{}
		for _, stage := range m.Stages {
			score.Stages[stage.Name] = stage.Rows
		}
	}
	return score
}

// repeats reports whether the run already has this very step. The first step
// that differs ends the replay.
func (s *search) repeats(step runlog.Step) bool {
	if len(s.earlier) == 0 {
		return false
	}
	was := s.earlier[0]
	if was.Move == step.Move && was.Version == step.Version && was.Score == step.Score && value.JSON(was.Prompt) == value.JSON(step.Prompt) {
		s.earlier = s.earlier[1:]
		return true
	}
	if was.Move != MoveRefit { // a search that goes further than before puts its refit off
		s.Send(app.Diverged{Step: step.Number})
	}
	s.earlier = nil
	return false
}

// conclude compares the result with earlier versions, stores the test scores, moves the tag if it was earned, and records the verdict.
func (s *search) conclude(ctx context.Context, result *tuner.Result) error {
	standing, err := s.standing(ctx, result)
	if err == nil {
		standing.Teacher, err = s.scoreTeacher(ctx, result)
	}
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	standing.Judge = s.scorer.Version
	if standing.Looks, err = data.CountLooks(ctx, s.App, s.split.Test, s.run.Name); err != nil {
		return err
	}
	if s.Plan.TestedBefore && result.ScoredOn == catalog.OnTest {
		result.Notes = append(result.Notes, "The test rows were scored before, when this run first stopped. "+
			"If that score led you to go on, this verdict is a little less sure than it says.")
	}
	if result.ScoredOn == catalog.OnTest {
		if err := s.catalog.AddScore(ctx, s.baseline, s.score(result.Baseline, catalog.OnTest)); err != nil {
			return err
		}
		if err := s.catalog.AddScore(ctx, s.parent, s.score(result.Best, catalog.OnTest)); err != nil {
			return err
		}
	}
	if pasted := result.Pasted; pasted != nil && pasted.Step > 1 {
		if err := s.catalog.AddScore(ctx, s.versions[pasted.Step], s.score(pasted.Measure, catalog.OnTest)); err != nil {
			return err
		}
	}
	if err := s.catalog.EndWith(ctx, s.parent); err != nil {
		return err
	}
	if !s.Plan.Contends {
		if standing.TagStays, err = moveTag(ctx, s.catalog, s.parent, s.Spec.Tag, standing); err != nil {
			return err
		}
	}
	return s.Log.SaveVerdict(ctx, *result, s.parent.Number, standing)
}
