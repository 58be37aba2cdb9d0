package tune

import (
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/prompt"
)

// readStart reads a request's starting text, which may be chat messages, and gives the prompt the request's format.
func readStart(a app.App, req *Settings) (err error) {
	start, warning := req.Plan.Start, ""
	if files := req.Spec.Files.OfKind(source.KindPrompt); len(files) > 0 {
		start, warning, err = ownprompt.WithFile(start, files[0].Name, files[0].Data)
	} else if req.Spec.From == "" {
		start, warning, err = ownprompt.WithText(start, req.Spec.Prompt)
	}
	if err == nil {
		req.Plan.Start, err = req.Spec.Answers.Apply(start)
	}
	if err != nil {
		return app.Invalidf("%w", err)
	}
	if warning != "" {
		a.Warnf("%s", warning)
	}
	return nil
}

// fitStart makes the starting prompt that a request gives fit the data, and says whether it is scored as it is.
func fitStart(a app.App, req *Settings, set *dataset.Set) error {
	if fitTraffic(a, req, set); req.Spec.From == "" {
		if err := data.CheckFilled(req.Plan.Start, req.Spec.Files, set); err != nil {
			return err
		}
	}
	if set.Task == dataset.Tools {
		return fitTools(a, req, set)
	}
	start, warnings, err := ownprompt.ForData(req.Plan.Start, set.Labels, len(req.Spec.Answers.Labels) > 0)
	if err != nil {
		return app.Invalidf("%w", err)
	}
	for _, warning := range warnings {
		a.Warnf("%s", warning)
	}
	settings := &req.Spec.Search
	if req.Plan.Start = start; !start.Enforce && ownprompt.SaysHowToAnswer(start, slices.Concat(set.Labels, set.Fields)) {
		settings.AsIs = true
	}
	if bare := start.Shape() == prompt.FreeText && (start.Text != "" || start.Turns != nil); bare && !settings.AsIs && !settings.Classic {
		data.NoteAdded(a, "your prompt", set.Shape, "from the first step")
	}
	return nil
}
