// Package refine runs the loop of a generator and a critic on one answer, as a run that can be resumed.
package refine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/refine/mcptools"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/prompt"
	loop "github.com/prompttune/prompttune/tuner/refine"
)

// Settings hold all that a refine run needs to be replayed.
type Settings struct {
	Task    string       `json:"task"`
	Models  spec.Models  `json:"roles"`
	Scoring spec.Scoring `json:"scoring"`
	// Judge is set if a stored version is the critic.
	Judge        *runlog.Judge `json:"judge,omitempty"`
	Reference    string        `json:"reference,omitempty"`
	Generator    prompt.Prompt `json:"generator"`
	CriticPrompt string        `json:"critic_prompt,omitempty"`
	Drafts       int           `json:"drafts"`
	Seed         uint64        `json:"seed"`
	Limits       loop.Limits   `json:"limits"`
	Interactive  bool          `json:"interactive,omitempty"`

	MCP         []string      `json:"mcp,omitempty"`
	Tools       []string      `json:"tools,omitempty"`
	ToolTimeout time.Duration `json:"tool_timeout"`
	Dir         string        `json:"dir"`

	// CriticDigest is that of the critic's or the judge's model.
	CriticDigest string `json:"critic_digest,omitempty"`
	// Answers are what people have said so far, in order.
	Answers []loop.Decision `json:"answers,omitempty"`
}

// UnmarshalJSON also reads the settings in a run log of format 1.
func (s *Settings) UnmarshalJSON(data []byte) error {
	type current Settings
	if err := json.Unmarshal(data, (*current)(s)); err != nil || s.Models.Task.Name != "" {
		return err
	}
	var former struct {
		Model   string
		Models  spec.FormerServer
		Scoring spec.FormerScoring
	}
	err := json.Unmarshal(data, &former)
	s.Models = former.Models.With(former.Model, former.Scoring)
	return err
}

// A Step is the event for a step of the loop.
type Step struct {
	loop.Step
	SeveralDrafts bool
}

// usesScorer reports whether a scorer is the critic.
func (s Settings) usesScorer() bool {
	return len(s.Scoring.Scorers) > 0 || cmp.Or(s.Scoring.Judge, s.Scoring.JudgeBest, s.Scoring.JudgeMode, s.Scoring.JudgeTemplate, s.Reference) != ""
}

// A Request asks for one answer, improved by a generator and a critic.
type Request struct {
	Settings
	// From and CriticFrom name versions that give the two roles their prompts.
	From, CriticFrom string
}

// A Result is a refine run's result, as it is stored and as --json writes it.
type Result struct {
	Run   string       `json:"run"`
	Model string       `json:"model"`
	State runlog.State `json:"state"`
	// Judge is set if a stored version was the critic.
	Judge *runlog.Judge `json:"judge,omitempty"`
	loop.Result
}

// Run begins a refine run. Once it has begun, there is a result even beside an error.
func Run(ctx context.Context, a app.App, req Request) (*Result, error) {
	temperature := req.Generator.Options.Temperature
	switch {
	case req.Limits.MaxIterations < 1 || req.Drafts < 1:
		return nil, app.Invalidf("--max-iterations and --drafts must be at least 1")
	case !(temperature >= 0 && temperature <= 2):
		return nil, app.Invalidf("--temperature must be from 0 to 2")
	case req.ToolTimeout <= 0:
		return nil, app.Invalidf("--tool-timeout must be a time above zero, such as 90s")
	case req.usesScorer() && req.CriticPrompt+req.CriticFrom != "":
		return nil, app.Invalidf("a scorer is the critic here, and has no use for the critic's prompt; a judge takes --judge-prompt-file")
	}
	if req.From != "" {
		v, err := versionForRole(ctx, a, req.From, req.Models.Task.Name)
		if err != nil {
			return nil, err
		}
		req.Models.Task.Name, req.Generator = cmp.Or(req.Models.Task.Name, v.Model), v.Prompt
		req.Generator.Options.Temperature = cmp.Or(temperature, v.Prompt.Options.Temperature)
	}
	if req.CriticFrom != "" {
		v, err := versionForRole(ctx, a, req.CriticFrom, cmp.Or(req.Models.Judge.Name, req.Models.Task.Name))
		if err != nil {
			return nil, err
		}
		req.CriticPrompt = v.Prompt.Text
	}
	req.Generator.Options, req.Dir = req.Models.Options(req.Generator.Options), a.Dir

	r := &refinement{Session: models.New(a, req.Models), stored: req.Settings}
	defer r.Close()
	if err := r.connectAll(ctx); err != nil {
		return nil, err
	}
	run := runlog.Run{Kind: runlog.KindRefine, Name: runlog.KindRefine, Model: r.model.Info.Name, Digest: r.model.Info.Digest, Source: models.Excerpt(req.Task, 60)}
	if _, err := r.Begin(ctx, func(log *runlog.Log) (*runlog.Session, error) { return log.Begin(ctx, run, r.stored) }); err != nil {
		return nil, err
	}
	return r.finish(ctx)
}

