// Package teach has a larger model, the teacher, answer the rows of a file that have no answer.
package teach

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/answer/bulk"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/eval"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/spec/ownprompt"
	"github.com/prompttune/prompttune/internal/text/say"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/task"
)

// A Request asks for the answers that a job's data lack.
type Request struct {
	spec.Spec
	File *io.SectionReader
	Gaps dataset.Gaps
	// Start is the user's prompt, which may be empty. Earlier, if set, is what the teacher was asked in the run that this one builds on.
	Start   prompt.Prompt
	Earlier *prompt.Prompt
}

// A Lesson is what a run stores of its teacher's work.
type Lesson struct {
	// Prompt is what the teacher is asked.
	Prompt prompt.Prompt `json:"prompt"`
	// TestCalls is what the budget has left to score the teacher itself.
	TestCalls int `json:"test_calls"`
}

// Label returns the teacher's answers. Each is kept in the cache of replies as it comes, so the same request costs nothing again.
func Label(ctx context.Context, a app.App, req Request) (*dataset.Taught, Lesson, error) {
	session := models.New(a, req.Models)
	defer session.Close()
	known, err := req.knownAnswers()
	if err != nil {
		return nil, Lesson{}, err
	}
	p, err := req.prompt(known)
	if err != nil {
		return nil, Lesson{}, err
	}
	t := &teacher{App: a, Request: req, prompt: p, answers: map[string]dataset.TaughtRow{}}
	if t.model, err = session.Connect(ctx, spec.Teacher, req.Models.Teacher.Name); err != nil {
		return nil, Lesson{}, err
	}
	rows := distinct(req.Gaps.Rows)
	if err := t.model.CheckTools(p.Tools); err != nil || len(rows) == 0 {
		return nil, Lesson{p, req.TeacherCalls}, err
	}
	t.most = min(len(rows), req.TeacherCalls-req.testReserve(known))
	t.announce(len(rows))
	if len(p.Labels) > 0 && len(req.Read.Classes)+len(req.Start.Labels) == 0 {
		t.Notef("note: the teacher may answer only %s; if there are more labels, name all with --classes", models.Excerpt(strings.Join(p.LabelNames(), ", "), 300))
	}
	session.UseCache(ctx)
	if err := t.label(ctx, rows); err != nil {
		return nil, Lesson{}, err
	}
	return t.taught(), Lesson{p, req.TeacherCalls - t.asked}, nil
}

// knownAnswers returns the rows that have an answer already, or nil.
func (req Request) knownAnswers() (*dataset.Set, error) {
	if req.Gaps.Answered == 0 {
		return nil, nil
	}
	req.Read.Taught = &dataset.Taught{}
	return dataset.Read(req.File, req.Data.Name, req.Read)
}

// testReserve returns the calls that are kept for scoring the teacher on people's labels: half of all, at most.
func (req Request) testReserve(known *dataset.Set) (calls int) {
	const mostTestRows = 400
	if req.Test.Name != "" {
		calls = mostTestRows
	} else if known != nil {
		calls = known.Len()
		for _, n := range known.ByModel() {
			calls -= n
		}
	}
	return min(calls, mostTestRows, req.TeacherCalls/2)
}

// prompt returns what the teacher is asked: the user's text, with the labels, fields or tools that the prompt, the options and the rows have.
func (req Request) prompt(known *dataset.Set) (prompt.Prompt, error) {
	p, _ := req.Start.Portable(prompt.AsText)
	p = data.WithInputs(p, req.Gaps.Inputs)
	shape := dataset.Shape{Task: cmp.Or(req.Read.Task, req.Read.Like.Task), Fields: req.Read.Fields, Tools: p.Tools}
	if known != nil {
		shape = known.Shape
	}
	if len(req.Read.Classes) > 0 {
		shape.Labels = req.Read.Classes
	} else {
		if shape.Labels = union(p.LabelNames(), shape.Labels); len(p.Labels) == 0 { // a few rows may lack some
			shape.Labels = union(shape.Labels, listedBeside(ownprompt.Template(p), shape.Labels))
		}
	}
	shape.Fields = union(shape.Fields, p.FieldNames())
	switch {
	case len(shape.Tools) > 0:
		shape.Task = dataset.Tools
	case len(shape.Fields) > 0:
		shape.Task = dataset.Extraction
	case len(shape.Labels) > 1 && (shape.Task == dataset.Multilabel || p.Multilabel):
		shape.Task = dataset.Multilabel
	case len(shape.Labels) > 1 && shape.Task == dataset.Graded:
	case len(shape.Labels) > 1:
		shape.Task = dataset.Multiclass
	case strings.TrimSpace(ownprompt.Template(p)) == "":
		return p, app.Invalidf("the teacher has nothing to go by: name the labels with --classes or --labels-file, or say what the answer is with --prompt or --prompt-file")
	default: // its replies show what kind of answer the prompt asks for
		return p, nil
	}
	p, _, err := ownprompt.ForData(p, shape.Labels, false)
	if err != nil {
		return p, app.Invalidf("%w", err)
	}
	p = task.Shaped(eval.Task{Shape: shape}.Tuner(nil), p, nil, false)
	if e := req.Earlier; e != nil && (e.Shape() == prompt.FreeText || e.Shape() == p.Shape() && len(union(e.LabelNames(), p.LabelNames())) == len(e.Labels)) && slices.Equal(e.InputNames(), p.InputNames()) {
		return *e, nil
	}
	return p, nil
}

