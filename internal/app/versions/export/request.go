package export

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/versions/archive"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/llm/ollama"
	"github.com/prompttune/prompttune/prompt"
)

// requestFile is the request format, which docs/reference/exports.md describes.
type requestFile struct {
	Format int `json:"prompttune_request"`
	catalog.ID
	Inputs        prompt.Values     `json:"inputs"`
	ControlTokens string            `json:"control_tokens"`
	Requests      []json.RawMessage `json:"requests"`
	Answer        answer            `json:"answer"`
	Lost          []string          `json:"lost"`
}

// answer is what it takes to read the replies.
type answer struct {
	Labels       []string                       `json:"labels,omitempty"`
	Multilabel   bool                           `json:"multilabel,omitempty"`
	Positive     string                         `json:"positive,omitempty"`
	Calibration  *prompt.Calibration            `json:"calibration,omitempty"`
	Fields       []string                       `json:"fields,omitempty"`
	Types        map[string]string              `json:"types,omitempty"`
	Verbatim     []string                       `json:"verbatim,omitempty"`
	VerbatimKeys map[string][]string            `json:"verbatim_keys,omitempty"`
	PerField     bool                           `json:"per_field,omitempty"`
	Presence     map[string]*prompt.Calibration `json:"presence,omitempty"`
	AnswerField  string                         `json:"answer_field,omitempty"`
	MinOverlap   float64                        `json:"min_overlap,omitempty"`
}

// Request returns the bodies that a version posts to Ollama's /api/chat, with a
// marker in the place of each input, and what it takes to read the replies.
func Request(v catalog.Version) (Export, error) {
	var e Export
	p := e.portable(v.Prompt, prompt.AsRequests)
	requests, markers, err := renderOpen(p)
	if err != nil {
		return Export{}, err
	}
	f := requestFile{
		Format: 1, ID: v.ID(), Inputs: markers, ControlTokens: template.ControlTokens, Lost: append([]string{}, e.Lost...),
		Answer: answer{
			Labels: p.LabelNames(), Multilabel: p.Multilabel, Positive: p.Positive, Calibration: p.Calibration,
			Fields: p.FieldNames(), Types: map[string]string{}, VerbatimKeys: map[string][]string{},
			PerField: p.PerField, Presence: map[string]*prompt.Calibration{}, MinOverlap: p.MinOverlap, AnswerField: p.AnswerField,
		},
	}
	for _, field := range p.Fields {
		if field.Type != "" {
			f.Answer.Types[field.Name] = field.Type
		}
		if len(field.VerbatimKeys) > 0 {
			f.Answer.VerbatimKeys[field.Name] = field.VerbatimKeys
		}
		if field.Verbatim {
			f.Answer.Verbatim = append(f.Answer.Verbatim, field.Name)
		}
		if field.Presence != nil && p.PerField {
			f.Answer.Presence[field.Name] = field.Presence
		}
	}
	for _, req := range requests {
		body, err := ollama.RequestBody(v.Model, req)
		if err != nil {
			return Export{}, err
		}
		f.Requests = append(f.Requests, body)
	}
	e.Data, err = archive.Indent(f)
	return e, err
}

// renderOpen renders p with a marker for each input that occurs nowhere else in the messages.
func renderOpen(p prompt.Prompt) ([]llm.Request, prompt.Values, error) {
	closed, _, err := render(p, func(string) string { return " " })
	if err != nil {
		return nil, nil, err
	}
	var messages []llm.Message
	for _, req := range closed {
		messages = append(messages, req.Messages...)
	}
	return render(p, func(name string) string {
		name = template.Defuse(name)
		for slices.ContainsFunc(messages, func(m llm.Message) bool { return strings.Contains(m.Content, "{{"+name+"}}") }) {
			name += "#"
		}
		return "{{" + name + "}}"
	})
}
