package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/report"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/naming/modelname"
	"github.com/prompttune/prompttune/internal/stats"
	"github.com/prompttune/prompttune/internal/text/grade"
)

// A ModelChoice is the result of tuning for several models on one split.
type ModelChoice struct {
	Target float64     `json:"target"`
	Runs   []Contender `json:"runs"`
	// Chosen is the quickest that reached the target on validation rows, or if none did, the one
	// that came nearest. It is zero if a run failed.
	Chosen  catalog.ID `json:"chosen,omitzero"`
	Reached bool       `json:"reached"`
	// Tag is the tag that was moved to it, if one was.
	Tag string `json:"tag,omitempty"`
	// TagStays is as [runlog.Standing.TagStays].
	TagStays string `json:"tag_not_moved,omitempty"`
}

// A Contender is one model's run, with the figures that the choice is made by. None comes from test rows.
type Contender struct {
	*Result
	ValidationScore float64 `json:"validation_score"`
	SecondsPerRow   float64 `json:"seconds_per_row"`
	// Bytes is the model's size, or 0 if its server does not say.
	Bytes int64 `json:"model_bytes,omitempty"`
}

// RunEach is [Run] for each model in turn, from one start and on one split. The
// plan's tag moves only to the chosen version. Beside an error, the last run is the one that failed.
func RunEach(ctx context.Context, a app.App, job spec.Spec, names []string) (*ModelChoice, error) {
	req := Settings{Spec: job}
	if req.Spec.Interactive {
		return nil, app.Invalidf("--interactive is for one model at a time")
	}
	if req.Spec.Write {
		return nil, app.Invalidf("--write is for one model at a time")
	}
	for i, name := range names {
		if slices.ContainsFunc(names[:i], func(other string) bool { return modelname.Key(other) == modelname.Key(name) }) {
			return nil, app.Invalidf("--model names %s twice", name)
		} else if _, err := models.New(a, job.Models).Connect(ctx, spec.Task, name); err != nil { // before any is paid for
			return nil, err
		}
	}
	req.Spec.Models.Task.Name, req.Plan.Contends = names[0], true
	from, d, err := prepareTuning(ctx, a, &req)
	if err != nil {
		return nil, err
	}
	choice := &ModelChoice{Target: cmp.Or(job.Search.Target, 1), Runs: []Contender{}}
	for i, name := range names {
		a.Notef("Model %d of %d: %s", i+1, len(names), name)
		if req.Spec.Models.Task.Name = name; job.Program.Given() {
			req.Spec.Program.Model = name
		}
		r, err := tuneOn(ctx, a, req, from, d)
		if r != nil {
			choice.Runs = append(choice.Runs, newContender(r))
		}
		if err != nil {
			return choice, err
		}
	}
	best, reached := choose(choice.Runs, choice.Target)
	choice.Chosen, choice.Reached = catalog.ID{Name: best.Name, Model: best.Model, Number: best.Version}, reached
	return choice, a.WithCatalog(ctx, app.ChangeCatalog, func(cat *catalog.Catalog) (err error) {
		if choice.TagStays, err = moveTag(ctx, cat, choice.Chosen, job.Tag, best.Standing); err == nil && choice.TagStays == "" {
			choice.Tag = job.Tag
		}
		return err
	})
}

func newContender(r *Result) Contender {
	c := Contender{Result: r, SecondsPerRow: report.CostPerRow(r.Tuning.Search).Seconds, Bytes: r.Settings.Found[spec.Task.String()].Size}
	for _, step := range r.Steps {
		if step.Kept && step.Rows > 0 { // the refit is not scored on validation rows
			c.ValidationScore = step.Score
		}
	}
	return c
}

func choose(runs []Contender, target float64) (best Contender, reached bool) {
	shortfall := func(c Contender) float64 {
		if c.Metric == grade.MeanError {
			return max(0, c.ValidationScore-math.Mod(target, 1)-stats.Tiny)
		}
		return max(0, target-stats.Tiny-c.ValidationScore)
	}
	best = slices.MinFunc(runs, func(a, b Contender) int {
		return cmp.Or(cmp.Compare(shortfall(a), shortfall(b)), cmp.Compare(a.SecondsPerRow, b.SecondsPerRow), cmp.Compare(a.Bytes, b.Bytes))
	})
	return best, shortfall(best) == 0
}
