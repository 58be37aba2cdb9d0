package runlog

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/climb"
)

// A Shape names the answers of a tuning run's task.
type Shape struct {
	Labels   []string `json:"labels,omitempty"`
	Positive string   `json:"positive,omitempty"`
	Fields   []string `json:"fields,omitempty"`
	// Continuous is as [dataset.Shape.Continuous].
	Continuous bool `json:"continuous,omitempty"`
	// Multilabel reports that a row has any number of the labels.
	Multilabel bool       `json:"multilabel,omitempty"`
	Tools      []llm.Tool `json:"tools,omitempty"`
}

// ShapeOf returns the answers that rows of some shape have.
func ShapeOf(s dataset.Shape) Shape {
	return Shape{Labels: s.Labels, Continuous: s.Continuous, Positive: s.Positive, Fields: s.Fields, Multilabel: s.Task == dataset.Multilabel, Tools: s.Tools}
}

// AnswerShape returns the kind of answer.
func (s Shape) AnswerShape() prompt.Shape {
	return prompt.Prompt{Labels: make([]prompt.Label, len(s.Labels)), Fields: make([]prompt.Field, len(s.Fields)), Multilabel: s.Multilabel, Tools: s.Tools}.Shape()
}

// A Step is a step of the search, with the version that it was stored as, or 0.
type Step struct {
	tuner.Step
	Version int `json:"version,omitempty"`
}

// A Question is what a waiting run shows the person whom it asks.
type Question struct {
	// AfterStep is the number of the last step, and BestStep that of the best.
	AfterStep int `json:"after_step"`
	BestStep  int `json:"best_step"`
	// Wrong holds the learn rows that the best prompt still gets wrong.
	Wrong []tuner.Outcome `json:"wrong"`
}

// A Tuning is all that there is to show of a run of [KindTune].
type Tuning struct {
	Run
	Shape
	Origins Origins
	// Steps have their prompts and requests, but no outcomes.
	Steps []Step
	// Result is nil until the run has its verdict. Its Baseline and Best have their outcomes.
	Result *tuner.Result
	// Standing comes with Result.
	Standing Standing
	// Search holds the best prompt's outcomes on the rows that steered the search.
	Search []tuner.Outcome
	// Question is nil unless the run is waiting.
	Question *Question
	Feedback []Feedback
}

// Tuning reads a run that [Log.Get] would find.
func (l *Log) Tuning(ctx context.Context, id string) (Tuning, error) {
	run, err := l.Get(ctx, id)
	if err != nil || run.Kind != KindTune {
		return Tuning{Run: run}, err
	}
	t := Tuning{Run: run}
	if t.Steps, err = l.Steps(ctx, run.ID); err != nil {
		return t, err
	}
	if t.Feedback, err = l.Feedback(ctx, run.ID); err != nil {
		return t, err
	}
	parts := map[string]any{partShape: &t.Shape, partOrigins: &t.Origins, partSearch: &t.Search}
	if run.State == Waiting {
		parts[partQuestion] = &t.Question
	}
	if run.Summary != nil {
		t.Result = new(tuner.Result)
		if err := l.Result(ctx, run.ID, t.Result); err != nil {
			return t, err
		}
		t.Result.Prompt, parts[partStanding] = t.Best().Prompt, &t.Standing
		parts[partBaseline], parts[partBest] = &t.Result.Baseline.Outcomes, &t.Result.Best.Outcomes
	}
	for name, v := range parts {
		err = errors.Join(err, l.readPart(ctx, run.ID, name, v))
	}
	return t, err
}

// Best returns the last step that was kept, or the zero Step if there is none yet.
func (t Tuning) Best() Step {
	var best Step
	for _, step := range t.Steps {
		if step.Kept {
			best = step
		}
	}
	return best
}

// IsEdit reports whether the run tests a person's edit, and so searches for nothing.
func (t Tuning) IsEdit() bool { return len(t.Steps) == 2 && t.Steps[1].Move == climb.MoveEdit }

// BestScored returns the last kept step that has a score of its own, as a refit has not.
func (t Tuning) BestScored() Step {
	for _, step := range slices.Backward(t.Steps) {
		if step.Kept && step.Rows > 0 {
			return step
		}
	}
	return Step{}
}

// WasLastTold reports whether text is the latest feedback that the run has.
func (t Tuning) WasLastTold(text string) bool {
	return len(t.Feedback) > 0 && t.Feedback[len(t.Feedback)-1].Text == text
}

