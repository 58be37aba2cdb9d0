// Package spec says what a job is. The flags, the task file, the Go API and the web
// form each fill in a [Spec], [Spec.Check] checks it, and the run stores it.
//
// A field has one name everywhere: it is the flag, and the key in a task file. Messages
// write it as --name, and a front end that has no flags rewords that with [Reword].
package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/tuner"
)

// A Spec is a tuning job. Start from [Default].
type Spec struct {
	// Data holds the labelled rows, and Test, if it is named, the test rows. Read says how both are read.
	Data data.Source     `json:"data,omitzero"`
	Test data.Source     `json:"test,omitzero"`
	Read dataset.Options `json:"read,omitzero"`

	// Name is what versions are stored under. The default is that of From, or of the data file.
	Name string `json:"name,omitempty"`
	// Tag is moved to the result, if that is better than its start and no worse than the versions that hold the tag.
	Tag string `json:"tag,omitempty"`

	// The search starts from the stored version From, or from Prompt, which may be chat messages
	// in JSON, or else from a text written from the task. FromModel picks one of From's models.
	From      string `json:"from,omitempty"`
	FromModel string `json:"from_model,omitempty"`
	Prompt    string `json:"prompt,omitempty"`
	// Files are the user's files that the start comes from. Each version keeps them, with its own texts in them.
	// With Write, only what they can hold is tuned, and a better result is written back to them.
	Files source.Files `json:"files,omitempty"`
	Write bool         `json:"write,omitempty"`
	// Program, if it is given, answers the rows, and its texts are what is tuned: those of Files, or of From.
	Program Program `json:"program,omitzero"`
	// Answers says in what form the starting prompt answers.
	Answers ownprompt.Format `json:"answers,omitzero"`

	// TeacherCalls limits the rows that the teacher is asked about, those that it is scored on included.
	TeacherCalls int `json:"teacher_calls,omitempty"`

	Search      tuner.Settings `json:"search"`
	Interactive bool           `json:"interactive,omitempty"`
	Scoring     Scoring        `json:"scoring"`
	Models      Models         `json:"models"`
}

// Default returns a spec that lacks only its data and its model.
func Default() Spec {
	return Spec{TeacherCalls: 1000, Search: tuner.Settings{MaxIterations: 20, Target: 1, MaxExamples: 5, Reason: tuner.ReasonAuto}, Scoring: DefaultScoring, Models: DefaultModels}
}

// Check reports a field that cannot be used, or that another would leave without effect. It reads no file and asks no server.
func (s Spec) Check() error {
	if s.Name != "" {
		if err := refs.CheckName(s.Name); err != nil {
			return err
		}
	}
	if s.Tag != "" {
		if err := refs.CheckTag(s.Tag); err != nil {
			return err
		}
	}
	return cmp.Or(s.checkValues(), s.checkConflicts(), s.Program.Check(), s.Models.Check())
}

func (s Spec) checkValues() error {
	switch search := s.Search; {
	case !(search.Target > 0 && search.Target <= 1):
		return app.Invalidf("--target must be above 0 and at most 1, such as 0.9 for 90%%")
	case !(search.MaxError >= 0 && search.MaxError < 1):
		return app.Invalidf("--max-error must be above 0 and below 1, such as 0.05 for 5%%")
	case search.MaxExamples < 1:
		return app.Invalidf("--max-examples must be at least 1")
	case !slices.Contains([]string{tuner.ReasonAuto, tuner.ReasonAlways, tuner.ReasonNever}, search.Reason):
		return app.Invalidf("--reason takes auto, always or never, not %q", search.Reason)
	case s.Write && len(s.Files) == 0:
		return app.Invalidf("--write puts the result back into your file: name that with --prompt-file or --tools")
	case s.Program.Given() && s.From == "" && len(s.Files.OfKind(source.KindText)) == 0:
		return app.Invalidf("--program needs the files that it reads its prompts from: give --prompt-file for each")
	case s.Models.Teacher.Name != "" && s.TeacherCalls < 1:
		return app.Invalidf("--teacher-calls must be at least 1")
	case s.Models.Teacher.Name == "" && s.Models.Teacher.HasServer():
		return app.Invalidf("--teacher-host and --teacher-api need --teacher-model")
	case s.FromModel != "" && s.From == "":
		return app.Invalidf("--from-model needs --from")
	}
	return checkLimits(s.Search)
}

