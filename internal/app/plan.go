package app

import (
	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/scorer"
	"github.com/prompttune/prompttune/tuner"
)

// TuneSettings are what a tuning run stores, and all that a resume needs beside its rows.
type TuneSettings struct {
	// Format is tuneFormat, or 0 for a run from before searches joined evidence with the model.
	Format        int      `json:"format,omitempty"`
	Plan          Plan     `json:"plan"`
	Model         string   `json:"model"`
	Server        Server   `json:"server"`
	MutatorModel  string   `json:"mutator_model,omitempty"`
	MutatorServer Endpoint `json:"mutator_server,omitzero"`
	Scoring       Scoring  `json:"scorer"`
	// EmbedModel and EscalateModel are "" in a run that has none. In a request,
	// "" asks for the default, and [NoModel] for none.
	EmbedModel    string `json:"embed_model,omitempty"`
	EscalateModel string `json:"escalate_model,omitempty"`
	// Models describes each role's model as it was when the run began.
	Models map[string]llm.Info `json:"models"`
}

const tuneFormat = 1

// upgrade gives an older run the settings under which it replays as it ran.
func (s *TuneSettings) upgrade() {
	if s.Format == 0 {
		s.Plan.Settings.ModelOnly = true
	}
}

// A Plan is what a run was asked to do. With its rows, replies and feedback, it decides the run.
type Plan struct {
	Task  Task          `json:"task"`
	Start prompt.Prompt `json:"start"`
	// From is the version that Start was taken from, if any.
	From     catalog.ID     `json:"from,omitzero"`
	Settings tuner.Settings `json:"settings"`
	// Previous was the name's best version when the run began, if it had one.
	Previous catalog.ID `json:"previous,omitzero"`
	// Tag is moved to the best version if the verdict is "better", and the version is no worse than those that hold the tag.
	Tag string `json:"tag,omitempty"`
	// Contends marks one of several models' runs. It does not move the tag itself, since another may be chosen.
	Contends    bool `json:"contends,omitempty"`
	Interactive bool `json:"interactive,omitempty"`
	// Columns, DataHash and Scorer are stored with each score.
	Columns  []string `json:"columns,omitempty"`
	DataHash string   `json:"data_hash"`
	Scorer   string   `json:"scorer,omitempty"`
	// TestedBefore marks a run that was extended after it had its verdict.
	TestedBefore bool `json:"tested_before,omitempty"`
}

// A Task describes one of the five tuners.
type Task struct {
	dataset.Shape
	PassThreshold float64 `json:"pass_threshold,omitempty"`
}

// Tuner returns the tuner that t describes. Only a judged task needs a scorer.
func (t Task) Tuner(s scorer.Scorer) tuner.Task {
	switch t.Task {
	case dataset.Classification:
		// Rows that a stored prompt is scored on may bring more labels, which follow its two and count as wrong.
		return tuner.Classification(t.Labels[:min(2, len(t.Labels))], t.Positive)
	case dataset.Multiclass:
		return tuner.Multiclass(t.Labels)
	case dataset.Multilabel:
		return tuner.Multilabel(t.Labels)
	case dataset.Extraction:
		if t.Types == nil { // a run from before fields had types
			return tuner.Extraction(t.Fields)
		}
		return tuner.TypedExtraction(t.Fields, t.Types)
	}
	return tuner.Judged(s, t.PassThreshold)
}

func checkLimits(s tuner.Settings) error {
	switch {
	case s.MaxIterations < 1:
		return invalidf("--max-iterations must be at least 1, which only scores the starting prompt")
	case s.MaxCalls < 0 || s.MaxTokens < 0 || s.MaxTime < 0:
		return invalidf("--max-calls, --max-tokens and --max-time cannot be negative")
	}
	return nil
}
