// Package answer runs a stored version on one input, or on every row of a file.
package answer

import (
	"cmp"
	"context"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/answer/bulk"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// One answers one input with a version, on its own model. Beside
// [prompt.ErrUnusable], the answer holds the reply's text.
func One(ctx context.Context, a app.App, v catalog.Version, m spec.Models, input prompt.Values) (prompt.Answer, error) {
	v.Prompt = models.PromptOf(v, m)
	model, err := models.New(a, m).ConnectFor(ctx, v)
	if err != nil {
		return prompt.Answer{}, err
	}
	return v.Prompt.Run(ctx, model, input)
}

// JSON returns an answer as run --json, the JSON API and the MCP tool give it.
func JSON(v catalog.Version, answer prompt.Answer) map[string]any {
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
	case prompt.ToolCalls:
		out["tool_calls"] = answer.ToolCalls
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

// A FileRequest asks for a copy of a file with a version's answer to every row.
type FileRequest struct {
	Version catalog.Version
	Data    data.Source
	Options dataset.Options
	Out     string
	// Force is as in [app.OutFile].
	Force  bool
	Models spec.Models
}

// A FileResult counts the rows answered, of the file's Total.
type FileResult struct {
	Out string `json:"out"`
	bulk.Summary
	Total int `json:"-"`
	// Drift is nil unless the version gives labels and was tested.
	Drift *Drift `json:"drift,omitempty"`
}

// File answers every row of a file. After an error, the same request goes on
// from the rows that the result counts.
func File(ctx context.Context, a app.App, req FileRequest) (result FileResult, err error) {
	keep, out := []string{req.Data.Path(), a.Catalog}, app.OutFile{Path: req.Out, Command: "run --out", Force: req.Force}
	if err := cmp.Or(sheet.CheckOutput(req.Out, keep...), a.CheckOut(ctx, out)); err != nil {
		return result, err
	}
	src, err := req.Data.Open(ctx)
	if err != nil {
		return result, err
	}
	r := models.New(a, req.Models)
	r.Hold(src)
	defer r.Close()
	req.Version.Prompt = models.PromptOf(req.Version, req.Models)
	req.Options.UsualColumns = req.Version.Columns()
	file, err := bulk.Open(src.SectionReader, req.Data.Name, req.Options, req.Version.Prompt)
	if err != nil {
		return result, err
	}
	a.Send(FileOpened{file})
	model, err := r.ConnectFor(ctx, req.Version)
	if err != nil {
		return result, err
	}
	cacheKey, err := model.CacheKeyFor(ctx, req.Version.Prompt)
	if err != nil {
		return result, err
	}
	r.UseCache(ctx) // for repeated texts, and rows that were answered out of order before an interruption
	summary, err := file.Label(ctx, req.Out, bulk.Settings{
		Model: model, Digest: cacheKey, Concurrency: req.Models.Concurrency, Keep: keep,
		Commit: func(write func() error) error { return a.WriteOut(ctx, out, write) }, // the file may be edited while rows are answered
		OnProgress: func(s bulk.Summary) {
			a.Send(tuner.Progress{Stage: "rows", Done: s.Rows, Total: file.Rows, Usage: tuner.Usage{Calls: s.Rows - s.Resumed}})
		},
	})
	return FileResult{req.Out, summary, file.Rows, findDrift(req.Version, summary.Answers())}, err
}

// FileOpened is the event that comes before the rows of a file are answered.
type FileOpened struct{ *bulk.File }
