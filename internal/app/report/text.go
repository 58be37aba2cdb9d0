package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/toolspec"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/prompt"
)

// A TextEdit is a kept step that changed a prompt's words.
type TextEdit struct {
	Step
	// Removed and Added are whole sentences. Those of a definition follow its name.
	Removed, Added []string
}

// textEdits returns the kept steps of a run that changed its words.
func textEdits(t runlog.Tuning) (edits []TextEdit) {
	var before []string
	for _, step := range t.Steps {
		if !step.Kept {
			continue
		}
		after := sentencesOf(step.Prompt)
		if e := (TextEdit{StepOf(step, 0), without(before, after), without(after, before)}); step.Number > 1 && len(e.Removed)+len(e.Added) > 0 {
			edits = append(edits, e)
		}
		before = after
	}
	return edits
}

func sentencesOf(p prompt.Prompt) []string {
	sentences := words.Sentences(p.Text)
	add := func(name, definition string) {
		for _, sentence := range words.Sentences(definition) {
			sentences = append(sentences, name+": "+sentence)
		}
	}
	for _, text := range p.Texts {
		add(text.Name, text.Text)
	}
	for _, label := range p.Labels {
		add(label.Name, label.Description)
	}
	for _, field := range p.Fields {
		add(field.Name, field.Description)
	}
	for _, d := range toolspec.Descriptions(p.Tools) {
		add(d.Subject(), d.Text)
	}
	return sentences
}

// without returns the sentences that stand in none of the others.
func without(sentences, others []string) []string {
	return slices.DeleteFunc(slices.Clone(sentences), func(sentence string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return words.Contains(other, sentence) })
	})
}

// A Plain is a step whose prompt is one request, the same for every row, and so can be pasted anywhere.
type Plain struct {
	runlog.Step
	// Lost names the checks on the reply that the step was scored with, and that do not come with the text.
	Lost []string
}

// bestPlain returns the last kept step of a run that is only text, examples and a schema, or
// else the last that also has checks on the reply. It is the zero Plain if there is none.
func bestPlain(t runlog.Tuning) (best Plain) {
	for _, step := range t.Steps {
		if !step.Kept {
			continue
		}
		_, lost := step.Prompt.Portable(prompt.AsText)
		_, lostInRequest := step.Prompt.Portable(prompt.AsRequests)
		_, _, calibrated := step.Prompt.FittedOn()
		onlyChecks := len(lostInRequest) == 0 && !calibrated && !step.Prompt.PerField
		if len(lost) == 0 || onlyChecks && (best.Version == 0 || len(best.Lost) > 0) {
			best = Plain{step, lost}
		}
	}
	return best
}

func (p Plain) sentence(t runlog.Tuning) (text string) {
	if p.Prompt.IsProgram() {
		return "These are your program's own texts, and it needs no other change."
	}
	switch p.Version {
	case 0:
		return "No version of this run can be pasted anywhere; tune --plain finds one."
	case t.Best().Version:
		text = "It can be pasted anywhere: it is only text, with any examples and schema."
	default:
		text = fmt.Sprintf("The best that can be pasted anywhere is %s, which scored %s in the search.", ref(t, p.Version), say.Score(p.Score))
	}
	if len(p.Lost) > 0 {
		text += " Pasted, it goes without " + strings.Join(p.Lost, " and ") + ", so it may score lower."
	}
	return text
}
