package climb

import (
	"cmp"
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/replytext"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/measure"
	"github.com/prompttune/prompttune/tuner/runner"
)

// State is what a move may see of a search. It never shows test rows, and of the
// validation rows only their scores and what the best prompt has fitted on them.
type State struct {
	Settings Settings
	// Texts are the best words so far, and StartTexts those that the search began with.
	Texts, StartTexts Texts
	// Best is the best prompt so far, and Start the first. For a program they are zero, and Training is nil.
	Best, Start prompt.Prompt
	Training    Training
	// OwnText reports that the starting instruction is the user's, and HeldOut that the validation rows are not the learn rows.
	OwnText, HeldOut bool
	// Learn holds the rows that examples and rewrites may draw on.
	Learn []dataset.Row
	// Steps are the steps so far.
	Steps []Step
	// Feedback is what a person has said, oldest first.
	Feedback []string
	// FailedEdits holds the new sentences of each edit that did not help, oldest first.
	FailedEdits []string
	// Rand is seeded anew for each try of a move.
	Rand *rand.Rand
	// Change is for the move to set: what it changed, in a few words, such as "16 examples".
	Change string

	search     *Search
	unscreened bool     // the move had one edit, which went straight to the race
	requests   []string // to the mutator, in this step
}

// Training says what can be trained for a prompt on the rows of a search.
type Training interface {
	// Sources returns the classifiers or taggers that suit the rows, not yet trained.
	Sources() []prompt.Source
	// CanCalibrate reports whether the settings, the server and the number of rows allow p a calibration.
	CanCalibrate(p prompt.Prompt) bool
	// NeedsConfidence reports whether the winner's answers must have a confidence, if any move can give one.
	NeedsConfidence() bool
	// Fits reports whether p leaves room in the model's context for a long row and its answer.
	Fits(p prompt.Prompt) bool
	// Train returns p with all that can be made from the rows with no chat call.
	Train(ctx context.Context, p prompt.Prompt) (prompt.Prompt, error)
	// Candidate returns p as the search handles it.
	Candidate(p prompt.Prompt) Candidate
}

// state returns what the next step's move may see. It holds copies of the steps
// without their outcomes, which are of validation rows.
func (s *Search) state() *State {
	steps := slices.Clone(s.Steps)
	for i := range steps {
		steps[i].Outcomes = nil
	}
	return &State{
		Settings: s.Settings, Texts: s.Best.Texts, StartTexts: s.Start.Texts(), Best: s.Best.Prompt, Start: s.Start.Prompt(), Training: s.Training,
		OwnText: s.OwnText, HeldOut: s.HeldOut, Learn: s.Learn, Steps: steps, Feedback: s.feedback, FailedEdits: s.failedEdits,
		Rand: rand.New(rand.NewPCG(s.Settings.Seed, 0)), search: s,
	}
}

// Tries returns how many steps a move has had.
func (s *State) Tries(move string) int {
	n := 0
	for _, step := range s.Steps {
		if step.Move == move {
			n++
		}
	}
	return n
}

// Due reports whether any of some moves has a turn left.
func (s *State) Due(moves []Move) bool {
	_, due := s.search.schedule.next(moves)
	return due
}

// Tried reports whether a prompt has been scored, be it with other trained weights.
func (s *State) Tried(p prompt.Prompt) bool { return s.search.tried[s.Training.Candidate(p).Key()] }

// TriedTexts reports whether the best candidate has been scored with these words.
func (s *State) TriedTexts(texts Texts) bool {
	return s.search.tried[s.search.Best.Candidate.With(texts).Key()]
}

// MeanScore returns the mean of the validation rows' scores under the best candidate.
func (s *State) MeanScore() float64 {
	mean, _ := stats.MeanSE(lists.Map(s.search.Best.Outcomes, func(o measure.Outcome) float64 { return o.Score }))
	return mean
}

// Replies reports whether something holds of the best candidate's outcomes on the validation rows. The test must keep nothing of them.
func (s *State) Replies(test func([]measure.Outcome) bool) bool { return test(s.search.Best.Outcomes) }