// Usage returns the latest count of what the run has used.
func (t Tuning) Usage() tuner.Usage {
	if t.Result != nil {
		return t.Result.Usage
	}
	usage := t.Progress.Usage
	if n := len(t.Steps); n > 0 && t.Steps[n-1].Usage.Tokens > usage.Tokens {
		usage = t.Steps[n-1].Usage
	}
	return usage
}

// Steps returns a tuning run's steps so far, in order.
func (l *Log) Steps(ctx context.Context, id string) ([]Step, error) {
	return collect(ctx, l, func(rows *sql.Rows, s *Step) error {
		return rows.Scan(asJSON{s}, asJSON{&s.Prompt}, &s.Request)
	}, `SELECT step, prompt, request FROM steps WHERE run = ? ORDER BY number`, id)
}

// Rows returns the rows that a tuning run began with.
func (l *Log) Rows(ctx context.Context, id string) (split dataset.Split, err error) {
	err = l.readPart(ctx, id, partRows, &split)
	return split, err
}

// Seen returns the rows, without their lines, that any of the names has learned or validated on, on any model.
// Only logs of format 1 have such rows. Later runs leave fingerprints of theirs in the catalog.
func (l *Log) Seen(ctx context.Context, names ...string) ([]dataset.Row, error) {
	return collect(ctx, l, func(rows *sql.Rows, row *dataset.Row) error { return rows.Scan(asJSON{row}) },
		`SELECT DISTINCT row FROM seen WHERE name IN (SELECT value FROM json_each(?)) ORDER BY row`, asJSON{names})
}

// A Start is what a tuning run begins with.
type Start struct {
	Settings any
	Shape    Shape
	Rows     dataset.Split
	// TestSource names the file of the test rows, if they have their own.
	TestSource string
}

// BeginTuning is [Log.Begin] for a run of [KindTune].
func (l *Log) BeginTuning(ctx context.Context, run Run, start Start) (*Session, error) {
	run.Kind = KindTune
	return l.begin(ctx, run, func(id string) []statement {
		return append(putSettings(id, start.Settings, l.Secret),
			putPart(id, partShape, start.Shape), putPart(id, partRows, start.Rows), putPart(id, partOrigins, originsOf(run, start)))
	})
}

// SaveStep stores a step in place of any from its number on. The run's verdict,
// if it had one, no longer holds.
func (s *Session) SaveStep(ctx context.Context, step Step) error {
	id := s.Run.ID
	statements := []statement{
		stmt(`DELETE FROM steps WHERE run = ? AND number >= ?`, id, step.Number),
		stmt(`INSERT INTO steps (run, number, step, prompt, request) VALUES (?, ?, ?, ?, ?)`,
			id, step.Number, asJSON{step}, asJSON{step.Prompt}, step.Request),
		stmt(`UPDATE runs SET summary = 'null', updated_at = ? WHERE id = ?`, now(), id),
	}
	if step.Kept && len(step.Outcomes) > 0 {
		statements = append(statements, putPart(id, partSearch, step.Outcomes))
	}
	return s.log.write(ctx, statements...)
}

// SaveQuestion stores what the run is about to wait for.
func (s *Session) SaveQuestion(ctx context.Context, q Question) error {
	return s.log.write(ctx, putPart(s.Run.ID, partQuestion, q))
}

// SaveVerdict stores a finished search's result, whose best prompt is that version.
func (s *Session) SaveVerdict(ctx context.Context, result tuner.Result, version int, standing Standing) error {
	id := s.Run.ID
	summary := Summary{version, result.Verdict, result.ScoredOn, result.Baseline.Score, result.Best.Score}
	return s.log.write(ctx,
		putPart(id, partResult, result), putPart(id, partBaseline, result.Baseline.Outcomes), putPart(id, partBest, result.Best.Outcomes),
		putPart(id, partStanding, standing),
		stmt(`DELETE FROM steps WHERE run = ? AND number > ?`, id, len(result.Steps)),
		stmt(`UPDATE runs SET summary = ?, updated_at = ? WHERE id = ?`, asJSON{summary}, now(), id))
}

// LabelsOf returns the labels, and after them any others that some outcomes want, as test rows may.
func (s Shape) LabelsOf(outcomes []tuner.Outcome) []string {
	labels := slices.Clone(s.Labels)
	for _, o := range outcomes {
		want := o.Row.Want[dataset.Answer]
		if s.AnswerShape() == prompt.OneLabel && !o.Unscored && !slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(label, want) }) {
			labels = append(labels, want)
		}
	}
	return labels
}
