// Package prompttune tunes a prompt and stores it in one call, as the tune command does.
//
// An app that only runs stored prompts needs just package catalog. For a search
// on rows or models of your own that stores nothing, see package tuner.
package prompttune

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/errkind"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// A Job says what to tune. Only Data and Model must be set. A field that is named
// like a flag of the tune command means the same.
type Job struct {
	// Data is the path of a labelled file, and Test that of the test rows if they have their own.
	Data, Test string
	Options    dataset.Options
	// Catalog is the path of the catalog, by default prompts.db. The run log is beside it.
	Catalog   string
	Name, Tag string
	// The search starts from the stored version From, or else from Prompt, which is a text or chat messages in JSON.
	From, Prompt string
	// Schema is the text of your own JSON schema for the reply, and Labels define the data's labels.
	Schema, AnswerField string
	Labels              []prompt.Label
	// Tools is the JSON of the tools that the rows call, as OpenAI, Ollama or MCP list them.
	Tools string
	// Model is on the server at Host, whose API is "ollama" (the default) or "openai".
	Model, Host, API, Key string
	// EmbedModel and EscalateModel are on the same server. With no EmbedModel, one that it has is used, unless that is "none".
	EmbedModel, EscalateModel string
	// TeacherModel, on the same server, labels up to TeacherCalls of the rows that have no label.
	TeacherModel string
	TeacherCalls int
	// Scorers and Criteria rate free text.
	Scorers  []string
	Criteria string
	// Settings steer the search. They are stored with the run, so the models and
	// functions among them must be nil.
	Settings tuner.Settings
}

// A Result is the end of a job.
type Result struct {
	tuner.Result
	// Version is the best one, as it is stored.
	Version catalog.Version
	// Run is the ID that the runs and resume commands take.
	Run string
	// Warnings name what may make the result wrong, such as a guess about the file.
	Warnings []string
}

// Tune reads and splits the data, searches, and stores each improvement with its
// scores and the record of the rows used. No row that the name or an ancestor has used is
// tested on. Once the run has begun, the result holds the best so far even beside an error.
func Tune(ctx context.Context, job Job) (result Result, err error) {
	defer func() {
		for i, warning := range result.Warnings {
			result.Warnings[i] = inGoTerms(warning)
		}
		if err != nil && inGoTerms(err.Error()) != err.Error() {
			err = jobError{err}
		}
	}()
	req, err := job.spec()
	if err != nil {
		return result, err
	}
	var mu sync.Mutex
	a := app.App{
		Catalog: cmp.Or(job.Catalog, "prompts.db"),
		Defaults: func(_, _ string) app.ServerDefaults {
			return app.ServerDefaults{HostSource: "Job.Host", Key: job.Key, KeySource: "Job.Key"}
		},
		OnEvent: func(e app.Event) {
			mu.Lock()
			defer mu.Unlock()
			switch e := e.(type) {
			case data.Data:
				result.Warnings = append(result.Warnings, e.Warnings...)
			case app.Warning:
				result.Warnings = append(result.Warnings, string(e))
			}
		},
	}
	tuned, err := tune.Run(ctx, a, req)
	if tuned == nil {
		return result, err
	}
	if result.Result, result.Run = tuned.Result, tuned.Run; tuned.Version > 0 {
		var readErr error
		result.Version, readErr = a.Version(context.WithoutCancel(ctx), fmt.Sprint(tuned.Name, "@", tuned.Version), tuned.Model)
		err = cmp.Or(err, readErr)
	}
	return result, err
}

func (job Job) spec() (spec.Spec, error) {
	s := spec.Default()
	defaults := s.Search
	s.Data, s.Test, s.Read = data.Source{Name: job.Data}, data.Source{Name: job.Test}, job.Options
	s.Name, s.Tag, s.From, s.Prompt = job.Name, job.Tag, job.From, job.Prompt
	s.Answers = ownprompt.Format{Schema: job.Schema, AnswerField: job.AnswerField, Labels: job.Labels}
	if job.Tools != "" {
		var err error
		if s.Answers.Tools, err = toolspec.Read(job.Tools); err != nil {
			return s, fmt.Errorf("%w: Tools: %w", tuner.ErrSettings, err)
		}
	}
	s.Models.Task = spec.Model{Name: job.Model, Host: job.Host, API: cmp.Or(job.API, spec.APIOllama)}
	s.Models.Embedder.Name, s.Models.Escalation.Name = job.EmbedModel, job.EscalateModel
	s.Models.Teacher.Name, s.TeacherCalls = job.TeacherModel, cmp.Or(job.TeacherCalls, s.TeacherCalls)
	s.Models.Concurrency = cmp.Or(job.Settings.Concurrency, s.Models.Concurrency)
	s.Scoring.Scorers, s.Scoring.Criteria = job.Scorers, job.Criteria
	s.Search = job.Settings
	s.Search.MaxIterations, s.Search.MaxExamples = cmp.Or(s.Search.MaxIterations, defaults.MaxIterations), cmp.Or(s.Search.MaxExamples, defaults.MaxExamples)
	s.Search.Target, s.Search.Reason = cmp.Or(s.Search.Target, defaults.Target), cmp.Or(s.Search.Reason, defaults.Reason)

	settings := reflect.ValueOf(job.Settings)
	for field, value := range settings.Fields() {
		if kind := value.Kind(); (kind == reflect.Func || kind == reflect.Interface) && !value.IsNil() {
			return s, fmt.Errorf("%w: Settings.%s cannot be stored with a run: leave it nil, or call tuner.Tune", tuner.ErrSettings, field.Name)
		}
	}
	if err := s.Check(); err != nil {
		return s, errkind.Errorf(tuner.ErrSettings, "%w", err)
	}
	return s, nil
}

// A jobError is an error whose message names fields of a [Job] where it would name flags: MaxError for --max-error.
type jobError struct{ error }

func (e jobError) Unwrap() error { return e.error }

func (e jobError) Error() string { return inGoTerms(e.error.Error()) }

func inGoTerms(message string) string {
	return spec.Reword(message, func(field string) string {
		name := strings.ReplaceAll(cases.Title(language.English).String(field), "-", "")
		return cmp.Or(map[string]string{"Api": "API", "ContentColumn": "ContentColumns", "Scorer": "Scorers", "LabelsFile": "Labels"}[name], name)
	})
}