// versionForRole reads a version for the model, or else for the name's only one.
func versionForRole(ctx context.Context, a app.App, ref, model string) (catalog.Version, error) {
	v, err := a.Version(ctx, ref, model)
	if errors.Is(err, catalog.ErrNotFound) {
		if other, otherErr := a.Version(ctx, ref, ""); otherErr == nil {
			a.Notef("note: using %s, which is stored for %s", other.ID().Ref(), other.Model)
			return other, nil
		}
	}
	return v, err
}

// A refinement is one process's work on a refine run.
type refinement struct {
	*models.Session
	stored   Settings
	settings loop.Settings
	model    models.Model

	replayed int // steps that are not sent again
	steps    int
	asked    int
}

// connectAll finds the models and starts the programs. It stores nothing and calls no model.
func (r *refinement) connectAll(ctx context.Context) (err error) {
	const patience = 3 // how often the critic may name one fault before an interactive run asks
	s := &r.stored
	r.settings = loop.Settings{Criteria: s.Scoring.Criteria, Generator: s.Generator, Drafts: s.Drafts, Seed: s.Seed, Limits: s.Limits}
	if s.Interactive {
		r.settings.Patience = patience
	}
	if err := r.settings.Check(s.Task); err != nil {
		return err
	}
	if r.model, err = r.Connect(ctx, spec.Task, s.Models.Task.Name); err != nil {
		return err
	}
	if err := r.connectCritic(ctx); err != nil {
		return err
	}
	if err := r.startTools(ctx); err != nil {
		return err
	}
	return r.settings.Check(s.Task)
}

func (r *refinement) connectCritic(ctx context.Context) error {
	s := &r.stored
	if s.usesScorer() {
		named, err := r.NewScorer(ctx, &s.Scoring, s.Models.Task.Name, strings.TrimSpace(s.Reference) != "")
		r.settings.Critic = loop.ScorerCritic{Scorer: named.Scorer, Threshold: s.Scoring.PassThreshold, Reference: s.Reference}
		if s.CriticDigest, s.Judge = named.JudgeInfo.Digest, named.Version; err != nil {
			return err
		}
		return named.CheckInputs(r.App, []dataset.Row{{Want: map[string]string{dataset.Answer: s.Reference}}})
	}
	model, err := r.Connect(ctx, spec.Judge, cmp.Or(s.Models.Judge.Name, s.Models.Task.Name))
	r.settings.Critic = loop.ModelCritic{Model: model, Template: s.CriticPrompt, ContextSize: s.Generator.Options.ContextSize}
	s.CriticDigest = model.Info.Digest
	return err
}

