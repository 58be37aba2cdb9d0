package main

import (
	"cmp"

	"github.com/prompttune/prompttune/tuner"
	"github.com/spf13/cobra"
)

// limitFlags names the flag that sets each limit.
var limitFlags = map[tuner.StopReason]string{
	tuner.StopIterations: "max-iterations",
	tuner.StopCalls:      "max-calls",
	tuner.StopTokens:     "max-tokens",
	tuner.StopTime:       "max-time",
}

// override lays the flags that were given over a run's settings.
func (o resumeOptions) override(cmd *cobra.Command, s *tuneSettings) {
	s.Server = s.Server.override(cmd, o.server)
	s.MutatorServer = cmp.Or(o.mutatorServer, s.MutatorServer)
	s.Scorer.JudgeServer = cmp.Or(o.judgeServer, s.Scorer.JudgeServer)
	limits := &s.Plan.Settings
	for reason, set := range map[tuner.StopReason]func(){
		tuner.StopIterations: func() { limits.MaxIterations = o.limits.MaxIterations },
		tuner.StopCalls:      func() { limits.MaxCalls = o.limits.MaxCalls },
		tuner.StopTokens:     func() { limits.MaxTokens = o.limits.MaxTokens },
		tuner.StopTime:       func() { limits.MaxTime = o.limits.MaxTime },
	} {
		if cmd.Flags().Changed(limitFlags[reason]) {
			set()
		}
	}
}

// lifts reports whether the flags raise or remove the limit at which a run stopped.
func (o resumeOptions) lifts(cmd *cobra.Command, reason tuner.StopReason, before tuner.Settings) bool {
	return cmd.Flags().Changed(limitFlags[reason]) && map[tuner.StopReason]bool{
		tuner.StopIterations: o.limits.MaxIterations > before.MaxIterations,
		tuner.StopCalls:      o.limits.MaxCalls == 0 || o.limits.MaxCalls > before.MaxCalls,
		tuner.StopTokens:     o.limits.MaxTokens == 0 || o.limits.MaxTokens > before.MaxTokens,
		tuner.StopTime:       true, // the clock starts anew
	}[reason]
}

// checkCovers refuses a limit below what a run has used: its replay would end early, and drop the later steps.
func (o resumeOptions) checkCovers(cmd *cobra.Command, run string, iterations, calls, tokens int) error {
	for _, limit := range []struct {
		reason      tuner.StopReason
		given, used int
	}{
		{tuner.StopIterations, o.limits.MaxIterations, iterations},
		{tuner.StopCalls, o.limits.MaxCalls, calls},
		{tuner.StopTokens, o.limits.MaxTokens, tokens},
	} {
		if flag := limitFlags[limit.reason]; cmd.Flags().Changed(flag) && limit.given > 0 && limit.given < limit.used {
			return usagef("--%s counts from the start of run %s, which has used %d already: give a larger number", flag, run, limit.used)
		}
	}
	return nil
}