func checkLimits(s tuner.Settings) error {
	switch {
	case s.MaxIterations < 1:
		return app.Invalidf("--max-iterations must be at least 1, which only scores the starting prompt")
	case s.MaxCalls < 0 || s.MaxTokens < 0 || s.MaxTime < 0:
		return app.Invalidf("--max-calls, --max-tokens and --max-time cannot be negative")
	}
	return nil
}

// conflicts lists the settings that cannot go together: any of the first with any of the second.
var conflicts = []struct {
	first, second []string
	why           string
}{
	{[]string{"--prompt"}, []string{"--from"}, "%s and %s each give the prompt to start from"},
	{[]string{"--prompt", "--schema", "--labels-file", "--tools", "--shots", "--reason always", "--max-error", "--escalate-model", "--embed-model", "--embed-host"}, []string{"--program"},
		"%s is for a prompt that prompttune sends, and %s tunes only the texts in the program's files"},
	{[]string{"--embed-model", "--embed-host", "--embed-api"}, []string{"--model-only", "--plain", "--classic", "--embed-model none"}, "%s is for embeddings, which %s does without"},
	{[]string{"--max-error", "--escalate-model"}, []string{"--plain", "--classic"}, "%s needs answers with a confidence, which %s does without"},
	{[]string{"--max-error", "--shots", "--embed-model"}, []string{"--schema", "--answer-field"}, "%s has no use with %s, since with your own answer format only the text is tuned"},
	{[]string{"--reason always"}, []string{"--plain"}, "%s takes two requests a row, and %s allows only a prompt that can be pasted as one"},
	{[]string{"--reason always", "--shots"}, []string{"--classic"}, "%s adds to the prompt, and %s only rewrites its text"},
	{[]string{"--test"}, []string{"--classic"}, "%s names rows to hold out, and %s holds nothing out (score it afterwards with prompttune eval)"},
	{[]string{"--shots", "--labels-file", "--reason always", "--max-error", "--escalate-model", "--embed-model"}, []string{"--write"}, "%s adds something that your file cannot hold, and %s tunes only the text in it"},
	{[]string{"--write"}, []string{"--classic"}, "%s needs a verdict on held-out rows, and %s holds nothing out (prompttune export --format source gives its result as your file)"},
	{[]string{"--shots"}, []string{"--reason always"}, "%s adds examples, which would teach the model to skip the reasoning of %s"},
}

func (s Spec) checkConflicts() error {
	search, embedder := s.Search, s.Models.Embedder
	on := map[string]bool{
		"--prompt": s.Prompt != "", "--from": s.From != "", "--test": s.Test.Name != "",
		"--program": s.Program.Given(), "--write": s.Write, "--labels-file": len(s.Answers.Labels) > 0,
		"--schema": s.Answers.Schema != "", "--answer-field": s.Answers.AnswerField != "",
		"--model-only": search.ModelOnly, "--plain": search.Plain, "--classic": search.Classic,
		"--shots": search.Shots > 0, "--max-error": search.MaxError > 0, "--reason always": search.Reason == tuner.ReasonAlways,
		"--embed-model": embedder.Named(), "--embed-model none": embedder.Name == NoModel, "--embed-host": embedder.Host != "", "--embed-api": embedder.API != "",
		"--escalate-model": s.Models.Escalation.Named(),
	}
	firstOn := func(fields []string) int {
		return slices.IndexFunc(fields, func(field string) bool { return on[field] })
	}
	for _, c := range conflicts {
		if i, j := firstOn(c.first), firstOn(c.second); i >= 0 && j >= 0 {
			return app.Invalidf(c.why+": choose one", c.first[i], c.second[j])
		}
	}
	return nil
}

// fieldOrQuote matches a field's name, or a quoted text, which is the user's own whatever it holds.
var fieldOrQuote = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B--[a-z]+(?:-[a-z]+)*`)

// Reword replaces each field that a message names with what word makes of its name, such as "max-error".
func Reword(message string, word func(field string) string) string {
	return fieldOrQuote.ReplaceAllStringFunc(message, func(match string) string {
		if field, ok := strings.CutPrefix(match, "--"); ok {
			return word(field)
		}
		return match
	})
}
