package tuner

import (
	"context"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
)

// The starting prompt's score on the deciding rows is a floor: no run ends below it.

// belowStart reports whether outcomes on all the deciding rows score lower than the starting prompt's.
func (s *search) belowStart(outcomes []Outcome) bool {
	before, after := bothScored(s.steps[0].Outcomes, outcomes)
	return s.objective.score(after) < s.objective.score(before)-stats.Tiny
}

// fallsBelowStart reports whether answering a question by a stage's own verdicts, in place of
// the later stages', would get fewer deciding rows right than both they and the starting prompt do.
func (k *knownRows) fallsBelowStart(field string, l link, own, later []verdict) bool {
	var byOwn, byLater, byStart int
	count := map[bool]int{true: 1}
	for row, said := range l.sayings {
		if said.place < len(k.validation) {
			start := k.steps[0].Outcomes[said.place]
			byStart += count[start.Score == 1 || field != "" && start.FieldRight(field)]
			byOwn, byLater = byOwn+count[own[row].right], byLater+count[later[row].right]
		}
	}
	return byOwn < min(byStart, byLater)
}

// restoreStart goes back to the starting prompt if the best scores below it. That can happen only where
// a candidate was kept because the settings ask for reasoning or a confidence, and no later move made up for it.
func (s *search) restoreStart(ctx context.Context) error {
	if !s.belowStart(s.best.Outcomes) {
		return nil
	}
	step, owed := s.steps[0], "a confidence"
	if s.settings.Reason == ReasonAlways && !reasons(s.start) {
		owed = "reasoning"
	}
	s.note("With %s the prompt scored %s, and the starting prompt %s, so the run ends with the starting prompt. If you need %[1]s more than the score, use the version of step %[4]d.",
		owed, say.Score(s.best.Score), say.Score(step.Score), len(s.steps))
	step.Move, step.Reason, step.Gain = "restore", "back to the starting prompt, which scored higher", step.Score-s.best.Score
	if s.settings.MaxError > 0 && !hasConfidence(s.start) {
		step.Prompt = s.withLimitOnAll(step.Prompt)
	}
	if err := s.record(step); err != nil || !s.settings.needsConfidence() || !hasConfidence(s.start) {
		return err
	}
	return s.refit(ctx)
}

// withLimitOnAll holds the starting prompt, whose answers have no confidence, to the error limit: all of them are sure, or none.
func (s *search) withLimitOnAll(p prompt.Prompt) prompt.Prompt {
	verdicts := mapped(s.steps[0].Outcomes, func(o Outcome) verdict {
		return verdict{Decision: evidence.Decision{Probabilities: []float64{1}}, right: o.Score == 1}
	})
	limit, note := s.errorLimit(map[string][]verdict{"": verdicts}, s.validation)
	if note == "" {
		limit.MinConfidence = 0
	}
	s.noteLimit(note)
	if p.ErrorLimit = limit; len(p.Stages) == 0 {
		p.Stages = []prompt.Stage{{Name: prompt.StageModel}}
	}
	return p
}

// noteLimit replaces the note on an error limit that could not be promised. "" removes it.
func (s *search) noteLimit(note string) {
	s.notes = slices.DeleteFunc(s.notes, func(old string) bool { return old == s.limitNote })
	if s.limitNote = note; note != "" {
		s.notes = append(s.notes, note)
	}
}

// despite says that a candidate was kept though it lost some of the objective.
func (s *search) despite(reason string, gain float64) string {
	if gain > -stats.Tiny {
		return reason
	}
	return fmt.Sprintf("%s, though %s fell by %s", reason, s.objective.name, say.Score(-gain))
}
