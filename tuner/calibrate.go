package tuner

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
)

// calibrationPart fits a logistic regression on the model's token probabilities.
var calibrationPart = part{
	in:           func(p prompt.Prompt) bool { return p.Calibration != nil },
	unfit:        func(p *prompt.Prompt) { p.Calibration = unfitted(p.Calibration.Tokens, blended(*p)) },
	fitOnReplies: fitCalibration,
	minRows:      func(p prompt.Prompt, all int) int { return max(32, min(4*len(p.Labels), all/2)) },
}

// calibrateMove reads the label through a calibration.
func calibrateMove(s *State) []Move {
	if !s.canCalibrate() || s.Best.Calibration != nil && (blended(s.Best) || !s.Settings.Blend || s.tries("calibrate") > 0) {
		return nil
	}
	move := Move{Name: "calibrate", Turns: 2, Propose: func(ctx context.Context, s *State) (prompt.Prompt, error) {
		return s.withCalibration(ctx, s.Best)
	}}
	move.keep = s.confidenceKeep(keepIfBetter)
	return []Move{move}
}

// withCalibration returns p with a calibration. The first try also brings examples: they
// cost only a cached prefix, and the calibration reads far more from a model that has seen some.
func (s *State) withCalibration(ctx context.Context, p prompt.Prompt) (prompt.Prompt, error) {
	first := p.Calibration == nil && s.tries("calibrate") == 0
	p.Calibration, s.change = unfitted(tokensToRead(p.LabelNames()), s.Settings.Blend), "a calibration"
	if len(p.Examples) > 0 || !first {
		return p, nil
	}
	p, err := s.withExamples(ctx, p, firstShots(p), nil)
	if len(p.Examples) > 0 {
		s.change += " and " + say.Count(len(p.Examples), "example")
	}
	return p, err
}

// confidenceKeep returns when to keep a candidate that gives answers a confidence:
// always, if the best has none and the search owes one, and otherwise as usual.
func (s *State) confidenceKeep(usual keepRule) keepRule {
	if s.search.owesConfidence && !hasConfidence(s.Best) {
		return keepAlways
	}
	return usual
}

func hasConfidence(p prompt.Prompt) bool { return p.Calibration != nil || covers(p, p.Sources) }

// canCalibrate reports whether the settings, the server and the number of rows allow a calibration.
func (s *State) canCalibrate() bool {
	return !s.Settings.Plain && !s.search.lacks[errNoLogprobs] && s.search.enoughToCalibrate(s.Best)
}

func (s *search) enoughToCalibrate(p prompt.Prompt) bool {
	return len(s.validation) >= rowsToCalibrate(p)
}

func rowsToCalibrate(p prompt.Prompt) int { return max(leastRows, 2*len(p.Labels)) }

// tokensToRead returns one, or three if labels share their first word: beyond the
// place where they differ, tokens only add noise.
func tokensToRead(labels []string) int {
	first := map[string]bool{}
	for _, name := range labels {
		first[append(words.OfName(name), name)[0]] = true
	}
	if 5*len(first) < 4*len(labels) {
		return 3
	}
	return 1
}

// unfitted returns a calibration that is yet to be fitted.
func unfitted(tokens int, blend bool) *prompt.Calibration {
	c := &prompt.Calibration{Tokens: tokens}
	if blend { // a calibration is fitted with the kinds of weights that it has
		c.Classes = []prompt.Class{{Words: map[string]float64{}}}
	}
	return c
}

// fittedOn ties a calibration to the model and the tokens that it reads.
func fittedOn(model llm.Info, c prompt.Calibration, tokens int) *prompt.Calibration {
	c.Model, c.Digest, c.Tokens = model.Name, model.Digest, tokens
	return &c
}

// calibratedIfPossible returns p with a calibration that is yet to be fitted, if it has labels and enough rows.
func (s *search) calibratedIfPossible(p prompt.Prompt) prompt.Prompt {
	if p.Shape() == prompt.OneLabel && s.enoughToCalibrate(p) {
		p.Calibration = unfitted(tokensToRead(p.LabelNames()), false)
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

// withoutCalibrations is [prompt.Prompt.Uncalibrated] for a prompt whose stages do not rely on them.
func withoutCalibrations(p prompt.Prompt) prompt.Prompt {
	q := p.Uncalibrated()
	q.Sources, q.Stages = p.Sources, p.Stages
	return q
}

func calibrated(p prompt.Prompt) bool {
	_, _, ok := p.FittedOn()
	return ok
}

func blended(p prompt.Prompt) bool {
	return p.Calibration != nil && slices.ContainsFunc(p.Calibration.Classes, func(c prompt.Class) bool { return c.Words != nil })
}

// fitCalibration fits p's calibration, and notes its logits for each row seen.
func fitCalibration(ctx context.Context, s *search, p *prompt.Prompt, seen []observation) error {
	labels := p.LabelNames()
	problem := fit.Problem{Classes: labels, Blend: blended(*p)}
	sampleOf := func(row dataset.Row) fit.Sample {
		sample := fit.Sample{Class: labelIndex(labels, row.Want[dataset.Answer])}
		if problem.Blend {
			sample.Words = features.Words(textOf(*p, row.Input))
		}
		return sample
	}
	var used []int
	var rows []dataset.Row
	for i, o := range seen {
		sample := sampleOf(o.row)
		sample.Group, sample.Tokens = o.group, features.Tokens(o.replies[0], p.Calibration.Tokens)
		if sample.Class < 0 || len(sample.Tokens) == 0 {
			continue
		}
		for i := 0; o.retrieved != nil && i < len(labels); i++ {
			sample.Retrieved = append(sample.Retrieved, o.retrieved[labels[i]])
		}
		problem.Samples, used, rows = append(problem.Samples, sample), append(used, i), append(rows, o.row)
	}
	if problem.Blend && s.heldOut { // words cost no call, so the learn rows can lend theirs
		for _, row := range inputsOfRows(*p, rows).except(s.learn) {
			problem.WordsOnly = append(problem.WordsOnly, sampleOf(row))
		}
	}
	problem.Objective = s.objective.ofChoices(labels, rows)
	c, logits, err := fit.Calibration(ctx, problem)
	if err != nil {
		return err
	}
	for i, at := range used {
		seen[at].logits = logits[i]
	}
	p.Calibration = fittedOn(s.settings.Model, c, p.Calibration.Tokens)
	return nil
}

// ofChoices returns the objective as a fit takes it: a score of the labels chosen for rows, or nil for accuracy.
func (o objective) ofChoices(labels []string, rows []dataset.Row) func(chosen []int) float64 {
	if o.name == "accuracy" && o.custom == nil {
		return nil
	}
	return func(chosen []int) float64 {
		return o.score(labelled(rows, func(i int) string { return labels[chosen[i]] }))
	}
}
