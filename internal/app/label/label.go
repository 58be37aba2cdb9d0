// Package label picks the rows most worth labelling, and merges a person's answers into their file.
package label

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/data"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/app/models"
	"github.com/prompttune/prompttune/internal/app/spec"
	"github.com/prompttune/prompttune/internal/table/sheet"
	"github.com/prompttune/prompttune/internal/text/say"
)

// Opened is the event that comes once a file that is being labelled has been read.
type Opened struct{ *labelling.File }

const labelNext = "label --next"

// A PickRequest asks for a file of the rows most worth labelling.
type PickRequest struct {
	Data    data.Source
	Options dataset.Options
	Out     string
	// Force is as in [app.OutFile].
	Force bool
	Count int
	// RandomShare is the share of the picks that are random.
	RandomShare float64
	// From is a version that suggests the answers. Model picks one of its name's models.
	From, Model string
	// Models.Embedder is by default the version's, or else the server's.
	Models spec.Models
}

// A PickResult describes the rows that were written.
type PickResult struct {
	Out  string `json:"out"`
	Rows int    `json:"rows"`
	// Picks counts the rows by how they were picked, and Suggested those with a suggestion.
	Picks     map[string]int `json:"picks"`
	Suggested int            `json:"suggested"`
	// Labelled counts the file's rows that have a label, from which Estimate comes, if there is one.
	Labelled int                 `json:"labelled"`
	Estimate *labelling.Estimate `json:"estimate,omitempty"`
	File     *labelling.File     `json:"-"`
}

// Pick writes the next rows to label, for a person to fill in.
func Pick(ctx context.Context, a app.App, req PickRequest) (result PickResult, err error) {
	next := labelling.Request{Count: req.Count, RandomShare: req.RandomShare}
	keep, out := []string{req.Data.Path(), a.Catalog}, app.OutFile{Path: req.Out, Command: labelNext, Force: req.Force}
	if err := errors.Join(next.Check(), req.Models.Check(), sheet.CheckOutput(req.Out, keep...)); err != nil {
		return result, err
	}
	if req.From != "" {
		v, err := a.Version(ctx, req.From, req.Model)
		if err != nil {
			return result, err
		} else if len(v.Prompt.Labels) == 0 {
			return result, app.Invalidf("%s gives no labels, so it cannot suggest any", v.ID().Ref())
		}
		next.Suggest, req.Options = Suggester(ctx, a, v, req.Models), data.ReadFor(req.Options, v.Prompt, data.ShapeOf(v), false)
		if req.Models.Embedder.Name == "" {
			req.Models.Embedder.Name = models.EmbedderOf(v.Prompt)
		}
	}
	f, src, err := openLabels(ctx, a, req.Data, req.Options)
	if err != nil {
		return result, err
	}
	defer src.Close()
	result = PickResult{Out: req.Out, Picks: map[string]int{}, File: f}
	if result.Labelled, _ = f.Answers.Count(); result.Labelled == f.Total {
		return result, app.Invalidf("every row of %s has a label in %q: add rows, or name a new column with --label-column", f.Name, f.LabelColumn)
	}
	if err := cmp.Or(checkNothingLost(f, out, f.Answers), a.CheckOut(ctx, out)); err != nil {
		return result, err
	}
	pool, err := OpenPool(ctx, a, f, req.Models)
	if err != nil {
		return result, err
	}
	picks, err := pool.Next(f.Answers, next)
	if err != nil {
		return result, err
	}
	for _, pick := range picks {
		if result.Picks[pick.Pick]++; pick.Suggestion != nil {
			result.Suggested++
		}
	}
	if result.Rows = len(picks); result.Picks[labelling.Random] < int(req.RandomShare*float64(len(picks))) {
		a.Warnf("only %d picks are random: a fifth of the rows is set aside for those, and no more of it is left", result.Picks[labelling.Random])
	}
	if curve := pool.Curve(f.Answers, nil, 1); len(curve) > 0 {
		result.Estimate = &curve[0]
	}
	return result, a.WriteOut(ctx, out, func() error { return f.WriteBatch(req.Out, picks, keep...) })
}

