package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/cli/screen"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/tuner"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type tuneOptions struct {
	spec.Spec
	testFile, judgeFile string
	format              formatFlags
	models, promptFiles []string
}

func newTuneCmd(c *console) *cobra.Command {
	o := tuneOptions{Spec: spec.Default()}
	cmd := &cobra.Command{
		Use:   "tune DATA",
		Short: "Improve a prompt on labelled data, and measure the gain",
		Long: `Tune scores a starting prompt on the rows of DATA, tries changes to it, and saves each
one that helps as a version. It then scores the best on rows that the search never saw,
and says whether it is really better.

DATA is CSV, TSV, JSON Lines, JSON, .xlsx or Parquet, or - for standard input. Steps go
to standard error, and the report to standard output.`,
		Example: `  prompttune tune tickets.csv --model smollm2:360m
  prompttune tune tickets.csv --from tickets@production --max-time 10m --tag staging
  prompttune tune notes.csv --model llama3.2 --criteria "One sentence; keeps every date"
  prompttune tune claims.csv --program "python app.py" --prompt-file extract.txt --prompt-file decide.txt --write
  prompttune tune --config tickets.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Data, o.Test = c.source(args[0]), c.source(o.testFile)
			return runTune(cmd, c, o)
		},
	}
	search := &o.Search
	inGroup(cmd, groupJob, func(flags *pflag.FlagSet) {
		flags.Var(repeatable[string]{&o.models, "string", parseText}, "model", "`model` to tune the prompt for; repeat it to compare several")
		flags.StringArrayVar(&o.promptFiles, "prompt-file", nil, "`file` with your prompt to start from: text, chat JSON or YAML, .prompty, .prompt, a Modelfile or Langfuse's JSON")
		flags.BoolVar(&o.Write, "write", false, "tune only what your file can hold, and write the result back to it if it is better")
		flags.BoolVar(&search.Plain, "plain", false, "allow only what can be pasted anywhere: text, fixed examples and a schema")
		flags.StringVar(&o.Name, "name", "", "`name` to store versions under (default: that of --from, or of the data file)")
		flags.StringVar(&o.Tag, "tag", "", "`tag` to move to the result, if it is better, and no worse than the version that has the tag")
	})
	bindProgram(cmd, &o.Program)
	inGroup(cmd, groupPrompt, func(flags *pflag.FlagSet) {
		flags.StringVar(&o.Prompt, "prompt", "", "`text` to start from (default: one written from the task)")
		flags.StringVar(&o.From, "from", "", "stored `version` to start from, such as tickets@3")
		flags.StringVar(&o.FromModel, "from-model", "", "`model` that --from is stored for, if it has several (default --model)")
		o.format.bind(cmd)
		flags.BoolVar(&search.AsIs, "as-is", false, "score the starting text with no labels, fields or schema added")
		flags.StringArrayVar(&search.Keep, "keep", nil, "`text` of the starting prompt that must stay as it is; repeatable")
	})
	inGroup(cmd, groupSearch, func(flags *pflag.FlagSet) {
		flags.StringVar(&search.Metric, "metric", "", "`metric` to raise, such as accuracy, macro_f1 or recall (default: by the task and the data)")
		flags.Float64Var(&search.Target, "target", search.Target, "`score` at which the search stops")
		bindLimits(cmd, search)
		flags.Uint64Var(&search.Seed, "seed", 0, "`number` that decides the validation rows and every sample, but not the test rows")
		flags.IntVar(&search.Shots, "shots", 0, "largest `number` of examples in a prompt; 0 for none (default: the search chooses)")
		flags.IntVar(&search.MaxExamples, "max-examples", search.MaxExamples, "`number` of wrong rows shown to the mutator")
		flags.StringVar(&search.Reason, "reason", search.Reason, "`when` the model reasons before it answers: always, never, or auto where that earns its cost")
		flags.BoolVar(&search.Classic, "classic", false, "only rewrite the text, on all rows, with no schema and nothing held out")
		flags.BoolVar(&o.Interactive, "interactive", false, "ask for feedback when the search runs out of tries below the target")
	})
	inGroup(cmd, groupData, func(flags *pflag.FlagSet) {
		flags.StringVar(&o.testFile, "test", "", "`file` of test rows (default: about 30% of DATA)")
	})
	bindData(cmd, &o.Read)
	bindClassifiers(cmd, &o.Spec)
	bindRole(cmd, spec.Mutator, &o.Models)
	bindRole(cmd, spec.Teacher, &o.Models)
	inGroup(cmd, groupModels, func(flags *pflag.FlagSet) {
		flags.IntVar(&o.TeacherCalls, "teacher-calls", o.TeacherCalls, "largest `number` of rows that the teacher labels or is scored on")
	})
	bindScoring(cmd, &o.Scoring, &o.Models, &o.judgeFile)
	cmd.MarkFlagsMutuallyExclusive("prompt", "prompt-file", "from")
	completeFlags(cmd, c.completeAnyRef, "from")
	completeFlags(cmd, c.completeModel, "model")
	completeFlags(cmd, oneOf(tuner.ReasonAuto, tuner.ReasonAlways, tuner.ReasonNever), "reason")
	shortHelp(cmd, "model", "prompt-file", "program", "tools", "write", "plain", "name", "tag", "prompt", "from", "max-time", "test", "content-column", "label-column", "criteria", "host", "api", "mutator-model", "teacher-model")
	return withTaskFile(c, cmd)
}

// bindClassifiers adds the server's flags, and those that say what answers beside the model, and when an answer is unsure.
func bindClassifiers(cmd *cobra.Command, s *spec.Spec) {
	inGroup(cmd, groupSearch, func(flags *pflag.FlagSet) {
		flags.BoolVar(&s.Search.ModelOnly, "model-only", false, "have the model answer every row, with no classifier beside it")
		flags.Float64Var(&s.Search.MaxError, "max-error", 0, "mark answers as unsure until at most this `rate` of the others is wrong, such as 0.05")
	})
	bindModel(cmd, &s.Models)
	bindRole(cmd, spec.Embedder, &s.Models)
	bindRole(cmd, spec.Escalation, &s.Models)
}

// complete turns the flags into a spec: it reads their files, and settles those for which zero or nothing means other than leaving them out.
func (o *tuneOptions) complete(ctx context.Context, c *console, given func(flag string) bool) (err error) {
	switch {
	case o.Search.Shots < 0:
		return usagef("--shots cannot be negative; 0 allows no examples")
	case given("max-error") && o.Search.MaxError == 0:
		return usagef("--max-error must be above 0 and below 1, such as 0.05 for 5%%")
	case given("teacher-calls") && o.Models.Teacher.Name == "":
		return usagef("--teacher-calls needs --teacher-model")
	case given("name") && o.Name == "":
		return refs.CheckName("")
	case given("tag") && o.Tag == "":
		return refs.CheckTag("")
	case given("shots") && o.Search.Shots == 0:
		o.Search.Shots = -1
	}
	if len(o.models) > 0 {
		o.Models.Task.Name = o.models[0]
	}
	if o.Answers, err = o.format.read(ctx, c); o.Answers.Tools != nil {
		o.Files = o.Files.Add(source.KindTools, o.format.tools.path, o.format.tools.data)
	}
	return cmp.Or(err, readPromptFiles(ctx, c, "--prompt-file", o.promptFiles, o.Program, &o.Files), readPromptFile(ctx, c, "--judge-prompt-file", o.judgeFile, &o.Scoring.JudgeTemplate))
}

func runTune(cmd *cobra.Command, c *console, o tuneOptions) error {
	ctx := cmd.Context()
	if err := o.complete(ctx, c, cmd.Flags().Changed); err != nil {
		return err
	} else if len(o.models) > 1 {
		return tuneEach(ctx, c, o)
	}
	result, err := tune.Run(ctx, c.app(), o.Spec)
	return reportTune(ctx, c, result, err)
}

// reportTune reports a run's verdict, or returns the error that came before it, with the way to go on.
func reportTune(ctx context.Context, c *console, r *tune.Result, cause error) error {
	if r == nil {
		return cause
	}
	if errors.Is(cause, models.ErrJudgeFailed) { // a resume would have the same judge
		return errors.Join(cause, c.report(r, func(*screen.Printer) {}))
	}
	if cause != nil {
		c.remarks.Unfinished(r.Tuning)
		resume := c.commandLine("resume", r.Run)
		err := fmt.Errorf("%w\nNothing is lost. When that is fixed, go on with: %s", cause, resume)
		switch r.State {
		case runlog.Waiting:
			err = exitf(exitWaiting, "run %s is waiting for feedback. Go on with one of:\n  %s --feedback \"...\"\n  %[2]s --accept", r.Run, resume)
		case runlog.Interrupted:
			err = exitf(exitInterrupted, "interrupted. Go on with: %s", resume)
		}
		return errors.Join(err, c.present(r, ""))
	}
	if r.TagStays != "" {
		defer c.remarkf("The tag %s was not moved: %s.", r.Settings.Spec.Tag, r.TagStays)
	}
	return c.report(r, func(p *screen.Printer) {
		p.Result(r.Tuning, r.Report)
		p.Tagged(r.Name, r.Tag)
		p.WriteBack(r)
		p.Hints(nextSteps(ctx, c, r.Tuning, r.Settings))
	})
}
