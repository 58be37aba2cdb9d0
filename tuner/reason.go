package tuner

import (
	"context"
	"slices"

	"github.com/prompttune/prompttune/prompt"
)

// The values of [Settings.Reason].
const (
	ReasonAuto   = "auto"
	ReasonAlways = "always"
	ReasonNever  = "never"
)

// reasonTokens has room for the three short sentences that a model is asked for.
const reasonTokens = 128

var reasonPart = part{in: reasons, unfit: func(*prompt.Prompt) {}, slow: true}

// reasons reports whether the model reasons about every row that reaches it.
func reasons(p prompt.Prompt) bool { return p.ReasonTokens > 0 }

// withReasoning returns p's words alone, with reasoning. Examples of bare answers would teach the model to skip it.
func withReasoning(p prompt.Prompt) prompt.Prompt {
	p = withoutRetrieval(modelAlone(p).Uncalibrated())
	p.Examples, p.ReasonTokens = nil, reasonTokens
	return p
}

// withoutReasoning returns p without reasoning, and without what was fitted on it.
func withoutReasoning(p prompt.Prompt) prompt.Prompt {
	if reasons(p) {
		p = p.Uncalibrated()
		p.ReasonTokens = 0
	} else if p.Reasons() {
		p = modelAlone(p)
	}
	return p
}

// alwaysReasonMove comes first, so that all other moves work on a prompt that reasons.
func alwaysReasonMove(s *State) []Move {
	if s.Settings.Reason != ReasonAlways || reasons(s.Best) {
		return nil
	}
	return []Move{{Name: "reason", Turns: 1, keep: keepAlways, owed: "as the settings ask", Propose: func(_ context.Context, s *State) (prompt.Prompt, error) {
		s.change = "reasoning before each answer"
		return withReasoning(s.Best), nil
	}}}
}

// reasonLast adds the move that tries reasoning after all others. It makes a row many times
// slower, so it is tried only where many rows are still wrong, and nothing follows it.
func reasonLast(s *State, others []Move) []Move {
	const goodEnough = 0.8
	switch {
	case s.Settings.Reason != ReasonAuto || s.Settings.Plain:
		return others
	case reasons(s.Best) && s.tries("reason") > 0 && len(s.Feedback) == 0:
		return nil
	case reasons(s.Best), !s.search.heldOut, meanScore(s.search.best.Outcomes) >= goodEnough && !s.search.start.Reasons():
		return others
	}
	return append(others, Move{Name: "reason", Turns: 1, Last: true, Propose: proposeReasoning})
}

// proposeReasoning gives up after a few rows, unless reasoning beats the starting prompt on them and
// is not clearly behind the best, which has been fitted. The race shares those rows' reasoning.
func proposeReasoning(ctx context.Context, s *State) (prompt.Prompt, error) {
	search, p := s.search, withReasoning(s.Best)
	n := min(minBlock, len(search.validation))
	outcomes, err := search.apply(ctx, p, search.validation[:n])
	if err != nil {
		return p, err
	}
	behind := func(rival Step, needsLead bool) bool {
		return hopeless(search.objective.pair(rival.Outcomes[:n], outcomes), needsLead)
	}
	if behind(search.steps[0], !search.start.Reasons()) || behind(search.best, false) {
		return noCandidate("reasoning did no better on the first %d rows", n)
	}
	if s.canCalibrate() {
		p = search.calibratedIfPossible(p)
	}
	if len(s.Best.Sources) > 0 {
		p = withSources(p, s.Best.Sources, prompt.StageModel)
	} else if calibrated(p) && s.Settings.joins() {
		p = withSources(p, nil, prompt.StageModel)
	}
	s.change = "reasoning before the answer"
	return p, nil
}

func meanScore(outcomes []Outcome) float64 {
	var sum float64
	for _, o := range outcomes {
		sum += o.Score
	}
	return share(sum, float64(len(outcomes)))
}

// beforeReasoning returns the calibrated prompt that reasoning was found to beat, if there is
// one, and its stage. That can answer the rows that it is sure of. Its replies are all paid for.
func (s *search) beforeReasoning(ctx context.Context, p prompt.Prompt) (direct prompt.Prompt, _ []link, err error) {
	kept := slices.DeleteFunc(slices.Clone(s.steps), func(step Step) bool { return !step.Kept })
	if len(kept) < 2 || !reasons(p) || s.settings.Reason != ReasonAuto || s.settings.Escalate != nil {
		return direct, nil, nil
	}
	if direct = kept[len(kept)-2].Prompt; reasons(direct) || direct.Calibration == nil || !asksModel(direct) {
		return direct, nil, nil
	}
	direct, seen, err := s.repliesOf(ctx, direct)
	if err == nil {
		direct, err = s.fitOnReplies(ctx, direct, seen)
	}
	if err != nil {
		return direct, nil, err
	}
	l, err := s.knownRows().link(ctx, p, prompt.StageModel, s.said(direct, seen))
	return direct, []link{l}, err
}

// reasoningWhenUnsure joins a prompt that answers directly and one that reasons, whose stages
// hold one named reasoned. Of the two, it keeps only what those stages use.
func reasoningWhenUnsure(direct, p prompt.Prompt) prompt.Prompt {
	at := slices.IndexFunc(p.Stages, func(s prompt.Stage) bool { return s.Name == prompt.StageReasoned })
	if at >= 0 && !asksModel(p) {
		p.Stages[at].Name = prompt.StageModel
		return p
	}
	if at >= 0 {
		p.Stages[at].ReasonTokens, p.Stages[at].Calibration = p.ReasonTokens, p.Calibration
	}
	direct.Sources, direct.Stages = p.Sources, p.Stages
	return direct
}
