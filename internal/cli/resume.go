package cli

import (
	"context"
	"strings"

	"github.com/prompttune/prompttune/internal/app/runs"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/tuner"
	"github.com/spf13/cobra"
)

type resumeOptions struct {
	spec.Resume
	limits tuner.Settings
	server spec.Models
}

func newResumeCmd(c *console) *cobra.Command {
	var o resumeOptions
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run that was interrupted, stopped at a limit, or waits for feedback",
		Long: `Go on with a run of tune or refine. RUN is its ID, or a name for that name's newest run.

The run is replayed from the rows and replies that it has stored, so the data file
is not read again and nothing is paid for twice. Limits and servers stay as they
were unless a flag changes them.`,
		Example:           "  prompttune resume tickets\n  prompttune resume k3x9dfb --max-iterations 40\n  prompttune resume k3x9dfb --feedback \"Refunds are always billing.\"",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: c.completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.Feedback = strings.TrimSpace(o.Feedback); o.Feedback == "" && cmd.Flags().Changed("feedback") {
				return usagef("--feedback is empty: say what should change, or settle for the best so far with --accept")
			}
			return runResume(cmd.Context(), c, o.request(cmd, args[0]))
		},
	}
	cmd.Flags().StringVar(&o.Feedback, "feedback", "", "`text` that guides a run that is out of tries, and renews them")
	cmd.Flags().BoolVar(&o.Accept, "accept", false, "have a waiting run settle for its best so far")
	cmd.Flags().StringArrayVar(&o.Allow, "allow", nil, "`command` that may be run, or file that may be written, if the run is not your own; repeatable")
	cmd.MarkFlagsMutuallyExclusive("feedback", "accept")
	bindLimits(cmd, &o.limits)
	cmd.Flag("max-iterations").DefValue = "0" // the default is the run's own
	bindServer(cmd, &o.server)
	for _, role := range spec.Roles[1:] {
		bindRoleServer(cmd, role, &o.Servers)
	}
	return cmd
}

// request changes only the limits and server settings whose flags were given.
func (o resumeOptions) request(cmd *cobra.Command, run string) spec.Resume {
	r, limits, s := o.Resume, o.limits, o.server
	r.Run = run
	r.MaxIterations, r.MaxTime = ifGiven(cmd, "max-iterations", limits.MaxIterations), ifGiven(cmd, "max-time", limits.MaxTime)
	r.MaxCalls, r.MaxTokens = ifGiven(cmd, "max-calls", limits.MaxCalls), ifGiven(cmd, "max-tokens", limits.MaxTokens)
	r.Host, r.API, r.Concurrency = ifGiven(cmd, "host", s.Task.Host), ifGiven(cmd, "api", s.Task.API), ifGiven(cmd, "concurrency", s.Concurrency)
	r.Timeout, r.RetryTime = ifGiven(cmd, "timeout", s.Timeout), ifGiven(cmd, "retry-time", s.RetryTime)
	return r
}

func ifGiven[T any](cmd *cobra.Command, flag string, value T) *T {
	if cmd.Flags().Changed(flag) {
		return &value
	}
	return nil
}

func runResume(ctx context.Context, c *console, req spec.Resume) error {
	tuned, refined, err := runs.Resume(ctx, c.app(), req)
	if refined != nil {
		return reportRefine(c, refined, err)
	}
	return reportTune(ctx, c, tuned, withRunsHint(c, err))
}
