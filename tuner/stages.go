package tuner

import (
	"context"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
)

// During the search a prompt has one stage, which answers every row: the sources
// alone, or joined with the model. Only the winner gets a chain, from [search.cascade].

// joinPart weighs the model's replies against the sources.
var joinPart = part{
	in:    func(p prompt.Prompt) bool { return len(p.Stages) > 0 && asksModel(p) },
	unfit: func(p *prompt.Prompt) { p.Stages, p.ErrorLimit = []prompt.Stage{{Name: prompt.StageModel}}, nil },
	fitOnReplies: func(ctx context.Context, s *search, p *prompt.Prompt, seen []observation) error {
		stage, err := s.knownRows().stage(ctx, *p, prompt.StageModel, s.said(*p, seen))
		p.Stages, p.ErrorLimit = []prompt.Stage{stage}, nil
		return err
	},
}

// asksModel reports whether any of p's stages asks the model that is being tuned.
func asksModel(p prompt.Prompt) bool {
	return len(p.Stages) == 0 || slices.ContainsFunc(p.Stages, func(s prompt.Stage) bool { return s.Name == prompt.StageModel })
}

// modelAlone returns p as a prompt that takes the model's answer as it is.
func modelAlone(p prompt.Prompt) prompt.Prompt {
	p.Sources, p.Stages, p.ErrorLimit = nil, nil, nil
	return p
}

// askingModel returns p with the model joined to its sources, if it does not ask the model already.
func askingModel(p prompt.Prompt) prompt.Prompt {
	if asksModel(p) {
		return p
	}
	return withSources(p, p.Sources, prompt.StageModel)
}

// withSources returns p with some sources and one stage, all yet to be fitted.
func withSources(p prompt.Prompt, sources []prompt.Source, stage string) prompt.Prompt {
	p.Sources, p.Stages, p.ErrorLimit = sources, []prompt.Stage{{Name: stage}}, nil
	return p
}

// evidenceMoves returns the first move that is due of two: answering from the
// sources alone, which costs no call, and joining them with the model.
func evidenceMoves(s *State) []Move {
	if !s.Settings.joins() {
		return nil
	}
	sources := s.search.offered
	switch {
	case len(sources) == 0 || joinPart.in(s.Best) && sameSources(s.Best.Sources, sources):
		return nil
	case s.tries("fit") == 0 && !reasons(s.Best) && len(s.Best.Stages) == 0 && covers(s.Best, sources) && s.confidenceKeep(keepIfBetter) != keepAlways:
		return []Move{{Name: "fit", Turns: 1, free: true, essential: true, namesSources: true, Propose: func(_ context.Context, s *State) (prompt.Prompt, error) {
			s.change = "with no chat call"
			return withSources(s.Best.Uncalibrated(), sources, prompt.StageFitted), nil
		}}}
	}
	turns := 1
	if !asksModel(s.Best) && s.Best.Shape() != prompt.OneLabel && len(s.Best.Examples) == 0 && s.Settings.Shots >= 0 {
		turns = 2 // a model that adds nothing as it is gets a try with examples
	}
	return []Move{{Name: "join", Turns: turns, essential: true, namesSources: true, keep: s.confidenceKeep(keepIfNoWorse), Propose: func(ctx context.Context, s *State) (p prompt.Prompt, err error) {
		p, s.change = modelAlone(s.Best), "its replies"
		if p.Shape() == prompt.OneLabel && s.canCalibrate() && !calibrated(p) {
			p, err = s.withCalibration(ctx, p)
		} else if turns > 1 && s.tries("join") > 0 {
			p, err = s.withExamples(ctx, p, firstShots(p), nil)
			s.change += " after " + say.Count(len(p.Examples), "example")
		}
		s.change = "joined with the model, through " + s.change
		return withSources(p, sources, prompt.StageModel), err
	}}}
}

// withEvidence puts the moves on the sources before those on the model. These
// wait for them, and have no use while the best prompt does not ask the model.
func withEvidence(s *State, modelMoves ...[]Move) []Move {
	moves := evidenceMoves(s)
	if _, due := s.search.schedule.next(moves); due || !asksModel(s.Best) {
		return moves
	}
	if moves = slices.Concat(modelMoves...); ignoresModel(s.Best) && len(s.Feedback) == 0 {
		return firstTries(s, moves)
	}
	return moves
}

// ignoresModel reports whether p asks the model, and gives its replies no say in any of several labels or fields.
func ignoresModel(p prompt.Prompt) bool {
	return p.Shape() != prompt.OneLabel && joinPart.in(p) && covers(p, p.Sources) && !slices.ContainsFunc(p.Stages, func(stage prompt.Stage) bool {
		return slices.ContainsFunc(stage.Stacks, func(stack prompt.Stack) bool { return stack.Weights[evidence.Reply] > 0 })
	})
}

// firstTries leaves one try to each of the moves that can make a model of use that has
// been of none. Other wording would cost as many calls, and hardly ever does that.
func firstTries(s *State, moves []Move) []Move {
	return slices.DeleteFunc(moves, func(m Move) bool {
		useful := m.Name == "per-field" || m.Name == "examples" && len(s.Best.Examples) == 0
		return !useful || s.tries(m.Name) > 0
	})
}

func sameSources(a, b []prompt.Source) bool {
	return slices.EqualFunc(a, b, func(a, b prompt.Source) bool { return a.Kind == b.Kind && a.Field == b.Field })
}

// covers reports whether sources have an opinion on every question of p's.
func covers(p prompt.Prompt, sources []prompt.Source) bool {
	return !slices.ContainsFunc(questionsOf(p), func(field string) bool {
		return !slices.ContainsFunc(sources, func(s prompt.Source) bool { return s.Field == field })
	})
}

