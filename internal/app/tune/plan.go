package tune

import (
	"encoding/json"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/eval"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/teach"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// Settings are what a tuning run stores. With its rows, replies and feedback, they decide the run.
type Settings struct {
	// Spec has its defaults filled in. A role that it names no model for has none, or is played by the task's.
	Spec spec.Spec `json:"spec"`
	Plan Plan      `json:"plan"`
	// Found describes each role's model as it was when the run began.
	Found map[string]llm.Info `json:"models"`
	// JudgeTest is set once the run has tested its judge.
	JudgeTest *models.JudgeTest `json:"judge_test,omitempty"`
}

// A Plan is what the data and the catalog added to a spec.
type Plan struct {
	Task  eval.Task     `json:"task"`
	Start prompt.Prompt `json:"start"`
	// From is the version that Start was taken from, if any.
	From catalog.ID `json:"from,omitzero"`
	// Files are those of From.
	Files source.Files `json:"files,omitempty"`
	// Lesson is set in a run that has a teacher.
	Lesson *teach.Lesson `json:"lesson,omitempty"`
	// Message is that of an [Edit].
	Message string `json:"message,omitempty"`
	// Previous was the name's best version when the run began, if it had one.
	Previous catalog.ID `json:"previous,omitzero"`
	// Contends marks one of several models' runs. It does not move the tag itself, since another may be chosen.
	Contends bool `json:"contends,omitempty"`
	// Columns, DataHash and Scorer are stored with each score.
	Columns  []string `json:"columns,omitempty"`
	DataHash string   `json:"data_hash"`
	Scorer   string   `json:"scorer,omitempty"`
	// TestedBefore marks a run that was extended after it had its verdict.
	TestedBefore bool `json:"tested_before,omitempty"`
}

// UnmarshalJSON also reads the settings in a run log of format 1, which have no spec.
func (s *Settings) UnmarshalJSON(data []byte) error {
	type current Settings
	if err := json.Unmarshal(data, (*current)(s)); err != nil || s.Spec.Models.Task.Name != "" {
		return err
	}
	var former struct {
		Plan struct {
			Settings    tuner.Settings
			Tag         string
			Interactive bool
		}
		Model         string
		Server        spec.FormerServer
		Scorer        spec.FormerScoring
		MutatorModel  string     `json:"mutator_model"`
		MutatorServer spec.Model `json:"mutator_server"`
		EmbedModel    string     `json:"embed_model"`
		EscalateModel string     `json:"escalate_model"`
	}
	err := json.Unmarshal(data, &former)
	m := former.Server.With(former.Model, former.Scorer)
	m.Mutator = former.MutatorServer
	m.Mutator.Name, m.Embedder.Name, m.Escalation.Name = former.MutatorModel, former.EmbedModel, former.EscalateModel
	s.Spec = spec.Spec{Search: former.Plan.Settings, Tag: former.Plan.Tag, Interactive: former.Plan.Interactive, Scoring: former.Scorer.Scoring, Models: m}
	return err
}
