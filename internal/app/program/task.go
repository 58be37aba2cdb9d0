package program

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/gateway/known"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/internal/text/words"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/task"
)

// A Task scores what a program prints, as the task within it scores a model's replies. Its prompts hold the program's texts.
type Task struct {
	tuner.Task
	program *Program
}

// Task returns a task that runs the program.
func (p *Program) Task(inner tuner.Task) Task { return Task{inner, p} }

// Shaped gives a program's texts the labels or fields by which a task reads its output.
func Shaped(t tuner.Task, p prompt.Prompt, rows []dataset.Row) prompt.Prompt {
	shaped := task.Shaped(t, readerOf(p), rows, true)
	shaped.Text, shaped.Texts, shaped.Options = "", p.Texts, prompt.Options{}
	return shaped
}

// readerOf returns the prompt that reads a program's output.
func readerOf(p prompt.Prompt) prompt.Prompt {
	p.Text, p.Texts = p.Wording(), nil
	return p
}

// Apply runs the program with a prompt's texts.
func (t Task) Apply(ctx context.Context, r *tuner.Runner, p prompt.Prompt, rows []dataset.Row) ([]tuner.Outcome, error) {
	if !p.IsProgram() {
		return t.Task.Apply(ctx, r, p, rows)
	}
	results, err := t.program.runRows(ctx, r, p, rows)
	if err != nil {
		return nil, err
	} else if allFailed(results) {
		return nil, t.program.failsEverywhere(results, rows)
	}
	return t.score(ctx, r, p, rows, results)
}

func (t Task) score(ctx context.Context, r *tuner.Runner, p prompt.Prompt, rows []dataset.Row, results []result) ([]tuner.Outcome, error) {
	outputs := make([]string, len(rows))
	for i, result := range results {
		if result.Problem == "" {
			outputs[i] = result.Output
		}
	}
	outcomes, err := t.Task.Apply(ctx, r.Reading(outputs), readerOf(p), rows)
	if err != nil {
		return nil, err
	}
	for i, result := range results {
		o := &outcomes[i]
		if o.Answer.Stage, o.Trace = "", nil; result.Problem != "" {
			o.Answer, o.Feedback = prompt.Answer{Text: fmt.Sprintf("%.1000s", strings.TrimSpace(result.Output)), Problem: result.Problem}, result.Problem+result.Stderr
		}
		for _, c := range result.Calls {
			o.Cost = tuner.Cost{Requests: o.Cost.Requests + 1, PromptTokens: o.Cost.PromptTokens + c.Used.PromptTokens,
				ReplyTokens: o.Cost.ReplyTokens + c.Used.ReplyTokens, Duration: o.Cost.Duration + c.Used.Duration}
			for _, name := range c.Texts {
				o.Trace = append(o.Trace, tuner.Exchange{Text: name, Asked: c.Asked, Answered: c.Answered})
			}
			if len(c.Texts) == 0 {
				o.Trace = append(o.Trace, tuner.Exchange{Asked: c.Asked, Answered: c.Answered})
			}
		}
		for _, name := range t.program.Hidden { // there is no telling which request it went into, so it gets the row as a whole
			o.Trace = append(o.Trace, tuner.Exchange{Text: name, Asked: words.Labelled(words.Only(p.InputNames(), o.Row.Input)), Answered: strings.TrimSpace(result.Output)})
		}
	}
	return outcomes, nil
}

// Tune is [tuner.Tune] for a program's texts.
func (t Task) Tune(ctx context.Context, model llm.Model, start prompt.Prompt, split dataset.Split, settings tuner.Settings) (tuner.Result, error) {
	var texts tuner.Texts
	for _, text := range start.Texts {
		own := tuner.Text{Name: text.Name, Body: text.Text, Placeholders: template.Names(strings.ReplaceAll(text.Text, "${", "{"))}
		for _, name := range slices.Concat(start.LabelNames(), start.FieldNames(), known.Placeholders(text.Text)) {
			if words.Mentions(text.Text, name) && len(template.Used(name, own.Placeholders)) == 0 {
				own.Mentions = append(own.Mentions, name)
			}
		}
		texts = append(texts, own)
	}
	s := searched{t, start}
	if report := settings.OnStep; report != nil {
		settings.OnStep = func(step tuner.Step) error {
			step.Prompt = s.with(step.Texts)
			return report(step)
		}
	}
	result, err := tuner.TuneTexts(ctx, s, model, texts, split, settings)
	result.Prompt = s.with(result.Texts)
	return result, err
}

// searched is a task as the search on texts sees it.
type searched struct {
	Task
	start prompt.Prompt
}

func (s searched) with(texts tuner.Texts) prompt.Prompt {
	if len(texts) == 0 {
		return prompt.Prompt{}
	}
	p := s.start
	p.Texts = nil
	for _, text := range texts {
		p.Texts = append(p.Texts, prompt.NamedText{Name: text.Name, Text: strings.TrimSpace(text.Body)})
	}
	return p
}

// Check refuses a candidate that the program could not fill in, or that its files cannot hold.
func (s searched) Check(texts tuner.Texts) error {
	p := s.with(texts)
	_, unfit := s.program.files.Holding(p)
	for i, text := range p.Texts {
		if err := cmp.Or(known.CheckEdit(s.start.Texts[i].Text, text.Text), unfit); err != nil && text != s.start.Texts[i] {
			return fmt.Errorf("the new %s cannot be used: %w", text.Name, err)
		}
	}
	return nil
}

// Run scores a candidate.
func (s searched) Run(ctx context.Context, r *tuner.Runner, texts tuner.Texts, rows []dataset.Row) ([]tuner.Outcome, error) {
	p := s.with(texts)
	results, err := s.program.runRows(ctx, r, p, rows)
	if err == nil && allFailed(results) {
		err = s.program.stillWorks(ctx, r, results, rows)
	}
	if err != nil {
		return nil, err
	}
	return s.score(ctx, r, p, rows, results)
}
