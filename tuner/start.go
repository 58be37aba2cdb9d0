package tuner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/meter"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// newSearch checks Tune's arguments, fills in the defaults, and makes the starting prompt.
func newSearch(t Task, model llm.Model, start prompt.Prompt, split dataset.Split, settings Settings) (*search, error) {
	if settings.Classic {
		split = dataset.Split{Learn: slices.Concat(split.Learn, split.Validation, split.Test)}
	}
	known := slices.Concat(split.Learn, split.Validation)
	if err := checkSettings(settings); err != nil {
		return nil, err
	}
	if err := checkRows(t, model, start, known, slices.Concat(split.Test, split.Extra)); err != nil {
		return nil, err
	}
	b := builtinOf(t)
	if b != nil {
		if err := b.check(slices.Concat(known, split.Extra)); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrSettings, err)
		}
	}
	if start.HasOwnFormat() { // anything fitted, and any example, would answer in another format
		if settings.Blend || settings.Shots > 0 || settings.needsConfidence() {
			return nil, fmt.Errorf("%w: the prompt has an answer format of its own, so only its text is tuned: leave out examples, blending, an error limit and a larger model", ErrSettings)
		}
		settings.Plain, settings.Shots = true, -1
	}
	settings.Reason = cmp.Or(settings.Reason, ReasonAuto)
	settings.Target = cmp.Or(settings.Target, 1)
	settings.MaxIterations = cmp.Or(settings.MaxIterations, 20)
	settings.MaxExamples = cmp.Or(settings.MaxExamples, 5)
	if settings.Mutator == nil {
		settings.Mutator = model
	}
	settings.Mutator, settings.Escalate = meter.Identify(settings.Mutator), meter.Identify(settings.Escalate)
	if !settings.joins() {
		settings.Embedder = nil
	}
	if start.ErrorLimit != nil && !settings.Plain && !settings.Classic {
		settings.MaxError = cmp.Or(settings.MaxError, start.ErrorLimit.Rate)
	}
	objective, err := newObjective(t, settings, known)
	if err != nil {
		return nil, err
	}
	s := &search{
		settings: settings, task: t, builtin: b, objective: objective, runner: settings.runner(model),
		tried: map[string]bool{}, screened: map[string]bool{}, ownText: strings.TrimSpace(start.Text) != "" || len(start.Turns) > 0,
		lacks: map[*serverLack]bool{}, lastStep: settings.MaxIterations,
	}
	s.start = s.startingPrompt(start, known)
	s.best.Prompt, s.owesConfidence = s.start, settings.needsConfidence() || hasConfidence(start)
	if settings.Blend && s.start.Shape() != prompt.OneLabel {
		return nil, fmt.Errorf("%w: blending helps to choose one label a row, and this task has another kind of answer: leave it out", ErrSettings)
	}
	if _, err := s.start.Compile(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	if passage := s.lostPassage(s.start); passage != "" {
		return nil, fmt.Errorf("%w: the passage to keep, %q, is not in the starting prompt: copy it exactly", ErrSettings, passage)
	}
	if start.HasOwnFormat() {
		s.note("Replies keep the prompt's own format, so only its words were tuned: a calibration or a classifier would not write that format.")
	}
	s.divide(split)
	s.offered, s.unfit = s.sources()
	if settings.needsConfidence() && !s.canGiveConfidence() {
		return nil, fmt.Errorf("%w: an error limit and a larger model both need answers with a confidence. "+
			"That takes a prompt that is not plain, and at least 10 rows, with 2 of each label if the search is model-only; or, unless the search is model-only, fields whose values all stand in the text", ErrSettings)
	}
	return s, nil
}

func (s *search) canGiveConfidence() bool {
	return s.settings.joins() && covers(s.start, s.offered) ||
		!s.settings.Plain && !s.settings.Classic && calibrated(s.calibratedIfPossible(s.start.Uncalibrated()))
}

