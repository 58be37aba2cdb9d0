package models

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Describe lets a prompt tell whether the model is still the one that it was tuned on.
func (m Model) Describe(context.Context) (llm.Info, error) { return m.Info, nil }

// PromptOf returns a version's prompt as it is run on a server. Stages that were stored
// without their model's digest get the one that the version was scored with.
func PromptOf(v catalog.Version, m spec.Models) prompt.Prompt {
	p, score := v.Prompt, v.Score()
	p.Options, p.Stages = m.Options(p.Options), slices.Clone(p.Stages)
	for i, stage := range p.Stages {
		if score != nil && stage.Name == prompt.StageModel && len(stage.Stacks) > 0 {
			p.Stages[i].Digest = cmp.Or(stage.Digest, score.Digest)
		}
	}
	return p
}

// ChangedWarning returns a warning if any part of v was fitted on other weights than the model has, or else "".
func (m Model) ChangedWarning(v catalog.Version) string {
	changed := func(s prompt.Stage) bool {
		return s.Name == prompt.StageModel && s.Digest != "" && s.Digest != m.Info.Digest
	}
	if warning := m.StaleWarning(v); warning != "" || !slices.ContainsFunc(v.Prompt.Stages, changed) {
		return warning
	}
	return fmt.Sprintf("%s has changed since %s was tuned on it (its digest differs), so answers that use it are marked unsure: tune --from %[2]s fits it anew", v.Model, v.ID().Ref())
}

// A Fit says whether a version's calibration holds for a model.
type Fit int

const (
	Fits         Fit = iota // it was fitted on this model, or there is none
	ModelChanged            // it was fitted on other weights of this name
	OtherModel
)

// Fit says whether a version's calibration holds for the model.
func (m Model) Fit(v catalog.Version) Fit {
	switch name, digest, calibrated := v.Prompt.FittedOn(); {
	case !calibrated || m.Chat == nil || digest != "" && digest == m.Info.Digest:
		return Fits
	case modelname.Key(cmp.Or(name, v.Model)) != modelname.Key(m.Info.Name):
		return OtherModel
	case digest != "":
		return ModelChanged
	}
	return Fits
}

// StaleWarning returns a warning if v was calibrated on other weights than the model has, or else "".
func (m Model) StaleWarning(v catalog.Version) string {
	if m.Fit(v) == Fits {
		return ""
	}
	return fmt.Sprintf("%s has changed since %s was calibrated to it (its digest differs): tune --from %[2]s fits the calibration anew", v.Model, v.ID().Ref())
}
