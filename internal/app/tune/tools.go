package tune

import (
	"cmp"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/climb"
)

// fitTools gives the starting prompt of rows that call tools what only the rows have: their tools, and their system message.
// A run that writes its result back leaves alone the texts that none of its files holds.
func fitTools(a app.App, req *Settings, set *dataset.Set) error {
	start, job := &req.Plan.Start, &req.Spec
	given := func(is bool, flag string) string { return map[bool]string{true: flag}[is] }
	if flag := cmp.Or(given(job.Search.Reason == tuner.ReasonAlways, "--reason always"), given(job.Search.MaxError > 0, "--max-error"), given(job.Models.Escalation.Named(), "--escalate-model")); flag != "" {
		return app.Invalidf("the rows' answers are calls to tools, and %s is only for labels and fields: leave it out", flag)
	}
	fromRows := len(start.Tools) == 0
	if start.Tools = set.Tools; job.From == "" && start.Text == "" && start.Turns == nil && set.System != "" {
		start.Text = template.Escape(set.System, set.Inputs)
		a.Notef("note: the search starts from the rows' system message")
	}
	if job.Write && len(job.Files.OfKind(source.KindPrompt)) == 0 {
		job.Search.Fixed = append(job.Search.Fixed, climb.Instruction)
		a.Notef("note: only the descriptions are tuned, since no file holds the system message; to tune that too, give it with --prompt-file")
	}
	if job.Write && fromRows {
		job.Search.Fixed = append(job.Search.Fixed, climb.ToolDescription, climb.ParameterDescription)
		a.Notef("note: only the system message is tuned, since no file holds the tools; to tune their descriptions too, give them with --tools")
	}
	return nil
}
