package workbench

import (
	"context"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/app/tune"
)

// An Edit is a person's new text for a version.
type Edit struct {
	Parent catalog.ID `json:"parent"`
	tune.Edit
}

// Origin returns what an edit of a version would be tested with, or says why that is only for the terminal.
func (w *Workbench) Origin(ctx context.Context, id catalog.ID) (tune.Origin, error) {
	o, err := tune.FindOrigin(ctx, w.app, id.Ref(), id.Model)
	if err != nil {
		return o, err
	} else if reason := w.terminalOnly(o.Spec); reason != "" {
		return o, invalidf("the run that made %s %s, so only prompttune edit can test a new text", id.Ref(), reason)
	}
	o.Spec.Models = spec.Resume{Host: &w.server.Task.Host, API: &w.server.Task.API, Servers: w.server}.Models(o.Spec.Models)
	return o, o.CheckRows()
}

// StartEdit queues the test of an edit. If there are no rows to test it on, it stores the edit, and returns that version and no job.
func (w *Workbench) StartEdit(ctx context.Context, e Edit) (job Job, untested catalog.Version, err error) {
	o, err := w.Origin(ctx, e.Parent)
	if err == nil {
		err = e.Check(o.Version)
	}
	switch {
	case err != nil:
	case o.HasRows():
		job, err = w.submit(ctx, Job{Title: "Test an edit of " + e.Parent.Ref(), Edit: &e})
	default:
		untested, err = tune.StoreEdit(ctx, w.app, o, e.Edit)
	}
	return job, untested, err
}

func (w *Workbench) edit(ctx context.Context, a app.App, e Edit) (*tune.Result, error) {
	o, err := w.Origin(ctx, e.Parent)
	if err != nil {
		return nil, err
	}
	return tune.RunEdit(ctx, a, o, e.Edit)
}