func (r *refinement) startTools(ctx context.Context) error {
	s := r.stored
	var names []string
	for _, command := range s.MCP {
		server, err := mcptools.Start(ctx, command, mcptools.Options{Dir: s.Dir, Timeout: s.ToolTimeout, Version: r.Release})
		if err != nil {
			return app.Invalidf("--mcp %q: %w", command, err)
		}
		r.Hold(server)
		for _, tool := range server.Tools {
			if names = append(names, tool.Name); len(s.Tools) == 0 || slices.Contains(s.Tools, tool.Name) {
				r.settings.Tools = append(r.settings.Tools, r.recorded(tool))
			}
		}
	}
	for _, name := range s.Tools {
		if !slices.Contains(names, name) {
			return app.Invalidf("--tools: there is no tool %q; the servers of --mcp have %s", name, cmp.Or(strings.Join(names, ", "), "none"))
		}
	}
	return nil
}

// recorded returns a tool whose results and errors the run keeps, so that a replay calls nothing twice.
func (r *refinement) recorded(tool loop.Tool) loop.Tool {
	type outcome struct {
		Text   string
		Failed bool
	}
	call := func(ctx context.Context, arguments json.RawMessage) (string, error) {
		got, err := runlog.Recorded(ctx, r.Log, "tool "+tool.Name, []any{r.steps, arguments}, func() (outcome, error) {
			text, err := tool.Call(ctx, arguments)
			if err != nil {
				return outcome{err.Error(), true}, ctx.Err()
			}
			return outcome{text, false}, nil
		})
		if got.Failed {
			return "", errors.New(got.Text)
		}
		return got.Text, err
	}
	return loop.Tool{Tool: tool.Tool, Call: call}
}

// finish runs the loop from its start. What the session has recorded is not asked for again.
func (r *refinement) finish(ctx context.Context) (*Result, error) {
	r.settings.Ask, r.settings.OnStep = r.ask, r.onStep
	result, cause := loop.Run(ctx, r.model, r.stored.Task, r.settings)
	out := &Result{Run: r.Log.Run.ID, Model: r.model.Info.Name, State: r.state(ctx, result, cause), Judge: r.stored.Judge, Result: result}
	if err := errors.Join(r.Log.SaveResult(ctx, out), r.Log.End(ctx, out.State, cause)); err != nil {
		return nil, errors.Join(cause, err)
	}
	return out, cause
}

func (r *refinement) onStep(step loop.Step) error {
	if r.steps++; r.steps <= r.replayed {
		return nil
	}
	r.Send(Step{step, r.stored.Drafts > 1})
	if c := step.Critique; !r.stored.usesScorer() && c != nil && c.Accepted && c.Score > 0 && c.Score < 0.5 { // small models do this
		r.Warnf("the critic accepts a draft that it scores low, so do not rely on it: use a larger --judge-model, or a --scorer")
	}
	return nil
}

func (r *refinement) state(ctx context.Context, result loop.Result, cause error) runlog.State {
	switch {
	case cause != nil && ctx.Err() != nil:
		return runlog.Interrupted
	case cause != nil:
		return runlog.Failed
	case result.Accepted:
		return runlog.Done
	case result.StopReason == loop.StopNeedsInput || r.stored.Interactive:
		return runlog.Waiting
	}
	return runlog.Stopped
}

// ask replays the stored answers, and past their end asks the user.
func (r *refinement) ask(ctx context.Context, soFar loop.Result) (answer loop.Decision, err error) {
	if r.asked++; r.asked <= len(r.stored.Answers) {
		return r.stored.Answers[r.asked-1], nil
	}
	if r.stored.Interactive && r.AskAboutDraft != nil {
		answer = r.AskAboutDraft(ctx, soFar)
	}
	if answer == (loop.Decision{}) {
		return answer, nil
	}
	r.stored.Answers = append(r.stored.Answers, answer)
	return answer, r.save(ctx, true, len(soFar.Steps))
}

// save stores the settings, and their last answer as the run's feedback if it is new.
func (r *refinement) save(ctx context.Context, newAnswer bool, afterStep int) error {
	if err := r.Log.SaveSettings(ctx, r.stored); err != nil || !newAnswer {
		return err
	}
	return r.Log.AddFeedback(ctx, afterStep, r.stored.Answers[len(r.stored.Answers)-1].Feedback)
}
