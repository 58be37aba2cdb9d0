package tuner

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/internal/fit"
)

// never is a confidence that no answer has.
const never = 2

// A link is one stage of a cascade, with what its model said of the rows that the cascade is fitted on.
type link struct {
	prompt.Stage
	sayings []saying
}

// link fits a stage on some sayings.
func (k *knownRows) link(ctx context.Context, p prompt.Prompt, name string, sayings []saying) (link, error) {
	stage, err := k.stage(ctx, p, name, sayings)
	return link{stage, sayings}, err
}

// cascade gives the winner its chain of stages, and says in words what it did. Each
// stage answers the rows on which, out of fold, the later ones would hardly ever
// answer otherwise. A stage that would answer no row is left out.
func (s *search) cascade(ctx context.Context, p prompt.Prompt, seen []observation) (prompt.Prompt, string, error) {
	if len(p.Stages) == 0 && (!s.settings.needsConfidence() || !hasConfidence(p)) {
		if s.settings.needsConfidence() {
			s.note("The search ended before answers had a confidence, so none is marked unsure or sent to a larger model.")
		}
		return p, "", nil
	}
	k := s.knownRows()
	var links []link
	places := k.sample(nil)
	if asksModel(p) {
		l, err := k.link(ctx, p, prompt.StageModel, s.said(p, seen))
		if err != nil {
			return p, "", err
		}
		links, places = []link{l}, mapped(l.sayings, func(said saying) int { return said.place })
	}
	direct, before, err := s.beforeReasoning(ctx, p)
	if err != nil {
		return p, "", err
	}
	if before != nil {
		links[0].Name = prompt.StageReasoned
		links = append(before, links...)
	}
	if s.settings.Escalate != nil {
		places = slices.DeleteFunc(places, func(place int) bool { return place >= len(k.rows)-len(s.extra) })
		larger, err := s.escalated(ctx, p, places)
		if err != nil {
			return p, "", err
		}
		links = append(links, larger...)
	}
	if len(p.Sources) > 0 && s.settings.Reason != ReasonAlways {
		stage, err := k.fittedStage(ctx, p, nil)
		if err == nil {
			err = k.consult(ctx, p, unsaid(places))
		}
		if err != nil {
			return p, "", err
		}
		links = slices.Insert(links, 0, link{stage, unsaid(places)})
	}
	final, used := map[string][]verdict{}, map[string]bool{}
	for _, field := range questionsOf(p) {
		if final[field] = k.chain(p, field, links); final[field] == nil { // a field with no source is the model's
			used[prompt.StageModel] = true
		}
		for _, v := range final[field] {
			used[v.stage] = true
		}
	}
	p.Stages, p.ErrorLimit = nil, nil
	for _, l := range links {
		if used[l.Name] {
			p.Stages = append(p.Stages, l.Stage)
		} else if l.Model != "" {
			s.note("%s would change too few answers to be worth its calls, so no row is sent to it.", l.Model)
		}
	}
	if before != nil {
		p = reasoningWhenUnsure(direct, p)
	}
	if p.Sources = usedSources(p); !asksModel(p) {
		p = withoutCalibrations(p)
	}
	if len(used) == 1 && used[prompt.StageFitted] {
		p = withoutRetrieval(p)
		p.Examples, p.ReasonTokens = nil, 0
	}
	if s.settings.MaxError > 0 {
		var note string
		p.ErrorLimit, note = s.errorLimit(final, pick(k.rows, places))
		s.noteLimit(note)
	}
	return p, describeStages(p), nil
}

// A verdict is a stage's decision on one question about one row.
type verdict struct {
	evidence.Decision
	right bool
	loss  float64
	stage string
}

// chain sets, from the last stage back, the confidence from which each settles a
// question, and returns the final decisions. Later stages count only if they lower the log loss,
// or keep the answers from falling below the starting prompt's.
func (k *knownRows) chain(p prompt.Prompt, field string, links []link) (final []verdict) {
	for _, l := range slices.Backward(links) {
		at := slices.IndexFunc(l.Stacks, func(s prompt.Stack) bool { return s.Field == field })
		if at < 0 {
			continue
		}
		stack, own := &l.Stacks[at], make([]verdict, len(l.sayings))
		if l.Name != prompt.StageFitted && stack.Weights[evidence.Reply] == 0 && len(p.Sources) > 0 && k.settings.Reason != ReasonAlways { // it has nothing to add to the sources
			if final != nil {
				stack.MinConfidence = never
			}
			continue
		}
		for row, said := range l.sayings {
			own[row] = k.verdictOn(p, *stack, said)
			own[row].stage = l.Name
		}
		if final == nil || logLossOf(own) <= logLossOf(final) && !k.fallsBelowStart(field, l, own, final) {
			final = own
			continue
		}
		stack.MinConfidence = minConfidence(own, final)
		for row, v := range own {
			if v.Confidence() >= stack.MinConfidence {
				final[row] = v
			}
		}
	}
	return final
}

