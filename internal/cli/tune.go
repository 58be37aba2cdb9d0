package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/demo"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/cli/report"
	"github.com/prompttune/prompttune/internal/naming/refs"
	"github.com/prompttune/prompttune/tuner"
	"github.com/spf13/cobra"
)

type tuneOptions struct {
	app.TuneRequest
	testFile, promptFile, judgeFile string
	format                          formatFlags
	models                          []string
}

func newTuneCmd(c *console) *cobra.Command {
	var o tuneOptions
	cmd := &cobra.Command{
		Use:   "tune DATA",
		Short: "Improve a prompt on labelled data, and measure the gain",
		Long: `Tune works out the task from DATA, scores a starting prompt and climbs from it. Each
improvement is saved in the catalog at once. The best is then scored on rows that
the search never saw, and the verdict says whether it is really better.

DATA is CSV, TSV, JSON Lines, JSON or .xlsx, or - for standard input. Steps go to
standard error, and the report to standard output.`,
		Example: `  prompttune tune tickets.csv --model smollm2:360m
  prompttune tune tickets.csv --from tickets@production --max-time 10m --tag staging
  prompttune tune notes.csv --model llama3.2 --criteria "One sentence; keeps every date"`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(cmd.Flags().Changed); err != nil {
				return err
			}
			o.Data, o.Test = c.source(args[0]), c.source(o.testFile)
			return runTune(cmd.Context(), c, o)
		},
	}
	flags, settings := cmd.Flags(), &o.Plan.Settings
	flags.SortFlags = false
	flags.Var(repeatable[string]{&o.models, "string", parseText}, "model", "`model` to tune the prompt for; repeat it to find the quickest that reaches --target")
	flags.StringVar(&o.Name, "name", "", "`name` to store versions under (default: that of --from, or of the data file)")
	flags.StringVar(&o.Plan.Start.Text, "prompt", "", "`text` to start from (default: one written from the task)")
	flags.StringVar(&o.promptFile, "prompt-file", "", "`file` with the text to start from, or chat messages in JSON")
	o.format.bind(cmd)
	flags.BoolVar(&settings.AsIs, "as-is", false, "score the starting text with no labels, fields or schema added")
	flags.StringArrayVar(&settings.Keep, "keep", nil, "`text` of the starting prompt that must stay as it is; repeatable")
	flags.StringVar(&o.From, "from", "", "stored `version` to start from, such as tickets@3")
	flags.StringVar(&o.FromModel, "from-model", "", "`model` that --from is stored for, if it has several (default --model)")
	flags.StringVar(&o.testFile, "test", "", "`file` of test rows (default: about 30% of DATA)")
	flags.StringVar(&o.Plan.Tag, "tag", "", "`tag` to move to the best version, if the verdict is \"better\"")
	flags.StringVar(&settings.Metric, "metric", "", "`metric` to raise, such as accuracy, macro_f1 or recall (default: by the task and the data)")
	flags.Uint64Var(&settings.Seed, "seed", 0, "`number` that decides the split and every sample")
	bindLimits(cmd, settings)
	flags.Float64Var(&settings.Target, "target", 1, "`score` at which the search stops")
	flags.IntVar(&settings.MaxExamples, "max-examples", 5, "`number` of wrong rows shown to the mutator")
	flags.IntVar(&settings.Shots, "shots", 0, "largest `number` of examples in a prompt; 0 for none (default: the search chooses)")
	bindEvidence(cmd, &o.TuneSettings)
	flags.StringVar(&settings.Reason, "reason", tuner.ReasonAuto, "`when` the model reasons before it answers: always, never, or auto where that earns its cost")
	flags.BoolVar(&settings.Plain, "plain", false, "allow only what can be pasted anywhere: text, fixed examples and a schema")
	flags.BoolVar(&settings.Blend, "blend", false, "ask the model about every row, and let its calibration weigh the input's own words too")
	flags.BoolVar(&settings.Classic, "classic", false, "only rewrite the text, on all rows, with no schema and nothing held out")
	flags.BoolVar(&o.Plan.Interactive, "interactive", false, "ask for feedback when the search runs out of tries below the target")
	bindData(cmd, &o.Options)
	bindScoring(cmd, &o.Scoring, &o.judgeFile)
	flags.StringVar(&o.MutatorModel, "mutator-model", "", "`model` that writes rewrites and descriptions (default --model)")
	bindEndpoint(cmd, app.RoleMutator, &o.MutatorServer)
	bindModel(cmd, &o.Server)
	cmd.MarkFlagsMutuallyExclusive("prompt", "prompt-file", "from")
	completeFlags(cmd, c.completeAnyRef, "from")
	completeFlags(cmd, c.completeModel, "model")
	completeFlags(cmd, oneOf(tuner.ReasonAuto, tuner.ReasonAlways, tuner.ReasonNever), "reason")
	return cmd
}

