package train

import (
	"context"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence/features"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// A candidate is a prompt as a [climb.Candidate].
type candidate struct {
	climb.Untrained
	s *trainer
	p prompt.Prompt
}

func (s *trainer) Candidate(p prompt.Prompt) climb.Candidate {
	p = s.withGradeFit(p)
	return candidate{s.untrained(p), s, p}
}

// untrained returns a prompt that is run just as it is.
func (s *trainer) untrained(p prompt.Prompt) climb.Untrained {
	texts := textsOf(p)
	for i, text := range texts {
		if slices.Contains(s.Settings.Fixed, text.Kind) {
			texts[i].Kind = climb.FixedText
		}
		if s.Settings.TextOnly && (text.Kind == climb.LabelDefinition || text.Kind == climb.TagDefinition || text.Kind == climb.FieldDefinition) {
			texts[i].Unsent = true
		}
	}
	return s.NewCandidate(program{s.task, p}, texts)
}

// With also has the prompt ask the model, or its words would change nothing.
func (c candidate) With(texts climb.Texts) climb.Candidate {
	p := withTexts(prompts.AskingModel(c.p), texts)
	if old := strings.TrimSpace(c.p.Text); c.s.Settings.TextOnly && old != "" { // a file keeps the space around its text
		p.Text = strings.Replace(c.p.Text, old, strings.TrimSpace(p.Text), 1)
	}
	return c.s.Candidate(p)
}

func (c candidate) Prompt() prompt.Prompt { return c.p }

func (c candidate) Key() string { return candidateKey(c.p) }

func (c candidate) Price(rows []dataset.Row) runner.Price { return c.s.Runner.Unpaid(c.p, rows) }

func (c candidate) Traits() climb.Traits {
	traits := climb.Traits{Slow: prompts.IsSlow(c.p), LearnsFromReplies: needsReplies(c.p), Pastes: pastes(c.p)}
	if c.p.Calibration != nil {
		traits.MinRows = max(32, min(4*len(c.p.Labels), len(c.s.Validation)/2))
	}
	return traits
}

// pastes reports whether p is one request that any tool can send, even if some checks on its reply would not come with it.
func pastes(p prompt.Prompt) bool {
	_, lostAsText := p.Portable(prompt.AsText)
	_, lost := p.Portable(prompt.AsRequests)
	_, _, calibrated := p.FittedOn()
	return len(lostAsText) == 0 || len(lost) == 0 && !calibrated && !p.PerField
}

func (c candidate) Check() error {
	best, long := c.s.Best.Prompt, c.s.longRow()
	switch _, err := prompts.ModelAlone(c.p).Compile(); {
	case err != nil:
		return climb.NoCandidate("%v", err)
	case !slices.Equal(c.p.InputNames(), best.InputNames()):
		return climb.NoCandidate("it changes the prompt's inputs")
	case size(c.p, long) > size(best, long) && !c.s.Fits(c.p):
		return climb.NoCandidate("it does not fit the model's context")
	case c.s.Settings.Allows != nil:
		if err := c.s.Settings.Allows(c.p); err != nil {
			return climb.NoCandidate("%v", err)
		}
	}
	return nil
}

func (c candidate) Trial(ctx context.Context, capReplies bool) (climb.Trial, error) {
	t, err := c.s.newTrial(ctx, c.p)
	t.via = c.s.runnerFor(capReplies)
	return func(ctx context.Context, n int) ([]measure.Outcome, climb.Candidate, error) {
		outcomes, trained, err := t.score(ctx, n)
		return outcomes, c.s.Candidate(trained), err
	}, err
}

func (c candidate) Unseen(screening bool) []dataset.Row {
	if screening {
		return prompts.NotShown(screenForm(c.p), c.s.Learn)
	}
	return prompts.NotShown(c.p, c.s.Learn)
}

func (c candidate) RunUnseen(ctx context.Context, rows []dataset.Row) (outcomes []measure.Outcome, _ error) {
	for _, part := range c.s.apart(c.p, rows) {
		p, err := c.s.fitOnRows(ctx, c.p, part)
		if err != nil {
			return nil, err
		}
		more, err := c.s.untrained(p).Run(ctx, part)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, more...)
	}
	return outcomes, nil
}

// Screen gives the log loss of each row's label, where the server gives probabilities.
func (c candidate) Screen(ctx context.Context, rows []dataset.Row, capReplies bool) (_ []measure.Outcome, losses []float64, err error) {
	s, p, r := c.s, screenForm(c.p), c.s.runnerFor(capReplies)
	var replies [][]llm.Reply
	if p.Shape() == prompt.OneLabel && len(rows) > 0 && !s.screensByScore && !s.Lacks(errNoLogprobs) {
		asking := r.Altering(func(req *llm.Request) { req.TopLogprobs = features.TopLogprobs })
		if _, _, err = asking.Replies(ctx, p, rows[:1]); err != nil {
			return nil, nil, err
		}
		if s.screensByScore = !r.GaveLogprobs(); !s.screensByScore {
			r = asking
			if _, replies, err = r.Replies(ctx, p, rows); err != nil {
				return nil, nil, err
			}
		}
	}
	outcomes, err := s.untrained(p).RunOn(ctx, r, rows)
	if err == nil && replies != nil && c.p.Graded {
		losses = gradeLosses(c.p, outcomes, replies, prompts.Calibrated(c.p))
	} else if err == nil && replies != nil {
		losses = labelLosses(c.p, outcomes, replies, prompts.Calibrated(c.p))
	}
	return outcomes, losses, err
}

// screenForm returns p without what was fitted to its present words, and without the examples that a calibration brought.
func screenForm(p prompt.Prompt) prompt.Prompt {
	if prompts.Calibrated(p) {
		p.Examples = nil
	}
	return prompts.WithoutRetrieval(prompts.ModelAlone(p).Uncalibrated())
}

// runnerFor returns the Runner. With capReplies it cuts replies off at twice the best prompt's longest, where no
// schema keeps them short. Words that make a model ramble then lose quickly.
func (s *trainer) runnerFor(capReplies bool) *runner.Runner {
	const slack = 16
	longest := 0
	for _, o := range s.Best.Outcomes {
		longest = max(longest, o.Cost.ReplyTokens)
	}
	if p := s.Best.Prompt; !capReplies || longest == 0 || p.Enforce || needsReplies(p) || p.Reasons() {
		return s.Runner
	}
	return s.Runner.Altering(func(req *llm.Request) { req.MaxTokens = min(req.MaxTokens, 2*longest+slack) })
}