// titleOf names the kinds of some sources, as in "words and embeddings".
func titleOf(sources []prompt.Source) string {
	var titles []string
	for _, source := range sources {
		titles = append(titles, evidence.Kinds[source.Kind].Title)
	}
	return strings.Join(slices.Compact(titles), " and ")
}

// sourcesHeld names p's sources, and apart from them those that have no say in the answer.
func sourcesHeld(p prompt.Prompt) string {
	weighed := slices.DeleteFunc(slices.Clone(p.Sources), func(s prompt.Source) bool { return !hasWeight(p, s) })
	idle := slices.DeleteFunc(slices.Clone(p.Sources), func(s prompt.Source) bool { return s.Field != "" || hasWeight(p, s) })
	if len(idle) == 0 || len(p.Stages[0].Stacks) == 0 { // a candidate that was dropped early has no weights
		return titleOf(p.Sources)
	}
	text := titleOf(idle) + " with no say in the label"
	if len(weighed) > 0 {
		text = titleOf(weighed) + ", and " + text
	}
	return text
}

// questionsOf returns what p has to decide: its fields, or "" for its label.
func questionsOf(p prompt.Prompt) []string {
	if p.Shape() == prompt.FieldValues {
		return p.FieldNames()
	}
	return []string{""}
}

func stackOf(stage prompt.Stage, field string) prompt.Stack {
	for _, stack := range stage.Stacks {
		if stack.Field == field {
			return stack
		}
	}
	return prompt.Stack{}
}

// A saying is what a model made of one known row, out of fold. A stage with no
// model has only the row's place, and so has a row whose reply was unusable.
type saying struct {
	place  int
	answer *prompt.Answer
	logits []float64
}

func (s *search) said(p prompt.Prompt, seen []observation) []saying {
	sayings, reader := make([]saying, len(seen)), withoutRetrieval(modelAlone(p))
	reader.ReasonTokens = 0 // an observation has only the answers
	for i, o := range seen {
		sayings[i] = saying{place: s.knownRows().place[textOf(p, o.row.Input)], logits: o.logits}
		if answer := reader.Parse(o.row.Input, o.replies); answer.Problem == "" {
			sayings[i].answer = &answer
		}
	}
	return sayings
}

func unsaid(places []int) []saying {
	sayings := make([]saying, len(places))
	for i, place := range places {
		sayings[i].place = place
	}
	return sayings
}

// fittedStage fits the stage that has only p's sources, without the rows at some places.
func (k *knownRows) fittedStage(ctx context.Context, p prompt.Prompt, out []int) (prompt.Stage, error) {
	return k.stage(ctx, p, prompt.StageFitted, unsaid(k.sample(out)))
}

// stage fits a stack for the label, or for each field that has a source.
func (k *knownRows) stage(ctx context.Context, p prompt.Prompt, name string, sayings []saying) (prompt.Stage, error) {
	ctx, done := k.fitting(ctx, "weigh the evidence")
	defer done()
	if err := k.consult(ctx, p, sayings); err != nil {
		return prompt.Stage{}, err
	}
	stage := prompt.Stage{Name: name}
	if name != prompt.StageFitted {
		stage.Digest = k.settings.Model.Digest
	}
	for _, field := range questionsOf(p) {
		if field != "" && !slices.ContainsFunc(p.Sources, func(s prompt.Source) bool { return s.Field == field }) {
			continue
		}
		var cases []fit.Case
		var rows []dataset.Row
		for _, said := range sayings {
			if c := k.caseOf(p, field, said); len(c.Opinions) > 0 {
				cases, rows = append(cases, c), append(rows, k.rows[said.place])
			}
		}
		var stack prompt.Stack
		var err error
		switch {
		case field != "" && typeOf(fieldNamed(p, field)).IsTextList():
			stack, err = fit.StackEach(ctx, cases, 0, itemF1(cases))
		case field != "":
			stack, err = fit.Stack(ctx, cases, nil)
		case p.Multilabel:
			stack, err = fit.StackEach(ctx, cases, len(p.Labels), k.objective.ofLabelSets(p.LabelNames(), rows))
		default:
			stack, err = fit.Stack(ctx, cases, k.objective.ofChoices(p.LabelNames(), rows))
		}
		if err != nil {
			return stage, err
		}
		stack.Field = field
		stage.Stacks = append(stage.Stacks, stack)
	}
	return stage, nil
}

// caseOf gathers the opinions on one question about a row, as the prompt will when it runs.
func (k *knownRows) caseOf(p prompt.Prompt, field string, said saying) fit.Case {
	opinions, want := k.outOfFold(p, field, said.place), k.rows[said.place].Want
	if field != "" {
		return fieldCase(fieldNamed(p, field), opinions, said.answer, want[field])
	}
	switch {
	case said.answer == nil:
	case p.Multilabel:
		opinions = append(opinions, evidence.Named(said.answer.Labels, p.LabelNames()))
	case said.logits != nil:
		opinions = append(opinions, evidence.Opinion{Source: evidence.Reply, Options: p.LabelNames(), Logits: said.logits})
	default:
		opinions = append(opinions, evidence.Said(said.answer.Label, p.LabelNames()))
	}
	if p.Multilabel {
		return fit.Case{Opinions: opinions, Right: labelPlaces(p.LabelNames(), k.rows[said.place])}
	}
	return fit.Case{Opinions: opinions, Want: labelIndex(p.LabelNames(), want[dataset.Answer])}
}
