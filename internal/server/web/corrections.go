package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/prompttune/prompttune/catalog"
	"github.com/prompttune/prompttune/dataset"
	"github.com/prompttune/prompttune/internal/app/label/labelling"
	"github.com/prompttune/prompttune/internal/app/runlog"
	"github.com/prompttune/prompttune/internal/server/workbench"
	"github.com/prompttune/prompttune/internal/text/value"
	"github.com/prompttune/prompttune/tuner"
)

// A corrector lets the rows that a page shows of a run be given other labels.
type corrector struct {
	workbench.Corrections
	run runlog.Tuning
	// back is the query that leads back to the page from a correction.
	back url.Values
}

// correctorOf returns nil on a read-only server, and for a run that has no labels.
func (s *server) correctorOf(ctx context.Context, t runlog.Tuning, back url.Values) (*corrector, error) {
	if s.ReadOnly || len(t.Labels) == 0 {
		return nil, nil
	}
	corrections, err := s.Workbench.CorrectionsOf(ctx, t.ID)
	return &corrector{corrections, t, back}, err
}

// TuneAgain leads to the form for a run on the corrected rows, from this run's best version.
func (c *corrector) TuneAgain() string {
	return tuneAgainURL(c.Upload.ID, catalog.ID{Name: c.run.Name, Model: c.run.Model, Number: c.run.Best().Version})
}

// A correction is the form for one row.
type correction struct {
	Action, Key string
	Several     bool
	// Corrected reports that the row now has the labels in Now, and no longer those that the run knew.
	Corrected bool
	Now       []string
	// Choices has the answer's labels suggested, or for a corrected row, those of Now.
	Choices []labelChoice
}

// formFor returns nil if c is.
func (c *corrector) formFor(o *tuner.Outcome) *correction {
	if c == nil {
		return nil
	}
	form := &correction{Action: runURL(c.run.ID) + "/labels?" + c.back.Encode(), Key: labelling.Key(o.Row.Input), Several: c.run.Multilabel}
	was, answer := []string{o.Row.Want[dataset.Answer]}, []string{o.Answer.Label}
	if form.Several {
		was, answer = value.Items(was[0]), o.Answer.Labels
	}
	now, ok := c.Labels[form.Key]
	if form.Corrected = ok && !slices.Equal(slices.Sorted(slices.Values(now)), slices.Sorted(slices.Values(was))); form.Corrected {
		form.Now, answer = now, now
	} else if o.Answer.Problem != "" || o.Answer.Label == "" && o.Answer.Labels == nil {
		answer = was
	}
	for _, label := range c.run.Labels {
		form.Choices = append(form.Choices, labelChoice{Name: label, Suggested: slices.Contains(answer, label)})
	}
	return form
}

func (s *server) correctLabel(w http.ResponseWriter, r *http.Request) error {
	id, key := r.PathValue("id"), r.Form.Get("key")
	if err := s.Workbench.Correct(r.Context(), id, key, r.Form["label"]); err != nil {
		return err
	}
	back := runURL(id)
	if set := r.Form.Get("set"); set != "" {
		back += "/rows/" + url.PathEscape(set) + "?page=" + url.QueryEscape(r.Form.Get("page"))
		if search := r.Form.Get("search"); search != "" {
			back += "&search=" + url.QueryEscape(search)
		}
	}
	return seeOther(w, r, back+"#"+url.PathEscape(key))
}