// bindEvidence adds the flags that say what is joined with the model, and when an answer is unsure.
func bindEvidence(cmd *cobra.Command, s *app.TuneSettings) {
	flags := cmd.Flags()
	flags.StringVar(&s.EmbedModel, "embed-model", "", "embedding `model` to join with the model, or none (default: that of --from, or one that the server has)")
	bindEmbedServer(cmd, &s.Server.EmbedServer)
	flags.BoolVar(&s.Plan.Settings.ModelOnly, "model-only", false, "answer from the model's replies alone, with no classifier or tagger beside it")
	flags.Float64Var(&s.Plan.Settings.MaxError, "max-error", 0, "mark answers as unsure until at most this `rate` of the others is wrong, such as 0.05")
	flags.StringVar(&s.EscalateModel, "escalate-model", "", "larger `model` on the same server for the least sure rows, or none (default: that of --from)")
}

// checkEvidence refuses those of bindEvidence's flags that others would leave without effect.
func checkEvidence(s app.TuneSettings, given func(flag string) bool) error {
	settings := s.Plan.Settings
	if given("max-error") && !(settings.MaxError > 0 && settings.MaxError < 1) {
		return usagef("--max-error must be above 0 and below 1, such as 0.05 for 5%%")
	}
	on := map[string]bool{
		"--model-only": settings.ModelOnly, "--plain": settings.Plain, "--blend": settings.Blend, "--classic": settings.Classic,
		"--embed-model": s.EmbedModel != "" && s.EmbedModel != app.NoModel, "--embed-model none": s.EmbedModel == app.NoModel,
		"--embed-host": given("embed-host"), "--embed-api": given("embed-api"),
		"--max-error": settings.MaxError > 0, "--escalate-model": s.EscalateModel != "" && s.EscalateModel != app.NoModel,
	}
	first := func(flags []string) int { return slices.IndexFunc(flags, func(flag string) bool { return on[flag] }) }
	for _, c := range []struct {
		flags, against []string
		format         string
	}{
		{[]string{"--embed-model", "--embed-host", "--embed-api"}, []string{"--model-only", "--plain", "--blend", "--classic", "--embed-model none"}, "%s is for embeddings, which %s does without"},
		{[]string{"--max-error", "--escalate-model"}, []string{"--plain", "--classic"}, "%s needs answers with a confidence, which %s does without"},
		{[]string{"--blend"}, []string{"--model-only"}, "%s weighs the input's words, which %s does without"},
	} {
		if i, j := first(c.flags), first(c.against); i >= 0 && j >= 0 {
			return usagef(c.format+": choose one", c.flags[i], c.against[j])
		}
	}
	return nil
}

// complete checks the flags, and puts them as the tuner takes them.
func (o *tuneOptions) complete(given func(flag string) bool) error {
	s := &o.Plan.Settings
	switch {
	case !(s.Target > 0 && s.Target <= 1):
		return usagef("--target must be above 0 and at most 1, such as 0.9 for 90%%")
	case s.MaxExamples < 1:
		return usagef("--max-examples must be at least 1")
	case s.Shots < 0:
		return usagef("--shots cannot be negative; 0 allows no examples")
	case s.Blend && (s.Plain || s.Classic):
		return usagef("--blend is a kind of calibration, which --plain and --classic do without: choose one")
	case s.Classic && o.testFile != "":
		return usagef("--classic holds nothing out, so it has no use for --test: score the result afterwards with prompttune eval")
	case !slices.Contains([]string{tuner.ReasonAuto, tuner.ReasonAlways, tuner.ReasonNever}, s.Reason):
		return usagef("--reason takes auto, always or never, not %q", s.Reason)
	case s.Reason == tuner.ReasonAlways && s.Classic:
		return usagef("--classic only rewrites the text, so it cannot add --reason always: choose one")
	case s.Reason == tuner.ReasonAlways && s.Plain:
		return usagef("--reason always takes two requests a row, and --plain allows only a prompt that can be pasted as one: choose one")
	case s.Shots > 0 && s.Classic:
		return usagef("--classic only rewrites the text, so it adds no examples: leave out --shots")
	case s.Shots > 0 && s.Reason == tuner.ReasonAlways:
		return usagef("with --reason always the model is shown no examples, which would teach it to skip the reasoning: leave out --shots")
	case (o.format.schemaFile != "" || o.format.answerField != "") && (s.Blend || s.MaxError > 0 || given("shots") && s.Shots > 0):
		return usagef("with your own answer format only the words are tuned, so --blend, --max-error and --shots have no use: leave them out")
	case o.FromModel != "" && o.From == "":
		return usagef("--from-model needs --from")
	}
	if err := checkEvidence(o.TuneSettings, given); err != nil {
		return err
	}
	if given("shots") && s.Shots == 0 {
		s.Shots = -1
	}
	if given("name") {
		if err := refs.CheckName(o.Name); err != nil {
			return err
		}
	}
	if given("tag") {
		return refs.CheckTag(o.Plan.Tag)
	}
	return nil
}

