package tuner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
)

// review lets the task look over the winner before it is tested.
func (s *search) review(ctx context.Context) error {
	if r, ok := s.builtin.(reviewer); ok {
		return r.review(ctx, s)
	}
	return nil
}

// trainingResult returns the result as it stands before any test row is scored.
func (s *search) trainingResult() Result {
	result := Result{Prompt: s.best.Prompt, Metric: s.objective.name, ScoredOn: "training", Best: s.best.Measure, Steps: s.steps, Notes: s.notes}
	result.Verdict = Unmeasured
	for _, step := range s.steps {
		if step.Kept {
			result.Prompt = step.Prompt
		}
	}
	if result.Dropped = s.droppedSentences(result.Prompt); len(s.steps) > 0 {
		result.Baseline, result.Gain = s.steps[0].Measure, s.best.Score-s.steps[0].Score
	}
	return result
}

// test scores the baseline and the winner on the test rows, and gives the verdict.
func (s *search) test(ctx context.Context, result *Result) error {
	s.runner.budget.lift()
	if len(s.testRows) == 0 {
		return s.scoreNoModel(ctx, result, nil, s.validation)
	}
	prompts := []prompt.Prompt{s.start}
	if slices.ContainsFunc(s.steps[1:], func(step Step) bool { return step.Kept }) {
		prompts = append(prompts, result.Prompt)
	}
	s.runner.begin("test", 0)
	for _, p := range prompts {
		s.runner.progress.Total += s.runner.unpaid(p, s.testRows).plus(s.judgingOf(len(s.testRows))).calls
	}
	if slices.ContainsFunc(prompts, func(p prompt.Prompt) bool { return len(p.Stages) > 1 }) {
		s.runner.progress.Total = 0 // there is no telling how many rows will reach the model
	}
	var measures []Measure
	for _, p := range prompts {
		outcomes, err := s.apply(ctx, p, s.testRows)
		if err != nil {
			return err
		}
		measures = append(measures, s.objective.measure(outcomes))
		if err := measures[len(measures)-1].usable(); err != nil {
			return err
		}
	}
	result.ScoredOn, result.Baseline, result.Best = "test", measures[0], measures[len(measures)-1]
	result.Comparison = s.objective.pair(result.Baseline.Outcomes, result.Best.Outcomes).compare()
	s.noteTooLong(result.Best.Outcomes)
	result.Notes = s.notes
	return s.scoreNoModel(ctx, result, s.known(), s.testRows)
}

func (s *search) scoreNoModel(ctx context.Context, result *Result, known, rows []dataset.Row) error {
	if s.builtin == nil {
		return nil
	}
	methods, err := s.builtin.noModel(ctx, s, known, rows)
	if err == nil && len(known) > 0 && len(s.offered) > 0 {
		err = s.sourcesAlone(ctx, methods, rows)
	}
	result.NoModel = map[string]float64{}
	for name, outcomes := range methods {
		result.NoModel[name] = s.objective.score(outcomes)
	}
	return err
}

// noteTooLong names the lines of rows that did not fit the context.
func (s *search) noteTooLong(outcomes []Outcome) {
	var lines []int
	for _, o := range outcomes {
		if o.Answer.Problem == replytext.TooLong {
			lines = append(lines, o.Row.Line)
		}
	}
	if len(lines) == 0 {
		return
	}
	s.note("%s did not fit the context of %d tokens and counted as wrong (%s). A larger context size may help.",
		say.Count(len(lines), "row"), s.contextSize(s.best.Prompt), lineList(lines))
}

// lineList names the first few of some lines of a file.
func lineList(lines []int) string {
	const shown = 10
	slices.Sort(lines)
	var names []string
	for _, line := range lines[:min(len(lines), shown)] {
		names = append(names, "line "+strconv.Itoa(line))
	}
	if len(lines) > shown {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}

// sourcesAlone answers rows from each kind of source, and from all together, with no chat call.
// It leaves out those that the time limit gives no time to fit.
func (s *search) sourcesAlone(ctx context.Context, methods map[string][]Outcome, rows []dataset.Row) error {
	all := s.offered
	byName := map[string][]prompt.Source{}
	for _, source := range all {
		name := titleOf([]prompt.Source{source}) + " alone"
		byName[name] = append(byName[name], source)
	}
	if len(byName) > 1 {
		byName[titleOf(all)] = all
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		p, err := s.fitOnRows(ctx, withSources(s.start.Uncalibrated(), byName[name], prompt.StageFitted), nil)
		if errors.As(err, new(limitError)) {
			continue
		}
		if err != nil {
			return err
		}
		outcomes, err := s.apply(ctx, p, rows)
		if err != nil {
			return err
		}
		methods[name] = outcomes
	}
	return nil
}
