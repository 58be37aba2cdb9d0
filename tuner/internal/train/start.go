package train

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner/climb"
	"github.com/prompttune/prompttune/tuner/internal/prompts"
	"github.com/prompttune/prompttune/tuner/move"
	"github.com/prompttune/prompttune/tuner/task"
)

// NewSearch returns the search that tunes a prompt for a task. It checks the arguments, and makes the starting prompt.
func NewSearch(t task.Task, model llm.Model, start prompt.Prompt, split dataset.Split, settings climb.Settings) (*climb.Search, error) {
	if settings.Classic {
		split = dataset.Split{Learn: slices.Concat(split.Learn, split.Validation, split.Test)}
	}
	known := slices.Concat(split.Learn, split.Validation)
	if err := climb.CheckSettings(settings); err != nil {
		return nil, err
	}
	if err := task.CheckRows(t, model, start, known, slices.Concat(split.Test, split.Extra)); err != nil {
		return nil, err
	}
	if b, ok := t.(task.Builtin); ok {
		if err := b.Check(slices.Concat(known, split.Extra)); err != nil {
			return nil, fmt.Errorf("%w: %w", climb.ErrSettings, err)
		}
	}
	if settings.TextOnly {
		settings.Plain, settings.AsIs, settings.Shots = true, true, -1
	}
	if start.HasOwnFormat() { // anything fitted, and any example, would answer in another format
		if settings.Shots > 0 || settings.NeedsConfidence() {
			return nil, fmt.Errorf("%w: the prompt has an answer format of its own, so only its text is tuned: leave out examples, an error limit and a larger model", climb.ErrSettings)
		}
		settings.Plain, settings.Shots = true, -1
	}
	if start.ErrorLimit != nil && !settings.Plain && !settings.Classic {
		settings.MaxError = cmp.Or(settings.MaxError, start.ErrorLimit.Rate)
	}
	objective, err := task.NewObjective(t, settings, known)
	if err != nil {
		return nil, err
	}
	s := &trainer{Search: climb.New(model, settings, objective), task: t, owesConfidence: settings.NeedsConfidence() || prompts.HasConfidence(start)}
	s.start = s.startingPrompt(start, known)
	s.Start, s.OwnText = s.Candidate(s.start), strings.TrimSpace(start.Text) != "" || len(start.Turns) > 0
	s.Hooks, s.Moves = s.hooks(), func(state *climb.State) []climb.Move { return slices.Concat(move.Common(state), t.Mutate(state)) }
	if settings.Edit != nil {
		s.onlyEdit(*settings.Edit)
	}
	if _, err := s.start.Compile(); err != nil {
		return nil, fmt.Errorf("%w: %w", climb.ErrSettings, err)
	}
	if start.HasOwnFormat() && settings.Edit == nil && !settings.TextOnly {
		s.Note("Replies keep the prompt's own format, so only its words were tuned: a calibration or a classifier would not write that format.")
	}
	if s.start.Graded && settings.NeedsConfidence() {
		return nil, fmt.Errorf("%w: an error limit and a larger model are for labels and fields, and a grade that is one off is hardly an error: leave them out", climb.ErrSettings)
	}
	s.divide(split)
	s.offered, s.unfit = s.sources()
	if settings.NeedsConfidence() && !s.canGiveConfidence() {
		return nil, fmt.Errorf("%w: %s needs answers with a confidence. %s", climb.ErrSettings, map[bool]string{true: "an error limit", false: "a larger model"}[settings.MaxError > 0], s.whyNoConfidence())
	}
	return s.Search, nil
}

func (s *trainer) whyNoConfidence() string {
	switch {
	case !s.start.Shape().IsListed():
		return "The answers here are free text, which has none: leave it out"
	case s.Settings.TrainsClassifier() && len(s.start.Fields) > 0:
		return strings.Join(s.unfit, " ") + " A field gets one only from a tagger: leave it out, or tune the other fields alone"
	}
	return "Give at least 10 rows (2 for each label, if only the model is used), and do not ask for a plain prompt"
}