func runTune(ctx context.Context, c *console, o tuneOptions) error {
	if err := cmp.Or(
		readPromptFile(ctx, c, "--prompt-file", o.promptFile, &o.Plan.Start.Text),
		readPromptFile(ctx, c, "--judge-prompt-file", o.judgeFile, &o.Scoring.JudgeTemplate),
	); err != nil {
		return err
	}
	var err error
	if o.Answers, err = o.format.read(ctx, c); err != nil {
		return err
	}
	if len(o.models) > 1 {
		return tuneEach(ctx, c, o)
	} else if len(o.models) == 1 {
		o.Model = o.models[0]
	}
	result, err := c.app().Tune(ctx, o.TuneRequest)
	return reportTune(ctx, c, result, err)
}

// reportTune reports a run's verdict, or returns the error that came before it, with the way to go on.
func reportTune(ctx context.Context, c *console, r *app.TuneResult, cause error) error {
	if r == nil {
		return cause
	}
	if errors.Is(cause, app.ErrJudgeFailed) { // a resume would have the same judge
		return errors.Join(cause, c.report(r, func(*report.Printer) {}))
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
		defer c.remarkf("The tag %s was not moved: %s.", r.Settings.Plan.Tag, r.TagStays)
	}
	return c.report(r, func(p *report.Printer) {
		p.Result(r.Tuning)
		p.Tagged(r.Name, r.Tag)
		p.Hints(nextSteps(ctx, c, r.Tuning, r.Settings))
	})
}

func newDemoCmd(c *console) *cobra.Command {
	var o tuneOptions
	var sample bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Tune a prompt on a built-in sample of support tickets",
		Long: `Demo runs tune on 140 support tickets for four teams, which a language model wrote
and labelled. It takes only a few steps, and saves its versions under the name "demo".`,
		Example: "  prompttune demo\n  prompttune demo --model llama3.2\n  prompttune demo --sample > tickets.csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if sample {
				_, err := c.stdout.Write(demo.Tickets)
				return err
			}
			if err := checkEvidence(o.TuneSettings, cmd.Flags().Changed); err != nil {
				return err
			}
			return runDemo(cmd.Context(), c, o)
		},
	}
	cmd.Flags().StringVar(&o.Model, "model", "smollm2:360m", "`model` to tune the prompt for")
	cmd.Flags().IntVar(&o.Plan.Settings.MaxIterations, "max-iterations", 3, "largest `number` of steps, the baseline included")
	cmd.Flags().Uint64Var(&o.Plan.Settings.Seed, "seed", 0, "`number` that decides the split and every sample")
	cmd.Flags().BoolVar(&sample, "sample", false, "write the sample to standard output as CSV, and do nothing else")
	bindEvidence(cmd, &o.TuneSettings)
	bindModel(cmd, &o.Server)
	return cmd
}

func runDemo(ctx context.Context, c *console, o tuneOptions) error {
	o.Name = "demo"
	o.Data = app.Source{Name: "the demo's sample", Reader: bytes.NewReader(demo.Tickets)}
	c.remarkf("The demo tunes a prompt that routes support tickets, on a model-labelled sample.\n")
	err := runTune(ctx, c, o)
	if err == nil {
		c.remarkf("\nOn your own data: prompttune tune FILE.csv --model %s", o.Model)
	}
	return err
}
