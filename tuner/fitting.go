package tuner

import (
	"context"
	"time"

	"github.com/prompttune/prompttune/tuner/internal/fit"
)

// fitting returns the context for some fits. They report their progress under a name, and stop
// with a limitError at the search's deadline. Call done when they have ended.
func (s *search) fitting(ctx context.Context, name string) (_ context.Context, done func()) {
	const pause = 200 * time.Millisecond // between reports; most fits end sooner
	last := time.Now()
	ctx = fit.WithProgress(ctx, func(done, total int) {
		if time.Since(last) >= pause {
			last = time.Now()
			s.runner.report(name, done, total)
		}
	})
	return until(ctx, s.runner.budget.deadline)
}

// until returns a context that ends with a limitError at a deadline, unless that is zero.
func until(ctx context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	if deadline.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, deadline, limitError(StopTime))
}

// report shows the progress of work that sends no chat request.
func (r *Runner) report(stage string, done, total int) {
	if r.onProgress != nil {
		r.onProgress(Progress{Stage: stage, Done: done, Total: total, Usage: r.budget.usage()})
	}
}