func (s *trainer) canGiveConfidence() bool {
	return s.Settings.TrainsClassifier() && prompts.Covers(s.start, s.offered) ||
		!s.Settings.Plain && !s.Settings.Classic && prompts.Calibrated(s.calibratedIfPossible(s.start.Uncalibrated()))
}

// startingPrompt shapes start, and takes from it what this search may not use.
func (s *trainer) startingPrompt(start prompt.Prompt, rows []dataset.Row) prompt.Prompt {
	p := task.Shaped(s.task, start, rows, s.Settings.Classic || s.Settings.AsIs)
	if _, ok := s.task.(task.Builtin); ok && len(p.Fields) > 0 && !s.Settings.Plain && !s.Settings.Classic {
		p = withVerbatim(p, rows)
	}
	if slices.Equal(start.FieldNames(), p.FieldNames()) && !slices.EqualFunc(start.Fields, p.Fields, sameReading) {
		s.Note("The starting prompt's fields were given the types and checks that the rows show, so it may answer differently from the stored version.")
	}
	if p.PerField || p.Calibration != nil && slices.ContainsFunc(p.Calibration.Classes, func(c prompt.Class) bool { return c.Words != nil }) {
		s.Note("The starting version asks for each field separately, or weighs words in its calibration. That can no longer be trained, so the search starts without it.")
		p = prompts.ModelAlone(p).Uncalibrated()
		p.PerField = false
		editFields(&p, func(f *prompt.Field) { f.Span, f.Never, f.Choices = 0, nil, nil })
	}
	if model, digest, ok := p.FittedOn(); ok && digest != s.Settings.Model.Digest {
		s.Note("The starting prompt's calibration was made for another build of the model (%s), so it was left out.", model)
		p = p.Uncalibrated()
	}
	if name := s.missingModel(p); name != "" {
		s.Note("The starting prompt's trained parts need %s, in the same build as before. This search does not use it, so they were left out.", name)
		if p = retrievingByWords(prompts.ModelAlone(p)); p.Graded {
			p = p.Uncalibrated()
		}
	}
	before := candidateKey(p)
	if !s.Settings.TrainsClassifier() && len(p.Sources) > 0 {
		p = prompts.ModelAlone(p)
	}
	if !s.Settings.TrainsClassifier() && p.Calibration != nil && p.Calibration.Grades != nil && len(p.Calibration.Grades.Compared) > 0 {
		p = p.Uncalibrated()
	}
	if s.Settings.Reason == climb.ReasonNever {
		p = withoutReasoning(p)
	}
	if s.Settings.Plain || s.Settings.Classic {
		p, _ = p.Portable(prompt.AsText)
	}
	if shots := max(s.Settings.Shots, 0); s.Settings.Shots != 0 && prompts.ShotsIn(p) > shots {
		p = prompts.WithoutRetrieval(p.Uncalibrated())
		p.Examples = p.Examples[:min(len(p.Examples), shots)]
	}
	if candidateKey(p) != before {
		s.Note("The parts of the starting prompt that these settings do not allow were left out.")
	}
	return p
}

// missingModel names an embedding model or larger model that p needs, and the settings do not give.
func (s *trainer) missingModel(p prompt.Prompt) string {
	if source, now := prompts.EmbeddingOf(p), s.Settings.EmbedModel; source != nil && (s.Settings.Embedder == nil || source.Model != now.Name ||
		source.Digest != now.Digest || source.ServerID != "" && source.ServerID != now.ServerID) {
		return source.Model
	}
	for _, stage := range p.Stages {
		if stage.Model != "" && stage.Model != s.Settings.EscalateModel.Name {
			return stage.Model
		}
	}
	return ""
}

// withoutReasoning returns p without reasoning, and without what was fitted on it.
func withoutReasoning(p prompt.Prompt) prompt.Prompt {
	if prompts.AlwaysReasons(p) {
		p = p.Uncalibrated()
		p.ReasonTokens = 0
	} else if p.Reasons() {
		p = prompts.ModelAlone(p)
	}
	return p
}

// retrievingByWords returns p with no need of embeddings for its retrieval.
func retrievingByWords(p prompt.Prompt) prompt.Prompt {
	if p.Retrieval != nil {
		p.Retrieval = new(*p.Retrieval)
		p.Retrieval.Embedding = nil
	}
	return p
}
