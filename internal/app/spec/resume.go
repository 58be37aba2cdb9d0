package spec

import (
	"cmp"
	"time"

	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/tuner"
)

// A Resume asks to go on with a run. What is nil or zero stays as the run has it.
type Resume struct {
	// Run is the run's ID, or a name for that name's newest run.
	Run string
	// Feedback or Accept answers a run that is out of tries.
	Feedback string
	Accept   bool
	// Allow repeats the commands and the files to write of a run that is not the user's own.
	Allow []string

	MaxIterations, MaxCalls, MaxTokens *int
	MaxTime                            *time.Duration

	Host, API          *string
	Concurrency        *int
	Timeout, RetryTime *time.Duration
	// Servers holds a new host or API for any role but the task's.
	Servers Models
}

func valueOr[T any](given *T, stored T) T { return *cmp.Or(given, &stored) }

// Check reports a limit that cannot be used.
func (r Resume) Check() error { return checkLimits(r.Limits(tuner.Settings{MaxIterations: 1})) }

// Limits returns a run's settings with the new limits.
func (r Resume) Limits(s tuner.Settings) tuner.Settings {
	s.MaxIterations, s.MaxTime = valueOr(r.MaxIterations, s.MaxIterations), valueOr(r.MaxTime, s.MaxTime)
	s.MaxCalls, s.MaxTokens = valueOr(r.MaxCalls, s.MaxCalls), valueOr(r.MaxTokens, s.MaxTokens)
	return s
}

// Models returns a run's models with the new servers.
func (r Resume) Models(m Models) Models {
	m.Task.Host, m.Task.API, m.Concurrency = valueOr(r.Host, m.Task.Host), valueOr(r.API, m.Task.API), valueOr(r.Concurrency, m.Concurrency)
	m.Timeout, m.RetryTime = valueOr(r.Timeout, m.Timeout), valueOr(r.RetryTime, m.RetryTime)
	for _, role := range Roles[1:] {
		model, given := role.In(&m), role.In(&r.Servers)
		model.Host, model.API = cmp.Or(given.Host, model.Host), cmp.Or(given.API, model.API)
	}
	return m
}

// Raises reports whether the limit at which a run stopped is raised or removed.
func (r Resume) Raises(reason tuner.StopReason, before tuner.Settings) bool {
	above := func(given *int, limit int) bool { return given != nil && (*given == 0 || *given > limit) }
	return map[tuner.StopReason]bool{
		tuner.StopIterations: above(r.MaxIterations, before.MaxIterations),
		tuner.StopCalls:      above(r.MaxCalls, before.MaxCalls),
		tuner.StopTokens:     above(r.MaxTokens, before.MaxTokens),
		tuner.StopTime:       r.MaxTime != nil, // the clock starts anew
	}[reason]
}

// CheckCovers refuses a limit below what a run has used: its replay would end early, and drop the later steps.
func (r Resume) CheckCovers(run string, iterations, calls, tokens int) error {
	check := func(field string, given *int, used int) error {
		if given != nil && *given > 0 && *given < used {
			return app.Invalidf("%s counts from the start of run %s, which has used %d already: give a larger number", field, run, used)
		}
		return nil
	}
	return cmp.Or(check("--max-iterations", r.MaxIterations, iterations), check("--max-calls", r.MaxCalls, calls), check("--max-tokens", r.MaxTokens, tokens))
}
