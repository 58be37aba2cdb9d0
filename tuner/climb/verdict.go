package climb

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/grade"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// trainingResult returns the result as it stands before any test row is scored.
func (s *Search) trainingResult() Result {
	result := Result{Prompt: s.winner.Prompt(), Texts: s.winner.Texts(), Metric: s.Objective.Name, ScoredOn: "training", Best: s.Best.Measure, Steps: s.Steps, Notes: s.Notes}
	result.Verdict = measure.Unmeasured
	if result.Dropped = s.droppedSentences(result.Texts); len(s.Steps) > 0 {
		result.Baseline, result.Gain = s.Steps[0].Measure, grade.Merit(result.Metric, s.Best.Score-s.Steps[0].Score)
	}
	return result
}

// test scores the baseline and the winner on the test rows, and gives the verdict.
func (s *Search) test(ctx context.Context, result *Result) error {
	s.Runner.Budget.Lift()
	if len(s.TestRows) == 0 {
		return s.scoreNoModel(ctx, result, nil, s.Validation)
	}
	candidates := []Candidate{s.Start}
	if !s.winner.Traits().Pastes && s.pasted.Number > 1 {
		candidates = append(candidates, s.pasted.Candidate)
	}
	if slices.ContainsFunc(s.Steps[1:], func(step Step) bool { return step.Kept }) {
		candidates = append(candidates, s.winner)
	}
	calls := 0
	for _, c := range candidates {
		calls += s.priceOf(c, s.TestRows).Calls
	}
	if slices.ContainsFunc(candidates, func(c Candidate) bool { return len(c.Prompt().Stages) > 1 }) {
		calls = 0 // there is no telling how many rows will reach the model
	}
	s.Runner.Begin("test", calls)
	var measures []measure.Measure
	for _, c := range candidates {
		outcomes, err := c.Run(ctx, s.TestRows)
		if err != nil {
			return err
		}
		measures = append(measures, s.Objective.Measure(outcomes))
		if err := measures[len(measures)-1].Usable(); err != nil {
			return err
		}
	}
	result.ScoredOn, result.Baseline, result.Best = "test", measures[0], measures[len(measures)-1]
	result.Comparison = s.Objective.Pair(result.Baseline.Outcomes, result.Best.Outcomes).Compare()
	if !s.winner.Traits().Pastes && s.pasted.Number > 0 {
		m := measures[max(0, len(measures)-2)]
		result.Pasted = &Pasted{s.pasted.Number, m, s.Objective.Pair(result.Baseline.Outcomes, m.Outcomes).Compare()}
	}
	s.noteTooLong(result.Best.Outcomes)
	result.Notes = s.Notes
	return s.scoreNoModel(ctx, result, s.Known(), s.TestRows)
}

func (s *Search) scoreNoModel(ctx context.Context, result *Result, known, rows []dataset.Row) error {
	if s.NoModel == nil {
		return nil
	}
	methods, err := s.NoModel(ctx, known, rows)
	result.NoModel = map[string]float64{}
	for name, outcomes := range methods {
		result.NoModel[name] = grade.Merit(result.Metric, s.Objective.Score(outcomes))
	}
	return err
}

// droppedSentences returns the user's own sentences that some texts have dropped or changed.
func (s *Search) droppedSentences(texts Texts) (dropped []string) {
	for _, text := range s.Start.Texts() {
		if s.OwnText || text.Kind != Instruction {
			dropped = append(dropped, slices.DeleteFunc(words.Sentences(text.Body), texts.Hold)...)
		}
	}
	return dropped
}

// noteTooLong names the lines of rows that did not fit the context.
func (s *Search) noteTooLong(outcomes []measure.Outcome) {
	var lines []int
	for _, o := range outcomes {
		if o.Answer.Problem == replytext.TooLong {
			lines = append(lines, o.Row.Line)
		}
	}
	if len(lines) == 0 {
		return
	}
	s.Note("%s did not fit the model's context of %d tokens and counted as wrong (%s). Try a larger context size.",
		say.Count(len(lines), "row"), prompts.ContextSize(s.Best.Prompt, s.Settings.Model), LineList(lines))
}

// LineList names the first few of some lines of a file.
func LineList(lines []int) string {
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
