package train

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/evidence"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/fit"
	"github.com/prompttune/prompttune/tuner/internal/lists"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/measure"
)

// never is a confidence that no answer has.
const never = 2

// A trainedStage is one stage of a cascade, with what its model said of the rows that the cascade is fitted on.
type trainedStage struct {
	prompt.Stage
	predictions []prediction
}

// trainStage fits a stage on some predictions.
func (k *knownRows) trainStage(ctx context.Context, p prompt.Prompt, name string, predictions []prediction) (trainedStage, error) {
	stage, err := k.stage(ctx, p, name, predictions)
	return trainedStage{stage, predictions}, err
}

// cascade gives the winner its chain of stages, and says in words what it did. Each
// stage answers the rows on which, out of fold, the later ones would hardly ever
// answer otherwise. A stage that would answer no row is left out.
func (s *trainer) cascade(ctx context.Context, p prompt.Prompt, seen []observation) (prompt.Prompt, string, error) {
	if len(p.Stages) == 0 && (!s.Settings.NeedsConfidence() || !prompts.HasConfidence(p)) {
		if s.Settings.NeedsConfidence() {
			s.Note("The search ended before answers had a confidence, so none is marked unsure or sent to a larger model.")
		}
		return p, "", nil
	}
	k := s.knownRows()
	var stages []trainedStage
	places := k.sample(nil)
	if p.AsksModel() {
		l, err := k.trainStage(ctx, p, prompt.StageModel, s.predictionsOf(p, seen))
		if err != nil {
			return p, "", err
		}
		stages, places = []trainedStage{l}, lists.Map(l.predictions, func(pred prediction) int { return pred.place })
	}
	direct, before, err := s.beforeReasoning(ctx, p)
	if err != nil {
		return p, "", err
	}
	if before != nil {
		stages[0].Name = prompt.StageReasoned
		stages = append(before, stages...)
	}
	if s.Settings.Escalate != nil {
		places = slices.DeleteFunc(places, func(place int) bool { return place >= len(k.rows)-len(s.extra) })
		larger, err := s.escalated(ctx, p, places)
		if err != nil {
			return p, "", err
		}
		stages = append(stages, larger...)
	}
	if len(p.Sources) > 0 && s.Settings.Reason != climb.ReasonAlways {
		stage, err := k.fittedStage(ctx, p, nil)
		if err == nil {
			err = k.gatherOpinions(ctx, p, withoutModel(places))
		}
		if err != nil {
			return p, "", err
		}
		stages = slices.Insert(stages, 0, trainedStage{stage, withoutModel(places)})
	}
	final, used := map[string][]decision{}, map[string]bool{}
	for _, field := range prompts.QuestionsOf(p) {
		if final[field] = k.chain(p, field, stages); final[field] == nil { // a field with no source is the model's
			used[prompt.StageModel] = true
		}
		for _, v := range final[field] {
			used[v.stage] = true
		}
	}
	p.Stages, p.ErrorLimit = nil, nil
	for _, l := range stages {
		if used[l.Name] {
			p.Stages = append(p.Stages, l.Stage)
		} else if l.Model != "" {
			s.Note("%s would change too few answers to be worth its calls, so no row is sent to it.", l.Model)
		}
	}
	if before != nil {
		p = reasoningWhenUnsure(direct, p)
	}
	if p.Sources = prompts.UsedSources(p); !p.AsksModel() {
		p = prompts.WithoutCalibrations(p)
	}
	if len(used) == 1 && used[prompt.StageFitted] {
		p = prompts.WithoutRetrieval(p)
		p.Examples, p.ReasonTokens = nil, 0
	}
	if s.Settings.MaxError > 0 {
		var note string
		p.ErrorLimit, note = s.errorLimit(final, lists.Pick(k.rows, places))
		s.noteLimit(note)
	}
	return p, describeStages(p), nil
}

// A decision is a stage's answer to one question about one row.
type decision struct {
	evidence.Decision
	right bool
	loss  float64
	stage string
}

