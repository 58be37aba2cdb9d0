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
	"github.com/prompttune/prompttune/tuner"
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
	// Tested is set if it is not the run's best, and has a test score of its own.
	Tested *tuner.Pasted
}

// bestPlain returns the step that the run tested as the best to paste, or else its last kept step
// that is only text, examples and a schema. It is the zero Plain if there is none.
func bestPlain(t runlog.Tuning) (best Plain) {
	for _, step := range t.Steps {
		_, lost := step.Prompt.Portable(prompt.AsText)
		if t.Result != nil && t.Result.Pasted != nil && t.Result.Pasted.Step == step.Number {
			return Plain{step, lost, t.Result.Pasted}
		}
		_, lostInRequest := step.Prompt.Portable(prompt.AsRequests)
		_, _, calibrated := step.Prompt.FittedOn()
		if step.Kept && (len(lost) == 0 || len(lostInRequest) == 0 && !calibrated && !step.Prompt.PerField) {
			best = Plain{Step: step, Lost: lost}
		}
	}
	return best
}

// Improved reports whether it is a result of its own: neither the start nor the best.
func (p Plain) Improved() bool { return p.Tested != nil && p.Number > 1 }

func (p Plain) sentence(t runlog.Tuning) (text string) {
	if p.Prompt.IsProgram() {
		return "These are your program's own texts, and it needs no other change."
	}
	switch {
	case p.Version == 0:
		return "No version of this run can be pasted anywhere; tune --plain finds one."
	case p.Version == t.Best().Version:
		text = "It can be pasted anywhere: it is only text, with any examples and schema."
	case p.Tested != nil && p.Number == 1:
		text = fmt.Sprintf("The best that can be pasted anywhere is still the starting prompt, %s, with %s on the test rows. tune --plain works on the text alone.", ref(t, p.Version), say.Score(p.Tested.Score))
	case p.Tested != nil:
		text = fmt.Sprintf("The best that can be pasted anywhere is %s. On the test rows it scores %s, where the starting prompt scores %s: %s.",
			ref(t, p.Version), say.Score(p.Tested.Score), say.Score(t.Result.Baseline.Score), p.Tested.Verdict)
	default:
		text = fmt.Sprintf("The best that can be pasted anywhere is %s, which scored %s in the search.", ref(t, p.Version), say.Score(p.Score))
	}
	if len(p.Lost) > 0 {
		text += " Pasted, it goes without " + strings.Join(p.Lost, " and ") + ", so it may score lower."
	}
	return text
}