// union returns some names, and after them those of others that differ in more than case.
func union(names, others []string) []string {
	for _, other := range others {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, other) }) {
			names = append(slices.Clip(names), other)
		}
	}
	return names
}

// A teacher answers rows within a budget.
type teacher struct {
	app.App
	Request
	model  models.Model
	prompt prompt.Prompt
	// most is the number of rows to ask about, and asked the number so far.
	most, asked int
	// answers holds the usable ones, by their rows' keys, and problem says why the last unusable one is.
	answers map[string]dataset.TaughtRow
	problem string
}

func (t *teacher) announce(rows int) {
	name := t.Models.Teacher.Name
	if t.most == rows {
		t.Notef("The teacher %s labels the %s with no label, one request each (--teacher-calls allows %s). A row that it has answered before costs nothing.", name, say.Count(rows, "text"), say.Number(t.TeacherCalls))
		return
	}
	t.Notef("The teacher %s labels %s of the %s with no label, one request each (--teacher-calls allows %s). A row that it has answered before costs nothing.",
		name, say.Number(t.most), say.Count(rows, "text"), say.Number(t.TeacherCalls))
}

// ask has some rows answered. It gives up on a teacher whose replies are mostly unusable, before the budget is spent.
func (t *teacher) ask(ctx context.Context, picks []pick) ([]prompt.Answer, error) {
	inputs := make([]prompt.Values, len(picks))
	for i, p := range picks {
		inputs[i] = p.Conversation.With(p.Input)
	}
	answers, err := bulk.Answer(ctx, t.prompt, t.model, inputs, t.Models.Concurrency, func(done int) {
		t.Send(tuner.Progress{Stage: "ask the teacher", Done: t.asked + done, Total: t.most, Usage: tuner.Usage{Calls: t.asked + done}})
	})
	if err != nil {
		return nil, stopped{err}
	}
	for i, answer := range answers {
		if t.problem = cmp.Or(answer.Problem, t.problem); answer.Problem == "" {
			t.answers[picks[i].Key] = dataset.TaughtRow{Answer: t.cell(answer), Chosen: picks[i].chosen}
		}
	}
	if t.asked += len(picks); 2*len(t.answers) < t.asked {
		return nil, app.Invalidf("the teacher %s gave a usable answer to only %d of %s (%s): check the prompt, or name another --teacher-model", t.Models.Teacher.Name, len(t.answers), say.Count(t.asked, "row"), t.problem)
	}
	return answers, nil
}

// stopped is an error that ended the teacher's work.
type stopped struct{ error }

func (e stopped) Unwrap() error { return e.error }

func (e stopped) Error() string {
	return "the teacher stopped: " + e.error.Error() + "\nIts answers so far are kept, and the same command goes on from there"
}

// cell returns an answer as a data file would hold it.
func (t *teacher) cell(a prompt.Answer) string {
	switch t.prompt.Shape() {
	case prompt.OneLabel:
		return a.Label
	case prompt.SeveralLabels:
		return value.JSON(a.Labels)
	case prompt.ToolCalls:
		return value.JSON(a.ToolCalls)
	case prompt.FieldValues:
		var members []string
		for _, field := range t.prompt.Fields {
			members = append(members, value.JSON(field.Name)+":"+value.JSON(bulk.FieldValue(field, a.Fields[field.Name])))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	return a.Text
}

// taught gives each answer to the first row with its text, since a copy would add nothing to learn or to test.
func (t *teacher) taught() *dataset.Taught {
	taught := &dataset.Taught{By: t.Models.Teacher.Name, Labels: len(t.prompt.Labels) > 0, Rows: map[int]dataset.TaughtRow{}}
	for _, row := range distinct(t.Gaps.Rows) {
		if answer, ok := t.answers[row.Key]; ok {
			taught.Rows[row.Line] = answer
		}
	}
	if unusable := t.asked - len(t.answers); unusable > 0 {
		t.Warnf("%s stay unlabelled, since the teacher's replies were unusable: %s", say.Count(unusable, "row"), t.problem)
	}
	return taught
}
