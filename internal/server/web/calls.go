package web

import (
	_ "embed"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
)

//go:embed calls.tmpl
var callSource string

// Each value is written as a literal of its language: JSON's strings are Python's too.
var callTemplates = template.Must(template.New("").Funcs(template.FuncMap{
	"shell": func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" },
	"json":  value.JSON,
	"go":    strconv.Quote,
}).Parse(callSource))

// A call is a program that asks a version for one answer.
type call struct{ Language, Note, Code string }

// callsFor writes the calls for a ref, to this server as the request reached it. None holds the token.
func (s *server) callsFor(r *http.Request, v catalog.Version, ref string) ([]call, error) {
	scheme := "http"
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https"
	}
	input := prompt.Values{}
	for _, name := range v.Prompt.InputNames() {
		input[name] = "your text"
	}
	data := map[string]any{
		"URL":  scheme + "://" + r.Host + "/api/v1/prompts/" + url.PathEscape(ref) + "/run?model=" + url.QueryEscape(v.Model),
		"Body": map[string]any{"input": input}, "Input": input, "Token": s.Shared(),
		"Ref": ref, "Model": v.Model, "Catalog": filepath.Base(s.App.Catalog), "OpenAI": s.Servers.Task.API == spec.APIOpenAI,
		"Member": answerMember(v.Prompt),
	}
	calls := []call{
		{Language: "curl", Note: "Asks this server."},
		{Language: "Python", Note: "Asks this server, with the standard library alone."},
		{Language: "Go", Note: "Reads a copy of the catalog, and asks the model server itself."},
	}
	for i := range calls {
		var code strings.Builder
		if err := callTemplates.ExecuteTemplate(&code, calls[i].Language, data); err != nil {
			return nil, err
		}
		calls[i].Code = code.String()
	}
	return calls, nil
}

// answerMember names the part of an answer that holds a prompt's result, as Go and JSON spell it.
func answerMember(p prompt.Prompt) (member struct{ Go, JSON string }) {
	switch p.Shape() {
	case prompt.OneLabel:
		member.Go = "Label"
	case prompt.SeveralLabels:
		member.Go = "Labels"
	case prompt.FieldValues:
		member.Go = "Fields"
	case prompt.ToolCalls:
		member.Go, member.JSON = "ToolCalls", "tool_calls"
		return member
	default:
		member.Go = "Text"
	}
	member.JSON = strings.ToLower(member.Go)
	return member
}