// GivesResult reports whether a text's answer is the result, as it is unless a program mostly goes on to another step after it.
func (s *State) GivesResult(text Text) bool {
	lead := 0
	for _, o := range s.search.Best.Outcomes {
		if s.Training == nil && slices.ContainsFunc(o.Trace, func(e measure.Exchange) bool { return e.Text == text.Name }) {
			if lead--; o.Trace[len(o.Trace)-1].Text == text.Name {
				lead += 2
			}
		}
	}
	if instructions := s.Texts.OfKind(Instruction); lead == 0 && len(instructions) > 1 { // nothing shows the order, so it is taken to be that of the texts
		return instructions[len(instructions)-1].Name == text.Name
	}
	return lead >= 0
}

// Confusions returns the label or tool wanted and the one given, for each validation row that got a wrong one.
func (s *State) Confusions() (pairs [][2]string) {
	for _, o := range measure.Mistakes(s.search.Best.Outcomes) {
		if o.Answer.Label != "" {
			pairs = append(pairs, [2]string{o.Row.Want[dataset.Answer], o.Answer.Label})
		} else if want, given := s.Texts.AnswerKind(o.Row), toolspec.Called(o.Answer.ToolCalls); len(s.Best.Tools) > 0 && want != given {
			pairs = append(pairs, [2]string{want, given})
		}
	}
	return pairs
}

// Misses counts the validation rows that are wrong about the field, or the one of several labels, that a text defines.
func (s *State) Misses(definition Text) (n int) {
	for _, o := range s.search.Best.Outcomes {
		right := o.Counts[definition.Defines].Exact()
		if definition.Kind == FieldDefinition {
			right = o.FieldRight(definition.Defines)
		}
		if !o.Unscored && o.Mistake != "" && !right {
			n++
		}
	}
	return n
}

// Preview runs a prompt, untrained, on the first few validation rows. It returns an [ErrNoCandidate] if the
// prompt is clearly behind the best or the start there, or if it must beat the start and does not.
func (s *State) Preview(ctx context.Context, p prompt.Prompt, mustBeatStart bool) error {
	n := min(minBlock, len(s.search.Validation))
	outcomes, err := s.Training.Candidate(p).Run(ctx, s.search.Validation[:n])
	if err != nil {
		return err
	}
	behind := func(rival Step, needsLead bool) bool {
		return hopeless(s.search.Objective.Pair(rival.Outcomes[:n], outcomes), needsLead)
	}
	if behind(s.search.Steps[0], mustBeatStart) || behind(s.search.Best.Step, false) {
		return NoCandidate("no gain after %d rows, so not kept", n)
	}
	return nil
}

// Ask sends a request to the mutator and returns the text of its reply, which may
// take up to replyTokens. The request is kept with the step. A reply that was cut
// off, or a request that does not fit, gives [ErrNoCandidate].
func (s *State) Ask(ctx context.Context, request string, replyTokens int) (string, error) {
	reply, err := s.Generate(ctx, request, replyTokens, nil)
	if err == nil && reply.Finish != llm.Complete {
		err = NoCandidate("the model that writes the changes was cut off before it had finished")
	}
	return replytext.Answer(reply.Text), err
}

// Generate is [State.Ask] for a move that holds the reply to a schema, or can use one that was cut off.
func (s *State) Generate(ctx context.Context, request string, replyTokens int, schema json.RawMessage) (llm.Reply, error) {
	size := s.Best.Options.ContextSize // another size makes the server load the model again, so it grows only where it must
	for cmp.Or(size, llm.DefaultContextSize) < words.Tokens(request)+replyTokens {
		size = 2 * cmp.Or(size, llm.DefaultContextSize)
	}
	reply, err := s.search.Runner.Send(ctx, runner.RoleMutator, s.Settings.Mutator, llm.Request{
		Messages:    []llm.Message{{Role: llm.RoleUser, Content: template.Defuse(request)}},
		Schema:      schema,
		MaxTokens:   replyTokens,
		ContextSize: size,
		Temperature: 0.7,
		Seed:        1 + int(s.Rand.Int32N(1<<30)),
	})
	if err == nil && reply.Finish == llm.TooLong {
		return reply, ErrTooLong
	}
	s.requests = append(s.requests, request)
	return reply, err
}