func (k *knownRows) verdictOn(p prompt.Prompt, stack prompt.Stack, said saying) verdict {
	c := k.caseOf(p, stack.Field, said)
	if len(c.Opinions) == 0 { // an unusable reply, and no source
		return verdict{Decision: evidence.Decision{Options: []string{""}, Probabilities: []float64{0}}, loss: logLoss(0)}
	}
	if len(stack.Biases) > 0 {
		return verdictOnEach(c, stack)
	}
	v := verdict{Decision: evidence.Decide(c.Opinions, stack.Weights, stack.Shifts), loss: logLoss(0)}
	if c.Want >= 0 {
		v.right, v.loss = v.Chosen == c.Want, logLoss(v.Probabilities[c.Want])
	}
	return v
}

func verdictOnEach(c fit.Case, stack prompt.Stack) verdict {
	v := verdict{Decision: evidence.DecideEach(c.Opinions, stack.Weights, stack.Biases, stack.Shifts), right: c.Unlisted == 0, loss: float64(c.Unlisted) * logLoss(0)}
	for i, p := range v.Probabilities {
		wanted := slices.Contains(c.Right, i)
		v.right, v.loss = v.right && v.Taken[i] == wanted, v.loss+binaryLogLoss(p, wanted)
	}
	return v
}

func logLossOf(verdicts []verdict) (loss float64) {
	for _, v := range verdicts {
		loss += v.loss
	}
	return loss
}

// minConfidence returns the lowest confidence from which early decisions can stand
// for the final ones: at most one row in 200 would get another answer. Its odds are
// raised by a margin, since a fit on all rows is a little surer than one on most.
func minConfidence(early, final []verdict) float64 {
	const margin = 1.5
	var differing []float64
	for i, v := range early {
		if v.Answer() != final[i].Answer() {
			differing = append(differing, v.Confidence())
		}
	}
	slices.Sort(differing)
	if at := len(differing) - 1 - len(early)/200; at >= 0 {
		c := differing[at]
		return math.Floor(1e4*margin*c/(margin*c+1-c)+1) / 1e4
	}
	return 0
}

// escalated fits the stage that asks the larger model, on the rows at some places.
// It returns none if the budget does not cover them and the test rows.
func (s *search) escalated(ctx context.Context, p prompt.Prompt, places []int) ([]link, error) {
	k, info := s.knownRows(), s.settings.EscalateModel
	rows, other := pick(k.rows, places), s.runner.on(s.settings.Escalate)
	bare := withoutCalibrations(modelAlone(p))
	q := s.calibratedIfPossible(bare)
	need := other.unpaid(q, rows)
	if s.runner.budget.affords(need.plus(other.unpaid(q, s.testRows))) != nil {
		s.note("The budget does not cover the %d calls that fitting a stage for %s takes, so no row is sent to it.", need.calls, info.Name)
		return nil, nil
	}
	s.runner.begin("escalate", need.calls)
	seen, err := s.observeRows(ctx, other, q, rows, 0)
	if errors.As(err, new(*serverLack)) {
		q = bare
		seen, err = s.observeRows(ctx, other, q, rows, 0)
	}
	if err == nil {
		q, err = s.fitOnReplies(ctx, q, seen)
	}
	if err != nil {
		return nil, err
	}
	said := s.said(q, seen)
	slices.SortStableFunc(said, func(a, b saying) int { return slices.Index(places, a.place) - slices.Index(places, b.place) })
	l, err := k.link(ctx, p, prompt.StageEscalated, said)
	l.Model, l.Digest, l.Calibration = info.Name, info.Digest, calibrationFor(info, q)
	return []link{l}, err
}

func describeStages(p prompt.Prompt) string {
	var names []string
	for _, stage := range p.Stages {
		if stage.Name == prompt.StageModel && reasons(p) {
			stage.Name = prompt.StageReasoned
		}
		names = append(names, stage.Name)
	}
	text := "the stages " + strings.Join(names, ", then ")
	if len(names) == 1 {
		text = "only the stage " + names[0]
	}
	if len(p.Sources) > 0 {
		text += "; it holds " + sourcesHeld(p)
	}
	return text
}
