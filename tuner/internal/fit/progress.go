package fit

import "context"

// Every exported fit takes a context, and returns its cause as soon as it is done. The functions
// beneath them only return early: what they give then is of no use, and is thrown away.

type progressKey struct{}

// WithProgress returns a context under which fits report each round that they finish, of the most that they may take.
func WithProgress(ctx context.Context, report func(done, total int)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// goesOn reports progress, and whether the fit may go on.
func goesOn(ctx context.Context, done, total int) bool {
	if report, ok := ctx.Value(progressKey{}).(func(done, total int)); ok {
		report(done, total)
	}
	return ctx.Err() == nil
}
