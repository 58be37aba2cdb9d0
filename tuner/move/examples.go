package move

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// Examples returns the move that shows learn rows with their answers before each
// input. It adds some, covering the labels or fields; then, by turns, other ones
// and twice as many, taking first the rows that the best prompt got wrong.
// Rows with no answer of their own lend the replies that scored well.
func Examples() climb.Move { return climb.Move{Name: "examples", Turns: 2, Propose: proposeExamples} }

func examplesMove(s *climb.State) []climb.Move {
	if s.Settings.Shots < 0 || prompts.AlwaysReasons(s.Best) {
		return nil
	}
	move := Examples()
	switch {
	case prompts.Calibrated(s.Best): // the calibration evens examples out
		move.Turns = 1
	case s.Best.Shape() == prompt.OneLabel: // uncalibrated, a model's bias swings with the examples
		move.Turns = 4
	}
	return []climb.Move{move}
}

func proposeExamples(ctx context.Context, s *climb.State) (p prompt.Prompt, err error) {
	n, wrong := len(s.Best.Examples), []measure.Outcome(nil)
	switch tries := s.Tries("examples"); {
	case n == 0:
		n = firstShots(s.Best) >> (tries % 2)
	case tries%2 == 0:
		n = min(2*n, max(n, maxShots))
		fallthrough
	default:
		if wrong, err = s.Wrong(ctx); err != nil {
			return p, err
		}
	}
	if p, err = withExamples(ctx, s, s.Best, n, wrong); err == nil && len(p.Examples) == 0 {
		return p, climb.NoCandidate("no row can serve as an example")
	}
	s.Change = say.Count(len(p.Examples), "example")
	return p, err
}

// maxShots is the most examples that the search gives a prompt by itself.
const maxShots = 48

// firstShots returns how many examples to try first: a few of each label.
func firstShots(p prompt.Prompt) int {
	return min(max(16, 3*len(p.Labels)), 32)
}

// withExamples returns p with up to n new examples: as many as the settings
// allow, the rows can spare, and the context has room for.
func withExamples(ctx context.Context, s *climb.State, p prompt.Prompt, n int, wrong []measure.Outcome) (prompt.Prompt, error) {
	p.Examples = nil
	if s.Settings.Shots != 0 {
		n = min(n, s.Settings.Shots-prompts.ShotsIn(p))
	}
	if n <= 0 || prompts.AlwaysReasons(p) {
		return p, nil
	}
	rows, err := exampleRows(ctx, s, p)
	if err != nil {
		return p, err
	}
	if !s.HeldOut {
		n = min(n, len(rows)/2)
	}
	first := map[string]bool{}
	for _, o := range wrong {
		first[prompts.TextOf(p, o.Row.Input)] = true
	}
	rank := func(row dataset.Row) int { return map[bool]int{true: 0, false: 1}[first[prompts.TextOf(p, row.Input)]] }
	slices.SortStableFunc(rows, func(a, b dataset.Row) int { return rank(a) - rank(b) })
	var chosen []dataset.Row
	if p.Multilabel {
		chosen = coverLabels(p.LabelNames(), rows, n)
	} else {
		chosen = s.Texts.Cover(rows, n)
	}
	for p.Examples = prompts.ExamplesOf(p, chosen); len(p.Examples) > 0 && !s.Training.Fits(p); {
		p.Examples = p.Examples[:len(p.Examples)*7/8]
	}
	s.Rand.Shuffle(len(p.Examples), func(i, j int) { p.Examples[i], p.Examples[j] = p.Examples[j], p.Examples[i] })
	return p, nil
}

// exampleRows returns the learn rows that have an answer to show, shuffled, with
// the longest quarter last.
func exampleRows(ctx context.Context, s *climb.State, p prompt.Prompt) ([]dataset.Row, error) {
	const enough = 24
	rows := prompts.Answered(p, s.Learn)
	if len(rows) == 0 {
		outcomes, err := s.LearnOutcomes(ctx, func(seen []measure.Outcome) bool { return len(seen) >= enough })
		if err != nil {
			return nil, err
		}
		for _, o := range outcomes {
			if !o.Unscored && o.Mistake == "" && o.Score > 0 && o.Answer.Problem == "" {
				rows = append(rows, dataset.Row{Line: o.Row.Line, Input: o.Row.Input, Want: measure.Given(o.Answer)})
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b dataset.Row) int { return len(prompts.TextOf(p, a.Input)) - len(prompts.TextOf(p, b.Input)) })
	usual := rows[:len(rows)*3/4]
	s.Rand.Shuffle(len(usual), func(i, j int) { usual[i], usual[j] = usual[j], usual[i] })
	return rows, nil
}

// coverLabels picks n rows: each time, the first with the label that has been shown least. Having none counts as a label.
func coverLabels(labels []string, rows []dataset.Row, n int) (chosen []dataset.Row) {
	has := make([][]string, len(rows))
	for i, row := range rows {
		if has[i] = prompts.LabelsOf(row); has[i] == nil {
			has[i] = []string{""}
		}
	}
	open, shown := append(slices.Clone(labels), ""), map[string]int{}
	for len(chosen) < n && len(open) > 0 {
		least := slices.MinFunc(open, func(a, b string) int { return shown[a] - shown[b] })
		at := slices.IndexFunc(has, func(labels []string) bool { return slices.Contains(labels, least) })
		if at < 0 {
			open = slices.DeleteFunc(open, func(label string) bool { return label == least })
			continue
		}
		for _, label := range has[at] {
			shown[label]++
		}
		chosen, has[at] = append(chosen, rows[at]), nil
	}
	return chosen
}

// correctMove is for a starting prompt whose examples were taken from rows that
// have been corrected since. It gives them the answers that the rows have now.
func correctMove(s *climb.State) []climb.Move {
	if s.Settings.Classic || len(s.Steps) > 1 || !s.Best.AsksModel() {
		return nil
	}
	p, corrected := s.Best, 0
	p.Examples = slices.Clone(p.Examples)
	byInput := map[string][]prompt.Example{}
	for _, e := range prompts.ExamplesOf(p, prompts.Answered(p, s.Learn)) {
		key := prompts.TextOf(p, e.Input)
		byInput[key] = append(byInput[key], e)
	}
	for i, old := range p.Examples {
		now := byInput[prompts.TextOf(p, old.Input)]
		if len(now) > 0 && !slices.ContainsFunc(now, func(e prompt.Example) bool { return value.JSON(e) == value.JSON(old) }) {
			p.Examples[i] = now[0]
			corrected++
		}
	}
	if corrected == 0 {
		return nil
	}
	return []climb.Move{{Name: "correct", Keep: climb.KeepIfNoWorse, Essential: true, Propose: func(_ context.Context, s *climb.State) (prompt.Prompt, error) {
		s.Change = "your corrected answers in " + say.Count(corrected, "example")
		return p, nil
	}}}
}
