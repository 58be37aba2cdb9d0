package app

import (
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/ownprompt"
	"github.com/prompttune/prompttune/internal/table/columns"
	"github.com/prompttune/prompttune/prompt"
)

// readStart reads a request's starting text, which may be chat messages, and gives the prompt the request's format.
func (a App) readStart(req *TuneRequest) (err error) {
	start, warning := req.Plan.Start, ""
	if req.From == "" {
		start, warning, err = ownprompt.WithText(start, start.Text)
	}
	if err == nil {
		req.Plan.Start, err = req.Answers.Apply(start)
	}
	if err != nil {
		return invalidf("%w", err)
	}
	if warning != "" {
		a.warnf("%s", warning)
	}
	return nil
}

// fitStart makes the starting prompt that a request gives fit the data, and says whether it is scored as it is.
func (a App) fitStart(req *TuneRequest, set *dataset.Set) error {
	if req.From == "" {
		if err := checkFilled(req.Plan.Start, set); err != nil {
			return err
		}
	}
	start, warnings, err := ownprompt.ForData(req.Plan.Start, set.Labels, len(req.Answers.Labels) > 0)
	if err != nil {
		return invalidf("%w", err)
	}
	for _, warning := range warnings {
		a.warnf("%s", warning)
	}
	settings := &req.Plan.Settings
	if req.Plan.Start = start; !start.Enforce && ownprompt.SaysHowToAnswer(start, slices.Concat(set.Labels, set.Fields)) {
		settings.AsIs = true
	}
	if bare := start.Shape() == prompt.FreeText && (start.Text != "" || start.Turns != nil); bare && !settings.AsIs && !settings.Classic {
		a.noteAdded("your prompt", set.Shape, "from the first step")
	}
	return nil
}

// checkFilled refuses a placeholder that no input of the rows fills.
func checkFilled(p prompt.Prompt, set *dataset.Set) error {
	for _, name := range ownprompt.Inputs(p) {
		switch {
		case slices.Contains(set.Inputs, name) || slices.Contains(p.Inputs, name):
		case slices.ContainsFunc(set.AnswerColumns, func(title string) bool { return columns.Fold(title) == columns.Fold(name) }):
			return invalidf("the prompt's {%s} names the answer column of %s, which the model is never shown: take its braces off, or if another column holds the answers, name that with --label-column", name, set.Name)
		default:
			return invalidf("the prompt's {%s} cannot be filled in, since the inputs of %s are only %q: add a column called %[1]s, name it with --content-column, or take the braces off", name, set.Name, set.InputColumns)
		}
	}
	return nil
}

// noteAdded says what a bare text is given before it is scored on rows of some shape.
func (a App) noteAdded(subject string, shape dataset.Shape, when string) {
	if shape.Task == dataset.Judged {
		return
	}
	added := "labels"
	if len(shape.Fields) > 0 {
		added = "fields"
	}
	a.notef("note: %s is a bare text, so a list of the %s and a schema are added to it %s; --as-is adds nothing", subject, added, when)
}
