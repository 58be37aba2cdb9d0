package tune

import (
	"cmp"
	"context"
	"slices"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/program"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/llm"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
	"github.com/prompttune/prompttune/tuner/runner"
)

// readProgramStart makes a program's texts the start: those of its files, or of the version that the run starts from.
func readProgramStart(req *Settings) (err error) {
	job, start := &req.Spec, &req.Plan.Start
	switch {
	case !job.Program.Given():
		return app.Invalidf("%s holds the texts of a program: give its command with --program", job.From)
	case job.From != "" && !start.IsProgram():
		return app.Invalidf("%s is a prompt, and not the texts of a program: name the program's files with --prompt-file", job.From)
	case job.From == "":
		if start.Texts, err = program.TextsOf(job.Files); err != nil {
			return err
		}
	}
	start.AnswerField, job.Models.Embedder.Name = cmp.Or(job.Answers.AnswerField, start.AnswerField), spec.NoModel
	job.Read.KeepOthers = job.Scoring.Given(job.Models)
	return nil
}

// openProgram makes the run's program ready, if it has one.
func (s *search) openProgram() (err error) {
	if s.Spec.Program.Given() {
		s.program, err = program.Open(s.Session, s.Spec.Program, s.Spec.Files.Over(program.Locate(s.Plan.Files, cmp.Or(s.Spec.Program.Dir, s.Dir))))
	}
	return err
}

// tryProgram sees to it that a new run's program works and uses its texts, and finds out which model it asks.
func (s *search) tryProgram(ctx context.Context, split dataset.Split) error {
	m := &s.Spec.Models
	if !s.Spec.Program.Given() {
		return nil
	} else if m.Mutator.Name != "" { // before the program has done anything
		if _, err := s.Connect(ctx, spec.Mutator, m.Mutator.Name); err != nil {
			return err
		}
	}
	s.Spec.Program.Columns = s.Plan.Columns
	if err := s.openProgram(); err != nil {
		return err
	}
	s.UseCache(ctx)
	s.Plan.Start = program.Shaped(s.Plan.Task.Tuner(nil), s.Plan.Start, searchedRows(split))
	asked, err := s.program.Check(ctx, s.Plan.Start, slices.Concat(split.Validation, split.Learn[:min(len(split.Learn), program.EnoughRows)]),
		runner.Price{Calls: s.Spec.Search.MaxCalls, Tokens: s.Spec.Search.MaxTokens})
	if s.Spec.Program, m.Task.Name = s.program.Program, cmp.Or(asked, s.program.Model, program.NoModel); err == nil && m.Task.Name == program.NoModel && m.Mutator.Name == "" {
		return app.Invalidf("the program asks no model through OPENAI_BASE_URL or OLLAMA_HOST, so name one to propose changes with --mutator-model")
	}
	return err
}

// hasNoModel reports whether the run is of a program that asks none.
func (s *search) hasNoModel() bool {
	return s.program != nil && s.Spec.Models.Task.Name == program.NoModel
}

// task returns what scores the run's rows.
func (s *search) task() tuner.Task {
	task := s.Plan.Task.Tuner(s.scorer.Scorer)
	if s.program != nil {
		return s.program.Task(task)
	}
	return task
}

// climb runs the search on a prompt, or on a program's texts.
func (s *search) climb(ctx context.Context, model llm.Model, start prompt.Prompt, settings tuner.Settings) (tuner.Result, error) {
	if task, ok := s.task().(program.Task); ok {
		s.announce()
		return task.Tune(ctx, model, start, s.split, settings)
	}
	return tuner.Tune(ctx, s.task(), model, start, s.split, settings)
}