func openLabels(ctx context.Context, a app.App, file data.Source, opts dataset.Options) (*labelling.File, io.Closer, error) {
	src, err := file.Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	f, err := app.Interruptible(ctx, func() (*labelling.File, error) { return labelling.Open(src.SectionReader, file.Name, opts) })
	if err != nil {
		return nil, nil, errors.Join(err, src.Close())
	}
	a.Send(Opened{f})
	return f, src, nil
}

// checkNothingLost refuses to replace a file that holds labels which answers lack.
func checkNothingLost(f *labelling.File, out app.OutFile, answers labelling.Answers) error {
	if _, err := os.Stat(out.Path); err != nil || out.Force {
		return nil
	}
	old, err := sheet.Open(out.Path)
	if err != nil {
		return err
	}
	defer old.Close()
	if lost := f.Lost(old.SectionReader, out.Path, answers); lost > 0 {
		return app.Invalidf("%s has answers for %s that would be lost, since %s lacks them: give --out another name", out.Path, say.Count(lost, "row"), f.Name)
	}
	return nil
}

// A MergeRequest asks for a copy of a file with the answers of a batch that [Pick] wrote.
type MergeRequest struct {
	Data, Batch data.Source
	Options     dataset.Options
	Out         string
	// Force is as in [app.OutFile].
	Force bool
}

// A MergeResult says what a batch added.
type MergeResult struct {
	Out string `json:"out"`
	labelling.Merge
	// Labelled counts the new file's rows that have a label, and Random those of them that were picked at random.
	Labelled int             `json:"labelled"`
	Random   int             `json:"random"`
	Labels   map[string]int  `json:"labels"`
	File     *labelling.File `json:"-"`
}

// Merge writes a batch's answers into a copy of the file that its rows were picked from.
func Merge(ctx context.Context, a app.App, req MergeRequest) (result MergeResult, err error) {
	keep, out := []string{req.Data.Path(), req.Batch.Path(), a.Catalog}, app.OutFile{Path: req.Out, Command: "label --merge", Force: req.Force}
	if err := sheet.CheckOutput(req.Out, keep...); err != nil {
		return result, err
	}
	batch, err := req.Batch.Open(ctx)
	if err != nil {
		return result, err
	}
	defer batch.Close()
	f, src, err := openLabels(ctx, a, req.Data, req.Options)
	if err != nil {
		return result, err
	}
	defer src.Close()
	m, err := f.Merge(batch.SectionReader, req.Batch.Name)
	if err != nil {
		return result, err
	}
	result = MergeResult{Out: req.Out, Merge: m, Labels: m.Answers.LabelCounts(), File: f}
	if result.Labelled, result.Random = m.Answers.Count(); m.Added+m.Changed == 0 {
		return result, app.Invalidf("%s has no answer that %s lacks: fill in its column %q, or confirm a suggestion with y, and save it", req.Batch.Name, f.Name, f.LabelColumn)
	}
	if err := checkNothingLost(f, out, m.Answers); err != nil {
		return result, err
	}
	if before, _ := f.Answers.Count(); before > 0 && !f.HasPicks() {
		a.Notef("note: the %s labelled before will not be test rows; if they are a fair sample, write random in their %s_pick", say.Count(before, "row"), f.LabelColumn)
	}
	if err := a.WriteOut(ctx, out, func() error { return f.Write(req.Out, m.Answers, keep...) }); err != nil {
		return result, err
	}
	// The batch's edits are now in the new file, so the next batch may take its place.
	if batch := (app.OutFile{Path: req.Batch.Path(), Command: labelNext}); a.LastWritten(ctx, batch.Path).Command == labelNext {
		a.NoteOut(ctx, batch)
	}
	return result, nil
}
