package app

import (
	"cmp"
	"context"
	"io"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/bulk"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// Run answers one input with a version, on its own model. Beside
// [prompt.ErrUnusable], the answer holds the reply's text.
func (a App) Run(ctx context.Context, v catalog.Version, server Server, input prompt.Values) (prompt.Answer, error) {
	v.Prompt = PromptOf(v, server)
	model, err := (&resources{App: a}).connectFor(ctx, v, server)
	if err != nil {
		return prompt.Answer{}, err
	}
	return v.Prompt.Run(ctx, model, input)
}

// connectFor finds a version's model, and warns if it has changed since the version was tuned.
func (r *resources) connectFor(ctx context.Context, v catalog.Version, server Server) (Model, error) {
	if !AsksModel(v.Prompt) {
		return r.withoutChat(server), server.Check()
	}
	model, err := r.connect(ctx, server, v.Model)
	if warning := model.ChangedWarning(v); err == nil && warning != "" {
		r.send(Warning(warning))
	}
	return model, err
}

// AnswerJSON returns an answer as run --json, the JSON API and the MCP tool give it.
func AnswerJSON(v catalog.Version, answer prompt.Answer) map[string]any {
	p, out := v.Prompt, map[string]any{"name": v.Name, "model": v.Model, "version": v.Number, "text": answer.Text}
	if answer.Problem != "" {
		out["problem"] = answer.Problem
		return out
	}
	out["stage"], out["unsure"] = answer.Stage, answer.Unsure
	if answer.Confidence != nil {
		out["confidence"] = answer.Confidence
	}
	if len(answer.Top) > 0 {
		out["top"] = answer.Top
	}
	if answer.Reason != "" {
		out["reason"] = answer.Reason
	}
	if answer.Reply != "" {
		out["reply"] = answer.Reply
	}
	if answer.Truncated {
		out["truncated"] = true
	}
	switch p.Shape() {
	case prompt.OneLabel:
		out["label"], out["confidence"] = answer.Label, answer.Confidence
	case prompt.SeveralLabels:
		out["labels"], out["confidence"] = answer.Labels, answer.Confidence
	case prompt.FieldValues:
		fields := map[string]any{}
		for _, field := range p.Fields {
			fields[field.Name] = bulk.FieldValue(field, answer.Fields[field.Name])
		}
		if out["fields"] = fields; answer.Offsets != nil {
			out["offsets"] = answer.Offsets
		}
	}
	return out
}

// A LabelRequest asks for a copy of a file with a version's answer to every row.
type LabelRequest struct {
	Version catalog.Version
	Data    Source
	Options dataset.Options
	Out     string
	// Force is as in [OutFile].
	Force  bool
	Server Server
}

// A LabelResult counts the rows answered, of the file's Total.
type LabelResult struct {
	Out string `json:"out"`
	bulk.Summary
	Total int `json:"-"`
	// Drift is nil unless the version gives labels and was tested.
	Drift *Drift `json:"drift,omitempty"`
}

// Label answers every row of a file. After an error, the same request goes on
// from the rows that the result counts.
func (a App) Label(ctx context.Context, req LabelRequest) (result LabelResult, err error) {
	keep, out := []string{req.Data.path(), a.Catalog}, OutFile{req.Out, "run --out", req.Force}
	if err := cmp.Or(sheet.CheckOutput(req.Out, keep...), a.CheckOut(ctx, out)); err != nil {
		return result, err
	}
	src, err := req.Data.open(ctx)
	if err != nil {
		return result, err
	}
	r := &resources{App: a, opened: []io.Closer{src}}
	defer r.close()
	req.Version.Prompt = PromptOf(req.Version, req.Server)
	req.Options.UsualColumns = req.Version.Columns()
	file, err := bulk.Open(src.SectionReader, req.Data.Name, req.Options, req.Version.Prompt)
	if err != nil {
		return result, err
	}
	a.send(FileOpened{file})
	model, err := r.connectFor(ctx, req.Version, req.Server)
	if err != nil {
		return result, err
	}
	cacheKey, err := model.cacheKeyFor(ctx, req.Version.Prompt)
	if err != nil {
		return result, err
	}
	r.useCache(ctx) // for repeated texts, and rows that were answered out of order before an interruption
	summary, err := file.Label(ctx, req.Out, bulk.Settings{
		Model: model, Digest: cacheKey, Concurrency: req.Server.Concurrency, Keep: keep,
		Commit: func(write func() error) error { return a.WriteOut(ctx, out, write) }, // the file may be edited while rows are answered
		OnProgress: func(s bulk.Summary) {
			a.send(tuner.Progress{Stage: "rows", Done: s.Rows, Total: file.Rows, Usage: tuner.Usage{Calls: s.Rows - s.Resumed}})
		},
	})
	return LabelResult{req.Out, summary, file.Rows, findDrift(req.Version, summary.Answers())}, err
}