func checkSettings(s Settings) error {
	switch {
	case min(s.MaxIterations, s.MaxCalls, s.MaxTokens, s.MaxExamples, s.Concurrency) < 0 || s.MaxTime < 0:
		return fmt.Errorf("%w: a limit is negative", ErrSettings)
	case !(s.MaxError >= 0 && s.MaxError < 1):
		return fmt.Errorf("%w: the error limit is %v, and must be a share between 0 and 1, such as 0.05", ErrSettings, s.MaxError)
	case s.Embedder != nil && s.EmbedModel.Name == "", s.Escalate != nil && s.EscalateModel.Name == "":
		return fmt.Errorf("%w: an embedder or a larger model needs its name, by which a prompt finds it", ErrSettings)
	case !slices.Contains([]string{"", ReasonAuto, ReasonAlways, ReasonNever}, s.Reason):
		return fmt.Errorf("%w: reasoning is %s, %s or %s, not %q", ErrSettings, ReasonAuto, ReasonAlways, ReasonNever, s.Reason)
	case s.Blend && (s.Plain || s.Classic):
		return fmt.Errorf("%w: blending needs a calibration, which a plain or classic prompt cannot have", ErrSettings)
	case s.Reason == ReasonAlways && (s.Plain || s.Classic):
		return fmt.Errorf("%w: reasoning takes a request of its own, which a plain or classic prompt cannot have", ErrSettings)
	case s.Shots > 0 && (s.Classic || s.Reason == ReasonAlways):
		return fmt.Errorf("%w: a number of examples is set, but a classic prompt, or one that always reasons, is given none", ErrSettings)
	}
	return nil
}

func checkRows(t Task, model llm.Model, p prompt.Prompt, rows, more []dataset.Row) error {
	if t == nil || model == nil || len(rows) == 0 {
		return fmt.Errorf("%w: a task, a model and at least one row are needed", ErrSettings)
	}
	b := builtinOf(t)
	for _, row := range slices.Concat(rows, more) {
		if err := checkWant(b, row); err != nil {
			return err
		}
		for _, name := range p.InputNames() {
			if _, ok := row.Input[name]; !ok {
				return fmt.Errorf("%w: the prompt needs an input %q, which the row on line %d lacks", ErrSettings, name, row.Line)
			}
		}
	}
	return nil
}

// startingPrompt shapes start, and takes from it what this search may not use.
func (s *search) startingPrompt(start prompt.Prompt, rows []dataset.Row) prompt.Prompt {
	p := shaped(s.builtin, start, rows, s.settings.Classic || s.settings.AsIs)
	if t, ok := s.builtin.(fieldTask); ok && t.types != nil && !s.settings.Plain && !s.settings.Classic {
		p = withVerbatim(p, rows)
	}
	if slices.Equal(start.FieldNames(), p.FieldNames()) && !slices.EqualFunc(start.Fields, p.Fields, sameReading) {
		s.note("The starting prompt's fields were given the types and checks that the rows show, so it may answer otherwise than its version.")
	}
	if model, digest, ok := p.FittedOn(); ok && digest != s.settings.Model.Digest {
		s.note("The starting prompt's calibration was fitted on other weights (%s), so it was left out.", model)
		p = p.Uncalibrated()
	}
	if name := s.missingModel(p); name != "" {
		s.note("The starting prompt's stages need %s as it was then, which this search does not use, so they were left out.", name)
		p = retrievingByWords(modelAlone(p))
	}
	before := candidateKey(p)
	if !s.settings.joins() && len(p.Sources) > 0 {
		p = modelAlone(p)
	}
	if s.settings.Reason == ReasonNever {
		p = withoutReasoning(p)
	}
	if s.settings.Plain || s.settings.Classic {
		p, _ = p.Portable(prompt.AsText)
	}
	if shots := max(s.settings.Shots, 0); s.settings.Shots != 0 && shotsIn(p) > shots {
		p = withoutRetrieval(p.Uncalibrated())
		p.Examples = p.Examples[:min(len(p.Examples), shots)]
	}
	if candidateKey(p) != before {
		s.note("The starting prompt was reduced to what these settings allow.")
	}
	return p
}

// missingModel names an embedding model or larger model that p needs, and the settings do not give.
func (s *search) missingModel(p prompt.Prompt) string {
	if source, now := embeddingOf(p), s.settings.EmbedModel; source != nil && (s.settings.Embedder == nil || source.Model != now.Name ||
		source.Digest != now.Digest || source.ServerID != "" && source.ServerID != now.ServerID) {
		return source.Model
	}
	for _, stage := range p.Stages {
		if stage.Model != "" && stage.Model != s.settings.EscalateModel.Name {
			return stage.Model
		}
	}
	return ""
}