// chain sets, from the last stage back, the confidence from which each settles a
// question, and returns the final decisions. Later stages count only if they do better,
// or keep the answers from falling below the starting prompt's.
func (k *knownRows) chain(p prompt.Prompt, field string, stages []trainedStage) (final []decision) {
	for _, l := range slices.Backward(stages) {
		at := slices.IndexFunc(l.Stacks, func(s prompt.Stack) bool { return s.Field == field })
		if at < 0 {
			continue
		}
		stack, own := &l.Stacks[at], make([]decision, len(l.predictions))
		if l.Name != prompt.StageFitted && stack.Weights[evidence.Reply] == 0 && len(p.Sources) > 0 && k.Settings.Reason != climb.ReasonAlways { // it has nothing to add to the sources
			if final != nil {
				stack.MinConfidence = never
			}
			continue
		}
		for row, pred := range l.predictions {
			own[row] = k.decisionOn(p, *stack, pred)
			own[row].stage = l.Name
		}
		// The model's stage has been chosen among many candidates on these very rows, which flatters it. So it must clearly beat the sources alone.
		mustBeClear := l.Name == prompt.StageFitted && k.Settings.Escalate == nil
		if final == nil || (logLossOf(own) <= logLossOf(final) || mustBeClear && !clearlyBetter(final, own)) && !k.fallsBelowStart(field, l, own, final) {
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

func (k *knownRows) decisionOn(p prompt.Prompt, stack prompt.Stack, pred prediction) decision {
	c := k.caseOf(p, stack.Field, pred)
	if len(c.Opinions) == 0 { // an unusable reply, and no source
		return decision{Decision: evidence.Decision{Options: []string{""}, Probabilities: []float64{0}}, loss: measure.LogLoss(0)}
	}
	if len(stack.Biases) > 0 {
		return decisionOnEach(c, stack)
	}
	v := decision{Decision: evidence.Decide(c.Opinions, stack.Weights, stack.Shifts), loss: measure.LogLoss(0)}
	if c.Want >= 0 {
		v.right, v.loss = v.Chosen == c.Want, measure.LogLoss(v.Probabilities[c.Want])
	}
	return v
}

func decisionOnEach(c fit.Case, stack prompt.Stack) decision {
	v := decision{Decision: evidence.DecideEach(c.Opinions, stack.Weights, stack.Biases, stack.Shifts), right: c.Unlisted == 0, loss: float64(c.Unlisted) * measure.LogLoss(0)}
	for i, p := range v.Probabilities {
		wanted := slices.Contains(c.Right, i)
		v.right, v.loss = v.right && v.Taken[i] == wanted, v.loss+measure.BinaryLogLoss(p, wanted)
	}
	return v
}

// clearlyBetter reports whether some decisions lead their rivals by a standard error both in log loss and in rows
// that are right, or by three in log loss alone.
func clearlyBetter(decisions, rivals []decision) bool {
	count := map[bool]float64{true: 1}
	surer, fixed := make([]float64, len(decisions)), make([]float64, len(decisions))
	for i, v := range decisions {
		surer[i], fixed[i] = rivals[i].loss-v.loss, count[v.right]-count[rivals[i].right]
	}
	byLoss, lossError := stats.MeanSE(surer)
	byRows, rowsError := stats.MeanSE(fixed)
	return byLoss > lossError && byRows > rowsError+stats.Tiny || byLoss > 3*lossError
}

func logLossOf(decisions []decision) (loss float64) {
	for _, v := range decisions {
		loss += v.loss
	}
	return loss
}

// minConfidence returns the lowest confidence from which early decisions can stand
// for the final ones: at most one row in 200 would get another answer. Its odds are
// raised by a margin, since a fit on all rows is a little surer than one on most.
func minConfidence(early, final []decision) float64 {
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
func (s *trainer) escalated(ctx context.Context, p prompt.Prompt, places []int) ([]trainedStage, error) {
	k, info := s.knownRows(), s.Settings.EscalateModel
	rows, other := lists.Pick(k.rows, places), s.Runner.On(s.Settings.Escalate)
	bare := prompts.WithoutCalibrations(prompts.ModelAlone(p))
	q := s.calibratedIfPossible(bare)
	need := other.Unpaid(q, rows)
	if s.Runner.Budget.Affords(need.Plus(other.Unpaid(q, s.TestRows))) != nil {
		s.Note("The budget does not cover the %d calls that it takes to learn which rows need %s, so no row is sent to it. Raise the limit.", need.Calls, info.Name)
		return nil, nil
	}
	s.Runner.Begin("escalate", need.Calls)
	seen, err := s.observeRows(ctx, other, q, rows, 0)
	if errors.As(err, new(*climb.ServerLack)) {
		q = bare
		seen, err = s.observeRows(ctx, other, q, rows, 0)
	}
	if err == nil {
		q, err = s.fitOnReplies(ctx, q, seen)
	}
	if err != nil {
		return nil, err
	}
	pred := s.predictionsOf(q, seen)
	slices.SortStableFunc(pred, func(a, b prediction) int { return slices.Index(places, a.place) - slices.Index(places, b.place) })
	l, err := k.trainStage(ctx, p, prompt.StageEscalated, pred)
	l.Model, l.Digest, l.Calibration = info.Name, info.Digest, calibrationFor(info, q)
	return []trainedStage{l}, err
}

// describeStages says who answers a row.
func describeStages(p prompt.Prompt) string {
	var who []string
	for _, stage := range p.Stages {
		switch {
		case stage.Name == prompt.StageFitted:
			who = append(who, prompts.DescribeSources(p))
		case stage.Name == prompt.StageEscalated:
			who = append(who, stage.Model)
		case stage.Name == prompt.StageReasoned || prompts.AlwaysReasons(p):
			who = append(who, "the model with reasoning")
		default:
			who = append(who, "the model")
		}
	}
	if len(who) > 1 {
		return who[0] + " answers first, and rows that are still unsure go to " + strings.Join(who[1:], ", then to ")
	}
	if len(p.Sources) > 0 && p.Stages[0].Name != prompt.StageFitted {
		who[0] += ", combined with " + prompts.DescribeSources(p) + ","
	}
	return strings.Join(who, "") + " answers every row"
}
