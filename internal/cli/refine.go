package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/prompttune/prompttune/internal/app/refine"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/cli/screen"
	"github.com/prompttune/prompttune/internal/cli/term"
	loop "github.com/prompttune/prompttune/tuner/refine"
	"github.com/spf13/cobra"
)

type refineOptions struct {
	refine.Request
	promptFile, criticFile, judgeFile string
}

func newRefineCmd(c *console) *cobra.Command {
	var o refineOptions
	cmd := &cobra.Command{
		Use:   "refine TEXT",
		Short: "Improve a single answer with a generator and a critic",
		Long: `Refine has a model draft an answer to TEXT (or with "-", to standard input), and a critic
review it, until a draft is accepted. The draft goes to standard output, and the
steps to standard error. The critic is --judge-model, or with --scorer, a score
that must reach --pass-threshold.

It exits with 3 if no draft was accepted, and with 4 if it waits for your feedback.`,
		Example: `  prompttune refine "Describe a steel water bottle" --model llama3.2 --criteria "Under 40 words; no superlatives"
  prompttune refine "Write a slogan for a bakery" --model llama3.2 --scorer max-words:6 --drafts 3`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Task = args[0]
			return runRefine(cmd.Context(), c, o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Models.Task.Name, "model", "", "`model` that writes the drafts")
	flags.IntVar(&o.Limits.MaxIterations, "max-iterations", 3, "most `rounds` of draft and critique")
	flags.IntVar(&o.Limits.MaxCalls, "max-calls", 0, "most `calls` to models and tools (default 4 a draft, and at least 12)")
	flags.IntVar(&o.Limits.MaxTokens, "max-tokens", 0, "most `tokens` of both roles (default 50,000 a draft, and at least 150,000)")
	flags.IntVar(&o.Drafts, "drafts", 1, "`number` of drafts a round, of which the best goes on")
	flags.Uint64Var(&o.Seed, "seed", 0, "`number` that picks among the drafts that a temperature allows")
	flags.Float64Var(&o.Generator.Options.Temperature, "temperature", 0, "the generator's sampling `temperature`")
	flags.BoolVar(&o.Interactive, "interactive", false, "ask for feedback when the tries run out, or a fault keeps coming back")
	flags.StringVar(&o.Reference, "reference", "", "reference `text`, for scorers that compare with one")
	flags.StringVar(&o.Generator.Text, "prompt", "", "the generator's prompt `text`")
	flags.StringVar(&o.promptFile, "prompt-file", "", "`file` with the generator's prompt")
	flags.StringVar(&o.From, "from", "", "take the generator's prompt from this `version` in the catalog")
	flags.StringVar(&o.criticFile, "critic-prompt-file", "", "`file` with the critic's prompt")
	flags.StringVar(&o.CriticFrom, "critic-from", "", "take the critic's prompt from this `version` in the catalog")
	flags.StringArrayVar(&o.MCP, "mcp", nil, "`command` of an MCP server whose tools the generator may call (repeatable)")
	flags.StringSliceVar(&o.Tools, "tools", nil, "offer only the tools with these `names`")
	flags.DurationVar(&o.ToolTimeout, "tool-timeout", time.Minute, "longest `time` for an MCP server to start, or to answer a call")
	bindScoring(cmd, &o.Scoring, &o.Models, &o.judgeFile)
	bindModel(cmd, &o.Models)
	cmd.MarkFlagsMutuallyExclusive("prompt", "prompt-file", "from")
	cmd.MarkFlagsMutuallyExclusive("critic-prompt-file", "critic-from")
	completeFlags(cmd, c.completeAnyRef, "from", "critic-from")
	return withTaskFile(c, cmd)
}

func runRefine(ctx context.Context, c *console, o refineOptions) (err error) {
	if o.Task == "-" {
		err = readTextFile(ctx, c, "the task", "-", &o.Task)
	}
	if err := cmp.Or(err,
		readPromptFile(ctx, c, "--prompt-file", o.promptFile, &o.Generator.Text),
		readPromptFile(ctx, c, "--critic-prompt-file", o.criticFile, &o.CriticPrompt),
		readPromptFile(ctx, c, "--judge-prompt-file", o.judgeFile, &o.Scoring.JudgeTemplate),
	); err != nil {
		return err
	}
	result, err := refine.Run(ctx, c.app(), o.Request)
	if result == nil {
		return err
	}
	return reportRefine(c, result, err)
}

// reportRefine writes the draft, whatever became of the run, and returns the error for its exit code.
func reportRefine(c *console, out *refine.Result, cause error) error {
	c.remarks.RefineUsage(out.Run, out.Result)
	screen := ""
	if out.Draft != "" && term.IsTerminal(c.stdout) {
		screen = "\n" + term.Safe(out.Draft) + "\n"
	} else if out.Draft != "" {
		screen = out.Draft + "\n"
	}
	return errors.Join(refineError(c, out, cause), c.present(out, screen))
}

func refineError(c *console, out *refine.Result, cause error) error {
	resume := c.commandLine("resume", out.Run)
	switch out.State {
	case runlog.Waiting:
		return exitf(exitWaiting, "run %s is waiting for feedback: %s. Go on with one of:\n  %s --feedback \"...\"\n  %[3]s --accept",
			out.Run, screen.RefineStop(out.Result), resume)
	case runlog.Stopped:
		return exitf(exitGate, "no draft was accepted: %s. Go on with one of:\n  %s --feedback \"...\"\n  %[2]s %s",
			screen.RefineStop(out.Result), resume, largerLimit(out.Result))
	case runlog.Interrupted:
		return exitf(exitInterrupted, "interrupted. Go on with: %s", resume)
	case runlog.Failed:
		if !errors.Is(cause, loop.ErrSettings) {
			return fmt.Errorf("%w\nWhen that is fixed, go on with: %s", cause, resume)
		}
		return fmt.Errorf("%w (see --context-size)", cause)
	}
	return nil
}

// largerLimit returns the flag that allows twice what a run had used when it stopped.
func largerLimit(r loop.Result) string {
	switch r.StopReason {
	case loop.StopCalls:
		return "--max-calls " + strconv.Itoa(2*(r.Usage.Calls+r.Usage.Cached+r.Usage.ToolCalls))
	case loop.StopTokens:
		return "--max-tokens " + strconv.Itoa(2*r.Usage.Tokens)
	}
	return "--max-iterations " + strconv.Itoa(2*r.Iterations)
}
