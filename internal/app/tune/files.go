package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/internal/app"
	"github.com/prompttune/prompttune/internal/app/versions/source"
	"github.com/prompttune/prompttune/internal/text/template"
	"github.com/prompttune/prompttune/prompt"
	"github.com/prompttune/prompttune/tuner"
)

// filesOf returns the user's files with a step's texts in them, for its version. One that they cannot hold has none.
func (s *search) filesOf(p prompt.Prompt) []catalog.File {
	files, err := s.Spec.Files.Over(s.Plan.Files).Holding(p)
	if err != nil {
		s.Warnf("%v", err)
	}
	return files.Stored()
}

// prepareFiles limits a run that writes its result back to what the files can hold, and finds the files of the version that it starts from.
func prepareFiles(ctx context.Context, a app.App, req *Settings) error {
	if search := &req.Spec.Search; req.Spec.Write {
		search.TextOnly, search.Plain, search.AsIs, search.Shots = true, true, true, -1
		if err := req.Spec.Files.CheckWritable(); err != nil {
			return app.Invalidf("--write: %w", err)
		}
	}
	if req.Plan.From.Number == 0 {
		return nil
	}
	stored, err := a.Files(ctx, req.Plan.From)
	req.Plan.Files = source.FromStored(stored)
	return err
}

// checkWritable says why the user's files, as their own app sends them, would not be the prompt p.
func (s *search) checkWritable(p prompt.Prompt) error {
	start, inputs := s.Plan.Start, p.InputNames()
	if !slices.Equal(template.Used(p.Text, inputs), template.Used(start.Text, inputs)) {
		return errors.New("it changes which placeholders your text has")
	} else if lost := source.Lacking(p); len(lost) > len(source.Lacking(start)) {
		return fmt.Errorf("your file cannot hold %s", lost[len(lost)-1])
	}
	edited, err := s.Spec.Files.Holding(p)
	if err != nil {
		return err
	}
	return s.Spec.Files.CheckMarks(edited)
}

// WriteBack says what --write did.
type WriteBack struct {
	// Written names the files that now hold the result.
	Written []string `json:"written,omitempty"`
	// NotWritten says why none does.
	NotWritten string `json:"not_written,omitempty"`
}

// writeBack puts the result of a finished run into the user's files, if the run was asked to and has earned that.
// If the run's program does not work with them as it did in the search, they are put back.
func (s *search) writeBack(ctx context.Context, r *Result) {
	files := r.Settings.Spec.Files
	if !r.Settings.Spec.Write {
		return
	} else if r.Verdict != tuner.Better {
		r.NotWritten = fmt.Sprintf("the verdict is %s, not better", r.Verdict)
		return
	}
	best := r.Tuning.Best().Prompt
	edited, err := files.Holding(best)
	if err == nil {
		r.Written, err = files.Replace(edited)
	}
	answered := slices.IndexFunc(r.Best.Outcomes, func(o tuner.Outcome) bool { return o.Answer.Problem == "" })
	if err == nil && s.program != nil && r.Written != nil && answered >= 0 {
		if err = s.program.CheckWritten(ctx, best, r.Best.Outcomes[answered]); err != nil {
			_, undoErr := edited.Replace(files)
			r.Written, err = nil, errors.Join(err, undoErr)
		}
	}
	if err != nil {
		r.NotWritten = err.Error()
	}
}
