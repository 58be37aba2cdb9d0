package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
)

// Describe lets a prompt tell whether the model is still the one that it was tuned on.
func (m Model) Describe(context.Context) (llm.Info, error) { return m.Info, nil }

// PromptOf returns a version's prompt as it is run on a server. Stages that were stored
// without their model's digest get the one that the version was scored with.
func PromptOf(v catalog.Version, server Server) prompt.Prompt {
	p, score := v.Prompt, v.Score()
	p.Options, p.Stages = server.Options(p.Options), slices.Clone(p.Stages)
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
