package tune

import (
	"context"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/teach"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// readTaught reads a job's data with the teacher's answers in their gaps. What would stop the run is looked for before the teacher is paid.
func readTaught(ctx context.Context, a app.App, req *Settings, from catalog.Version) (*dataset.Set, error) {
	job, start := req.Spec, req.Plan.Start
	if job.Program.Given() { // its texts are no prompt for a whole row, so the teacher goes by the labels
		start = prompt.Prompt{Labels: start.Labels}
	}
	src, err := job.Data.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	gaps, err := app.Interruptible(ctx, func() (dataset.Gaps, error) { return dataset.FindGaps(src.SectionReader, job.Data.Name, job.Read) })
	if err == nil && job.From == "" {
		err = data.CheckFilled(start, job.Files, &dataset.Set{Name: job.Data.Name, Shape: dataset.Shape{Inputs: gaps.Inputs}, InputColumns: gaps.InputColumns})
	}
	if err == nil && !job.Program.Given() {
		_, err = models.New(a, job.Models).Connect(ctx, spec.Task, job.Models.Task.Name)
	}
	if err != nil {
		return nil, err
	}
	taught, lesson, err := teach.Label(ctx, a, teach.Request{Spec: job, File: src.SectionReader, Gaps: gaps, Start: start, Earlier: earlierLesson(ctx, a, job, from)})
	if err != nil {
		return nil, err
	}
	req.Plan.Lesson, job.Read.Taught, job.Data.Reader = &lesson, taught, src.SectionReader
	return job.Data.Read(ctx, job.Read)
}

// earlierLesson returns what the same teacher was asked in the run that made a version, so that its answers are not paid for again.
func earlierLesson(ctx context.Context, a app.App, job spec.Spec, from catalog.Version) *prompt.Prompt {
	var earlier Settings
	if from.Run == "" || job.Answers.Given() || a.ReadRunLog(ctx, func(log *runlog.Log) error { return log.Settings(ctx, from.Run, &earlier) }) != nil ||
		earlier.Plan.Lesson == nil || earlier.Spec.Models.Teacher.Name != job.Models.Teacher.Name {
		return nil
	}
	return &earlier.Plan.Lesson.Prompt
}

// scoreTeacher scores the teacher on the test rows, if people labelled them, as far as its budget goes.
func (s *search) scoreTeacher(ctx context.Context, result *tuner.Result) (*runlog.TeacherScore, error) {
	if s.Plan.Lesson == nil || result.ScoredOn != catalog.OnTest || dataset.LabelledBy(s.split.Test) != "" {
		return nil, nil
	}
	outcomes := result.Best.Outcomes[:min(len(result.Best.Outcomes), s.Plan.Lesson.TestCalls)]
	if len(outcomes) == 0 {
		return nil, nil
	}
	var rows []dataset.Row
	for _, o := range outcomes {
		rows = append(rows, o.Row)
	}
	task := s.Plan.Task.Tuner(s.scorer.Scorer)
	m, _, err := tuner.Evaluate(ctx, task, s.teacher, s.Plan.Lesson.Prompt, rows, tuner.Settings{Metric: result.Metric, AsIs: true, Concurrency: s.Models.Concurrency, OnProgress: func(p tuner.Progress) {
		p.Stage = "score the teacher"
		s.Send(p)
	}})
	return &runlog.TeacherScore{Model: s.Models.Teacher.Name, Rows: m.Rows, Score: m.Score, Interval: m.Interval, StudentScore: task.Evaluate(outcomes)[result.Metric]}, err
}
